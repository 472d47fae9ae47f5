/* A result with a verdict on each row. It is computed once, and split by that column. */
#include "plan/target/mr-judge.h"

#include "base/mr-names.h"
#include "model/mr-rules.h"
#include "plan/optimizer/mr-optimization.h"
#include "plan/rel/mr-optimize.h"
#include "plan/target/mr-procedures.h"

/* Databases limit the arguments of a call. */
#define MAX_ARGUMENTS 50

typedef struct
{
  MrPool *pool;
  MrCheck *check;
  GPtrArray *failures; /* by test: a condition that is true where it fails */
  GPtrArray *uniques;  /* (nullable): gets an MrUniqueTest for each rule that is left to the run */
} Judge;

static MrExpr *
text_of (MrPool *pool, const char *text)
{
  return mr_pool_expr (pool, mr_expr_new_text (text));
}

/* Returns: @value where @condition is true, and otherwise NULL. */
static MrExpr *
only_if (MrPool *pool, MrExpr *condition, MrExpr *value)
{
  return mr_pool_call (pool, "case", condition, value, mr_pool_null (pool, value->type), NULL);
}

static void
add_test (Judge *self, const char *rule, const char *reason, MrExpr *fails)
{
  g_ptr_array_add (self->check->rules, (char *) rule);
  g_ptr_array_add (self->check->reasons, (char *) reason);
  g_ptr_array_add (self->failures, fails);
}

static gboolean
is_required (const MrTargetPlan *plan, const MrColumn *column)
{
  const MrColumn *known = mr_datastore_find_column (plan->node->datastore, column->name);

  return column->required || (known != NULL && known->required);
}

/* Returns: @rel, in which a value that does not fit its column is NULL, followed by their texts. */
static MrRel *
guard_columns (Judge *self, const MrTargetPlan *plan, MrRel *rel)
{
  MrPool *pool = self->pool;
  GPtrArray *exprs, *columns;

  if (rel->kind == MR_REL_FILTER)
    return mr_rel_filter (guard_columns (self, plan, mr_rel_input (rel, 0)), rel->condition);
  if (rel->kind != MR_REL_PROJECT)
    return rel;
  exprs = mr_pool_concat (pool, rel->exprs, NULL);
  columns = mr_pool_concat (pool, rel->columns, NULL);
  for (guint i = 0; i < rel->exprs->len; i++)
    {
      MrExpr *fit = rel->exprs->pdata[i];
      MrExpr *value, *fits, *column;

      if (!mr_expr_is_call (fit, "fit"))
        continue;
      value = fit->args->pdata[0];
      fits =
          mr_pool_call (pool, "fits", value,
                        text_of (pool, mr_pool_text (pool, mr_type_to_string (fit->type))), NULL);
      exprs->pdata[i] = only_if (pool, fits, fit);
      columns->pdata[i] = column = mr_pool_expr (pool, mr_expr_copy (columns->pdata[i]));
      column->nullable = TRUE;
      value = only_if (pool, mr_pool_call (pool, "not", fits, NULL),
                       mr_pool_cast (pool, value, mr_type_of (MR_KIND_TEXT)));
      g_ptr_array_add (exprs, value);
      g_ptr_array_add (
          columns, mr_pool_column_for (pool, mr_pool_printf (pool, "mr_misfit_%u", i + 1), value));
      g_array_append_val (self->check->guarded, i);
    }
  return mr_rel_project_as (mr_rel_input (rel, 0), exprs, columns);
}

static MrExpr *
is_null (MrPool *pool, MrExpr *value)
{
  return mr_pool_call (pool, "is null", value, NULL);
}

static void
test_columns (Judge *self, const MrTargetPlan *plan, const MrRel *rel)
{
  MrPool *pool = self->pool;
  const GArray *guarded = self->check->guarded;

  for (guint i = 0, next = 0; i < plan->columns->len; i++)
    {
      const MrColumn *column = plan->columns->pdata[i];
      MrExpr *missing = is_null (pool, rel->columns->pdata[i]);

      if (next < guarded->len && g_array_index (guarded, guint, next) == i)
        {
          MrExpr *fits = is_null (pool, rel->columns->pdata[plan->columns->len + next++]);

          add_test (self, MR_RULE_TYPE,
                    mr_pool_printf (pool, "%s does not fit %s", column->name,
                                    mr_pool_text (pool, mr_type_to_string (column->type))),
                    mr_pool_call (pool, "not", fits, NULL));
          missing = mr_pool_call (pool, "and", missing, fits, NULL);
        }
      if (is_required (plan, column) && ((MrExpr *) rel->columns->pdata[i])->nullable)
        add_test (self, MR_RULE_NOT_NULL, mr_pool_printf (pool, "%s is NULL", column->name),
                  missing);
    }
}

static GArray *
indexes_new (MrPool *pool)
{
  return mr_pool_keep (pool, g_array_new (FALSE, FALSE, sizeof (guint)),
                       (GDestroyNotify) g_array_unref);
}

/* Whether a cycle that fails leaves no trace, so that the run may attempt it on a guess. */
static gboolean
may_guess (const MrPlanner *planner)
{
  for (guint i = 0; i < planner->plan->targets->len; i++)
    {
      const MrTarget *target = planner->plan->targets->pdata[i];

      if (target->place->driver->is_plain || target->place->driver->cluster != NULL
          || mr_procedures_exist_in (target->mapping))
        return FALSE;
    }
  return (planner->options->disabled & MR_OPTIMIZE_CENSUS) == 0;
}

/* Returns: (nullable): the indexes of the columns of @shape that @rule wants unique, if their
 * values are equal just where a run takes them to be. */
static GArray *
find_counted (MrPool *pool, const MrDatastore *shape, const MrRule *rule)
{
  g_autoptr (GPtrArray) columns = mr_rule_list_unique (shape, rule);
  GArray *indexes = indexes_new (pool);

  for (guint i = 0; columns != NULL && i < shape->columns->len; i++)
    {
      const MrColumn *column = shape->columns->pdata[i];
      MrKind kind = column->type.kind;

      if (!g_ptr_array_find (columns, column, NULL))
        continue;
      if (kind == MR_KIND_FLOAT || kind == MR_KIND_INTERVAL || kind == MR_KIND_JSON)
        return NULL;
      g_array_append_val (indexes, i);
    }
  return indexes->len > 0 ? indexes : NULL;
}

/* Makes the `unique` rules of @shape pass, and notes their tests, which follow @first others. */
static void
leave_to_run (Judge *self, const MrTargetPlan *plan, MrDatastore *shape, guint first)
{
  for (guint i = 0; i < shape->rules->len; i++)
    {
      MrRule *rule = shape->rules->pdata[i];
      GArray *columns = find_counted (self->pool, shape, rule);
      MrUniqueTest *test;

      if (columns == NULL || !may_guess (plan->planner))
        continue;
      test = mr_pool_alloc (self->pool, sizeof *test);
      *test = (MrUniqueTest){ first + i, columns };
      g_ptr_array_add (self->uniques, test);
      mr_set_string (&rule->condition, "true");
    }
}

/* The rules read the result wherever they name their own table, so that what passes does not depend
 * on what was loaded before. Returns: @rel, followed by a boolean for each rule. */
static MrRel *
apply_rules (Judge *self, const MrTargetPlan *plan, MrRel *rel, GError **error)
{
  MrPool *pool = rel->pool;
  MrDatastore *shape = mr_pool_keep (pool, mr_object_copy (plan->node->datastore), mr_object_unref);
  MrLowering *lowering = mr_lowering_new (pool);
  const GPtrArray *nodes;
  MrAnalysis *analysis;

  g_ptr_array_set_size (shape->columns, 0);
  mr_properties_set (shape->object.properties, "key", plan->target->key);
  for (guint i = 0; i < rel->columns->len; i++)
    {
      const MrExpr *column = rel->columns->pdata[i];

      mr_datastore_add_column (shape, i < plan->names->len ? plan->names->pdata[i] : column->name,
                               column->type)
          ->required = !column->nullable;
    }
  if (self->uniques != NULL)
    leave_to_run (self, plan, shape, plan->check->rules->len - shape->rules->len);
  analysis = mr_rules_analyse (plan->planner->project, shape, error);
  if (analysis == NULL)
    return NULL;
  mr_pool_keep (pool, analysis, (GDestroyNotify) mr_analysis_unref);
  nodes = mr_analysis_get_nodes (analysis);
  for (guint i = 0; i < nodes->len; i++)
    if (((MrNode *) nodes->pdata[i])->datastore == shape)
      mr_lowering_replace (lowering, nodes->pdata[i], rel);
  rel = mr_lower (lowering, mr_analysis_get_output (analysis), NULL);
  return mr_lowering_check (lowering, error) ? rel : NULL;
}

/* Returns: the call @name of all @operands, which may be one or very many. */
static MrExpr *
combine (MrPool *pool, const char *name, const GPtrArray *operands)
{
  GPtrArray *groups = mr_pool_list (pool);

  if (operands->len <= MAX_ARGUMENTS)
    return operands->len == 1 ? operands->pdata[0] : mr_pool_callv (pool, name, operands);
  for (guint i = 0; i < operands->len; i += MAX_ARGUMENTS)
    g_ptr_array_add (groups, combine (pool, name,
                                      mr_pool_slice (pool, operands, i,
                                                     MIN (i + MAX_ARGUMENTS, operands->len))));
  return combine (pool, name, groups);
}

/* A row that passes pays for each test once, and for no text. */
static MrExpr *
make_verdict (const Judge *self)
{
  MrPool *pool = self->pool;
  GPtrArray *marks = mr_pool_list (pool);

  for (guint i = 0; i < self->failures->len; i++)
    g_ptr_array_add (marks, only_if (pool, self->failures->pdata[i],
                                     text_of (pool, mr_pool_printf (pool, "%u ", i))));
  if (marks->len == 1)
    return marks->pdata[0];
  return only_if (pool, combine (pool, "or", self->failures), combine (pool, "concat", marks));
}

static MrCheck *
check_new (const MrTargetPlan *plan)
{
  MrPool *pool = plan->planner->pool;
  MrCheck *check = mr_pool_alloc (pool, sizeof *check);

  *check = (MrCheck){ plan->target, mr_pool_list (pool), mr_pool_list (pool),
                      plan->names,  indexes_new (pool),  mr_pool_list (pool) };
  return check;
}

MrExpr *
mr_judge_passes (MrPool *pool, const GPtrArray *columns)
{
  return is_null (pool, columns->pdata[columns->len - 1]);
}

void
mr_judge_replace (MrTargetPlan *self, MrRel *judged)
{
  MrPool *pool = judged->pool;

  self->judged = judged;
  self->unjudged = NULL;
  self->result = mr_rel_project (mr_rel_filter (judged, mr_judge_passes (pool, judged->columns)),
                                 mr_pool_slice (pool, judged->columns, 0, self->names->len), NULL);
}

/* Returns: the columns of @rel and then the verdict, or without tests @rel itself. */
static MrRel *
judge_rows (Judge *self, const MrTargetPlan *plan, MrRel *rel, GError **error)
{
  MrPool *pool = self->pool;
  const MrDatastore *datastore = plan->node->datastore;
  guint width = rel->columns->len;
  GPtrArray *exprs, *names = mr_pool_concat (pool, plan->names, NULL);

  if (datastore->rules->len > 0 && (rel = apply_rules (self, plan, rel, error)) == NULL)
    return NULL;
  if (mr_datastore_rejects_bad_rows (datastore))
    test_columns (self, plan, rel);
  for (guint i = 0; i < datastore->rules->len; i++)
    {
      const MrRule *rule = datastore->rules->pdata[i];

      add_test (self, rule->name, mr_pool_printf (pool, "not met: %s", rule->condition),
                mr_pool_call (pool, "not", rel->columns->pdata[width + i], NULL));
    }
  if (self->failures->len == 0)
    return rel;
  exprs = mr_pool_slice (pool, rel->columns, 0, width);
  g_ptr_array_add (exprs, make_verdict (self));
  g_ptr_array_set_size (names, (int) width);
  g_ptr_array_add (names, (char *) "mr_verdict");
  rel = mr_rel_project (rel, exprs, names);
  mr_settle_shared_ties (mr_pool_list_of (pool, rel, NULL));
  return rel;
}

/* The unknown member of a dimension is Millrace's own, and answers to no rule. */
static MrRel *
add_unknown (const MrTargetPlan *plan, MrRel *judged)
{
  MrPool *pool = judged->pool;
  GPtrArray *row = mr_pool_concat (pool, plan->unknown->columns, NULL);

  while (row->len < judged->columns->len)
    g_ptr_array_add (row, mr_pool_null (pool, mr_type_of (MR_KIND_TEXT)));
  return mr_rel_union (
      mr_pool_list_of (pool, judged, mr_rel_project (plan->unknown, row, NULL), NULL));
}

gboolean
mr_judge_result (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  Judge judge = { pool, check_new (self), mr_pool_list (pool) };
  gboolean spares = self->unknown != NULL && self->owned == NULL;
  MrRel *rel = spares ? self->members : self->result;
  MrRel *unjudged;

  self->check = judge.check;
  /* A file is written whole, so no row of it may be passed over when it is read back. */
  mr_properties_set (self->target->datastore->object.properties, "bad-rows", NULL);
  if (mr_datastore_rejects_bad_rows (self->node->datastore))
    rel = guard_columns (&judge, self, rel);
  if ((rel = judge_rows (&judge, self, rel, error)) == NULL
      || (self->result = mr_optimize (self->result, error)) == NULL)
    return FALSE;
  if (judge.failures->len == 0)
    return TRUE;
  unjudged = self->result;
  if ((rel = mr_optimize (spares ? add_unknown (self, rel) : rel, error)) == NULL)
    return FALSE;
  mr_judge_replace (self, rel);
  self->unjudged = unjudged;
  return TRUE;
}

/* Whether @rel reads the table in it just once, row by row, and gives one row for each. A rule's
 * subqueries are lookups, which never multiply rows. */
static gboolean
goes_row_by_row (MrRel *rel)
{
  GPtrArray *tables = mr_pool_list (rel->pool);

  mr_rel_collect (rel, MR_REL_TABLE, tables);
  while (rel->kind == MR_REL_PROJECT || (rel->kind == MR_REL_JOIN && rel->join == MR_JOIN_LEFT))
    rel = mr_rel_input (rel, 0);
  return rel->kind == MR_REL_TABLE && tables->len == 1;
}

/* Restates @failures, which are over @rel, over @stream at its bottom, and sorts them. */
static gboolean
screen_tests (GPtrArray *failures, const MrRel *rel, const MrRel *stream, MrScreening *screening)
{
  MrPool *pool = rel->pool;
  GPtrArray *lookups = mr_pool_list (pool);
  MrSlots *used = mr_slots_new (pool);

  for (; rel->inputs->len > 0; rel = mr_rel_input (rel, 0))
    if (rel->kind == MR_REL_PROJECT)
      {
        MrSlots *slots = mr_slots_new_for (pool, rel->columns, rel->exprs);

        failures = mr_pool_substitute_all (pool, failures, slots);
        lookups = mr_pool_substitute_all (pool, lookups, slots);
      }
    else if (rel->kind == MR_REL_JOIN)
      g_ptr_array_extend (lookups, mr_pool_conjuncts (pool, rel->condition), NULL, NULL);
    else
      return FALSE;
  screening->failures = mr_pool_list (pool);
  for (guint i = 0; i < failures->len; i++)
    {
      MrQuickTest *test = mr_quick_test_new (failures->pdata[i], stream->columns);

      if (test != NULL)
        g_ptr_array_add (screening->failures,
                         mr_pool_keep (pool, test, (GDestroyNotify) mr_quick_test_free));
      else
        g_ptr_array_add (lookups, failures->pdata[i]);
    }
  if (lookups->len == 0)
    return TRUE;
  screening->others = indexes_new (pool);
  mr_slots_add_used (used, mr_pool_and (pool, lookups));
  for (guint i = 0; i + 1 < stream->columns->len; i++)
    if (mr_slots_get (used, stream->columns->pdata[i]) != NULL)
      g_array_append_val (screening->others, i);
  return TRUE;
}

MrRel *
mr_judge_stream (const MrTargetPlan *self, MrRel *stream, MrScreening *screening)
{
  MrPool *pool = stream->pool;
  Judge judge = { pool, check_new (self), mr_pool_list (pool), mr_pool_list (pool) };
  MrRel *rel = self->check->guarded->len == 0 && self->unknown == NULL
                   ? judge_rows (&judge, self, stream, NULL)
                   : NULL;
  GPtrArray *columns;

  if (rel == NULL || judge.failures->len != self->check->rules->len
      || !screen_tests (judge.failures, mr_rel_input (rel, 0), stream, screening))
    return NULL;
  screening->uniques = judge.uniques;
  screening->target = self->target->index;
  columns = mr_pool_slice (pool, rel->columns, self->names->len, rel->columns->len);
  rel = mr_optimize (mr_rel_project (rel, columns, NULL), NULL);
  if (rel == NULL || !goes_row_by_row (rel))
    return NULL;
  return mr_rel_filter (
      rel, mr_pool_call (
               pool, "or", mr_pool_call (pool, "not", mr_judge_passes (pool, columns), NULL),
               mr_pool_call (pool, "<", columns->pdata[0], mr_pool_integer (pool, 0), NULL), NULL));
}
