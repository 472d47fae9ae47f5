#include "run/load/mr-turn.h"

#include "base/mr-calendar.h"
#include "run/load/mr-step-run.h"
#include "run/mr-selection.h"

/* A target's record holds the time of its last turn, or this. */
#define WANTED 0
/* How long a runner that is at work gets to make the turn, and how often to look. */
#define PATIENCE (3 * G_TIME_SPAN_SECOND)
#define POLL (50 * G_TIME_SPAN_MILLISECOND)

const char *
mr_turn_get_record (const MrTarget *target)
{
  return target->view != NULL ? target->view : target->turns != NULL ? "" : NULL;
}

static gboolean
describe (const MrTarget *target, const char *resource, MrSessions *sessions,
          MrDatastore **out_found, GError **error)
{
  g_autoptr (MrDatastore) known = mr_object_copy (target->datastore);
  g_autoptr (GError) failure = NULL;
  MrTarget other = *target;

  mr_properties_set (known->object.properties, "resource", resource);
  other.datastore = known;
  *out_found = mr_sessions_describe_target (sessions, &other, &failure);
  if (failure == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
mr_turn_inspect (const MrTarget *target, const char *recorded, MrSessions *sessions,
                 MrTargetFacts *facts, GError **error)
{
  g_autoptr (MrPool) pool = NULL;

  if (target->turns == NULL && recorded == NULL)
    return TRUE;
  pool = mr_pool_new ();
  if (!describe (target, mr_target_name_side (pool, target), sessions, &facts->side, error)
      || (target->view != NULL && !describe (target, target->view, sessions, &facts->view, error)))
    return FALSE;
  if (facts->view == NULL
      || (mr_properties_get_boolean (facts->view->object.properties, "view")
          && (g_strcmp0 (recorded, target->view) == 0
              || mr_sessions_get_options (sessions)->adopt)))
    return TRUE;
  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("The view over “%s” is to be “%s”, which exists already. Choose another name "
                     "with “millrace set %s option.%s NAME”."),
                  target->datastore->object.name, target->view, target->mapping->object.name,
                  target->module->side.view);
}

static gboolean
read_record (const MrTarget *target, MrSession *session, gint64 *out_last, GError **error)
{
  g_autofree char *sql = g_strconcat ("SELECT max(mr_last) FROM ", target->turns, NULL);
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrBatch) row = NULL;

  mr_fields_add (fields, "last", mr_type_of (MR_KIND_INTEGER));
  if ((row = mr_session_fetch (session, sql, fields, 1, error)) != NULL)
    *out_last = row->values[0].kind == MR_KIND_INTEGER ? row->values[0].integer : WANTED;
  return row != NULL;
}

static gboolean
write_record (const MrTarget *target, MrSession *session, gint64 last, GError **error)
{
  return mr_session_run (session, error, "UPDATE %s SET mr_last = %" G_GINT64_FORMAT, target->turns,
                         last);
}

void
mr_turn_hasten (const MrTarget *target, MrSession *session)
{
  write_record (target, session, WANTED, NULL);
}

/* Periods count in local time, so that a day ends at midnight. */
static gint64
find_period (const MrTarget *target, const MrSession *session, gint64 time)
{
  if (target->turn_every == 0)
    return 0;
  return mr_zone_to_local (session->location->zone, time) / target->turn_every;
}

gboolean
mr_turn_begin (const MrTarget *target, MrSessions *sessions, gboolean *out_due, GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->engine, NULL);
  const gint64 *clock = mr_sessions_get_options (sessions)->clock;
  gint64 now = clock != NULL ? *clock : g_get_real_time ();
  gint64 last;

  if (!read_record (target, session, &last, error))
    return FALSE;
  *out_due = last == WANTED || mr_sessions_get_options (sessions)->chunk != NULL
             || find_period (target, session, last) != find_period (target, session, now);
  return !*out_due || write_record (target, session, now, error);
}

/* A target that was never loaded has no record, and turns at its first load. */
static gboolean
ask_for_turn (const MrTarget *target, MrSessions *sessions, GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->engine, error);
  g_autoptr (GError) failure = NULL;

  if (session == NULL)
    return FALSE;
  session->sees_latest = TRUE;
  if (session->driver->begin (session, &failure) && write_record (target, session, WANTED, &failure)
      && session->driver->commit (session, &failure))
    return TRUE;
  session->driver->rollback (session);
  if (failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
has_turned (const MrPlan *plan, MrSessions *sessions)
{
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      gint64 last = WANTED;

      if (target->turns != NULL
          && (!read_record (target, mr_sessions_get (sessions, target->engine, NULL), &last, NULL)
              || last == WANTED))
        return FALSE;
    }
  return TRUE;
}

static gboolean
ask_for_turns (const MrPlan *plan, const char *name, MrSessions *sessions, GError **error)
{
  gboolean any = FALSE;

  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      if (target->turns != NULL && !ask_for_turn (target, sessions, error))
        return FALSE;
      any |= target->turns != NULL;
    }
  return any
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("“%s” holds no changes back: each run brings them to its target. Use the "
                        "module partition, or flip with the option “every”."),
                     name);
}

/* A runner keeps the lock of its group between cycles. */
static gboolean
has_runner (const MrPlan *plan, MrSessions *sessions)
{
  MrSession *session = plan->engine != NULL ? mr_sessions_get (sessions, plan->engine, NULL) : NULL;
  g_autoptr (GError) failure = NULL;

  if (session == NULL)
    return FALSE;
  session->patience = POLL;
  return !session->driver->lock (session, plan->state, &failure) && failure->code == MR_ERROR_BUSY;
}

gboolean
mr_turn (const MrProject *project, const char *name, const MrRunOptions *options,
         gboolean *out_left, GCancellable *cancellable, GError **error)
{
  const char *const names[] = { name, NULL };
  g_autoptr (GPtrArray) named = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GPtrArray) loads =
      named != NULL
          ? mr_split_into_loads (project, named, options->context, options->strategy, error)
          : NULL;
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  g_autoptr (MrSessions) sessions =
      loads != NULL ? mr_sessions_new (project, options, cancellable, error) : NULL;
  g_autoptr (MrPlan) plan = NULL;
  MrRunOptions once = *options;
  MrPlanOptions planning;

  *out_left = FALSE;
  if (sessions == NULL)
    return FALSE;
  for (guint i = 0; i < loads->len; i++)
    g_ptr_array_extend (mappings, loads->pdata[i], NULL, NULL);
  planning = mr_sessions_get_plan_options (sessions);
  planning.outline = TRUE;
  plan = mr_plan_new (project, mappings, &planning, error);
  if (plan == NULL || !ask_for_turns (plan, name, sessions, error))
    return FALSE;
  if (has_runner (plan, sessions))
    {
      gint64 end = g_get_monotonic_time () + PATIENCE;

      while ((*out_left = !has_turned (plan, sessions)) && g_get_monotonic_time () < end)
        g_usleep (POLL);
      return TRUE;
    }
  g_clear_pointer (&sessions, mr_sessions_free);
  once.every = 0;
  if (plan->strategy == MR_STRATEGY_REALTIME)
    once.until_idle = TRUE;
  return mr_run (project, names, &once, cancellable, error);
}
