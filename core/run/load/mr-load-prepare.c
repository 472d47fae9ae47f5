/* Before the first cycle of a load: its locks, what it finds in sources and targets, and its plan.
 */
#include "run/load/mr-load.h"

#include "drivers/mr-cascade.h"
#include "drivers/mr-log.h"
#include "run/capture/mr-log-choice.h"
#include "run/load/mr-measure.h"
#include "run/load/mr-spread.h"
#include "run/target/mr-conform.h"
#include "run/target/mr-group.h"
#include "run/target/mr-ownership.h"

/* Versions are read before facts, so that facts that are already out of date show as such. */
static gboolean
read_versions (MrLoad *self, GError **error)
{
  self->versions = g_new0 (MrVersions, self->plan->places->len);
  for (guint i = 0; self->plan->strategy != MR_STRATEGY_BATCH && i < self->plan->places->len; i++)
    {
      const MrPlace *place = self->plan->places->pdata[i];
      MrSession *session = mr_sessions_get (self->sessions, place, error);

      if (session == NULL
          || (place->driver->get_versions != NULL
              && !place->driver->get_versions (session, &self->versions[i], error)))
        return FALSE;
    }
  return TRUE;
}

/* Takes its arguments. Serialised, the details need a tenth of the memory. */
static void
add_source (MrLoad *self, char *name, MrSourceFacts *facts)
{
  if (facts->details != NULL)
    g_variant_get_data (facts->details);
  g_hash_table_insert (self->sources, name, facts);
}

static gboolean
describe_parents (MrLoad *self, MrSession *session, const MrSourceFacts *child, GError **error)
{
  for (guint i = 0; child->cascades != NULL && i < child->cascades->len; i++)
    {
      const MrDatastore *parent = ((MrCascade *) child->cascades->pdata[i])->parent;
      g_autofree char *name = mr_cascade_dup_parent_name (parent);
      MrSourceFacts *facts;

      if (g_hash_table_contains (self->sources, name))
        continue;
      if ((facts = session->driver->describe_source (session, parent, error)) == NULL)
        return FALSE;
      add_source (self, g_steal_pointer (&name), facts);
      if (!describe_parents (self, session, facts, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_load_describe_sources (MrLoad *self, GError **error)
{
  for (guint i = 0; i < self->plan->feeds->len; i++)
    {
      const MrFeed *feed = self->plan->feeds->pdata[i];
      MrSession *session = mr_sessions_get (self->sessions, feed->place, error);
      g_autoptr (GError) failure = NULL;
      MrSourceFacts *facts;

      if (session == NULL)
        return FALSE;
      if (feed->is_native || session->driver->describe_source == NULL
          || g_hash_table_contains (self->sources, feed->name))
        continue;
      facts = session->driver->describe_source (session, feed->datastore, &failure);
      if (facts != NULL)
        add_source (self, g_strdup (feed->name), facts);
      /* A table that is missing here is one that this load is about to make. */
      else if (failure->code != MR_ERROR_NOT_FOUND)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      if (facts != NULL && !describe_parents (self, session, facts, error))
        return FALSE;
    }
  return TRUE;
}

static void
remember (const GPtrArray *sessions, gboolean on)
{
  for (guint i = 0; i < sessions->len; i++)
    ((MrSession *) sessions->pdata[i])->driver->log->remember (sessions->pdata[i], on);
}

/* Describing a source and choosing its capture ask much the same, and of each table alike. */
static gboolean
survey_sources (MrLoad *self, GError **error)
{
  g_autoptr (GPtrArray) sessions = g_ptr_array_new ();
  gboolean done;

  for (guint i = 0; i < self->plan->feeds->len; i++)
    {
      const MrPlace *place = ((MrFeed *) self->plan->feeds->pdata[i])->place;
      MrSession *session;

      if (place->driver->log == NULL || place->driver->log->remember == NULL)
        continue;
      if ((session = mr_sessions_get (self->sessions, place, error)) == NULL)
        return FALSE;
      if (!g_ptr_array_find (sessions, session, NULL))
        g_ptr_array_add (sessions, session);
    }
  remember (sessions, TRUE);
  done = mr_load_describe_sources (self, error) && mr_log_choose (self, error);
  remember (sessions, FALSE);
  return done;
}

static gboolean
lock_group (MrLoad *self, GError **error)
{
  const MrPlan *plan = self->plan;
  MrSession *session =
      plan->engine != NULL ? mr_sessions_get (self->sessions, plan->engine, error) : NULL;

  if (plan->engine == NULL)
    return TRUE;
  if (session != NULL && session->driver->lock (session, plan->state, error)
      && (session->driver->expect_changes == NULL
          || session->driver->expect_changes (session, FALSE, error)))
    return TRUE;
  if (self->mappings->len > 1)
    g_prefix_error (error, _ ("Load group “%s”: "),
                    mr_object_get (self->mappings->pdata[0], "group"));
  else
    g_prefix_error (error, _ ("Mapping “%s”: "), mr_object_get_name (self->mappings->pdata[0]));
  return FALSE;
}

/* In a commit of their own, or all other loads would wait for the first. Of two runners that try
 * at once one fails, and then finds them there. */
static void
create_records (MrSession *session)
{
  if (!session->driver->begin (session, NULL) || !mr_ownership_create_table (session, NULL)
      || !mr_group_create_tables (session, NULL) || !session->driver->commit (session, NULL))
    session->driver->rollback (session);
}

/* A server lets many write at once, so runners exclude each other target by target. */
static gboolean
lock_targets (MrLoad *self, GError **error)
{
  g_autoptr (GHashTable) prepared = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];
      gboolean beside_runs = self->options->chunk != NULL && target->since != NULL;
      g_autofree char *name =
          g_strconcat (beside_runs ? "backfill " : "target ", target->claim, NULL);
      MrSession *session;

      if (target->place != target->engine || !target->engine->driver->syntax->is_remote)
        continue;
      session = mr_sessions_get (self->sessions, target->engine, error);
      if (session == NULL || !session->driver->lock (session, name, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), target->mapping->object.name);
          return FALSE;
        }
      if (!self->options->dry_run && session->driver->cluster == NULL
          && g_hash_table_add (prepared, session))
        create_records (session);
    }
  return TRUE;
}

static gboolean
plan_again (MrLoad *self, const MrPlanOptions *options, GError **error)
{
  mr_plan_free (self->plan);
  self->plan = mr_plan_new (self->project, self->mappings, options, error);
  return self->plan != NULL;
}

static gboolean
is_source (const MrLoad *self, const MrTarget *target)
{
  for (guint i = 0; i < self->plan->feeds->len; i++)
    if (g_str_equal (((MrFeed *) self->plan->feeds->pdata[i])->name,
                     target->datastore->object.name))
      return TRUE;
  return FALSE;
}

/* The watch on a target names its columns. Without it, only a full sync can follow. */
static gboolean
reshape_target (MrLoad *self, const MrTarget *target, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, target->engine, NULL);
  g_autoptr (GPtrArray) groups = mr_group_list_for (session, self->plan, error);

  for (guint i = 0; groups != NULL && i < groups->len; i++)
    {
      const MrGroup *group = groups->pdata[i];

      if (!mr_group_set_disturbed (group, session, TRUE, error)
          || !session->driver->execute (session, group->unwatch, NULL, error))
        return FALSE;
    }
  self->reshaped[target->index] = TRUE;
  return groups != NULL
         && mr_conform_target (target, self->facts->pdata[target->index], self->sessions, error);
}

static gboolean
create_target (MrLoad *self, const MrTarget *target, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, target->engine, NULL);
  g_autofree char *key =
      target->engine->driver->syntax->create_key (target->datastore, target->table->role);

  for (guint i = 0; i < self->plan->steps->len; i++)
    {
      const MrStep *step = self->plan->steps->pdata[i];

      if (step->target == target && step->module != NULL && step->when == MR_WHEN_SET_UP
          && step->kind == MR_STEP_SQL
          && !session->driver->execute (session, step->sql, NULL, error))
        return FALSE;
    }
  return key == NULL || session->driver->execute (session, key, NULL, error);
}

/* Capture is planned for a table as it is found, key and unique indexes and all. So a target that
 * the same load reads is made, or given its new shape, first. */
static gboolean
prepare_own_sources (MrLoad *self, const MrPlanOptions *options, GError **error)
{
  gboolean any = FALSE;

  self->reshaped = g_new0 (gboolean, self->plan->targets->len);
  for (guint i = 0; i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];
      const MrTargetFacts *facts = self->facts->pdata[i];
      const char *name = target->datastore->object.name;
      gboolean missing = !g_hash_table_contains (self->sources, name);

      if (!is_source (self, target)
          || !(missing
               || (facts->table != NULL
                   && (facts->dropped[0] != NULL || mr_conform_is_needed (target, facts)))))
        continue;
      g_hash_table_remove (self->sources, name);
      if (!(missing ? create_target (self, target, error) : reshape_target (self, target, error)))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), target->mapping->object.name);
          return FALSE;
        }
      any = TRUE;
    }
  return !any || (mr_load_describe_sources (self, error) && plan_again (self, options, error));
}

gboolean
mr_load_prepare (MrLoad *self, GError **error)
{
  MrPlanOptions options = mr_sessions_get_plan_options (self->sessions);
  g_autoptr (GHashTable) statistics = NULL;

  options.outline = TRUE;
  options.disabled = self->without;
  self->plan = mr_plan_new (self->project, self->mappings, &options, error);
  if (self->plan == NULL || !mr_sessions_check_sources (self->sessions, self->plan, error))
    return FALSE;
  if (self->plan->weighs)
    options.statistics = statistics = mr_measure_sources (self->plan, self->sessions);
  if (!lock_group (self, error) || !lock_targets (self, error) || !mr_spread_offer (self)
      || !mr_sessions_begin (self->sessions, self->plan, error) || !read_versions (self, error)
      || !survey_sources (self, error))
    return FALSE;
  options.sources = self->sources;
  options.facts = self->facts =
      mr_ownership_claim (self->project, self->plan, self->sessions, error);
  options.outline = FALSE;
  options.dry_run = self->options->dry_run;
  if (self->facts == NULL || !plan_again (self, &options, error)
      || !prepare_own_sources (self, &options, error))
    return FALSE;
  mr_spread_review (self);
  mr_load_start_cycle (self);
  return TRUE;
}

/* A table that the load makes is just as it was planned, unless a user's SQL has a hand in it. Only
 * in files does a write lock keep others from changing a schema meanwhile. */
gboolean
mr_load_plan_lasts (const MrLoad *self)
{
  const MrPlan *plan = self->plan;
  gboolean lasts =
      plan->engine->driver->is_path && mr_project_list (self->project, MR_OBJECT_MODULE)->len == 0;

  for (guint i = 0; lasts && i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      lasts = ((MrTargetFacts *) self->facts->pdata[i])->table == NULL && target->scope == NULL
              && target->side == NULL && target->outbox == NULL && !target->has_own
              && mr_module_mirrors (target->module);
    }
  for (guint i = 0; lasts && i < plan->feeds->len; i++)
    {
      const MrPlace *place = ((MrFeed *) plan->feeds->pdata[i])->place;

      lasts = place != plan->engine && place->driver->is_path && place->driver->events == NULL;
    }
  for (guint i = 0; lasts && i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];

      lasts =
          !step->is_procedure && (step->when != MR_WHEN_SET_UP || step->pass != MR_PASS_CHANGES);
    }
  return lasts;
}
