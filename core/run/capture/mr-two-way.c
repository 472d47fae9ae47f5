#include "run/capture/mr-two-way.h"

#include "model/mr-dependency.h"
#include "run/capture/mr-arbiter.h"
#include "run/mr-selection.h"

gboolean
mr_two_way_is_declared (const MrPlan *plan)
{
  for (guint i = 0; i < plan->targets->len; i++)
    if (mr_mapping_is_two_way (((MrTarget *) plan->targets->pdata[i])->mapping))
      return TRUE;
  return FALSE;
}

static gboolean
reads_from (const MrProject *project, const MrMapping *reader, const MrMapping *writer)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, reader);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, writer);

  for (guint i = 0; i < targets->len; i++)
    if (g_ptr_array_find_with_equal_func (sources, targets->pdata[i], g_str_equal, NULL))
      return TRUE;
  return FALSE;
}

gboolean
mr_two_way_check_partners (const MrProject *project, const MrMapping *mapping, GError **error)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  const char *rule = mr_object_get (mapping, "two-way");
  const char *answer = g_strcmp0 (rule, "wins") == 0     ? "yields"
                       : g_strcmp0 (rule, "yields") == 0 ? "wins"
                                                         : rule;
  gboolean answered = FALSE;

  if (!mr_mapping_is_two_way (mapping))
    return TRUE;
  for (guint i = 0; i < mappings->len; i++)
    {
      const MrMapping *other = mappings->pdata[i];

      if (other == mapping || !reads_from (project, other, mapping)
          || !reads_from (project, mapping, other))
        continue;
      if (g_strcmp0 (mr_object_get (other, "two-way"), answer) != 0)
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("Mapping “%s”: its rule is “%s”, so that of “%s”, which goes the other "
                           "way, must be “%s”. Set two-way on one of them."),
                        mapping->object.name, rule, other->object.name, answer);
      answered = TRUE;
    }
  return answered
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("Mapping “%s” is two-way, but none goes the other way, so changes to its "
                        "target would stay there. Replicate it back, or set two-way to “no”."),
                     mapping->object.name);
}

static const MrFeed *
find_mirrored (const MrPlan *plan, const MrTarget *target)
{
  for (guint i = 0; plan->engine != NULL && i < plan->feeds->len; i++)
    if (((MrFeed *) plan->feeds->pdata[i])->mirror == target->table)
      return plan->feeds->pdata[i];
  return NULL;
}

/* Returns: (nullable): what keeps @target from being loaded both ways. */
static const char *
find_fault (const MrProject *project, const MrPlan *plan, const MrTarget *target)
{
  const MrLogDriver *log = target->place->driver->log;
  const MrFeed *feed = find_mirrored (plan, target);

  if (!mr_mapping_is_two_way (target->mapping))
    return _ ("Others of its load group are two-way. Set two-way on the whole group.");
  if (plan->engine == NULL || plan->strategy == MR_STRATEGY_MINI)
    return _ ("A two-way mapping would overwrite the other side's changes under this strategy. Use "
              "micro or realtime.");
  for (guint i = 0; i < plan->feeds->len; i++)
    if (((MrFeed *) plan->feeds->pdata[i])->is_parent)
      return _ (
          "Foreign keys cascade into its source without a trace in the log, so conflicts with "
          "the other side could not be settled. Make them RESTRICT, or replicate one way.");
  if (feed == NULL)
    return _ (
        "A two-way mapping must copy a table that has a primary key, as it is, and be the only "
        "one of its group to read it. Make it with “millrace replicate”.");
  if (!feed->logged || log == NULL || log->mark == NULL || log != feed->place->driver->log)
    return _ ("A two-way mapping needs two servers of one kind, and capture from their logs.");
  if (g_str_equal (mr_object_get (target->mapping, "two-way"), "newest")
      && mr_arbiter_find_stamp (project, feed, target) < 0)
    return _ ("The rule “newest” needs a stamp among the columns that it copies. Declare one with "
              "“millrace set CONN.TABLE stamp COLUMN”.");
  return NULL;
}

gboolean
mr_two_way_check (const MrLoad *load, GError **error)
{
  const MrPlan *plan = load->plan;

  if (load->options->dry_run || !mr_two_way_is_declared (plan))
    return TRUE;
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      const char *fault = find_fault (load->project, plan, target);

      if (fault != NULL)
        return mr_fail (error, MR_ERROR_INVALID, _ ("Mapping “%s”: %s"),
                        target->mapping->object.name, fault);
      if (!mr_two_way_check_partners (load->project, target->mapping, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
exists (const MrLoad *load, const MrTarget *target)
{
  return ((MrTargetFacts *) load->facts->pdata[target->index])->table != NULL;
}

gboolean
mr_two_way_allow_sync (const MrLoad *load, const char *reason, GError **error)
{
  if (!mr_two_way_is_declared (load->plan) || load->options->full || load->options->adopt)
    return TRUE;
  for (guint i = 0; i < load->plan->targets->len; i++)
    if (exists (load, load->plan->targets->pdata[i]))
      return mr_fail (
          error, MR_ERROR_REFUSED,
          _ ("“%s” must start afresh, as %s. It is two-way, so either side may hold the "
             "right rows. See whether they differ with “millrace verify”. Then run it "
             "with --adopt to leave them as they are, or with --full to overwrite its "
             "targets."),
          mr_name_load (load->mappings->pdata[0]),
          *reason != '\0' ? reason : _ ("it has not run so before"));
  return TRUE;
}

gboolean
mr_two_way_spares (const MrLoad *load, const MrStep *step)
{
  return step->target != NULL && mr_mapping_is_two_way (step->target->mapping)
         && !load->options->full && exists (load, step->target)
         && (step->kind != MR_STEP_SQL || step->counts != MR_COUNTS_NOTHING);
}
