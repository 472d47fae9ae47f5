#include "run/lineage/mr-run-event.h"

#include "base/mr-quoting.h"
#include "drivers/mr-address.h"
#include "drivers/mr-location.h"
#include "drivers/mr-resource.h"
#include "model/mr-dependency.h"
#include "model/mr-lineage.h"
#include "model/mr-select-export.h"
#include "mr-config.h"

#define PRODUCER "urn:millrace:" MR_VERSION
#define SPEC "https://openlineage.io/spec/"
#define CORE_SCHEMA SPEC "2-0-2/OpenLineage.json#/$defs/"
/* The start of a facet, for append(). */
#define FACET(key, version, class)                                                                 \
  "'" key "':{'_producer':'" PRODUCER "','_schemaURL':'" SPEC "facets/" version                    \
  "/" class ".json#/$defs/" class "',"

struct _MrRunStory
{
  char *id;
  GString *run;       /* facets */
  GString *job;       /* members of the event */
  GPtrArray *outputs; /* GString: datasets that are not closed yet */
};

/* How OpenLineage names the datasets of a server. Any other goes by its own scheme. */
typedef struct
{
  const char *technology, *scheme, *port;
  const char *schema; /* (nullable): the default one */
  gboolean schema_is_database;
} Naming;

static const Naming namings[] = {
  { "postgresql", "postgres", "5432", "public" },
  { "mariadb", "mysql", "3306", NULL, TRUE },
  { "kafka", "kafka", "9092" },
  { "trino", "trino", "8080" },
  { "amqp", "amqp", "5672" },
  { "amqps", "amqp", "5671" },
};

typedef struct
{
  const MrProject *project;
  const char *context;
  GHashTable *names; /* datastore -> the members that name it, as JSON */
} Namer;

/* Appends @format with ' as ", and each %s as a JSON string. */
G_GNUC_PRINTF (2, 3)
static void
append (GString *out, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  for (const char *p = format; *p != '\0'; p++)
    if (g_str_has_prefix (p, "%s"))
      {
        mr_json_append_text (out, va_arg (args, const char *));
        p++;
      }
    else
      g_string_append_c (out, *p == '\'' ? '"' : *p);
  va_end (args);
}

static void
append_count (GString *out, const char *name, gint64 count)
{
  g_string_append_printf (out, "\"%s\":%" G_GINT64_FORMAT ",", name, count);
}

/* Ends a list whose elements were each given a comma. */
static void
close_list (GString *out, const char *ending)
{
  if (out->str[out->len - 1] == ',')
    g_string_truncate (out, out->len - 1);
  g_string_append (out, ending);
}

static char *
dup_server (const MrAddress *address, const Naming *naming)
{
  const char *host = mr_address_get (address, MR_ADDRESS_HOST);
  const char *port = mr_address_get (address, MR_ADDRESS_PORT);
  g_autofree char *first = g_ascii_strdown (host, (gssize) strcspn (host, ","));
  const char *colon = strrchr (first, ':');
  gboolean has_port = colon != NULL && strchr (colon, ']') == NULL
                      && (*first == '[' || colon == strchr (first, ':'));

  port = *port != '\0' ? port : naming->port;
  return g_strconcat (naming->scheme, "://", *first != '\0' && *first != '/' ? first : "localhost",
                      has_port || port == NULL ? NULL : ":", port, NULL);
}

static char *
dup_table (const MrAddress *address, const Naming *naming, const char *resource)
{
  g_autofree char *schema = NULL;
  g_autofree char *table = mr_resource_split (resource, &schema);
  g_auto (GStrv) path = g_strsplit (mr_address_get (address, MR_ADDRESS_PATH), "/", 2);
  const char *database = schema != NULL && naming->schema_is_database ? NULL : path[0];
  const char *usual = path[0] != NULL && path[1] != NULL ? path[1] : naming->schema;
  const char *parts[] = { database, schema != NULL ? schema : usual };
  GString *name = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i] != NULL && *parts[i] != '\0')
      g_string_append_printf (name, "%s.", parts[i]);
  return g_string_free (g_string_append (name, table), FALSE);
}

/* Of an address only the host, port and database are used, so no user, password or option is. */
static void
locate (const MrLocation *location, const char *resource, char **out_space, char **out_name)
{
  const MrDriver *driver = location->driver;
  g_autoptr (MrAddress) address =
      driver->address != NULL ? mr_address_new (driver, location->address) : NULL;
  Naming naming = { .scheme = driver->technology };

  for (guint i = 0; i < G_N_ELEMENTS (namings); i++)
    if (g_str_equal (namings[i].technology, driver->technology))
      naming = namings[i];

  if (driver->is_path && driver->syntax == NULL)
    {
      *out_space = g_strdup ("file");
      *out_name = g_canonicalize_filename (resource, location->address);
    }
  else if (driver->is_path)
    *out_space = g_strconcat (driver->technology, "://", location->address, NULL);
  else if (address != NULL && driver->address->first_key == NULL)
    {
      *out_space = dup_server (address, &naming);
      *out_name = driver->events == NULL ? dup_table (address, &naming, resource) : NULL;
    }
}

static const char *
get_name (Namer *self, const char *datastore)
{
  const MrDatastore *known = mr_project_get (self->project, MR_OBJECT_DATASTORE, datastore);
  g_autofree char *connection = g_strndup (datastore, strcspn (datastore, "."));
  const char *resource = strchr (datastore, '.') != NULL ? strchr (datastore, '.') + 1 : datastore;
  g_autoptr (MrLocation) location = NULL;
  g_autofree char *space = NULL;
  g_autofree char *name = NULL;
  GString *members;

  if (g_hash_table_contains (self->names, datastore))
    return g_hash_table_lookup (self->names, datastore);
  resource = known != NULL ? mr_datastore_get_resource (known) : resource;
  location = mr_location_new (self->project, connection, self->context, NULL);
  if (location != NULL)
    locate (location, resource, &space, &name);
  if (space == NULL)
    space = g_strconcat ("millrace://", connection, NULL);
  members = g_string_new (NULL);
  append (members, "'namespace':%s,'name':%s", space, name != NULL ? name : resource);
  g_hash_table_insert (self->names, g_strdup (datastore), g_string_free (members, FALSE));
  return g_hash_table_lookup (self->names, datastore);
}

/* Leaves the dataset and its facets open. */
static void
open_dataset (GString *out, Namer *namer, const char *name)
{
  const MrDatastore *datastore = mr_project_get (namer->project, MR_OBJECT_DATASTORE, name);

  g_string_append_printf (out, "{%s,\"facets\":{", get_name (namer, name));
  if (datastore == NULL)
    return;
  append (out, FACET ("schema", "1-1-1", "SchemaDatasetFacet") "'fields':[");
  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const MrColumn *column = datastore->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      append (out, "{'name':%s,'type':%s,", column->name, type);
      if (column->description != NULL)
        append (out, "'description':%s", column->description);
      close_list (out, "},");
    }
  close_list (out, "]},");
}

static void
append_input_fields (GString *out, Namer *namer, const MrLineageField *field)
{
  static const struct
  {
    guint uses;
    const char *subtype;
  } subtypes[] = {
    { MR_USE_COPY, "IDENTITY" },
    { MR_USE_COMPUTE, "TRANSFORMATION" },
    { MR_USE_AGGREGATE, "AGGREGATION" },
    { MR_USE_CONDITION, "CONDITIONAL" },
    { MR_USE_WINDOW, "WINDOW" },
    { MR_USE_JOIN, "JOIN" },
    { MR_USE_GROUP, "GROUP_BY" },
    { MR_USE_SORT, "SORT" },
    { MR_USE_FILTER | MR_USE_RULE | MR_USE_HISTORY, "FILTER" },
  };

  for (guint i = 0; i < field->sources->len; i++)
    {
      const MrEdge *edge = field->sources->pdata[i];

      if (edge->from->kind != MR_FIELD_COLUMN)
        continue;
      g_string_append_printf (out, "{%s", get_name (namer, edge->from->owner));
      append (out, ",'field':%s,'transformations':[", edge->from->column);
      for (guint s = 0; s < G_N_ELEMENTS (subtypes); s++)
        if (edge->uses & subtypes[s].uses)
          append (out, "{'type':%s,'subtype':%s,'description':%s},",
                  subtypes[s].uses & MR_USE_DIRECT ? "DIRECT" : "INDIRECT", subtypes[s].subtype,
                  edge->formula != NULL ? edge->formula : "");
      close_list (out, "]},");
    }
}

static GString *
describe_output (Namer *namer, const MrLineage *lineage, const char *name)
{
  g_autoptr (GPtrArray) fields = mr_lineage_list_fields (lineage, name);
  const MrLineageField *rows = mr_lineage_get_field (lineage, name, NULL);
  GString *out = g_string_new (NULL);

  open_dataset (out, namer, name);
  append (out, FACET ("columnLineage", "1-2-0", "ColumnLineageDatasetFacet") "'fields':{");
  for (guint i = 0; i < fields->len; i++)
    {
      const MrLineageField *field = fields->pdata[i];

      if (field == rows)
        continue;
      append (out, "%s:{'inputFields':[", field->column);
      append_input_fields (out, namer, field);
      close_list (out, "]},");
    }
  close_list (out, "},\"dataset\":[");
  if (rows != NULL)
    append_input_fields (out, namer, rows);
  close_list (out, "]}}");
  return out;
}

static void
describe_job (GString *out, const MrAnalysis *analysis, MrStrategy strategy)
{
  const MrObject *mapping = &mr_analysis_get_mapping (analysis)->object;
  const char *space = g_getenv ("OPENLINEAGE_NAMESPACE");
  const char *description = mr_object_get (mapping, "description");
  g_autofree char *sql = mr_analysis_to_select (analysis, NULL, NULL);

  append (out, "'job':{'namespace':%s,'name':%s,'facets':{",
          space != NULL && *space != '\0' ? space : "millrace", mapping->name);
  append (
      out,
      FACET ("jobType", "2-0-3", "JobTypeJobFacet") "'processingType':%s,"
                                                    "'integration':'MILLRACE','jobType':'JOB'},",
      strategy == MR_STRATEGY_REALTIME ? "STREAMING" : "BATCH");
  if (sql != NULL)
    append (out, FACET ("sql", "1-0-1", "SQLJobFacet") "'query':%s},", sql);
  if (description != NULL)
    append (out, FACET ("documentation", "1-0-1", "DocumentationJobFacet") "'description':%s},",
            description);
  close_list (out, "}},");
}

static void
free_string (gpointer string)
{
  g_string_free (string, TRUE);
}

MrRunStory *
mr_run_story_new (const MrProject *project, const MrReport *report)
{
  const MrMapping *mapping = mr_project_get (project, MR_OBJECT_MAPPING, report->mapping);
  g_autoptr (MrLineage) lineage = mr_lineage_new_for_mapping (project, mapping);
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  Namer namer = { project, report->context, names };
  MrRunStory *self = g_new (MrRunStory, 1);

  *self = (MrRunStory){ g_uuid_string_random (), g_string_new (NULL), g_string_new (NULL),
                        g_ptr_array_new_with_free_func (free_string) };
  append (self->run,
          FACET ("processing_engine", "1-1-1",
                 "ProcessingEngineRunFacet") "'name':'Millrace',"
                                             "'version':'" MR_VERSION
                                             "'},'millrace_run':{'_producer':'" PRODUCER "',"
                                             "'_schemaURL':'" CORE_SCHEMA
                                             "RunFacet','context':%s,'strategy':%s,",
          report->context, mr_strategy_get_name (report->strategy));
  describe_job (self->job, mr_lineage_get_analysis (lineage, report->mapping), report->strategy);
  append (self->job, "'inputs':[");
  for (guint i = 0; i < sources->len; i++)
    {
      open_dataset (self->job, &namer, sources->pdata[i]);
      close_list (self->job, "}},");
    }
  close_list (self->job, "],");
  for (guint i = 0; i < targets->len; i++)
    g_ptr_array_add (self->outputs, describe_output (&namer, lineage, targets->pdata[i]));
  return self;
}

void
mr_run_story_free (MrRunStory *self)
{
  g_free (self->id);
  free_string (self->run);
  free_string (self->job);
  g_ptr_array_unref (self->outputs);
  g_free (self);
}

char *
mr_run_story_tell (const MrRunStory *self, const char *type, const MrCounts *counts,
                   const char *error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *time = g_date_time_format (now, "%Y-%m-%dT%H:%M:%S.%fZ");
  GString *out = g_string_new (NULL);

  append (out,
          "{'eventType':%s,'eventTime':%s,'producer':'" PRODUCER "','schemaURL':'" CORE_SCHEMA
          "RunEvent','run':{'runId':%s,'facets':{",
          type, time, self->id);
  g_string_append (out, self->run->str);
  if (counts != NULL)
    {
      append_count (out, "read", counts->read);
      append_count (out, "inserted", counts->inserted);
      append_count (out, "updated", counts->updated);
      append_count (out, "deleted", counts->deleted);
      append_count (out, "rejected", counts->rejected);
    }
  close_list (out, "},");
  if (error != NULL)
    append (out,
            FACET ("errorMessage", "1-0-1", "ErrorMessageRunFacet") "'message':%s,"
                                                                    "'programmingLanguage':'C'}",
            error);
  close_list (out, "}},");
  g_string_append_printf (out, "%s\"outputs\":[", self->job->str);
  for (guint i = 0; i < self->outputs->len; i++)
    {
      g_string_append (out, ((GString *) self->outputs->pdata[i])->str);
      /* The counts are of the mapping, and cannot be shared out among several targets. */
      if (counts != NULL && self->outputs->len == 1)
        {
          append (out, ",'outputFacets':{" FACET ("outputStatistics", "1-0-2",
                                                  "OutputStatisticsOutputDatasetFacet"));
          append_count (out, "rowCount", counts->inserted + counts->updated + counts->deleted);
          close_list (out, "}}");
        }
      g_string_append (out, "},");
    }
  close_list (out, "]}");
  return g_string_free (out, FALSE);
}
