#include "run/capture/mr-capture.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "run/load/mr-step-run.h"
#include "run/mr-selection.h"
#include "run/mr-waker.h"

/* Lets the writers that queued behind an attempt to lock catch up. */
#define LOCK_PAUSE (400 * G_TIME_SPAN_MILLISECOND)

char *
mr_capture_dup_label (const MrPlan *plan)
{
  const MrTarget *first = plan->targets->pdata[0];

  return g_strconcat (mr_name_load (first->mapping), MR_LABEL_ARROW, plan->engine->connection,
                      NULL);
}

void
mr_capture_bind_subscriber (MrSessions *sessions, const MrPlan *plan, const char *subscriber)
{
  g_autofree char *label = mr_capture_dup_label (plan);

  mr_sessions_bind (sessions, MR_PARAMETER_SUBSCRIBER, subscriber);
  mr_sessions_bind (sessions, MR_PARAMETER_LABEL, label);
}

void
mr_capture_bind (MrSessions *sessions, const MrFeedPosition *position)
{
  mr_sessions_bind (sessions, MR_PARAMETER_FROM, position->from);
  mr_sessions_bind (sessions, MR_PARAMETER_TO, position->to);
}

void
mr_capture_bind_mark (MrSessions *sessions, const MrFeed *feed, const MrFeedPosition *position)
{
  const char *text = position->from != NULL ? position->from : "";
  MrScratch scratch;
  MrValue value;

  if (*text == '\0'
      || !mr_value_parse (feed->mark, text, strlen (text), NULL, &scratch, &value, NULL))
    value = mr_value_text (NULL);
  mr_sessions_bind_value (sessions, MR_PARAMETER_MARK, &value);
}

gboolean
mr_capture_is_given (const MrSessions *sessions, const MrStep *step)
{
  const MrValue *value;

  if (step->given == NULL)
    return TRUE;
  value = mr_sessions_get_parameter (sessions, step->given);
  return value != NULL && value->kind != MR_KIND_NULL
         && ((value->kind != MR_KIND_BOOLEAN && value->kind != MR_KIND_INTEGER)
             || value->integer != 0);
}

char *
mr_capture_ask (const MrStep *step, MrSession *session, GError **error)
{
  g_autoptr (MrBatch) row = mr_session_fetch (session, step->read->sql, NULL, 1, error);

  if (row == NULL || row->n_rows == 0)
    return NULL;
  return row->values[0].kind != MR_KIND_NULL ? mr_value_to_string (&row->values[0]) : g_strdup ("");
}

static gboolean
has_steps (const MrFeed *feed, MrStepWhen when)
{
  for (guint i = 0; i < feed->steps->len; i++)
    if (((MrStep *) feed->steps->pdata[i])->when == when)
      return TRUE;
  return FALSE;
}

static gboolean
has_kind (const MrFeed *feed, MrStepKind kind)
{
  for (guint i = 0; i < feed->steps->len; i++)
    if (((MrStep *) feed->steps->pdata[i])->kind == kind)
      return TRUE;
  return FALSE;
}

gboolean
mr_capture_is_brief (const MrFeed *feed)
{
  return feed->journalled
         || (has_kind (feed, MR_STEP_POSITION) && !has_kind (feed, MR_STEP_COMPARE));
}

gboolean
mr_capture_is_polled (const MrFeed *feed)
{
  return feed->journalled && has_kind (feed, MR_STEP_POSITION) && !feed->place->driver->is_path
         && !has_steps (feed, MR_WHEN_LISTEN);
}

/* A view or a native query may depend on more than the tables, such as on the clock. */
gboolean
mr_capture_can_skip (const MrPlan *plan, const MrPlace *place)
{
  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];

      if (feed->place == place
          && (feed->n_identity == 0 || feed->journalled || has_steps (feed, MR_WHEN_ACKNOWLEDGE)))
        return FALSE;
    }
  return place->driver->dup_mark != NULL;
}

static gboolean
run_steps (const MrFeed *feed, MrStepWhen when, MrSessions *sessions, MrSession *session,
           GError **error)
{
  for (guint i = 0; i < feed->steps->len; i++)
    {
      const MrStep *step = feed->steps->pdata[i];

      if (step->when == when && mr_capture_is_given (sessions, step)
          && !mr_step_run_in (step, sessions, session, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”, step “%s”: "), step->mapping, step->name);
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
mr_capture_subscribe (const MrFeed *feed, MrSessions *sessions, MrSession *session, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *stale = NULL;

  /* A later check may read what an earlier one found missing. */
  for (guint i = 0; stale == NULL && failure == NULL && i < feed->steps->len; i++)
    {
      const MrStep *step = feed->steps->pdata[i];

      if (step->when == MR_WHEN_CHECK && step->pass != MR_PASS_CHANGES)
        stale = mr_capture_ask (step, session, &failure);
    }
  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return (stale == NULL || run_steps (feed, MR_WHEN_INSTALL, sessions, session, error))
         && run_steps (feed, MR_WHEN_SUBSCRIBE, sessions, session, error);
}

typedef struct
{
  const MrPlan *plan;
  MrSessions *sessions;
  MrFeedPosition *positions; /* NULL: subscribe */
  gint64 patience;
  gboolean in_target;   /* subscribe in the target's own database too */
  MrVersions *versions; /* (nullable) */
} Visit;

static gboolean
is_wanted (const Visit *self, const MrFeed *feed)
{
  const MrFeedPosition *position = self->positions != NULL ? &self->positions[feed->index] : NULL;

  if (position == NULL)
    return feed->subscribes
           && (feed->place != self->plan->engine
               || (self->in_target && mr_plan_find_loader (self->plan, feed->datastore) == NULL));
  return g_strcmp0 (position->from, position->acknowledged) != 0
         && has_steps (feed, MR_WHEN_ACKNOWLEDGE);
}

static gboolean
visit_feed (const Visit *self, const MrFeed *feed, MrSession *session, GError **error)
{
  char *reached;

  if (self->positions == NULL)
    return mr_capture_subscribe (feed, self->sessions, session, error);
  reached = self->positions[feed->index].from;
  mr_capture_bind (self->sessions, &(MrFeedPosition){ reached, reached });
  return run_steps (feed, MR_WHEN_ACKNOWLEDGE, self->sessions, session, error);
}

typedef struct
{
  const Visit *visit;
  MrFeed **feeds;
  guint n_feeds;
} Errand;

static gboolean
run_errand (MrSession *session, gconstpointer data, GError **error)
{
  const Errand *self = data;

  for (guint i = 0; i < self->n_feeds; i++)
    if (!visit_feed (self->visit, self->feeds[i], session, error))
      return FALSE;
  return TRUE;
}

/* A file has one writer at a time, so what changes within the transaction is its own work. */
static gboolean
run_errand_alone (MrSession *session, gconstpointer data, GError **error)
{
  const Errand *self = data;
  MrVersions *known = &self->visit->versions[self->feeds[0]->place->index];
  MrVersions before, after;

  if (!session->driver->get_versions (session, &before, error) || !run_errand (session, data, error)
      || !session->driver->get_versions (session, &after, error))
    return FALSE;
  if (before.schema == known->schema)
    known->schema = after.schema;
  return TRUE;
}

static gboolean
transact_once (MrSession *session, MrSourceWork work, gconstpointer data, GError **error)
{
  gboolean begun;

  session->sees_latest = TRUE;
  begun = session->driver->begin (session, error);
  session->sees_latest = FALSE;
  if (begun && work (session, data, error) && session->driver->commit (session, error))
    return TRUE;
  session->driver->rollback (session);
  return FALSE;
}

gboolean
mr_capture_transact (MrSession *session, MrSourceWork work, gconstpointer data, GError **error)
{
  gint64 started = g_get_monotonic_time (), wait;
  g_autoptr (MrWaker) waker = mr_waker_new (session->cancellable);
  GError *failure = NULL;

  if (!mr_location_read_lock_wait (&wait, error))
    return FALSE;
  while (!transact_once (session, work, data, &failure))
    {
      if ((failure->code != MR_ERROR_BUSY && failure->code != MR_ERROR_DEADLOCK)
          || session->driver->is_path || g_get_monotonic_time () - started > wait)
        {
          g_propagate_error (error, failure);
          return FALSE;
        }
      g_clear_error (&failure);
      mr_waker_sleep (waker, g_get_monotonic_time () + LOCK_PAUSE);
    }
  return TRUE;
}

/* A server locks each table by itself, and one that is held must not wait for the next. */
static gboolean
subscribe_in (const Visit *self, MrSession *session, const GPtrArray *feeds, GError **error)
{
  guint together = session->driver->is_path ? feeds->len : 1;
  gboolean alone =
      self->versions != NULL && session->driver->is_path && session->driver->get_versions != NULL;

  for (guint i = 0; i < feeds->len; i += together)
    if (!mr_capture_transact (session, alone ? run_errand_alone : run_errand,
                              &(Errand){ self, (MrFeed **) feeds->pdata + i, together }, error))
      return FALSE;
  return TRUE;
}

static gboolean
acknowledge_in (const Visit *self, MrSession *session, const GPtrArray *feeds, GError **error)
{
  gboolean done;

  session->patience = self->patience;
  done = transact_once (session, run_errand,
                        &(Errand){ self, (MrFeed **) feeds->pdata, feeds->len }, error);
  session->patience = 0;
  for (guint i = 0; done && i < feeds->len; i++)
    {
      MrFeedPosition *position = &self->positions[((MrFeed *) feeds->pdata[i])->index];

      mr_set_string (&position->acknowledged, position->from);
    }
  return done;
}

static gboolean
visit_place (const Visit *self, const MrPlace *place, GError **error)
{
  g_autoptr (GPtrArray) feeds = g_ptr_array_new ();
  MrSession *session;

  for (guint i = 0; i < self->plan->feeds->len; i++)
    {
      MrFeed *feed = self->plan->feeds->pdata[i];

      if (feed->place == place && is_wanted (self, feed))
        g_ptr_array_add (feeds, feed);
    }
  if (feeds->len == 0)
    return TRUE;
  session = mr_sessions_get_writer (self->sessions, place, error);
  return session != NULL
         && (self->positions == NULL ? subscribe_in : acknowledge_in) (self, session, feeds, error);
}

static gboolean
visit (const Visit *self, GError **error)
{
  for (guint i = 0; i < self->plan->places->len; i++)
    {
      const MrPlace *place = self->plan->places->pdata[i];
      g_autoptr (GError) failure = NULL;

      if (visit_place (self, place, &failure))
        continue;
      if (failure->code == MR_ERROR_REFUSED && self->positions == NULL)
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("%s To leave “%s” untouched, use the strategy mini, which only reads."),
                        failure->message, place->connection);
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return TRUE;
}

gboolean
mr_capture_start (const MrPlan *plan, MrSessions *sessions, GError **error)
{
  return visit (&(Visit){ plan, sessions, .in_target = TRUE }, error);
}

gboolean
mr_capture_subscribe_all (const MrPlan *plan, MrSessions *sessions, MrVersions *versions,
                          GError **error)
{
  return visit (&(Visit){ plan, sessions, .versions = versions }, error);
}

gboolean
mr_capture_listen (const MrPlan *plan, MrSessions *sessions)
{
  gboolean any = FALSE;

  for (guint i = 0; plan->engine != NULL && i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];
      MrSession *session =
          has_steps (feed, MR_WHEN_LISTEN) ? mr_sessions_get (sessions, feed->place, NULL) : NULL;

      any |= session != NULL && run_steps (feed, MR_WHEN_LISTEN, sessions, session, NULL);
    }
  return any;
}

gboolean
mr_capture_prepare (const MrPlan *plan, MrSessions *sessions, GError **error)
{
  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];
      MrSession *session;

      if (!has_steps (feed, MR_WHEN_PREPARE) || feed->place == plan->engine)
        continue;
      session = mr_sessions_get_writer (sessions, feed->place, error);
      if (session == NULL || !run_steps (feed, MR_WHEN_PREPARE, sessions, session, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_capture_acknowledge (const MrPlan *plan, MrSessions *sessions, MrFeedPosition *positions,
                        gint64 patience, GError **error)
{
  return visit (&(Visit){ plan, sessions, positions, patience }, error);
}
