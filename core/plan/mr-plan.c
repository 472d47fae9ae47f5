/* The plan of a load: which of its mappings follow changes, and the order of all steps. */
#include "plan/delta/mr-delta-detour.h"
#include "plan/mr-support.h"
#include "plan/target/mr-cluster-outbox.h"
#include "plan/target/mr-cluster-target.h"
#include "plan/target/mr-definitions.h"
#include "plan/target/mr-links.h"
#include "plan/target/mr-procedures.h"
#include "plan/target/mr-target.h"

/* Whether @self is one table that is filled straight from one other, as `replicate` has it. */
static gboolean
is_plain_copy (const MrTargetPlan *self, const MrAnalysis *analysis)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);

  return nodes->len == 2 && self->reads->len == 1 && self->target->check == NULL
         && self->target->outbox == NULL && self->target->place->driver->cluster == NULL
         && ((MrRead *) self->reads->pdata[0])->datastore
                == ((MrNode *) nodes->pdata[0])->datastore;
}

/* Copies come in thousands, and their steps refer to no expression. So the steps of the later ones
 * take the memory that the earlier were worked out in. */
void
mr_target_plan_shed (MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;

  if (self->shelf == NULL || self->links != NULL
      || (planner->options->outline && self->member == 0))
    return;
  g_hash_table_remove_all (planner->estimates);
  planner->plan->analyses->pdata[self->member] = NULL;
  mr_shelf_clear (self->shelf);
}

static gboolean
add_shelved_batch (MrPlanner *planner, const GPtrArray *targets, GError **error)
{
  MrTargetPlan *first = targets->pdata[0];

  mr_pool_use_shelf (planner->pool, first->shelf);
  if (!mr_target_plans_add_batch (planner, targets, error))
    return FALSE;
  mr_pool_use_shelf (planner->pool, NULL);
  mr_target_plan_shed (first);
  return TRUE;
}

static gboolean
has_references (const GPtrArray *facts)
{
  for (guint i = 0; facts != NULL && i < facts->len; i++)
    {
      const MrDatastore *table = ((MrTargetFacts *) facts->pdata[i])->table;

      if (table != NULL && table->references->len > 0)
        return TRUE;
    }
  return FALSE;
}

/* Adds the targets of each mapping to @groups. Copies in a batch that need not wait for the others
 * get their steps at once, and are left out. */
static gboolean
add_members (MrPlanner *planner, const GPtrArray *mappings, GPtrArray *groups, GError **error)
{
  gboolean apart =
      planner->plan->strategy == MR_STRATEGY_BATCH && !has_references (planner->options->facts);

  for (guint i = 0; i < mappings->len; i++)
    {
      MrShelf *shelf = mr_pool_add_shelf (planner->pool);
      GPtrArray *targets;
      MrTargetPlan *first;

      mr_pool_use_shelf (planner->pool, shelf);
      targets = mr_target_plans_new (planner, mappings->pdata[i], error);
      mr_pool_use_shelf (planner->pool, NULL);
      if (targets == NULL)
        return FALSE;
      first = targets->pdata[0];
      first->member = i;
      first->shelf = is_plain_copy (first, planner->plan->analyses->pdata[i]) ? shelf : NULL;
      apart &= first->shelf != NULL;
      if (!apart)
        g_ptr_array_add (groups, targets);
      else if (!add_shelved_batch (planner, targets, error))
        return FALSE;
    }
  return TRUE;
}

static int
phase_of (const MrStep *step)
{
  return step->when == MR_WHEN_SET_UP ? 0 : step->when == MR_WHEN_TEAR_DOWN ? 2 : 1;
}

static int
compare_phases (gconstpointer a, gconstpointer b)
{
  return phase_of (*(MrStep *const *) a) - phase_of (*(MrStep *const *) b);
}

MrStrategy
mr_strategy_for_load (const GPtrArray *mappings, MrStrategy chosen)
{
  MrStrategy quickest = MR_STRATEGY_BATCH;

  for (guint i = 0; i < mappings->len; i++)
    if (!mr_mapping_is_virtual (mappings->pdata[i]))
      quickest = MAX (quickest, mr_mapping_get_strategy (mappings->pdata[i]));
  return chosen != MR_STRATEGY_UNSET ? chosen : quickest;
}

/* Returns: (nullable): why no state can be kept for @targets, which are those of one mapping; or ""
 * if none is needed. */
static const char *
find_obstacle (const GPtrArray *targets, const MrPlace *engine)
{
  for (guint i = 0; i < targets->len; i++)
    {
      const MrTargetPlan *self = targets->pdata[i];
      const MrDialect *dialect =
          mr_driver_get_dialect (self->target->engine->driver, self->planner->pool);
      const MrExpr *beyond;

      if (self->target->place->driver->is_plain)
        return mr_pool_printf (self->planner->pool,
                               _ ("%s gets only plain SQL, and keeps no state"),
                               self->target->place->connection);
      if (self->target->place->driver->cluster != NULL)
        return mr_cluster_target_find_stamp (self) != NULL
                   ? ""
                   : mr_pool_printf (self->planner->pool,
                                     _ ("%s keeps no state, and tells of no changes"),
                                     self->target->place->driver->title);
      if (self->target->place != self->target->engine)
        return _ ("a file can only be written whole");
      if (self->target->place != engine)
        return _ ("the targets lie in several databases");
      if (mr_procedures_find_obstacle (self) != NULL)
        return mr_procedures_find_obstacle (self);
      if (mr_target_plan_reads_any (self, targets))
        return _ ("the mapping reads its own target");
      beyond = mr_detour_find_obstacle (mr_detour_isolate (self->result, dialect), dialect);
      if (beyond != NULL)
        return mr_explain_unsupported (self->planner->pool, engine->driver, beyond);
    }
  return NULL;
}

/* Returns: (nullable): all targets in @groups, if they can follow changes. */
static GPtrArray *
list_followers (MrPlanner *planner, const GPtrArray *groups)
{
  GPtrArray *all = mr_pool_list (planner->pool);

  if (planner->plan->strategy == MR_STRATEGY_BATCH || groups->len == 0)
    return NULL;
  for (guint i = 0; i < groups->len; i++)
    {
      const char *obstacle =
          find_obstacle (groups->pdata[i], ((MrTarget *) planner->plan->targets->pdata[0])->place);

      if (obstacle != NULL)
        {
          if (*obstacle != '\0')
            g_ptr_array_add (
                planner->plan->notes,
                (char *) mr_pool_printf (
                    planner->pool, _ ("Each cycle computes the whole result, as %s."), obstacle));
          return NULL;
        }
      g_ptr_array_extend (all, groups->pdata[i], NULL, NULL);
    }
  for (guint i = 0; i < all->len; i++)
    {
      MrTargetPlan *self = all->pdata[i];

      self->result = mr_detour_isolate (
          self->result, mr_driver_get_dialect (self->target->engine->driver, self->planner->pool));
    }
  return all;
}

MrPlan *
mr_plan_new (const MrProject *project, const GPtrArray *mappings, const MrPlanOptions *options,
             GError **error)
{
  MrPlanner *planner = mr_planner_new (project, options);
  g_autoptr (MrPlan) plan = planner->plan;
  GPtrArray *groups = mr_pool_list (plan->pool);
  GPtrArray *followers, *linked, *late;

  plan->strategy = mr_strategy_for_load (mappings, options->strategy);
  if (!add_members (planner, mappings, groups, error))
    return NULL;
  linked = mr_links_find (planner, groups);
  late = mr_links_find_late (planner, groups);
  /* These get more SQL once all have their steps. */
  for (guint i = 0; i < late->len; i++)
    ((MrLink *) late->pdata[i])->parent->shelf = ((MrLink *) late->pdata[i])->child->shelf = NULL;
  followers = list_followers (planner, groups);
  if (followers != NULL && !mr_plan_follow (planner, followers, error))
    return NULL;
  for (guint i = 0; followers == NULL && i < groups->len; i++)
    if (!add_shelved_batch (planner, groups->pdata[i], error))
      return NULL;
  g_ptr_array_sort (plan->steps, compare_phases);
  for (guint i = 0; i < linked->len; i++)
    mr_links_arrange (linked->pdata[i]);
  for (guint i = 0; i < late->len; i++)
    mr_link_untie_late (late->pdata[i]);
  mr_plan_hoist_definitions (plan);
  return mr_cluster_outbox_finish (planner, error) ? g_steal_pointer (&plan) : NULL;
}
