/* A proof asks what the next cycle would ask, up to where that would find a change. It reads no
 * rows of a source, and moves no position. Each failure here is MR_ERROR_GAP, with a doubt as its
 * message, unless it is that of a connection. */
#include "run/query/mr-currency.h"

#include "drivers/mr-location.h"
#include "drivers/mr-log.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-log-choice.h"
#include "run/capture/mr-logs.h"
#include "run/mr-selection.h"
#include "run/query/mr-query-private.h"
#include "run/target/mr-receipt.h"
#include "run/target/mr-seal.h"
#include "run/target/mr-vacancy.h"

#define LONGEST_PROOF (10 * G_TIME_SPAN_SECOND)

struct _MrProver
{
  MrQueryEngine *engine;
  GMutex mutex;
  GHashTable *signatures; /* MrMapping -> text */
  MrLane *lane;           /* (nullable) */
  GHashTable *followers;  /* MrMapping -> Follower, on that lane */
};

/* The load of an aggregate, as a run would plan it now. */
typedef struct
{
  GPtrArray *mappings;
  MrLoad load;
  MrStrategy strategy;
  char *design;
  char *seen; /* the design that the target had recorded when this was planned */
} Follower;

static void
follower_free (gpointer data)
{
  Follower *self = data;

  mr_load_clear (&self->load);
  g_ptr_array_unref (self->mappings);
  g_free (self->design);
  g_free (self->seen);
  g_free (self);
}

MrProver *
mr_prover_new (MrQueryEngine *engine)
{
  MrProver *self = g_new0 (MrProver, 1);

  self->engine = engine;
  g_mutex_init (&self->mutex);
  self->signatures = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->followers = g_hash_table_new_full (NULL, NULL, NULL, follower_free);
  return self;
}

static void
hang_up (MrProver *self)
{
  g_hash_table_remove_all (self->followers);
  g_clear_pointer (&self->lane, mr_lane_free);
}

void
mr_prover_free (MrProver *self)
{
  hang_up (self);
  g_hash_table_unref (self->followers);
  g_hash_table_unref (self->signatures);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

const MrDatastore *
mr_aggregate_find_table (const MrProject *project, const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const char *name =
          component->kind == MR_COMPONENT_TARGET ? mr_component_get (component, "datastore") : NULL;

      if (name != NULL)
        return mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
    }
  return NULL;
}

/* A file whose schema has changed, or that was replaced, must be opened and planned for again. */
static gboolean
check_file (MrSession *session, MrVersions *known, GError **error)
{
  MrVersions now;

  if (!session->driver->is_path || session->driver->get_versions == NULL)
    return TRUE;
  if (!session->driver->get_versions (session, &now, error))
    return FALSE;
  if (now.schema < 0 || (known != NULL && known->schema != 0 && known->schema != now.schema))
    return mr_fail (error, MR_ERROR_TRANSIENT, _ ("Its file has been replaced."));
  if (known != NULL)
    *known = now;
  return TRUE;
}

/* Returns: the session of the database of @table, which only reads, whatever a plan says later. */
static MrSession *
open_target (MrProver *self, const MrDatastore *table, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (table);
  g_autoptr (MrLocation) location =
      mr_location_new (self->engine->project, connection, self->engine->run.context, error);
  g_autofree char *identity = location != NULL ? mr_sessions_identify (location) : NULL;
  MrSession *session;

  if (location == NULL)
    return NULL;
  session =
      mr_sessions_get (self->lane->sessions,
                       &(MrPlace){ 0, connection, identity != NULL ? identity : location->address,
                                   location->driver },
                       error);
  return session != NULL && check_file (session, NULL, error) ? session : NULL;
}

static GPtrArray *
list_members (MrProver *self, const MrMapping *mapping, MrStrategy strategy, GError **error)
{
  g_autoptr (GPtrArray) one = g_ptr_array_new ();
  g_autoptr (GPtrArray) loads = NULL;

  g_ptr_array_add (one, (gpointer) mapping);
  loads =
      mr_split_into_loads (self->engine->project, one, self->engine->run.context, strategy, error);
  return loads != NULL ? g_ptr_array_ref (loads->pdata[0]) : NULL;
}

static gboolean
check_files (MrLoad *load, GError **error)
{
  for (guint i = 0; i < load->plan->feeds->len; i++)
    {
      const MrPlace *place = ((MrFeed *) load->plan->feeds->pdata[i])->place;
      MrSession *session = mr_sessions_get (load->sessions, place, error);

      if (session == NULL || !check_file (session, &load->versions[place->index], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
plan_load (Follower *self, GError **error)
{
  MrLoad *load = &self->load;
  MrPlanOptions options = mr_sessions_get_plan_options (load->sessions);

  options.strategy = self->strategy;
  options.outline = TRUE;
  if ((load->plan = mr_plan_new (load->project, load->mappings, &options, error)) == NULL)
    return FALSE;
  load->versions = g_new0 (MrVersions, load->plan->places->len);
  if (!check_files (load, error) || !mr_load_describe_sources (load, error)
      || !mr_log_choose (load, error))
    return FALSE;
  options.outline = FALSE;
  options.sources = load->sources;
  mr_plan_free (load->plan);
  if ((load->plan = mr_plan_new (load->project, load->mappings, &options, error)) == NULL)
    return FALSE;
  self->design =
      load->plan->engine != NULL ? mr_group_hash_design (load->plan, load->sessions) : NULL;
  return TRUE;
}

static Follower *
get_follower (MrProver *self, const MrMapping *mapping, MrStrategy strategy, const char *seen,
              GError **error)
{
  Follower *follower = g_hash_table_lookup (self->followers, mapping);
  GPtrArray *mappings;

  if (follower != NULL && follower->strategy == strategy && g_str_equal (follower->seen, seen))
    return check_files (&follower->load, error) ? follower : NULL;
  if ((mappings = list_members (self, mapping, strategy, error)) == NULL)
    return NULL;
  follower = g_new0 (Follower, 1);
  follower->mappings = mappings;
  follower->strategy = strategy;
  follower->seen = g_strdup (seen);
  mr_load_init (&follower->load, self->engine->project, mappings, self->lane->sessions);
  g_hash_table_replace (self->followers, (gpointer) mapping, follower);
  if (plan_load (follower, error))
    return follower;
  g_hash_table_remove (self->followers, mapping);
  return NULL;
}

static gboolean
fail_changed (const char *name, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("“%s” has changed since it was loaded"), name);
}

/* Asks the question of @step, which is a check or the position of a journal that stood @from. */
static gboolean
ask (const MrLoad *load, const MrStep *step, const char *from, GError **error)
{
  MrSession *session = mr_sessions_get (load->sessions, step->place, error);
  GError *failure = NULL;
  g_autofree char *answer = session != NULL ? mr_capture_ask (step, session, &failure) : NULL;

  if (failure != NULL)
    g_propagate_error (error, failure);
  if (session == NULL || failure != NULL)
    return FALSE;
  if (step->kind == MR_STEP_RESYNC)
    return answer == NULL || mr_fail (error, MR_ERROR_GAP, "%s", step->message);
  return (answer != NULL && g_strcmp0 (answer, from) == 0)
         || fail_changed (step->feed->datastore->object.name, error);
}

static gboolean
is_check (const MrStep *step)
{
  return step->when == MR_WHEN_CHECK && step->kind == MR_STEP_RESYNC && step->pass != MR_PASS_FULL;
}

static gboolean
fail_unknown (const MrFeed *feed, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("only reading “%s” could tell whether it has changed"),
                  feed->datastore->object.name);
}

static gboolean
prove_journal (const MrLoad *load, const MrFeed *feed, char *from, GError **error)
{
  mr_capture_bind (load->sessions, &(MrFeedPosition){ from, from });
  for (guint i = 0; i < feed->steps->len; i++)
    if (is_check (feed->steps->pdata[i]) && !ask (load, feed->steps->pdata[i], from, error))
      return FALSE;
  for (guint i = 0; i < feed->steps->len; i++)
    {
      const MrStep *step = feed->steps->pdata[i];

      if (step->kind == MR_STEP_POSITION && step->pass != MR_PASS_FULL)
        return ask (load, step, from, error);
    }
  return fail_unknown (feed, error);
}

static gboolean
prove_mark (const MrLoad *load, const MrFeed *feed, GHashTable *stored, GError **error)
{
  g_autofree char *name = g_strconcat ("mark of ", feed->place->connection, NULL);
  const char *known = g_hash_table_lookup (stored, name);
  MrSession *session = mr_sessions_get (load->sessions, feed->place, error);
  g_autofree char *mark = NULL;

  if (session == NULL)
    return FALSE;
  if (known == NULL || !mr_capture_can_skip (load->plan, feed->place))
    return fail_unknown (feed, error);
  mark = session->driver->dup_mark (session);
  return g_strcmp0 (mark, known) == 0 || fail_changed (feed->place->connection, error);
}

/* A sink that ends the reading of a log at the first change. */
typedef struct
{
  MrLogSink sink;
  const MrLogTable *tables;
} Tripwire;

static gboolean
trip (MrLogSink *sink, guint table, GError **error)
{
  return fail_changed (((Tripwire *) sink)->tables[table].datastore->object.name, error);
}

static gboolean
trip_at_row (MrLogSink *sink, guint table, const MrValue *old_row, const MrValue *new_row,
             GError **error)
{
  return trip (sink, table, error);
}

static gboolean
prove_log (const MrLoad *load, const MrPlace *place, const MrGroup *group, const char *from,
           GError **error)
{
  const GPtrArray *feeds = load->plan->feeds;
  g_autofree MrLogTable *tables = g_new (MrLogTable, feeds->len);
  g_autofree char *label = mr_capture_dup_label (load->plan);
  MrLogRequest request = { group->subscriber, label, tables };
  MrSession *session = mr_sessions_get (load->sessions, place, error);
  Tripwire tripwire = { { trip_at_row, trip }, tables };
  g_autoptr (MrLog) log = NULL;
  g_autofree char *reached = NULL;

  if (session == NULL)
    return FALSE;
  if (from == NULL)
    return fail_changed (place->connection, error);
  for (guint i = 0; i < feeds->len; i++)
    {
      const MrFeed *feed = feeds->pdata[i];

      if (feed->place == place && feed->logged)
        tables[request.n_tables++] =
            (MrLogTable){ feed->datastore, feed->columns, feed->n_identity, feed->is_parent };
    }
  log = place->driver->log->open (session->location, &request,
                                  mr_sessions_get_cancellable (load->sessions), error);
  reached = log != NULL ? log->driver->read (log, session, from, &tripwire.sink, error) : NULL;
  place->driver->rollback (session);
  return reached != NULL;
}

static gboolean
prove_feeds (const MrLoad *load, const MrGroup *group, GHashTable *stored, GError **error)
{
  g_autoptr (GHashTable) logs = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < load->plan->feeds->len; i++)
    {
      const MrFeed *feed = load->plan->feeds->pdata[i];
      g_autofree char *log = g_strdup_printf (MR_LOGS_POSITION, g_hash_table_size (logs) + 1);
      gboolean proved;

      if (feed->logged)
        proved = !g_hash_table_add (logs, feed->place)
                 || prove_log (load, feed->place, group, g_hash_table_lookup (stored, log), error);
      else if (feed->place->driver->list_parts != NULL)
        proved = TRUE;
      else if (feed->journalled)
        proved = prove_journal (load, feed, g_hash_table_lookup (stored, feed->name), error);
      else
        proved = prove_mark (load, feed, stored, error);
      if (!proved)
        return FALSE;
    }
  return TRUE;
}

static gboolean
prove (const Follower *follower, const MrReceipt *receipt, const MrGroup *group, GHashTable *stored,
       GError **error)
{
  const MrLoad *load = &follower->load;
  g_autofree char *reason = NULL;
  g_autofree char *files = NULL;

  if (g_strcmp0 (follower->design, group->design) != 0)
    return mr_fail (error, MR_ERROR_GAP, _ ("its load group or a source’s shape has changed"));
  mr_capture_bind_subscriber (load->sessions, load->plan, group->subscriber);
  for (guint i = 0; i < load->plan->steps->len; i++)
    {
      const MrStep *step = load->plan->steps->pdata[i];

      if (step->feed == NULL && is_check (step) && !ask (load, step, NULL, error))
        return FALSE;
    }
  if (!mr_vacancy_check (load, stored, &reason, error))
    return FALSE;
  if (reason != NULL)
    return mr_fail (error, MR_ERROR_GAP, "%s", reason);
  files = mr_receipt_mark_files (load->plan, load->sessions);
  if (g_strcmp0 (files, receipt->files) != 0)
    return mr_fail (error, MR_ERROR_GAP, _ ("its files have changed since it was loaded"));
  return prove_feeds (load, group, stored, error);
}

static const char *
get_signature (MrProver *self, const MrMapping *mapping)
{
  MrPlanOptions options = mr_sessions_get_plan_options (self->lane->sessions);

  if (!g_hash_table_contains (self->signatures, mapping))
    g_hash_table_insert (self->signatures, (gpointer) mapping,
                         mr_aggregate_sign (self->engine->project, mapping, &options,
                                            mr_receipt_look_up, self->lane->sessions));
  return g_hash_table_lookup (self->signatures, mapping);
}

static gboolean
fail_disturbed (GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("something else has changed its table"));
}

static gboolean
examine (MrProver *self, const MrMapping *mapping, gint64 max_age, MrStanding *standing,
         GError **error)
{
  const MrDatastore *table = mr_aggregate_find_table (self->engine->project, mapping);
  MrSession *target = open_target (self, table, error);
  g_autoptr (GHashTable) stored = NULL;
  g_autoptr (MrGroup) group = NULL;
  const Follower *follower;
  MrReceipt receipt;
  gboolean intact;
  gint64 age;

  if (target == NULL || !mr_receipt_read (self->lane->sessions, target, table, &receipt, error))
    {
      if ((*error)->code != MR_ERROR_NOT_FOUND)
        return FALSE;
      g_clear_error (error);
      return mr_fail (error, MR_ERROR_GAP, _ ("no load of it is recorded in its target"));
    }
  if (g_strcmp0 (receipt.signature, get_signature (self, mapping)) != 0)
    return mr_fail (error, MR_ERROR_GAP,
                    _ ("its design or its variables have changed since it was loaded, or a "
                       "source’s URL has"));
  if (*receipt.group != '\0'
      && (stored = mr_group_find (target, receipt.group, &group, error)) == NULL)
    return FALSE;
  if (stored != NULL && (group == NULL || group->disturbed || *group->design == '\0'))
    return fail_disturbed (error);
  standing->as_of = receipt.as_of;
  age = g_get_real_time () - receipt.as_of;
  if ((standing->within_age = max_age > 0 && age >= 0 && age <= max_age))
    return mr_seal_check (target, table, receipt.seal, group != NULL ? group->id : NULL, stored,
                          &intact, error)
           && (intact || fail_disturbed (error));
  if (group == NULL)
    return mr_fail (error, MR_ERROR_GAP, _ ("it was loaded by a batch, which follows no changes"));
  follower = get_follower (self, mapping, receipt.strategy, group->design, error);
  return follower != NULL && prove (follower, &receipt, group, stored, error);
}

/* Returns: whether new connections or a new plan might give another answer. */
static gboolean
attempt (MrProver *self, const MrMapping *mapping, gint64 max_age, gint64 time_limit,
         GCancellable *cancellable, MrStanding *standing)
{
  gboolean kept = self->lane != NULL;
  g_autoptr (GError) failure = NULL;
  MrAlarm alarm = { 0 };
  gboolean stopped = FALSE;

  if (kept || (self->lane = mr_lane_new (self->engine, &failure)) != NULL)
    {
      gulong relay = mr_relay_cancelling (cancellable, self->lane->cancellable);

      mr_watchdog_set (self->engine->watchdog, &alarm, self->lane->cancellable, time_limit);
      examine (self, mapping, max_age, standing, &failure);
      mr_watchdog_clear (self->engine->watchdog, &alarm);
      g_cancellable_disconnect (cancellable, relay);
      stopped = g_cancellable_is_cancelled (self->lane->cancellable);
    }
  if (stopped || (failure != NULL && failure->code != MR_ERROR_GAP))
    hang_up (self);
  if (failure == NULL)
    return FALSE;
  if (failure->code == MR_ERROR_GAP)
    {
      standing->doubt = g_strdup (failure->message);
      return FALSE;
    }
  standing->doubt = stopped
                        ? g_strdup (_ ("finding out whether it is current took too long"))
                        : g_strdup_printf (_ ("it could not be checked (%s)"), failure->message);
  return kept && !stopped;
}

MrStanding
mr_prover_examine (MrProver *self, const MrMapping *mapping, gint64 max_age, gint64 time_limit,
                   GCancellable *cancellable)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  MrStanding standing = { 0 };

  /* The query itself must still have time. */
  time_limit = time_limit > 0 ? CLAMP (time_limit / 4, 1, LONGEST_PROOF) : LONGEST_PROOF;
  while (attempt (self, mapping, max_age, time_limit, cancellable, &standing))
    {
      g_free (standing.doubt);
      standing = (MrStanding){ 0 };
    }
  return standing;
}
