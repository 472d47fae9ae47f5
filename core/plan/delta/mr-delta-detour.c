/* Where expressions that the engine cannot evaluate go row by row,
 * the changed rows make a detour through embedded SQLite, and what comes back is kept in a state.
 */
#include "plan/delta/mr-delta-detour.h"
#include "plan/mr-support.h"

static gboolean
goes_by_row (const MrRel *rel)
{
  return rel->kind == MR_REL_PROJECT || rel->kind == MR_REL_FILTER;
}

/* The columns that are computed below an operator, so that it need not compute them itself. */
typedef struct
{
  const MrDialect *dialect;
  MrRel *input;
  GPtrArray *exprs, *columns;
} Hoist;

static Hoist
hoist_new (const MrDialect *dialect, MrRel *input)
{
  return (Hoist){ dialect, input, mr_pool_concat (input->pool, input->columns, NULL),
                  mr_pool_concat (input->pool, input->columns, NULL) };
}

static MrExpr *
hoist (Hoist *self, MrExpr *expr)
{
  MrExpr *column;

  if (mr_dialect_supports (self->dialect, expr))
    return expr;
  column = mr_pool_column_for (self->input->pool, "mr_value", expr);
  g_ptr_array_add (self->exprs, expr);
  g_ptr_array_add (self->columns, column);
  return column;
}

static MrRel *
hoist_finish (const Hoist *self)
{
  if (self->columns->len == self->input->columns->len)
    return self->input;
  return mr_rel_project_as (self->input, self->exprs, self->columns);
}

/* Returns: @call with the first argument from @first, and the others from @others. */
static MrExpr *
hoist_arguments (Hoist *first, Hoist *others, MrExpr *call)
{
  MrExpr *copy = mr_pool_expr (first->input->pool, mr_expr_copy (call));

  g_ptr_array_set_size (copy->args, 0);
  for (guint i = 0; i < call->args->len; i++)
    g_ptr_array_add (copy->args,
                     mr_expr_ref (hoist (i == 0 ? first : others, call->args->pdata[i])));
  return copy;
}

static MrRel *
isolate_in_aggregate (MrRel *rel, const MrDialect *dialect)
{
  Hoist below = hoist_new (dialect, mr_rel_input (rel, 0));
  GPtrArray *exprs = mr_pool_list (rel->pool);

  for (guint i = 0; i < rel->exprs->len; i++)
    {
      MrExpr *expr = rel->exprs->pdata[i];

      /* An argument may fail on the rows that the call's FILTER keeps from it. */
      g_ptr_array_add (exprs, i < rel->n_groups      ? hoist (&below, expr)
                              : expr->filter == NULL ? hoist_arguments (&below, &below, expr)
                                                     : expr);
    }
  rel = mr_rel_copy (rel, mr_pool_list_of (rel->pool, hoist_finish (&below), NULL));
  rel->exprs = exprs;
  return rel;
}

static MrRel *
isolate_in_join (MrRel *rel, const MrDialect *dialect)
{
  MrPool *pool = rel->pool;
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (rel, 0), mr_rel_input (rel, 1), rel->condition);
  GPtrArray *others = mr_join_terms_list_others (pool, &terms);
  Hoist left = hoist_new (dialect, mr_rel_input (rel, 0));
  Hoist right = hoist_new (dialect, mr_rel_input (rel, 1));
  GPtrArray *within = mr_pool_list (pool);
  GPtrArray *after = mr_pool_list (pool);
  MrRel *join;

  for (guint i = 0; i < terms.equalities->len; i++)
    {
      MrExpr *equality = terms.equalities->pdata[i];

      g_ptr_array_add (within, mr_expr_equal (equality->args->pdata[0], terms.left->pdata[i])
                                   ? hoist_arguments (&left, &right, equality)
                                   : hoist_arguments (&right, &left, equality));
    }
  for (guint i = 0; i < others->len; i++)
    g_ptr_array_add (rel->join == MR_JOIN_INNER && rel->order == NULL
                             && !mr_dialect_supports (dialect, others->pdata[i])
                         ? after
                         : within,
                     others->pdata[i]);
  join =
      mr_rel_copy (rel, mr_pool_list_of (pool, hoist_finish (&left), hoist_finish (&right), NULL));
  join->condition = mr_pool_and (pool, within);
  return mr_rel_project (mr_rel_filter (join, mr_pool_and (pool, after)), rel->columns, NULL);
}

MrRel *
mr_detour_isolate (MrRel *rel, const MrDialect *dialect)
{
  GPtrArray *inputs = mr_pool_list (rel->pool);

  if (rel->kind == MR_REL_RECURSIVE || mr_rel_find_unsupported (rel, dialect, TRUE) == NULL)
    return rel;
  for (guint i = 0; i < rel->inputs->len; i++)
    g_ptr_array_add (inputs, mr_detour_isolate (mr_rel_input (rel, i), dialect));
  rel = mr_rel_copy (rel, inputs);
  if (mr_rel_find_unsupported (rel, dialect, FALSE) == NULL)
    return rel;
  if (rel->kind == MR_REL_AGGREGATE)
    return isolate_in_aggregate (rel, dialect);
  return rel->kind == MR_REL_JOIN ? isolate_in_join (rel, dialect) : rel;
}

const MrExpr *
mr_detour_find_obstacle (const MrRel *rel, const MrDialect *dialect)
{
  const MrExpr *found = NULL;

  /* What reads the clock is computed by one statement, with all that lies below it. */
  if (mr_rel_is_kept_whole (rel))
    return mr_rel_find_unsupported (rel, dialect, TRUE);
  if (!goes_by_row (rel))
    found = mr_rel_find_unsupported (rel, dialect, FALSE);
  for (guint i = 0; found == NULL && i < rel->inputs->len; i++)
    found = mr_detour_find_obstacle (mr_rel_input (rel, i), dialect);
  return found;
}

/* Returns: the input of the lowest operator beyond @dialect in the run of those that go by row. */
static MrRel *
find_start (MrRel *rel, const MrDialect *dialect)
{
  MrRel *start = NULL;

  for (; goes_by_row (rel) && !mr_rel_is_kept_whole (rel); rel = mr_rel_input (rel, 0))
    if (mr_rel_find_unsupported (rel, dialect, FALSE) != NULL)
      start = mr_rel_input (rel, 0);
  return start;
}

/* Returns: what the operators from @start up to @rel make of @kept. */
static MrKept
apply (MrKept kept, const MrRel *rel, const MrRel *start)
{
  if (rel == start)
    return kept;
  kept = apply (kept, mr_rel_input (rel, 0), start);
  return rel->kind == MR_REL_FILTER ? mr_kept_filter (kept, rel->condition)
                                    : mr_kept_project (kept, rel->exprs, rel->columns);
}

static void
set_pass (MrPlanner *planner, guint first, MrStepPass pass, GPtrArray *needs)
{
  for (guint i = first; i < planner->plan->steps->len; i++)
    {
      MrStep *step = planner->plan->steps->pdata[i];

      step->pass = pass;
      step->needs = needs;
    }
}

/* Returns: a table in embedded SQLite for @columns. */
static MrTable *
add_stop (MrPlanner *planner, const char *name, const GPtrArray *columns)
{
  MrTable *table =
      mr_planner_add_work_table (planner, mr_planner_get_engine (planner, NULL), name, columns);

  mr_planner_add_sql (planner, _ ("Prepare a work table"), table->place,
                      mr_planner_create_table (planner, table))
      ->when = MR_WHEN_SET_UP;
  return table;
}

/* Adds steps that take @rows to @stop, and @computed, which reads them there, on to @into. */
static MrStep *
add_trip (MrPlanner *planner, MrRel *rows, MrTable *stop, MrRel *computed, MrTable *into)
{
  MrPool *pool = planner->pool;
  MrStep *back;

  mr_planner_add_transfer (planner, mr_pool_printf (pool, _ ("Fetch the rows for %s"), stop->title),
                           mr_planner_flow_in (planner, rows, NULL, into->place), stop);
  back = mr_planner_add_transfer (planner, mr_pool_printf (pool, _ ("Compute %s"), stop->title),
                                  mr_planner_flow_in (planner, computed, NULL, stop->place), into);
  mr_planner_add_sql (planner, _ ("Empty the work table"), stop->place,
                      mr_pool_printf (pool, "DELETE FROM %s", stop->name));
  return back;
}

/* Even rows that are only counted need a column to be told by. */
static MrKept
with_a_column (MrKept kept)
{
  MrPool *pool = kept.now->pool;

  if (kept.now->columns->len > 0)
    return kept;
  return mr_kept_extend (kept, mr_pool_list_of (pool, mr_pool_integer (pool, 1), NULL));
}

gboolean
mr_detour_is_needed (const MrPlanner *planner, const MrRel *rel)
{
  const MrDriver *driver = planner->plan->engine->driver;

  return driver != mr_driver_get_embedded () && goes_by_row (rel)
         && mr_rel_find_unsupported (rel, mr_driver_get_dialect (driver, rel->pool), FALSE) != NULL;
}

MrKept
mr_keep_by_detour (MrPlanner *planner, MrRel *rel)
{
  MrPool *pool = planner->pool;
  const MrPlace *engine = planner->plan->engine;
  const MrDialect *dialect = mr_driver_get_dialect (engine->driver, pool);
  MrRel *start = find_start (rel, dialect);
  MrKept input = with_a_column (mr_keep (planner, start));
  MrTable *all = add_stop (planner, rel->name, input.now->columns);
  MrTable *some = input.delta != NULL ? add_stop (planner, rel->name, input.delta->columns) : NULL;
  MrKept away = { mr_planner_read_as (planner, all, input.now->columns),
                  some != NULL ? mr_planner_read_as (planner, some, input.delta->columns) : NULL };
  MrKept computed = with_a_column (apply (away, rel, start));
  MrState *state = mr_state_new (planner, rel->name, computed.now->columns, NULL, NULL);
  MrKept kept = { mr_state_read (state, planner, computed.now->columns) };
  guint first = planner->plan->steps->len;
  MrTable *changes;

  mr_planner_note (
      planner, rel->name,
      _ ("its changed rows are computed in embedded SQLite rather than in %s, as %s. "
         "Its rows are kept."),
      engine->connection,
      mr_explain_unsupported (pool, engine->driver, mr_rel_find_unsupported (rel, dialect, FALSE)));
  add_trip (planner, input.now, all, computed.now, state->table);
  set_pass (planner, first, MR_PASS_FULL, NULL);
  mr_state_index_here (state, planner);
  if (input.delta != NULL)
    {
      changes = mr_planner_add_scratch (planner, rel->name, computed.delta->columns);
      first = planner->plan->steps->len;
      add_trip (planner, mr_delta_fold (input.delta), some, mr_delta_fold (computed.delta), changes)
          ->fills = changes;
      set_pass (planner, first, MR_PASS_CHANGES, input.needs);
      mr_state_apply (state, planner, computed.now->columns, mr_pool_list (pool), changes);
      kept.delta = mr_planner_read_as (planner, changes, computed.delta->columns);
      kept.needs = mr_pool_list_of (pool, changes, NULL);
    }
  return mr_kept_project (kept, rel->columns, rel->columns);
}
