/* Targets that hold the rows of one source as they are, and so stand in for its replica. */
#include "plan/delta/mr-feed-events.h"
#include "plan/delta/mr-feed-log.h"
#include "plan/delta/mr-state.h"
#include "plan/target/mr-plan-check.h"
#include "plan/target/mr-procedures.h"

/* Returns: (nullable): the scan that @rel only picks columns from. Those take the place of
 * @columns, which are @rel's. */
static MrRel *
find_scan (MrRel *rel, GPtrArray **columns)
{
  for (; rel->kind == MR_REL_PROJECT; rel = mr_rel_input (rel, 0))
    *columns = mr_pool_substitute_all (rel->pool, *columns,
                                       mr_slots_new_for (rel->pool, rel->columns, rel->exprs));
  for (guint i = 0; i < (*columns)->len; i++)
    if (((MrExpr *) (*columns)->pdata[i])->kind != MR_EXPR_COLUMN)
      return NULL;
  return rel->kind == MR_REL_SCAN ? rel : NULL;
}

/* Returns: for each column of the target, the index of the feed's column that it holds. */
static GArray *
trace_columns (const MrRel *scan, const GPtrArray *columns, const MrFeed *feed)
{
  GArray *origins = mr_pool_keep (scan->pool, g_array_new (FALSE, FALSE, sizeof (guint)),
                                  (GDestroyNotify) g_array_unref);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *stored =
          scan->stored->pdata[mr_exprs_find (scan->columns, columns->pdata[i])];
      guint origin = 0;

      while (!g_str_equal (mr_column_get_name (feed->columns->pdata[origin]), stored->name))
        origin++;
      g_array_append_val (origins, origin);
    }
  return origins;
}

/* Returns: (nullable): the target's column for each of the feed's, if it has them all, and if its
 * key is their identity. */
static GPtrArray *
list_held (const MrTargetPlan *self, const MrFeed *feed, const GArray *origins)
{
  GPtrArray *held = mr_pool_list (self->planner->pool);

  g_ptr_array_set_size (held, (int) feed->columns->len);
  for (guint i = 0; i < origins->len; i++)
    {
      guint origin = g_array_index (origins, guint, i);
      const MrColumn *column = feed->columns->pdata[origin];
      gboolean in_key = g_ptr_array_find (self->key, self->columns->pdata[i], NULL);

      if (held->pdata[origin] != NULL || in_key != (origin < feed->n_identity)
          || (in_key && !column->required))
        return NULL;
      held->pdata[origin] = self->stored->columns->pdata[i];
    }
  return origins->len == held->len ? held : NULL;
}

/* Whether the current rows are those of the result. A module of the user's may write anything. */
static gboolean
holds_result (const MrTargetPlan *self)
{
  const MrModule *module = self->target->module;

  if (!module->built_in || self->expired != NULL || mr_procedures_exist (self)
      || self->target->outbox != NULL
      || (self->target->check != NULL && self->target->check->reads_files))
    return FALSE;
  if (module->keeps_versions)
    return self->time < 0 && self->owned == NULL;
  return self->current == NULL && !self->target->has_own && mr_module_mirrors (module)
         && mr_module_may_use (module, "changes.touched");
}

void
mr_mirror_offer (MrTargetPlan *self)
{
  GPtrArray *columns =
      mr_pool_slice (self->planner->pool, self->result->columns, 0, self->node->columns->len);
  MrRel *scan = find_scan (self->result, &columns);
  MrFeed *feed = scan != NULL ? mr_feeds_find_unshared (self->planner, scan) : NULL;
  GPtrArray *held;

  if (feed == NULL || feed->n_identity == 0 || !holds_result (self))
    return;
  self->origins = trace_columns (scan, columns, feed);
  held = list_held (self, feed, self->origins);
  if (held == NULL)
    return;
  self->feed = feed;
  mr_feeds_offer_mirror (feed, self, mr_rel_project (mr_target_plan_read (self), held, NULL));
}

MrFeed *
mr_mirror_find_copied (const MrTargetPlan *self)
{
  GPtrArray *columns = self->result->columns;
  MrRel *scan = find_scan (self->result, &columns);

  return scan != NULL && holds_result (self) && !self->target->module->keeps_versions
             ? mr_feeds_find_unshared (self->planner, scan)
             : NULL;
}

gboolean
mr_mirror_is_taken (const MrTargetPlan *self)
{
  return self->feed != NULL && self->feed->mirror != NULL;
}

/* Returns: the touched rows, under the target's names and with a signed count. */
static const char *
select_touched (const MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  MrPlace *engine = self->target->engine;
  const GPtrArray *touched = self->feed->touched->columns;
  const GPtrArray *changes = self->changes->columns;
  MrPoolMark mark = mr_pool_mark (pool);
  GPtrArray *items = mr_pool_list (pool);

  for (guint i = 0; i < changes->len; i++)
    {
      guint origin =
          i < self->origins->len ? g_array_index (self->origins, guint, i) : touched->len - 1;
      const char *value =
          mr_planner_quote (planner, engine, mr_column_get_name (touched->pdata[origin]));

      if (i == changes->len - 1)
        value = mr_pool_printf (pool, "CASE WHEN %s THEN 1 ELSE -1 END", value);
      else if (i == self->origins->len)
        value = mr_fragments_print_condition (self, self->mark);
      g_ptr_array_add (
          items, (char *) mr_pool_printf (
                     pool, "%s AS %s", value,
                     mr_planner_quote (planner, engine, mr_column_get_name (changes->pdata[i]))));
    }
  return mr_pool_keep_only (pool, mark,
                            mr_pool_printf (pool, "(SELECT %s FROM %s)",
                                            mr_pool_join (pool, items, ", "),
                                            self->feed->touched->name));
}

/* A module that keeps versions takes signed rows, which the current versions help to work out.
 * Its steps are then those of any target that follows changes. */
static void
add_signed_rows (MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  const GPtrArray *columns = self->changes->columns;
  const char *count = mr_planner_quote (planner, self->target->engine,
                                        mr_column_get_name (columns->pdata[columns->len - 1]));
  const MrTable touched = { .name = select_touched (self) };
  MrRel *rows = mr_delta_new (self->stored, self->stored->columns, mr_pool_integer (pool, 1));
  MrTable *both = mr_planner_add_scratch (planner, "compared", rows->columns);

  mr_planner_fill (planner, _ ("Read the touched keys from the target"), both, rows,
                   mr_pool_list_of (pool, self->feed->touched, NULL), NULL)
      ->sql =
      mr_pool_printf (pool, "INSERT INTO %s\n%s\nUNION ALL\nSELECT * FROM %s AS c WHERE c.%s > 0",
                      both->name, mr_fragments_select_held (self, &touched), touched.name, count);
  mr_planner_fill (planner, _ ("Net the changes of the result"), self->changes,
                   mr_delta_fold (mr_planner_read_as (planner, both, rows->columns)),
                   mr_pool_list_of (pool, both, NULL), NULL);
}

gboolean
mr_mirror_add_steps (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrTarget *target = self->target;
  GPtrArray *steps = planner->plan->steps;
  g_autoptr (GVariant) globals = NULL;
  guint first = steps->len;

  target->result = mr_planner_flow (planner, self->result, self->names, target->engine, error);
  if (target->result != NULL && target->module->keeps_versions)
    {
      add_signed_rows (self);
      return TRUE;
    }
  if (target->result != NULL && mr_target_plan_skips_modules (self))
    {
      mr_feed_add_new_rows (self);
      return TRUE;
    }
  if (target->result == NULL || !mr_target_plan_add_modules (self, target->result->sql, error))
    return FALSE;
  mr_target_plan_keep_first_load (self, first);
  for (guint i = first; i < steps->len; i++)
    ((MrStep *) steps->pdata[i])->pass = MR_PASS_FULL;

  first = steps->len;
  self->touched = select_touched (self);
  globals = g_variant_ref_sink (mr_fragments_new_for_touched (self, self->touched));
  if (!mr_planner_add_module_part (planner, target->module, 1U << MR_WHEN_LATER, globals,
                                   self->options, target->engine, target->engine, error))
    return FALSE;
  for (guint i = steps->len; i-- > first;)
    {
      MrStep *step = steps->pdata[i];

      if (step->pass == MR_PASS_FULL)
        g_ptr_array_remove_index (steps, i);
      step->pass = MR_PASS_CHANGES;
      step->needs = mr_pool_list_of (planner->pool, self->feed->touched, NULL);
    }
  mr_feed_add_new_rows (self);
  return TRUE;
}
