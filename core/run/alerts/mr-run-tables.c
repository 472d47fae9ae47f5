#include "run/alerts/mr-run-tables.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "run/agent/mr-job-status.h"
#include "run/mr-history.h"

#define CONNECTION "millrace"
#define RECENT_RUNS 100
#define REJECTS_SPAN G_TIME_SPAN_HOUR

typedef struct
{
  const MrProject *project;
  const char *context;
  MrHistory *history; /* (nullable) */
  const GPtrArray *jobs;
  gint64 now;
} Facts;

static gboolean add_mappings (const Facts *self, MrBatch *rows, GError **error);
static gboolean add_runs (const Facts *self, MrBatch *rows, GError **error);

static const struct
{
  const char *name, *key;
  const char *columns; /* NAME:TYPE */
  gboolean (*add) (const Facts *self, MrBatch *rows, GError **error);
} tables[] = {
  { "mappings", "mapping",
    "mapping:text state:text failed:boolean error:text lag:float goal:float rejected:integer "
    "detail:text",
    add_mappings },
  { "runs", "id",
    "id:integer mapping:text strategy:text status:text age:float duration:float read:integer "
    "inserted:integer updated:integer deleted:integer rejected:integer error:text detail:text",
    add_runs },
};

static MrDatastore *
table_new (gsize index)
{
  MrDatastore *table = mr_datastore_new (CONNECTION, tables[index].name);
  g_auto (GStrv) words = g_strsplit_set (tables[index].columns, ": ", -1);
  MrType type;

  for (char **word = words; *word != NULL; word += 2)
    if (mr_type_parse (word[1], &type, NULL))
      mr_datastore_add_column (table, word[0], type);
  mr_properties_set (table->object.properties, "key", tables[index].key);
  return table;
}

MrProject *
mr_run_tables_declare (const MrProject *project, const char *path)
{
  MrProject *wider = mr_project_copy (project);
  MrConnection *connection;

  if (mr_project_get (project, MR_OBJECT_CONNECTION, CONNECTION) != NULL)
    return wider;
  connection = mr_object_new (MR_OBJECT_CONNECTION, CONNECTION);
  g_hash_table_insert (connection->urls, g_strdup (MR_DEFAULT_CONTEXT),
                       g_strconcat (mr_driver_get_embedded ()->technology, ":", path, NULL));
  mr_project_put (wider, connection);
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    mr_project_put (wider, table_new (i));
  return wider;
}

/* A negative @length is unknown. */
static MrValue
in_seconds (gint64 length)
{
  return length < 0 ? mr_value_text (NULL)
                    : (MrValue){ .kind = MR_KIND_FLOAT, .real = (double) length / G_USEC_PER_SEC };
}

/* The cause itself may quote rows, which an action would then send out unasked. @run may be 0. */
static char *
refer_to_cause (const char *failure, gint64 run)
{
  if (failure == NULL)
    return NULL;
  return run > 0 ? g_strdup_printf (_ ("Run %lld failed. “millrace runs --id %lld” has the cause."),
                                    (long long) run, (long long) run)
                 : g_strdup (_ ("It is failing. “millrace status” and the log have the cause."));
}

static GPtrArray *
list_runs (const Facts *self, const char *mapping, guint limit, GError **error)
{
  GPtrArray *runs = self->history != NULL ? mr_history_list (self->history, mapping, limit, error)
                                          : g_ptr_array_new ();

  for (guint i = runs != NULL ? runs->len : 0; i-- > 0;)
    if (!mr_name_equal (((MrReport *) runs->pdata[i])->context, self->context))
      g_ptr_array_remove_index (runs, i);
  return runs;
}

static gboolean
add_runs (const Facts *self, MrBatch *rows, GError **error)
{
  g_autoptr (GPtrArray) runs = list_runs (self, NULL, MR_RUN_TABLES_MAX_RUNS, error);

  for (guint i = 0; runs != NULL && i < runs->len; i++)
    {
      const MrReport *run = runs->pdata[i];
      g_autofree char *told = refer_to_cause (run->error, run->id);

      mr_batch_copy_row (
          rows, (MrValue[]){
                    mr_value_integer (run->id), mr_value_text (run->mapping),
                    mr_value_text (mr_strategy_get_name (run->strategy)),
                    mr_value_text (mr_status_get_name (run->status)),
                    in_seconds (MAX (0, self->now - run->started)), in_seconds (run->duration),
                    mr_value_integer (run->counts.read), mr_value_integer (run->counts.inserted),
                    mr_value_integer (run->counts.updated), mr_value_integer (run->counts.deleted),
                    mr_value_integer (run->counts.rejected), mr_value_text (told),
                    mr_value_text (run->error) });
    }
  return runs != NULL;
}

static const MrJobStatus *
find_job (const Facts *self, const char *mapping)
{
  for (guint i = 0; self->jobs != NULL && i < self->jobs->len; i++)
    {
      const MrJobStatus *job = self->jobs->pdata[i];

      if (g_strv_contains ((const char *const *) job->mappings, mapping))
        return job;
    }
  return NULL;
}

/* Returns: (nullable): the newest of @runs that is done or, unless it must be @good, has failed. */
static const MrReport *
find_ended (const GPtrArray *runs, gboolean good)
{
  for (guint i = 0; i < runs->len; i++)
    {
      const MrReport *run = runs->pdata[i];

      if (run->status == MR_STATUS_DONE || (!good && run->status == MR_STATUS_FAILED))
        return run;
    }
  return NULL;
}

/* A batch meets all its rejects again. Other strategies meet each only once. */
static gint64
count_rejects (const Facts *self, const GPtrArray *runs, const MrReport *good)
{
  gint64 count = good != NULL ? good->counts.rejected : 0;

  for (guint i = 0; good != NULL && good->strategy != MR_STRATEGY_BATCH && i < runs->len; i++)
    {
      const MrReport *run = runs->pdata[i];

      if (run != good && run->started > self->now - REJECTS_SPAN)
        count += run->counts.rejected;
    }
  return count;
}

static void
add_mapping (const Facts *self, const MrObject *mapping, const GPtrArray *runs, MrBatch *rows)
{
  const MrJobStatus *job = find_job (self, mapping->name);
  const MrReport *last = find_ended (runs, FALSE), *good = find_ended (runs, TRUE);
  const char *state = last != NULL ? mr_status_get_name (last->status) : NULL;
  const char *failure = last != NULL && last != good ? last->error : NULL;
  gint64 lag = good != NULL ? MAX (0, self->now - good->started) : -1, goal = -1;
  g_autofree char *told = NULL;

  /* Another machine has the history of a job that it leads. */
  if (job != NULL && job->state == MR_JOB_STANDBY)
    return;
  if (job != NULL)
    {
      state = mr_job_state_get_name (job->state);
      lag = job->lag >= 0 ? job->lag : lag;
      if (*job->error != '\0' || job->cycles > 0)
        failure = *job->error != '\0' ? job->error : NULL;
    }
  if (mr_object_get (mapping, "freshness") != NULL)
    mr_duration_parse (mr_object_get (mapping, "freshness"), &goal, NULL);
  told = refer_to_cause (failure,
                         last != NULL && g_strcmp0 (last->error, failure) == 0 ? last->id : 0);
  mr_batch_copy_row (rows, (MrValue[]){ mr_value_text (mapping->name),
                                        mr_value_text (state),
                                        { .kind = MR_KIND_BOOLEAN, .integer = failure != NULL },
                                        mr_value_text (told),
                                        in_seconds (lag),
                                        in_seconds (goal),
                                        mr_value_integer (count_rejects (self, runs, good)),
                                        mr_value_text (failure) });
}

static gboolean
add_mappings (const Facts *self, MrBatch *rows, GError **error)
{
  const GPtrArray *mappings = mr_project_list (self->project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    {
      const char *name = mr_object_get_name (mappings->pdata[i]);
      g_autoptr (GPtrArray) runs = list_runs (self, name, RECENT_RUNS, error);

      if (runs != NULL && find_ended (runs, TRUE) == NULL)
        {
          g_ptr_array_unref (runs);
          runs = list_runs (self, name, 0, error);
        }
      if (runs == NULL)
        return FALSE;
      if (!mr_mapping_is_reusable (mappings->pdata[i]))
        add_mapping (self, mappings->pdata[i], runs, rows);
    }
  return TRUE;
}

static gboolean
write_table (const Facts *self, MrSession *session, gsize index, GError **error)
{
  const MrDriver *driver = session->driver;
  g_autoptr (MrDatastore) table = table_new (index);
  g_autoptr (MrBatch) rows = mr_batch_new (table->columns->len);
  g_autofree char *create = driver->syntax->create_table (table, MR_TABLE_USER);
  g_autoptr (MrWriter) writer = NULL;

  if (!tables[index].add (self, rows, error) || !driver->execute (session, create, NULL, error))
    return FALSE;
  writer = driver->write (session, table, MR_TABLE_USER, table->columns, error);
  return writer != NULL && writer->write (writer, rows, error) && writer->finish (writer, error);
}

gboolean
mr_run_tables_fill (const MrProject *project, const char *path, const GPtrArray *sources,
                    const char *context, const char *history, const GPtrArray *jobs, GError **error)
{
  g_autoptr (MrLocation) location = mr_location_new_embedded (CONNECTION, path, NULL);
  g_autoptr (MrHistory) opened = NULL;
  g_autoptr (MrSession) session = NULL;
  const MrDriver *driver = location->driver;

  if (mr_project_get (project, MR_OBJECT_CONNECTION, CONNECTION) != NULL)
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    {
      g_autofree char *name = g_strconcat (CONNECTION ".", tables[i].name, NULL);

      if (mr_name_find (sources, NULL, name) < 0)
        continue;
      if (session == NULL
          && ((history != NULL && (opened = mr_history_open (history, error)) == NULL)
              || (session = driver->open (location, MR_ACCESS_WRITE, NULL, error)) == NULL
              || !driver->begin (session, error)))
        return FALSE;
      if (!write_table (&(Facts){ project, context, opened, jobs, g_get_real_time () }, session, i,
                        error))
        return FALSE;
    }
  return session == NULL || driver->commit (session, error);
}

static gboolean
has_run_since (const Facts *self, const char *mapping, gint64 moment)
{
  g_autoptr (GPtrArray) runs = list_runs (self, mapping, RECENT_RUNS, NULL);
  const MrReport *last = runs != NULL ? find_ended (runs, FALSE) : NULL;

  return last != NULL && last->started >= moment;
}

GStrv
mr_run_tables_list_unknown (const char *context, const char *history, const GPtrArray *jobs)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autoptr (MrHistory) opened = NULL;

  for (guint i = 0; jobs != NULL && i < jobs->len; i++)
    {
      const MrJobStatus *job = jobs->pdata[i];
      gboolean stands_by = job->state == MR_JOB_STANDBY;

      if (!stands_by && (job->cycles > 0 || *job->error != '\0'))
        continue;
      if (!stands_by && opened == NULL && history != NULL)
        opened = mr_history_open (history, NULL);
      for (char **name = job->mappings; *name != NULL; name++)
        if (stands_by || !has_run_since (&(Facts){ NULL, context, opened }, *name, job->since))
          g_strv_builder_add (names, *name);
    }
  return g_strv_builder_end (names);
}

gboolean
mr_run_tables_is_by_mapping (const char *query)
{
  return g_regex_match_simple (
      "^\\s*SELECT\\s+(\\w+\\.)?(mapping\\b|\\*).*\\bmillrace\\.mappings\\b", query,
      G_REGEX_CASELESS | G_REGEX_DOTALL, 0);
}
