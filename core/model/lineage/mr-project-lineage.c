/* The fields of a project, and the edges that its mappings, rules and variables draw between them.
 */
#include "model/lineage/mr-lineage-private.h"

#include "base/mr-names.h"
#include "model/mr-rules.h"
#include "model/mr-select-import.h"

typedef struct
{
  MrLineage *lineage;
  MrCharting survey;
  const char *mapping; /* (nullable) */
} Builder;

static guint
hash_field (gconstpointer data)
{
  const MrLineageField *field = data;

  return g_str_hash (field->owner) * 31 + (field->column != NULL ? g_str_hash (field->column) : 0);
}

static gboolean
equal_fields (gconstpointer a, gconstpointer b)
{
  const MrLineageField *first = a, *second = b;

  return first->kind == second->kind && g_str_equal (first->owner, second->owner)
         && g_strcmp0 (first->column, second->column) == 0;
}

static void
free_field (gpointer data)
{
  MrLineageField *field = data;

  g_ptr_array_unref (field->sources);
  g_ptr_array_unref (field->readers);
  g_free (field);
}

MrLineageField *
mr_lineage_look_up (const MrLineage *self, MrFieldKind kind, const char *owner, const char *column)
{
  return g_hash_table_lookup (self->fields,
                              &(MrLineageField){ .kind = kind, .owner = owner, .column = column });
}

static const char *
keep (MrLineage *self, const char *text)
{
  return text != NULL ? g_string_chunk_insert_const (self->texts, text) : NULL;
}

static char *
make_name (MrFieldKind kind, const char *owner, const char *column)
{
  if (kind == MR_FIELD_VARIABLE)
    return g_strconcat ("var('", owner, "')", NULL);
  if (kind == MR_FIELD_OPAQUE)
    return g_strconcat ("sql(", owner, ".", column, ")", NULL);
  return g_strconcat (owner, ".", column != NULL ? column : "*", NULL);
}

static MrLineageField *
add_whole (MrLineage *self, const MrLineageField *field)
{
  MrLineageField *whole = g_memdup2 (field, sizeof *field);

  whole->name = field->kind == MR_FIELD_ROWS ? field->owner : field->name;
  whole->sources = g_ptr_array_new_with_free_func (g_free);
  whole->readers = g_ptr_array_new ();
  g_ptr_array_add (self->wholes, whole);
  return whole;
}

static MrLineageField *
get_field (MrFieldKind kind, const char *owner, const char *column, gpointer data)
{
  MrLineage *self = ((Builder *) data)->lineage;
  MrLineageField *field = mr_lineage_look_up (self, kind, owner, column);
  g_autofree char *name = NULL;

  if (field != NULL)
    return field;
  name = make_name (kind, owner, column);
  field = g_new (MrLineageField, 1);
  *field = (MrLineageField){ .kind = kind,
                             .owner = keep (self, owner),
                             .column = keep (self, column),
                             .name = g_string_chunk_insert (self->texts, name),
                             .sources = g_ptr_array_new_with_free_func (g_free),
                             .readers = g_ptr_array_new () };
  g_hash_table_add (self->fields, field);
  field->whole = kind == MR_FIELD_COLUMN ? get_field (MR_FIELD_ROWS, owner, NULL, data)->whole
                                         : add_whole (self, field);
  if (kind != MR_FIELD_COLUMN)
    return field;
  if (!g_hash_table_contains (self->tables, owner))
    g_hash_table_insert (self->tables, (gpointer) field->owner, g_ptr_array_new ());
  g_ptr_array_add (g_hash_table_lookup (self->tables, owner), field);
  return field;
}

static void
add_datastore (Builder *builder, const MrDatastore *datastore)
{
  get_field (MR_FIELD_ROWS, datastore->object.name, NULL, builder);
  for (guint i = 0; i < datastore->columns->len; i++)
    get_field (MR_FIELD_COLUMN, datastore->object.name,
               mr_column_get_name (datastore->columns->pdata[i]), builder);
}

static int
compare_fields (gconstpointer a, gconstpointer b)
{
  return strcmp (((const MrLineageField *) a)->name, ((const MrLineageField *) b)->name);
}

static void
add_edge (MrEdge edge)
{
  MrEdge *own = g_memdup2 (&edge, sizeof edge);

  g_ptr_array_add (edge.to->sources, own);
  g_ptr_array_add (edge.from->readers, own);
}

/* A mapping has one edge between two wholes. Its edges are the last that were added. */
static void
add_whole_edge (MrEdge edge)
{
  const GPtrArray *known = edge.to->whole->sources;

  for (guint i = known->len; i > 0 && ((MrEdge *) known->pdata[i - 1])->mapping == edge.mapping;
       i--)
    if (((MrEdge *) known->pdata[i - 1])->from == edge.from->whole)
      {
        ((MrEdge *) known->pdata[i - 1])->uses |= edge.uses;
        return;
      }
  add_edge ((MrEdge){ edge.from->whole, edge.to->whole, edge.mapping, edge.uses });
}

static void
add_edges (Builder *builder, MrBearing *bearing, MrLineageField *to, const char *formula)
{
  g_autoptr (GList) fields = g_list_sort (g_hash_table_get_keys (bearing), compare_fields);

  for (GList *at = fields; at != NULL; at = at->next)
    {
      MrEdge edge = { at->data, to, builder->mapping,
                      GPOINTER_TO_UINT (g_hash_table_lookup (bearing, at->data)),
                      keep (builder->lineage, formula) };

      add_edge (edge);
      add_whole_edge (edge);
    }
}

static gboolean
has_word (const char *text, const char *word)
{
  for (const char *at = text; *word != '\0' && (at = strstr (at, word)) != NULL; at++)
    {
      char before = at > text ? at[-1] : ' ', after = at[strlen (word)];

      if (!g_ascii_isalnum (before) && before != '_' && !g_ascii_isalnum (after) && after != '_')
        return TRUE;
    }
  return FALSE;
}

/* The SQL is not parsed, but a table whose name is in it is likely read. */
static void
meet_native (const MrNode *node, MrLineageField *field, gpointer data)
{
  Builder builder = { .lineage = ((Builder *) data)->lineage, .mapping = field->owner };
  const GPtrArray *datastores = mr_project_list (builder.lineage->project, MR_OBJECT_DATASTORE);
  const char *connection = mr_component_get (node->component, "connection");
  const char *sql = mr_component_get (node->component, "sql");
  g_autoptr (GHashTable) named = mr_bearing_new ();
  g_autofree char *text = NULL;

  if (connection == NULL || sql == NULL || field->sources->len > 0)
    return;
  text = g_utf8_casefold (sql, -1);
  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      const char *resource = mr_datastore_get_resource (datastore);
      const char *dot = strrchr (resource, '.');
      g_autofree char *own = mr_datastore_dup_connection (datastore);
      g_autofree char *table = mr_name_equal (own, connection)
                                   ? g_utf8_casefold (dot != NULL ? dot + 1 : resource, -1)
                                   : NULL;

      if (table != NULL && has_word (text, table))
        mr_bearing_add (named, get_field (MR_FIELD_ROWS, datastore->object.name, NULL, &builder),
                        MR_USE_OPAQUE);
    }
  add_edges (&builder, named, field, NULL);
}

static void
unref_if_any (gpointer analysis)
{
  if (analysis != NULL)
    mr_analysis_unref (analysis);
}

static const MrAnalysis *
analyse_rules (MrLineage *self, const MrDatastore *datastore)
{
  if (!g_hash_table_contains (self->rules, datastore))
    g_hash_table_insert (self->rules, (gpointer) datastore,
                         mr_rules_analyse (self->project, datastore, NULL));
  return g_hash_table_lookup (self->rules, datastore);
}

/* A rule judges the rows that come in, so the target's own columns stand for what feeds them. */
static void
add_rule (MrBearing *rule, const MrNode *target, MrNodeReach *reach)
{
  GHashTableIter iter;
  gpointer key;

  g_hash_table_iter_init (&iter, rule);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      MrLineageField *field = key;

      if (field->kind == MR_FIELD_VARIABLE
          || !g_str_equal (field->owner, target->datastore->object.name))
        mr_bearing_add (reach->rows, field, MR_USE_RULE);
      else
        for (guint i = 0; field->column != NULL && i < target->columns->len; i++)
          if (mr_name_equal (g_array_index (target->columns, MrScopeColumn, i).name, field->column))
            mr_bearing_merge (reach->rows, reach->columns->pdata[i], MR_USE_RULE);
    }
}

static gboolean
add_rules (const MrCharting *survey, const MrAnalysis *rules, const MrNode *target,
           MrNodeReach *reach)
{
  g_autoptr (GHashTable) reaches = rules != NULL ? mr_charting_run (survey, rules) : NULL;
  const MrNodeReach *verdicts =
      rules != NULL ? g_hash_table_lookup (reaches, mr_analysis_get_output (rules)) : NULL;

  if (verdicts == NULL)
    return FALSE;
  add_rule (verdicts->rows, target, reach);
  for (guint i = 1; i <= target->datastore->rules->len; i++)
    add_rule (verdicts->columns->pdata[verdicts->columns->len - i], target, reach);
  return TRUE;
}

/* Returns: the name of the datastore of a target node, or NULL. */
static const char *
get_target_name (const MrNode *node)
{
  if (node->component->kind != MR_COMPONENT_TARGET)
    return NULL;
  return node->datastore != NULL ? node->datastore->object.name
                                 : mr_component_get (node->component, "datastore");
}

static const char *
get_stored_name (const MrNode *target, guint column)
{
  const char *name = g_array_index (target->columns, MrScopeColumn, column).name;
  const MrColumn *stored =
      target->datastore != NULL ? mr_datastore_find_column (target->datastore, name) : NULL;

  return stored != NULL ? stored->name : name;
}

static void
add_mapping (Builder *builder, const MrMapping *mapping)
{
  MrLineage *self = builder->lineage;
  MrAnalysis *analysis = mr_analysis_new (self->project, mapping);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  gboolean complete = mr_analysis_check (analysis, NULL);
  g_autoptr (GHashTable) reaches = NULL;

  builder->mapping = keep (self, mapping->object.name);
  g_hash_table_insert (self->analyses, (gpointer) builder->mapping, analysis);
  if (mr_mapping_is_reusable (mapping))
    return;
  reaches = mr_charting_run (&builder->survey, analysis);
  for (guint n = 0; n < nodes->len; n++)
    {
      const MrNode *node = nodes->pdata[n];
      const char *name = get_target_name (node);
      MrNodeReach *reach = g_hash_table_lookup (reaches, node);

      if (name == NULL)
        continue;
      if (node->datastore != NULL && node->datastore->rules->len > 0)
        complete &=
            add_rules (&builder->survey, analyse_rules (self, node->datastore), node, reach);
      for (guint i = 0; i < node->columns->len; i++)
        add_edges (builder, reach->columns->pdata[i],
                   get_field (MR_FIELD_COLUMN, name, get_stored_name (node, i), builder),
                   reach->formulas->pdata[i]);
      add_edges (builder, reach->rows, get_field (MR_FIELD_ROWS, name, NULL, builder), NULL);
    }
  if (!complete)
    g_ptr_array_add (self->incomplete, (gpointer) builder->mapping);
}

static void
add_variable (Builder *builder, const MrObject *variable)
{
  MrLineage *self = builder->lineage;
  MrLineageField *field = get_field (MR_FIELD_VARIABLE, variable->name, NULL, builder);
  const char *query = mr_object_get (variable, "query");
  g_autoptr (MrMapping) mapping = NULL;
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autoptr (GHashTable) reaches = NULL;
  const MrNodeReach *result;

  if (query == NULL || *query == '\0')
    return;
  mapping = mr_mapping_from_select (self->project, field->name, query, NULL, NULL);
  analysis = mapping != NULL ? mr_analysis_new (self->project, mapping) : NULL;
  if (analysis == NULL || !mr_analysis_check (analysis, NULL))
    {
      g_ptr_array_add (self->incomplete, (gpointer) field->name);
      return;
    }
  reaches = mr_charting_run (&builder->survey, analysis);
  result = g_hash_table_lookup (reaches, mr_analysis_get_output (analysis));
  mr_bearing_merge (result->rows, result->columns->pdata[0], MR_USE_COPY);
  builder->mapping = NULL;
  add_edges (builder, result->rows, field, result->formulas->pdata[0]);
}

static void
begin (Builder *builder, const MrProject *project)
{
  MrLineage *self = g_new0 (MrLineage, 1);

  self->project = mr_project_ref (project);
  self->texts = g_string_chunk_new (4096);
  self->fields = g_hash_table_new_full (hash_field, equal_fields, free_field, NULL);
  self->tables =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->analyses = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, unref_if_any);
  self->rules = g_hash_table_new_full (NULL, NULL, NULL, unref_if_any);
  self->wholes = g_ptr_array_new_with_free_func (free_field);
  self->incomplete = g_ptr_array_new ();
  *builder = (Builder){
    .lineage = self,
    .survey = { .get_field = get_field, .meet_native = meet_native, .data = builder },
  };
}

MrLineage *
mr_lineage_new (const MrProject *project)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  const GPtrArray *variables = mr_project_list (project, MR_OBJECT_VARIABLE);
  Builder builder;

  begin (&builder, project);
  for (guint i = 0; i < datastores->len; i++)
    add_datastore (&builder, datastores->pdata[i]);
  for (guint i = 0; i < mappings->len; i++)
    add_mapping (&builder, mappings->pdata[i]);
  for (guint i = 0; i < variables->len; i++)
    add_variable (&builder, variables->pdata[i]);
  return builder.lineage;
}

MrLineage *
mr_lineage_new_for_mapping (const MrProject *project, const MrMapping *mapping)
{
  Builder builder;

  begin (&builder, project);
  add_mapping (&builder, mapping);
  return builder.lineage;
}

void
mr_lineage_free (MrLineage *self)
{
  g_ptr_array_unref (self->incomplete);
  g_ptr_array_unref (self->wholes);
  g_hash_table_unref (self->rules);
  g_hash_table_unref (self->analyses);
  g_hash_table_unref (self->tables);
  g_hash_table_unref (self->fields);
  g_string_chunk_free (self->texts);
  mr_project_unref (self->project);
  g_free (self);
}

MrAnalysis *
mr_lineage_get_analysis (const MrLineage *self, const char *mapping)
{
  return g_hash_table_lookup (self->analyses, mapping);
}

const GPtrArray *
mr_lineage_get_wholes (const MrLineage *self)
{
  return self->wholes;
}

const GPtrArray *
mr_lineage_get_incomplete (const MrLineage *self)
{
  return self->incomplete;
}

static MrLineageField *
look_up_field (MrFieldKind kind, const char *owner, const char *column, gpointer data)
{
  return mr_lineage_look_up (data, kind, owner, column);
}

static void
add_fed (const MrLineage *self, const MrCharting *survey, const MrAnalysis *analysis,
         GPtrArray *fed)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  g_autoptr (GHashTable) reaches = mr_charting_run (survey, analysis);

  for (guint n = 0; n < nodes->len; n++)
    {
      const MrNode *node = nodes->pdata[n];
      const char *name = get_target_name (node);
      MrNodeReach *reach = g_hash_table_lookup (reaches, node);

      if (name != NULL && node->datastore != NULL)
        add_rules (survey, g_hash_table_lookup (self->rules, node->datastore), node, reach);
      for (guint i = 0; name != NULL && i <= node->columns->len; i++)
        {
          gboolean is_column = i < node->columns->len;
          gpointer field = (gpointer) mr_lineage_get_field (
              self, name, is_column ? get_stored_name (node, i) : NULL);

          if (field != NULL && !g_ptr_array_find (fed, field, NULL)
              && g_hash_table_contains (is_column ? reach->columns->pdata[i] : reach->rows,
                                        survey->probe))
            g_ptr_array_add (fed, field);
        }
    }
}

GPtrArray *
mr_lineage_list_fed (const MrLineage *self, const char *mapping, const char *component,
                     const char *column)
{
  const MrAnalysis *own = mr_lineage_get_analysis (self, mapping);
  const GPtrArray *mappings = mr_project_list (self->project, MR_OBJECT_MAPPING);
  MrLineageField probe = { 0 };
  MrCharting survey = {
    .get_field = look_up_field, .data = (gpointer) self, .probed_column = column, .probe = &probe
  };
  GPtrArray *fed = g_ptr_array_new ();

  if (own == NULL)
    return fed;
  survey.probed = mr_mapping_find (mr_analysis_get_mapping (own), component);
  if (mr_analysis_get_output (own) == NULL)
    add_fed (self, &survey, own, fed);
  else
    for (guint i = 0; i < mappings->len; i++)
      {
        const MrAnalysis *user =
            mr_lineage_get_analysis (self, mr_object_get_name (mappings->pdata[i]));

        if (user != NULL && mr_analysis_get_output (user) == NULL)
          add_fed (self, &survey, user, fed);
      }
  return fed;
}
