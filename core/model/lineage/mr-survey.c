/* Carries what the sources' columns bear on through one mapping, node by node. */
#include "model/lineage/mr-lineage-private.h"

#include "base/mr-names.h"
#include "model/mr-rules.h"
#include "sql/mr-function.h"

typedef struct
{
  const MrCharting *survey;
  const MrAnalysis *analysis;
  GHashTable *reaches;
  GHashTable *arguments; /* (nullable): an input node -> the MrNodeReach that it is given */

  const MrNode *node;
  MrNodeReach *reach;
  MrNodeReach *scope; /* all inputs side by side */
} Walk;

static MrLineageField *
get_field (const Walk *walk, MrFieldKind kind, const char *owner, const char *column)
{
  return walk->survey->get_field (kind, owner, column, walk->survey->data);
}

static const MrNodeReach *
get_input (const Walk *walk, guint port)
{
  return g_hash_table_lookup (walk->reaches, walk->node->inputs->pdata[port]);
}

static void add_expr (const Walk *walk, MrBearing *into, const MrExpr *expr, MrUse use);

static void
add_order (const Walk *walk, MrBearing *into, const GArray *order, MrUse use)
{
  for (guint i = 0; order != NULL && i < order->len; i++)
    add_expr (walk, into, g_array_index (order, MrOrder, i).expr, use);
}

static void
add_terms (const Walk *walk, MrBearing *into, const GArray *terms, MrUse use)
{
  for (guint i = 0; i < terms->len; i++)
    add_expr (walk, into, g_array_index (terms, MrTerm, i).expr, use);
}

static void
add_counted_rows (const Walk *walk, MrBearing *into, MrUse use)
{
  GHashTableIter iter;
  gpointer field, uses;

  g_hash_table_iter_init (&iter, walk->scope->rows);
  while (g_hash_table_iter_next (&iter, &field, &uses))
    if (GPOINTER_TO_UINT (uses) & MR_USE_ROWS)
      mr_bearing_add (into, field, use);
}

static void
add_call (const Walk *walk, MrBearing *into, const MrExpr *call, MrUse use)
{
  guint flags = call->function != NULL ? call->function->flags : 0;
  gboolean direct = (use & MR_USE_DIRECT) != 0;
  gboolean is_case = mr_expr_is_call (call, "case");
  MrUse own = flags & MR_FUNCTION_AGGREGATE ? MR_USE_AGGREGATE : MR_USE_COMPUTE;
  MrUse value = direct ? MAX (use, own) : use;

  for (guint i = 0; i < call->args->len; i++)
    add_expr (walk, into, call->args->pdata[i],
              direct && is_case && i % 2 == 0 && i + 1 < call->args->len ? MR_USE_CONDITION
                                                                         : value);
  if (direct && call->args->len == 0 && mr_expr_is_call (call, "count"))
    add_counted_rows (walk, into, value);
  add_expr (walk, into, call->filter, direct ? MR_USE_CONDITION : use);
  add_order (walk, into, call->order,
             direct && !(flags & MR_FUNCTION_WITHIN_GROUP) ? MR_USE_SORT : value);
  if (call->over == NULL)
    return;

  use = direct ? MR_USE_WINDOW : use;
  for (guint i = 0; i < call->over->partition->len; i++)
    add_expr (walk, into, call->over->partition->pdata[i], use);
  add_order (walk, into, call->over->order, use);
  add_expr (walk, into, call->over->start_offset, use);
  add_expr (walk, into, call->over->end_offset, use);
}

static void
add_expr (const Walk *walk, MrBearing *into, const MrExpr *expr, MrUse use)
{
  if (expr == NULL)
    return;
  if (expr->kind == MR_EXPR_COLUMN && (guint) expr->slot < walk->scope->columns->len)
    mr_bearing_merge (into, walk->scope->columns->pdata[expr->slot], use);
  else if (expr->kind == MR_EXPR_PARAMETER && g_str_has_prefix (expr->name, MR_PARAMETER_VARIABLE))
    mr_bearing_add (
        into,
        get_field (walk, MR_FIELD_VARIABLE, expr->name + strlen (MR_PARAMETER_VARIABLE), NULL),
        use);
  else if (expr->kind == MR_EXPR_CALL)
    add_call (walk, into, expr, use);
}

static const char *
get_column_name (const MrNode *node, guint column)
{
  return g_array_index (node->columns, MrScopeColumn, column).name;
}

static const char *
get_formula (const MrNode *node, guint own)
{
  const GArray *terms = own < node->groups->len ? node->groups : node->terms;

  if (terms == node->terms && node->component->kind == MR_COMPONENT_PIVOT)
    return mr_component_get (node->component, "value");
  own -= terms == node->terms ? node->groups->len : 0;
  return own < terms->len ? g_array_index (terms, MrTerm, own).item->text : NULL;
}

/* The columns that pass through, and those that an expression gives. */
static void
add_plain_columns (Walk *walk)
{
  const MrNode *node = walk->node;

  for (guint i = 0, own = 0; i < node->columns->len; i++)
    {
      int slot = g_array_index (node->passes, int, i);
      const MrExpr *expr = slot < 0 ? mr_node_get_column_expr (node, i) : NULL;

      own += slot < 0;
      if (expr != NULL && expr->kind == MR_EXPR_COLUMN)
        slot = expr->slot;
      if ((guint) slot < walk->scope->columns->len)
        mr_node_reach_share_column (walk->reach, walk->scope, (guint) slot);
      else
        add_expr (walk,
                  mr_node_reach_add_column (walk->reach,
                                            expr != NULL ? get_formula (node, own - 1) : NULL),
                  expr, MR_USE_COPY);
    }
}

static void
add_columns_to_rows (Walk *walk, MrUse use)
{
  for (guint i = 0; i < walk->reach->columns->len; i++)
    mr_bearing_merge (walk->reach->rows, walk->reach->columns->pdata[i], use);
}

static void
survey_source (Walk *walk)
{
  const MrNode *node = walk->node;
  const char *name = node->datastore != NULL ? node->datastore->object.name : NULL;

  if (name == NULL)
    return;
  mr_bearing_add (walk->reach->rows, get_field (walk, MR_FIELD_ROWS, name, NULL), MR_USE_ROWS);
  for (guint i = 0; i < node->columns->len; i++)
    mr_bearing_add (mr_node_reach_add_column (walk->reach, NULL),
                    get_field (walk, MR_FIELD_COLUMN, name, get_column_name (node, i)),
                    MR_USE_COPY);
}

static MrLineageField *
get_opaque_field (const Walk *walk)
{
  return get_field (walk, MR_FIELD_OPAQUE, mr_analysis_get_mapping (walk->analysis)->object.name,
                    walk->node->component->name);
}

static void
survey_native (Walk *walk)
{
  MrLineageField *field = get_opaque_field (walk);

  mr_bearing_add (walk->reach->rows, field, MR_USE_ROWS);
  for (guint i = 0; i < walk->node->columns->len; i++)
    mr_bearing_add (mr_node_reach_add_column (walk->reach, NULL), field, MR_USE_COMPUTE);
  if (walk->survey->meet_native != NULL)
    walk->survey->meet_native (walk->node, field, walk->survey->data);
}

static void
survey_values (Walk *walk)
{
  for (guint i = 0; i < walk->node->columns->len; i++)
    {
      MrBearing *bearing = mr_node_reach_add_column (walk->reach, NULL);

      for (guint r = 0; r < walk->node->rows->len; r++)
        {
          const GPtrArray *row = walk->node->rows->pdata[r];

          add_expr (walk, bearing, i < row->len ? row->pdata[i] : NULL, MR_USE_COPY);
        }
    }
}

/* It keeps every row of its input once, so its table bears only on the columns that it adds. */
static void
survey_lookup (Walk *walk)
{
  const MrNodeReach *input = get_input (walk, 0);
  const MrNodeReach *table = get_input (walk, 1);
  g_autoptr (GHashTable) match = mr_bearing_new ();

  add_plain_columns (walk);
  if (input == NULL || table == NULL)
    return;
  g_hash_table_remove_all (walk->reach->rows);
  mr_bearing_merge (walk->reach->rows, input->rows, MR_USE_COPY);
  mr_bearing_merge (match, table->rows, MR_USE_COPY);
  add_expr (walk, match, walk->node->condition, MR_USE_JOIN);
  add_order (walk, match, walk->node->order, MR_USE_SORT);
  for (guint i = input->columns->len; i < walk->reach->columns->len; i++)
    mr_bearing_merge (mr_node_reach_unshare_column (walk->reach, i), match, MR_USE_COPY);
}

static void
survey_unpivot (Walk *walk)
{
  MrBearing *value;

  add_plain_columns (walk);
  if (walk->reach->columns->len == 0)
    return;
  value = mr_node_reach_unshare_column (walk->reach, walk->reach->columns->len - 1);
  add_terms (walk, value, walk->node->terms, MR_USE_COPY);
  if (!mr_properties_get_boolean (walk->node->component->properties, "keep-nulls"))
    mr_bearing_merge (walk->reach->rows, value, MR_USE_FILTER);
}

/* Returns: the column of the input at @port that feeds @column, or -1. */
static int
get_feed (const Walk *walk, guint port, guint column)
{
  const GArray *feed = port < walk->node->feeds->len ? walk->node->feeds->pdata[port] : NULL;

  return feed != NULL && column < feed->len && get_input (walk, port) != NULL
             ? g_array_index (feed, int, column)
             : -1;
}

static void
survey_set (Walk *walk)
{
  const char *operation = mr_component_get (walk->node->component, "operation");
  gboolean subtracts = g_str_has_prefix (operation, "except");

  for (guint i = 0; i < walk->node->columns->len; i++)
    {
      MrBearing *bearing = mr_node_reach_add_column (walk->reach, NULL);

      for (guint port = 0; port < walk->node->inputs->len; port++)
        {
          int feed = get_feed (walk, port, i);
          MrBearing *fed = feed >= 0 ? get_input (walk, port)->columns->pdata[feed] : NULL;

          if (fed != NULL && subtracts && port > 0)
            mr_bearing_merge (walk->reach->rows, fed, MR_USE_FILTER);
          else if (fed != NULL)
            mr_bearing_merge (bearing, fed, MR_USE_COPY);
        }
    }
  if (!g_str_equal (operation, "union all"))
    add_columns_to_rows (walk, g_str_equal (operation, "union") ? MR_USE_GROUP : MR_USE_FILTER);
}

/* Takes over the rows and columns of @other (nullable). */
static void
adopt (Walk *walk, const MrNodeReach *other)
{
  if (other == NULL)
    return;
  mr_bearing_merge (walk->reach->rows, other->rows, MR_USE_COPY);
  for (guint i = 0; i < MIN (other->columns->len, walk->node->columns->len); i++)
    mr_node_reach_share_column (walk->reach, other, i);
}

static GHashTable *run (const MrCharting *survey, const MrAnalysis *analysis,
                        GHashTable *arguments);

/* Only a valid node is known to expand to a bounded number of others. */
static void
survey_reuse (Walk *walk)
{
  const MrAnalysis *reused = walk->node->valid ? walk->node->reused : NULL;
  g_autoptr (GPtrArray) parameters = reused != NULL ? mr_analysis_list_inputs (reused) : NULL;
  g_autoptr (GHashTable) arguments = g_hash_table_new_full (NULL, NULL, NULL, mr_node_reach_free);
  g_autoptr (GHashTable) inner = NULL;

  if (reused == NULL)
    return;
  for (guint port = 0; port < parameters->len; port++)
    {
      MrNode *parameter = parameters->pdata[port];
      MrNodeReach *argument = mr_node_reach_new ();

      mr_bearing_merge (argument->rows, get_input (walk, port)->rows, MR_USE_COPY);
      for (guint i = 0; i < parameter->columns->len; i++)
        mr_node_reach_share_column (argument, get_input (walk, port),
                                    (guint) get_feed (walk, port, i));
      g_hash_table_insert (arguments, parameter, argument);
    }
  inner = run (walk->survey, reused, arguments);
  g_hash_table_remove_all (walk->reach->rows);
  adopt (walk, g_hash_table_lookup (inner, mr_analysis_get_output (reused)));
}

static gboolean
is_set (const MrNode *node, const char *property)
{
  const char *value = mr_component_get (node->component, property);

  return value != NULL && *value != '\0';
}

static void
survey_target (Walk *walk)
{
  const MrNode *node = walk->node;
  MrNodeReach *reach = walk->reach;
  Walk own = *walk;
  gboolean is_dated =
      is_set (node, "dated-by") && (is_set (node, "retention") || is_set (node, "since"));
  gboolean mirrors = !mr_properties_is_set (node->component->properties, "module")
                     || g_str_equal (mr_component_get (node->component, "module"), "sync");

  add_plain_columns (walk);
  add_order (walk, reach->rows, node->order, MR_USE_SORT);
  own.scope = reach;
  add_expr (&own, reach->rows, node->condition, MR_USE_FILTER);
  /* The key picks a winner, or decides which of the rows loaded earlier stay. */
  for (guint i = 0; node->key != NULL && (node->order->len > 0 || !mirrors) && i < node->key->len;
       i++)
    mr_bearing_merge (reach->rows, reach->columns->pdata[g_array_index (node->key, int, i)],
                      MR_USE_GROUP);
  for (guint i = 0; is_dated && i < node->columns->len; i++)
    if (mr_name_equal (get_column_name (node, i), mr_component_get (node->component, "dated-by")))
      mr_bearing_merge (reach->rows, reach->columns->pdata[i], MR_USE_FILTER);
  if (node->datastore != NULL && mr_datastore_holds_versions (node->datastore))
    add_columns_to_rows (walk, MR_USE_HISTORY);
  if (is_set (node, "before") || is_set (node, "after"))
    mr_bearing_add (reach->rows, get_opaque_field (walk), MR_USE_OPAQUE);
}

static void
survey_rowwise (Walk *walk)
{
  const MrNode *node = walk->node;
  MrComponentKind kind = node->component->kind;
  MrBearing *rows = walk->reach->rows;

  add_plain_columns (walk);
  add_expr (walk, rows, node->condition, kind == MR_COMPONENT_JOIN ? MR_USE_JOIN : MR_USE_FILTER);
  add_terms (walk, rows, node->groups, MR_USE_GROUP);
  add_order (walk, rows, node->order, MR_USE_SORT);
  if (kind == MR_COMPONENT_SPLIT)
    add_terms (walk, rows, node->terms, MR_USE_FILTER);
  if (kind == MR_COMPONENT_DISTINCT && node->groups->len == 0)
    add_columns_to_rows (walk, MR_USE_GROUP);
}

static void
survey_by_kind (Walk *walk)
{
  const MrNode *node = walk->node;

  switch (node->component->kind)
    {
    case MR_COMPONENT_SOURCE:
      survey_source (walk);
      break;
    case MR_COMPONENT_NATIVE:
      survey_native (walk);
      break;
    case MR_COMPONENT_VALUES:
      survey_values (walk);
      break;
    case MR_COMPONENT_LOOKUP:
      survey_lookup (walk);
      break;
    case MR_COMPONENT_UNPIVOT:
      survey_unpivot (walk);
      break;
    case MR_COMPONENT_SET:
    case MR_COMPONENT_RECURSIVE:
      survey_set (walk);
      break;
    case MR_COMPONENT_PREVIOUS:
      adopt (walk, g_hash_table_lookup (walk->reaches, node->recursion));
      break;
    case MR_COMPONENT_INPUT:
      adopt (walk, walk->arguments != NULL ? g_hash_table_lookup (walk->arguments, node) : NULL);
      break;
    case MR_COMPONENT_REUSE:
      survey_reuse (walk);
      break;
    case MR_COMPONENT_TARGET:
      survey_target (walk);
      break;
    default:
      survey_rowwise (walk);
      break;
    }
  while (walk->reach->columns->len < node->columns->len)
    mr_node_reach_add_column (walk->reach, NULL);
}

static gboolean
chooses_rows (const MrNode *node)
{
  MrComponentKind kind = node->component->kind;

  return kind != MR_COMPONENT_EXPRESSION && kind != MR_COMPONENT_WINDOW
         && kind != MR_COMPONENT_OUTPUT && kind != MR_COMPONENT_LOOKUP;
}

static void
add_probe (Walk *walk)
{
  const MrNode *node = walk->node;
  const char *wanted = walk->survey->probed_column;
  const MrNodeReach *kept =
      node->component->kind == MR_COMPONENT_LOOKUP ? get_input (walk, 0) : NULL;
  gboolean groups = node->component->kind == MR_COMPONENT_DISTINCT;

  for (guint i = 0; i < node->groups->len && wanted != NULL; i++)
    groups |= g_strcmp0 (g_array_index (node->groups, MrTerm, i).item->name, wanted) == 0;
  if (wanted != NULL ? groups : chooses_rows (node))
    mr_bearing_add (walk->reach->rows, walk->survey->probe, MR_USE_FILTER);
  for (guint i = 0; i < node->columns->len; i++)
    if (kept != NULL ? i >= kept->columns->len
                     : g_array_index (node->passes, int, i) < 0
                           && (wanted == NULL || mr_name_equal (wanted, get_column_name (node, i))))
      mr_bearing_add (mr_node_reach_unshare_column (walk->reach, i), walk->survey->probe,
                      MR_USE_COPY);
}

static void
survey_node (Walk *walk)
{
  walk->reach = mr_node_reach_new ();
  walk->scope = mr_node_reach_new ();
  for (guint port = 0; port < walk->node->inputs->len; port++)
    {
      const MrNodeReach *input = get_input (walk, port);

      if (input == NULL)
        continue;
      mr_bearing_merge (walk->scope->rows, input->rows, MR_USE_COPY);
      for (guint i = 0; i < input->columns->len; i++)
        mr_node_reach_share_column (walk->scope, input, i);
    }
  mr_bearing_merge (walk->reach->rows, walk->scope->rows, MR_USE_COPY);
  survey_by_kind (walk);
  if (walk->node->component == walk->survey->probed)
    add_probe (walk);
  mr_node_reach_free (walk->scope);
  g_hash_table_insert (walk->reaches, (gpointer) walk->node, walk->reach);
}

/* Returns: a number that grows whenever a field or a use is added. */
static guint64
weigh (const MrNodeReach *reach)
{
  guint64 weight = 0;

  for (guint i = 0; i <= reach->columns->len; i++)
    {
      GHashTableIter iter;
      gpointer uses;

      g_hash_table_iter_init (&iter, i > 0 ? reach->columns->pdata[i - 1] : reach->rows);
      while (g_hash_table_iter_next (&iter, NULL, &uses))
        weight += GPOINTER_TO_UINT (uses);
    }
  return weight;
}

/* A recursion feeds itself, so the mapping is gone through until none of them gains anything. */
static GHashTable *
run (const MrCharting *survey, const MrAnalysis *analysis, GHashTable *arguments)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  Walk walk = { .survey = survey,
                .analysis = analysis,
                .reaches = g_hash_table_new_full (NULL, NULL, NULL, mr_node_reach_free),
                .arguments = arguments };
  guint64 before, weight = 0;

  do
    {
      before = weight;
      weight = 0;
      for (guint i = 0; i < nodes->len; i++)
        {
          walk.node = nodes->pdata[i];
          survey_node (&walk);
          if (walk.node->component->kind == MR_COMPONENT_RECURSIVE)
            weight += weigh (walk.reach);
        }
    }
  while (weight > before);
  return walk.reaches;
}

GHashTable *
mr_charting_run (const MrCharting *self, const MrAnalysis *analysis)
{
  return run (self, analysis, NULL);
}
