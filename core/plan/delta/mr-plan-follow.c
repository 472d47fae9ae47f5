/* Plans that follow changes: capture, the delta rules, and then the targets' own modules. */
#include "plan/delta/mr-state.h"
#include "plan/target/mr-watch-name.h"

#include "model/mr-dependency.h"
#include "plan/delta/mr-feed-events.h"
#include "plan/target/mr-judge.h"
#include "plan/target/mr-period.h"
#include "plan/target/mr-procedures.h"
#include "plan/target/mr-stuck.h"

static const char *
name_state (MrPool *pool, const GPtrArray *targets)
{
  const char *first = NULL;
  g_autofree char *hash = NULL;

  for (guint i = 0; i < targets->len; i++)
    {
      const MrTarget *target = targets->pdata[i];

      if (first == NULL || strcmp (target->claim, first) < 0)
        first = target->claim;
    }
  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, first, -1);
  return mr_pool_printf (pool, "%.10s", hash);
}

static gboolean
has_result_as_current (const MrTargetPlan *self)
{
  return self->target->module->updates && self->target->module->deletes && self->time < 0
         && !mr_stuck_matters (self);
}

/* A target that keeps old rows differs from the result by more than the result's own changes. So
 * the keys that changed are compared, as a batch compares all. */
static MrKept
compare_touched (MrTargetPlan *self, MrKept result)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  const GPtrArray *columns = result.now->columns;
  gboolean keyed = self->key->len > 0;
  MrKeys keys = { NULL, keyed ? mr_target_plan_pick_key (self, columns)
                              : mr_pool_concat (pool, columns, NULL) };
  GPtrArray *names = keyed ? mr_target_plan_pick_key (self, self->names) : self->names;
  GPtrArray *compared;
  MrRel *touched, *rows;
  MrTable *both;
  MrStep *step;

  result = mr_kept_index (planner, result, keys.keys, FALSE, FALSE);
  touched = mr_rel_aggregate (result.delta, keys.keys, NULL);
  touched = mr_planner_hold (planner, _ ("Find the keys that changed"),
                             mr_rel_project (touched, touched->columns, names), &result.needs);
  keys.values = touched->columns;
  rows = mr_probe (planner, touched, result.now, &keys);
  compared = result.needs;
  if (mr_stuck_matters (self))
    {
      mr_planner_hold (
          planner, _ ("Leave out the keys that have only rejects"),
          mr_stuck_drop (self, touched, touched->columns, mr_rel_project (rows, columns, NULL)),
          &compared);
      rows = mr_rel_filter (rows, mr_judge_passes (pool, columns));
    }
  rows = mr_delta_new (rows, mr_pool_slice (pool, columns, 0, self->names->len),
                       mr_pool_integer (pool, 1));
  both = mr_planner_add_scratch (planner, "compared", rows->columns);
  mr_planner_fill (planner, _ ("Read those keys from the result"), both, rows, result.needs, NULL);
  step =
      mr_planner_fill (planner, _ ("Read those keys from the target"), both, rows, compared, NULL);
  step->sql = mr_pool_printf (pool, "INSERT INTO %s\n%s", both->name,
                              mr_fragments_select_held (self, compared->pdata[0]));
  return (MrKept){ result.now, mr_planner_read_as (planner, both, rows->columns),
                   mr_pool_list_of (pool, both, NULL) };
}

/* What others do to the table calls for a full sync, unless it is copied back. */
static void
add_watch (MrTargetPlan *self, guint first, GString *unwatch)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  MrPlan *plan = planner->plan;
  const MrSyntax *syntax = plan->engine->driver->syntax;
  const MrDatastore *table = self->target->datastore;
  const char *name = mr_pool_printf (pool, MR_WATCH_NAME, plan->state, self->target->index);
  const char *pass = plan->state;
  MrStep *step;

  if (mr_mapping_is_two_way (self->target->mapping))
    return;
  if (self->target->scope != NULL)
    {
      pass = mr_pool_text (pool, mr_watch_dup_shared_pass (table));
      name = mr_pool_printf (pool, "%s_%s", name, pass);
    }
  mr_planner_add_sql (planner, _ ("Watch for changes by others"), plan->engine,
                      mr_pool_text (pool, syntax->watch (table, name, plan->state, pass)))
      ->pass = MR_PASS_FULL;
  g_string_append_printf (unwatch, "%s;\n", mr_pool_text (pool, syntax->unwatch (table, name)));
  step = mr_planner_add_step (planner, MR_STEP_RESYNC,
                              _ ("Check that the target is the same table"), plan->engine);
  step->when = MR_WHEN_CHECK;
  step->read = mr_pool_alloc (pool, sizeof *step->read);
  *step->read = (MrFlow){ plan->engine, mr_pool_text (pool, syntax->is_unwatched (table, name)) };
  step->message =
      mr_pool_printf (pool, _ ("“%s” was made anew, or is not watched"), table->object.name);
  g_ptr_array_insert (plan->steps, (int) first,
                      g_ptr_array_steal_index (plan->steps, plan->steps->len - 1));
}

static void
add_changes (MrTargetPlan *self)
{
  MrKept result;

  mr_period_add_expiry (self);
  result = mr_check_keep (self);
  self->target->result->from_source = FALSE;
  if (result.delta != NULL && !has_result_as_current (self))
    result = compare_touched (self, result);
  if (result.delta != NULL)
    mr_planner_fill (self->planner, _ ("Net the changes of the result"), self->changes,
                     mr_delta_fold (result.delta), result.needs, NULL);
}

static gboolean
add_target (MrTargetPlan *self, GString *unwatch, GError **error)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  GPtrArray *steps = planner->plan->steps;
  MrTarget *target = self->target;
  guint first = steps->len;
  guint own;

  planner->target = target;
  mr_target_plan_open (self);
  if (mr_mirror_is_taken (self) && !target->module->keeps_versions)
    {
      if (!mr_mirror_add_steps (self, error))
        return FALSE;
      add_watch (self, first, unwatch);
      return TRUE;
    }
  if (!mr_scope_add_guards (self, error))
    return FALSE;
  for (guint i = first; i < steps->len; i++)
    ((MrStep *) steps->pdata[i])->pass = MR_PASS_FULL;

  if (!mr_mirror_is_taken (self))
    add_changes (self);
  else if (!mr_mirror_add_steps (self, error))
    return FALSE;

  own = steps->len;
  if (!mr_procedure_add_step (self, MR_PROCEDURE_BEFORE, error)
      || !mr_target_plan_add_modules (self, target->result->sql, error)
      || !mr_procedure_add_step (self, MR_PROCEDURE_AFTER, error))
    return FALSE;
  for (guint i = own; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];

      if (step->when == MR_WHEN_LATER || step->when == MR_WHEN_CYCLE)
        step->needs = mr_pool_list_of (pool, self->changes, NULL);
    }
  mr_feed_stream_events (self, first);
  add_watch (self, first, unwatch);
  return TRUE;
}

gboolean
mr_plan_follow (MrPlanner *planner, const GPtrArray *targets, GError **error)
{
  MrPlan *plan = planner->plan;
  GString *unwatch = mr_pool_string (planner->pool);

  plan->engine = ((MrTargetPlan *) targets->pdata[0])->target->engine;
  for (guint i = 0; i < targets->len; i++)
    {
      const MrTargetPlan *self = targets->pdata[i];

      mr_pool_use_shelf (planner->pool, self->shelf);
      mr_feeds_add (planner, self->target->mapping, self->result);
    }
  for (guint i = 0; i < targets->len; i++)
    {
      MrTargetPlan *self = targets->pdata[i];

      mr_pool_use_shelf (planner->pool, self->shelf);
      mr_mirror_offer (self);
    }
  mr_pool_use_shelf (planner->pool, NULL);
  plan->state = name_state (planner->pool, plan->targets);
  /* Sources are read first, so that their snapshots can end early. */
  if (!mr_feeds_add_parents (planner, error) || !mr_feeds_capture (planner, NULL, error))
    return FALSE;
  mr_feeds_find_unseen (planner);
  for (guint i = 0; i < targets->len; i++)
    {
      MrTargetPlan *self = targets->pdata[i];

      planner->mapping = self->target->mapping;
      planner->target = NULL;
      if (!mr_feeds_capture (planner, self->result, error))
        return FALSE;
      mr_pool_use_shelf (planner->pool, self->shelf);
      if (!add_target (self, unwatch, error) || !mr_check_add_steps (self, error))
        return mr_planner_blame (planner, error) != NULL;
      mr_pool_use_shelf (planner->pool, NULL);
      /* Any other feed has a replica or other readers, which are yet to be planned. */
      if (mr_mirror_is_taken (self) && !self->target->module->keeps_versions)
        mr_target_plan_shed (self);
    }
  mr_feeds_finish (planner);
  /* A state that nothing is looked up in has no index. */
  for (guint i = plan->steps->len; i-- > 0;)
    if (g_strcmp0 (((MrStep *) plan->steps->pdata[i])->sql, "") == 0)
      g_ptr_array_remove_index (plan->steps, i);
  plan->unwatch = unwatch->str;
  plan->teardown = mr_pool_join (planner->pool, planner->teardown, ";\n");
  return TRUE;
}
