/* A test from a preview. Columns keep passing through joins and filters, so a preview at the last
 * of those shows whole source rows that belong together. Sources that are summed up or only looked
 * into on the way then get the rows that match those. */

#include "base/mr-names.h"
#include "edit/mr-edit.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "model/mr-rules.h"
#include "plan/mr-plan.h"
#include "run/load/mr-variables.h"
#include "run/testing/mr-fixture.h"
#include "sql/mr-parse.h"

/* Rows that are fetched to match others, for each that was asked for. */
#define MATCHES 4

typedef struct
{
  const MrDatastore *datastore;
  GPtrArray *rows; /* with all its columns */
  GHashTable *seen;
} Table;

typedef struct
{
  const MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  guint n_rows;
  GPtrArray *tables;
  GHashTable *shown; /* the source nodes whose rows a preview has given */
} Sampler;

static void
table_free (gpointer data)
{
  Table *self = data;

  g_ptr_array_unref (self->rows);
  g_hash_table_unref (self->seen);
  g_free (self);
}

static Table *
get_table (Sampler *self, const MrDatastore *datastore)
{
  Table *table;

  for (guint i = 0; i < self->tables->len; i++)
    if (((Table *) self->tables->pdata[i])->datastore == datastore)
      return self->tables->pdata[i];
  table = g_new (Table, 1);
  *table = (Table){ datastore, g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref),
                    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  g_ptr_array_add (self->tables, table);
  return table;
}

/* A row of nothing but NULL is what an outer join did not find. */
static void
add_row (Table *table, const MrValue *values)
{
  g_autoptr (GPtrArray) cells = mr_cells_new (values, table->datastore->columns->len);
  guint n_nulls = 0;

  for (guint i = 0; i < cells->len; i++)
    n_nulls += cells->pdata[i] == NULL;
  if (n_nulls < cells->len && g_hash_table_add (table->seen, mr_cells_format (cells)))
    g_ptr_array_add (table->rows, g_steal_pointer (&cells));
}

/* Returns: where @column is made, beyond all the nodes that only pass it on. */
static MrNodeColumn
find_maker (MrNodeColumn column)
{
  while (g_array_index (column.node->passes, int, column.column) >= 0)
    column = mr_node_locate_slot (
        column.node, (guint) g_array_index (column.node->passes, int, column.column), NULL);
  return column;
}

/* Returns: (nullable): the source, not yet shown, whose columns are those of @node from @first on.
 */
static const MrNode *
find_source_at (const Sampler *self, const MrNode *node, guint first)
{
  const MrNode *source = find_maker ((MrNodeColumn){ node, first }).node;

  if (source->component->kind != MR_COMPONENT_SOURCE || g_hash_table_contains (self->shown, source)
      || first + source->columns->len > node->columns->len)
    return NULL;
  for (guint i = 0; i < source->columns->len; i++)
    {
      MrNodeColumn maker = find_maker ((MrNodeColumn){ node, first + i });

      if (maker.node != source || maker.column != i)
        return NULL;
    }
  return source;
}

static gboolean
show_sources (Sampler *self, const MrMapping *mapping, const MrNode *node, GError **error)
{
  g_autoptr (MrRows) rows = NULL;

  if (node->component->kind == MR_COMPONENT_SPLIT || mr_node_get_recursion (node) != NULL)
    return TRUE;
  for (guint c = 0; c < node->columns->len; c++)
    {
      const MrNode *source = find_source_at (self, node, c);

      if (source == NULL)
        continue;
      if (rows == NULL
          && (rows = mr_preview (self->project, mapping, node->component->name, self->n_rows,
                                 self->options, self->cancellable, error))
                 == NULL)
        return FALSE;
      g_hash_table_add (self->shown, (gpointer) source);
      get_table (self, source->datastore);
      for (guint i = 0; i < rows->rows->n_rows; i++)
        add_row (get_table (self, source->datastore), mr_batch_get_row (rows->rows, i) + c);
    }
  return TRUE;
}

/* Adds the first rows of @table that meet @condition (nullable). */
static gboolean
fetch_rows (Sampler *self, Table *table, const char *condition, GError **error)
{
  g_autoptr (MrMapping) mapping = mr_mapping_new (table->datastore->object.name);
  MrComponent *source = mr_mapping_add (mapping, MR_COMPONENT_SOURCE, NULL);
  MrComponent *filter = mr_mapping_add (mapping, MR_COMPONENT_FILTER, NULL);
  g_autoptr (MrRows) rows = NULL;

  mr_properties_set (source->properties, "datastore", table->datastore->object.name);
  mr_properties_set (filter->properties, "condition", condition != NULL ? condition : "true");
  mr_component_set_input (filter, 0, source->name);
  rows = mr_preview (self->project, mapping, filter->name,
                     self->n_rows * (condition != NULL ? MATCHES : 1), self->options,
                     self->cancellable, error);
  for (guint i = 0; rows != NULL && i < rows->rows->n_rows; i++)
    add_row (table, mr_batch_get_row (rows->rows, i));
  return rows != NULL;
}

/* Adds rows to @to whose @to_column has one of the values in @from_column of @from. */
static gboolean
fetch_matches (Sampler *self, const Table *from, guint from_column, Table *to, guint to_column,
               GError **error)
{
  const MrColumn *column = to->datastore->columns->pdata[to_column];
  g_autofree char *name = mr_format_name (column->name);
  g_autoptr (GString) condition = g_string_new (name);

  if (from->rows->len == 0
      || ((MrColumn *) from->datastore->columns->pdata[from_column])->type.kind
             != column->type.kind)
    return TRUE;
  g_string_append (condition, " IN (NULL");
  for (guint i = 0; i < from->rows->len; i++)
    {
      const char *cell = ((GPtrArray *) from->rows->pdata[i])->pdata[from_column];
      g_autoptr (GString) text = g_string_new (cell);

      g_string_replace (text, "'", "''", 0);
      if (cell != NULL)
        g_string_append_printf (condition, ", '%s'", text->str);
    }
  return fetch_rows (self, to, g_string_append_c (condition, ')')->str, error);
}

/* Returns: the source column that @column comes from alone, or one without a node. */
static MrNodeColumn
trace (MrNodeColumn column)
{
  while (column.node != NULL && column.node->component->kind != MR_COMPONENT_SOURCE)
    {
      g_autoptr (GArray) origins = mr_node_list_origins (column.node, column.column);

      if (origins->len != 1 || column.node->component->kind == MR_COMPONENT_PREVIOUS)
        return (MrNodeColumn){ NULL };
      column = g_array_index (origins, MrNodeColumn, 0);
    }
  return column;
}

/* Gives the right side of each equality in the condition of @node what the left side asks for. */
static gboolean
follow_join (Sampler *self, const MrNode *node, GError **error)
{
  g_autoptr (GPtrArray) conjuncts = mr_exprs_new ();

  mr_expr_split_and (node->condition, conjuncts);
  for (guint i = 0; i < conjuncts->len; i++)
    {
      const MrExpr *equality = conjuncts->pdata[i];
      MrNodeColumn sides[2] = { { NULL }, { NULL } };
      guint n_whole = 0;

      for (guint a = 0; mr_expr_is_call (equality, "=") && a < 2; a++)
        {
          const MrExpr *argument = equality->args->pdata[a];
          MrNodeColumn column;
          guint port;

          if (argument->kind != MR_EXPR_COLUMN)
            continue;
          column = mr_node_locate_slot (node, (guint) argument->slot, &port);
          sides[port] = trace (column);
          n_whole += find_maker (column).node == sides[port].node;
        }
      /* One preview has shown both sides of an ordinary join. */
      if (sides[0].node == NULL || sides[1].node == NULL
          || (n_whole == 2 && node->columns->len == node->scope->len))
        continue;
      if (!fetch_matches (self, get_table (self, sides[0].node->datastore), sides[0].column,
                          get_table (self, sides[1].node->datastore), sides[1].column, error))
        return FALSE;
    }
  return TRUE;
}

/* What a rule or a reusable mapping looks into is mostly a parent: it gets the rows whose key is in
 * a column of the same name, or of a foreign key to it. */
static gboolean
fetch_parent (Sampler *self, Table *parent, GError **error)
{
  g_auto (GStrv) key = mr_datastore_dup_key (parent->datastore);
  int to = *key != NULL ? mr_name_find (parent->datastore->columns, mr_column_get_name, *key) : -1;

  for (guint t = 0; to >= 0 && t < self->tables->len; t++)
    {
      const Table *child = self->tables->pdata[t];
      const char *name = *key;
      int from;

      for (guint i = 0; i < child->datastore->references->len; i++)
        {
          const MrReference *reference = child->datastore->references->pdata[i];

          if (g_str_equal (reference->datastore, parent->datastore->object.name))
            name = reference->columns[0];
        }
      from = mr_name_find (child->datastore->columns, mr_column_get_name, name);
      if (child != parent && from >= 0
          && !fetch_matches (self, child, (guint) from, parent, (guint) to, error))
        return FALSE;
    }
  return parent->rows->len > 0 || fetch_rows (self, parent, NULL, error);
}

/* Samples the sources that no preview has shown. */
static gboolean
fetch_rest (Sampler *self, const MrMapping *mapping, GError **error)
{
  g_autoptr (GPtrArray) names = mr_mapping_list_named_sources (self->project, mapping);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (self->project, mapping);

  for (guint i = 0; i < targets->len; i++)
    {
      const MrDatastore *target =
          mr_project_get (self->project, MR_OBJECT_DATASTORE, targets->pdata[i]);

      if (target != NULL)
        g_ptr_array_extend_and_steal (names, mr_rules_list_sources (self->project, target));
    }
  for (guint i = 0; i < names->len; i++)
    {
      const MrDatastore *source =
          mr_project_find (self->project, MR_OBJECT_DATASTORE, names->pdata[i], error);
      guint n_before = self->tables->len;
      Table *table = source != NULL ? get_table (self, source) : NULL;

      if (table == NULL || (self->tables->len > n_before && !fetch_parent (self, table, error)))
        return FALSE;
    }
  return TRUE;
}

/* Columns that the mapping does not read stay out of the test, and so out of version control. */
static gboolean
is_needed (const MrPlan *plan, const MrDatastore *datastore, const char *column)
{
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);
  guint n_read = 0;

  for (guint i = 0; plan != NULL && i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];

      if (!g_str_equal (read->datastore->object.name, datastore->object.name))
        continue;
      if (mr_name_find (read->columns, mr_column_get_name, column) >= 0)
        return TRUE;
      n_read += read->columns->len;
    }
  return n_read == 0 || g_strv_contains ((const char *const *) key, column);
}

static void
give_table (MrMappingTest *test, const MrPlan *plan, const Table *table)
{
  const GPtrArray *columns = table->datastore->columns;
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GArray) picks = g_array_new (FALSE, FALSE, sizeof (guint));
  MrRowSet *set;

  for (guint c = 0; c < columns->len; c++)
    if (is_needed (plan, table->datastore, mr_column_get_name (columns->pdata[c])))
      {
        g_ptr_array_add (names, ((MrColumn *) columns->pdata[c])->name);
        g_array_append_val (picks, c);
      }
  set = mr_test_step_add_set (test->steps->pdata[0], MR_ROWS_GIVEN, table->datastore->object.name,
                              (const char *const *) names->pdata);
  for (guint i = 0; i < table->rows->len; i++)
    {
      GPtrArray *whole = table->rows->pdata[i], *cells = g_ptr_array_new_with_free_func (g_free);

      for (guint c = 0; c < picks->len; c++)
        g_ptr_array_add (cells, g_strdup (whole->pdata[g_array_index (picks, guint, c)]));
      g_ptr_array_add (set->rows, cells);
    }
}

static gboolean
sample (Sampler *self, const MrAnalysis *analysis, GError **error)
{
  const MrMapping *mapping = mr_analysis_get_mapping (analysis);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  g_autoptr (GPtrArray) inputs = mr_analysis_list_inputs (analysis);

  if (inputs->len > 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Mapping “%s” has inputs, and so no preview. Write the rows of its test."),
                    mapping->object.name);
  for (guint i = nodes->len; i-- > 0;)
    if (!show_sources (self, mapping, nodes->pdata[i], error))
      return FALSE;
  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];

      if (node->inputs->len == 2 && node->condition != NULL && !follow_join (self, node, error))
        return FALSE;
    }
  return fetch_rest (self, mapping, error);
}

/* The test keeps today's clock and values, under which its rows passed the mapping's filters. */
static gboolean
fix_circumstances (const Sampler *self, const MrPlan *plan, MrMappingTest *test, GError **error)
{
  const GPtrArray *variables = mr_project_list (self->project, MR_OBJECT_VARIABLE);
  g_autoptr (MrSessions) sessions =
      mr_sessions_new (self->project, self->options, self->cancellable, error);
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *clock = g_date_time_format (now, "%F %T+00:00");

  mr_properties_set (test->object.properties, "clock", clock);
  if (sessions == NULL
      || (plan != NULL && !mr_variables_fetch_all (self->project, plan, sessions, error)))
    return FALSE;
  for (guint i = 0; i < variables->len; i++)
    {
      const char *name = mr_object_get_name (variables->pdata[i]);
      g_autofree char *parameter = g_strconcat (MR_PARAMETER_VARIABLE, name, NULL);
      const MrValue *value = mr_sessions_get_parameter (sessions, parameter);
      g_autoptr (GPtrArray) users = mr_project_list_users (self->project, variables->pdata[i]);

      if (value != NULL && value->kind != MR_KIND_NULL
          && g_ptr_array_find (users, mr_mapping_test_find_mapping (self->project, test, NULL),
                               NULL))
        g_hash_table_insert (test->variables, g_strdup (name), mr_value_to_string (value));
    }
  return TRUE;
}

MrMappingTest *
mr_mapping_test_new_from_preview (const MrProject *project, const char *mapping, const char *name,
                                  guint n_rows, const MrRunOptions *options,
                                  GCancellable *cancellable, GError **error)
{
  const MrMapping *found = mr_project_find (project, MR_OBJECT_MAPPING, mapping, error);
  g_autoptr (MrAnalysis) analysis = found != NULL ? mr_analysis_new (project, found) : NULL;
  g_autoptr (GPtrArray) tables = g_ptr_array_new_with_free_func (table_free);
  g_autoptr (GHashTable) shown = g_hash_table_new (NULL, NULL);
  Sampler self = { project, options, cancellable, CLAMP (n_rows, 1, MR_TEST_MAX_SAMPLE_ROWS),
                   tables,  shown };
  g_autoptr (MrMappingTest) test = NULL;
  g_autoptr (MrPlan) plan = NULL;
  g_autofree char *base = NULL;
  g_autofree char *free_name = NULL;

  if (found == NULL || !mr_analysis_check (analysis, error) || !sample (&self, analysis, error))
    return NULL;
  base = g_strconcat (found->object.name, "_test", NULL);
  free_name =
      mr_name_make_unique (mr_project_list (project, MR_OBJECT_TEST), mr_object_get_name, base);
  test = mr_object_new (MR_OBJECT_TEST, name != NULL ? name : free_name);
  mr_properties_set (test->object.properties, "mapping", found->object.name);
  plan =
      (mr_mapping_is_reusable (found) || mr_mapping_is_virtual (found))
          ? mr_plan_new_for_rows (project, found, NULL, 0, &(MrPlanOptions){ options->context },
                                  NULL)
          : mr_plan_new_for_comparing (project, found, &(MrPlanOptions){ options->context }, NULL);
  for (guint i = 0; i < tables->len; i++)
    give_table (test, plan, tables->pdata[i]);
  return fix_circumstances (&self, plan, test, error)
             ? mr_mapping_test_accept (project, test, cancellable, error)
             : NULL;
}
