#include "run/agent/mr-shift.h"

#include "base/mr-names.h"
#include "run/agent/mr-lease-store.h"
#include "run/agent/mr-process-lock.h"
#include "run/mr-workspace.h"

/* Of those that are not sent yet. */
#define MOST_NOTICES 1000

/* What the agent is told of the job as it is now. Moments are on the real clock. */
typedef struct
{
  gint64 activity;
  gint64 busy_since;       /* on the monotonic clock, while it works */
  gint64 succeeded, began; /* its last good cycle */
  gint64 cycles, failures, duration, lag;
  gint64 standing; /* rejects, or -1 */
  MrCounts counts;
} Tally;

struct _MrShift
{
  GVariant *order;
  const char *job;
  MrProject *project;
  GCancellable *cancellable;
  GThread *thread;
  MrLeasePlace *place;  /* (nullable) */
  GAsyncQueue *letters; /* GVariant: the name and the body of each message that is due */

  GMutex mutex; /* for the rest */
  Tally tally, told;
  GHashTable *standing; /* a target -> the number of its rejects */
  char *note, *error;
  gboolean reworded;
  gint64 cycle_began;
};

static const char *
get_option (const MrShift *self, const char *key)
{
  const char *text = mr_body_get_text (self->order, key);

  return *text != '\0' ? text : NULL;
}

static void
post (MrShift *self, const char *name, GVariant *body)
{
  g_async_queue_push (self->letters, g_variant_ref_sink (g_variant_new ("(s@a{sv})", name, body)));
}

static GVariant *
wrap_counts (const MrCounts *counts)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, counts, sizeof *counts, 1);
}

MrCounts
mr_body_get_counts (GVariant *body)
{
  g_autoptr (GVariant) bytes = g_variant_lookup_value (body, "counts", G_VARIANT_TYPE_BYTESTRING);
  MrCounts counts = { 0 };

  if (bytes != NULL && g_variant_get_size (bytes) == sizeof counts)
    g_variant_store (bytes, &counts);
  return counts;
}

static void
on_notice (const char *message, gpointer data)
{
  MrShift *self = data;

  if (g_async_queue_length (self->letters) < MOST_NOTICES)
    post (self, "notice", mr_body_new ("ss", "job", self->job, "message", message));
}

static void
on_report (const MrReport *report, gpointer data)
{
  MrShift *self = data;

  post (self, "report",
        mr_body_new ("sssxxxxxv", "job", self->job, "mapping", report->mapping, "error",
                     report->error, "id", report->id, "strategy", (gint64) report->strategy,
                     "status", (gint64) report->status, "started", report->started, "duration",
                     report->duration, "counts", wrap_counts (&report->counts)));
}

static void
on_cycle (const MrCycleNews *news, gpointer data)
{
  MrShift *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Tally *tally = &self->tally;

  tally->cycles += news->member == 0;
  tally->duration = news->duration;
  tally->lag = news->lag;
  tally->counts.read += news->counts.read;
  tally->counts.inserted += news->counts.inserted;
  tally->counts.updated += news->counts.updated;
  tally->counts.deleted += news->counts.deleted;
  tally->counts.rejected += news->counts.rejected;
}

static void
on_standing (const MrStandingNews *news, gpointer data)
{
  MrShift *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 *before = g_hash_table_lookup (self->standing, news->target);

  self->tally.standing =
      MAX (self->tally.standing, 0) + news->n_rows - (before != NULL ? *before : 0);
  g_hash_table_insert (self->standing, g_strdup (news->target),
                       g_memdup2 (&news->n_rows, sizeof news->n_rows));
}

static void
reword (MrShift *self, char **place, const char *text)
{
  self->reworded |= g_strcmp0 (*place, text) != 0;
  mr_set_string (place, text);
}

static void
on_activity (MrActivity activity, const char *why, gpointer data)
{
  MrShift *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Tally *tally = &self->tally;

  if (activity == MR_ACTIVITY_RESTING && g_cancellable_is_cancelled (self->cancellable))
    return;
  tally->activity = activity;
  tally->busy_since = activity == MR_ACTIVITY_WORKING ? g_get_monotonic_time () : 0;
  reword (self, &self->note, activity == MR_ACTIVITY_WAITING ? why : NULL);
  if (activity == MR_ACTIVITY_WORKING)
    self->cycle_began = g_get_real_time ();
  if (activity != MR_ACTIVITY_RESTING)
    return;
  reword (self, &self->error, why);
  tally->failures += why != NULL;
  if (why == NULL)
    {
      tally->began = self->cycle_began;
      tally->succeeded = g_get_real_time ();
    }
}

static void
on_widened (const MrProject *before, const MrProject *after, gpointer data)
{
  const char *path = get_option (data, "repository");
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrWorkspace) workspace = path != NULL ? mr_workspace_open (path, &failure) : NULL;
  g_autofree char *message = NULL;

  if (path == NULL
      || (workspace != NULL
          && mr_workspace_apply_projects (workspace, before, after, NULL, &failure)))
    return;
  message = g_strdup_printf (_ ("The changes to the sources’ datastores were not saved: %s"),
                             failure->message);
  on_notice (message, data);
}

static gboolean
confirm (const MrShift *self, MrSession *session, GError **error)
{
  return mr_lease_confirm (session, mr_body_get_text (self->order, "tag"),
                           mr_body_get_number (self->order, "epoch"), error);
}

/* The fence. A new holder first raises the epoch, and then ends the sessions that carry the tag.
 * A session gets its tag first, and then checks the epoch. So each session of an earlier holder is
 * either ended, with its transaction and its locks, or refused. */
static gboolean
admit (MrSession *session, gpointer data, GError **error)
{
  const MrShift *self = data;

  return self->place->is_local
         || !g_str_equal (session->location->connection, self->place->location->connection)
         || confirm (self, session, error);
}

static gboolean
evict_from (const MrShift *self, const char *connection, GError **error)
{
  const char *context = get_option (self, "context");
  const MrDriver *driver = mr_connection_get_driver (self->project, connection, context, NULL);
  g_autoptr (MrLocation) location = NULL;
  g_autoptr (MrSession) session = NULL;

  if (driver == NULL || driver->evict == NULL)
    return TRUE;
  if ((location = mr_location_new (self->project, connection, context, error)) == NULL)
    return FALSE;
  location->tag = g_strdup (get_option (self, "tag"));
  session = driver->open (location, MR_ACCESS_READ, self->cancellable, error);
  return session != NULL && driver->evict (session, error);
}

/* In a source, an earlier holder may have a slot, or rows of a journal. A workflow has its own ways
 * with a server that is down. */
static gboolean
evict (const MrShift *self, GError **error)
{
  gboolean insists = get_option (self, "workflow") == NULL;
  g_autofree const char **names = NULL;

  g_variant_lookup (self->order, "connections", "^a&s", &names);
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (!evict_from (self, names[i], insists ? error : NULL) && insists)
      return FALSE;
  return TRUE;
}

static gboolean
confirm_afresh (MrShift *self, GError **error)
{
  const MrLocation *location = self->place->location;
  g_autoptr (MrSession) session =
      location->driver->open (location, MR_ACCESS_READ, self->cancellable, error);

  return session != NULL && confirm (self, session, error);
}

static gboolean
run_job (MrShift *self, GError **error)
{
  const char *const workflow[] = { get_option (self, "workflow"), NULL };
  g_autofree const char **names = NULL;
  MrRunOptions options = {
    .context = get_option (self, "context"),
    .every = mr_body_get_number (self->order, "every"),
    .until_idle = mr_body_get_number (self->order, "bulk") != 0,
    .history = get_option (self, "history"),
    .state = get_option (self, "state"),
    .now = mr_body_get_number (self->order, "now") != 0,
    .resume = MR_RESUME_IF_CUT_OFF,
    .unattended = TRUE,
    .turns = (guint) mr_body_get_number (self->order, "turns"),
    .tag = get_option (self, "tag"),
    .callbacks = { .notice = on_notice,
                   .report = on_report,
                   .widened = on_widened,
                   .cycle = on_cycle,
                   .activity = on_activity,
                   .admit = admit,
                   .standing = on_standing,
                   .data = self },
  };

  if (workflow[0] != NULL)
    return mr_run (self->project, workflow, &options, self->cancellable, error);
  g_variant_lookup (self->order, "mappings", "^a&s", &names);
  return mr_run (self->project, names, &options, self->cancellable, error);
}

/* An order may have waited in a process that was paused, so the lease is checked before an earlier
 * holder on this machine is ended, as well as after. */
static gboolean
serve (MrShift *self, GError **error)
{
  MrProcessLock *lock;
  gboolean done;

  self->place =
      mr_lease_place_new (self->project, get_option (self, "connection"),
                          get_option (self, "context"), get_option (self, "state"), error);
  if (self->place == NULL || !confirm_afresh (self, error))
    return FALSE;
  /* A server fences by itself, so there a state folder that is full stops nothing. */
  lock = mr_process_lock_seize (self->place->folder, get_option (self, "tag"),
                                self->place->is_local ? error : NULL);
  done = (!self->place->is_local || (lock != NULL && confirm_afresh (self, error)))
         && evict (self, error) && run_job (self, error);
  g_clear_pointer (&lock, mr_process_lock_free);
  return done;
}

static gpointer
work (gpointer data)
{
  MrShift *self = data;
  g_autoptr (GError) failure = NULL;

  serve (self, &failure);
  post (self, "ended",
        mr_body_new ("ssx", "job", self->job, "error", failure != NULL ? failure->message : NULL,
                     "code", (gint64) (failure != NULL ? failure->code : 0)));
  return NULL;
}

MrShift *
mr_shift_start (const MrProject *project, GVariant *order)
{
  MrShift *self = g_new0 (MrShift, 1);

  self->order = g_variant_ref (order);
  self->job = mr_body_get_text (order, "job");
  self->project = mr_project_ref (project);
  self->cancellable = g_cancellable_new ();
  self->letters = g_async_queue_new_full ((GDestroyNotify) g_variant_unref);
  self->standing = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->tally.standing = -1;
  self->tally.activity = MR_ACTIVITY_WORKING;
  self->tally.busy_since = g_get_monotonic_time ();
  g_mutex_init (&self->mutex);
  self->thread = g_thread_new ("job", work, self);
  return self;
}

void
mr_shift_stop (MrShift *self)
{
  g_cancellable_cancel (self->cancellable);
}

/* The counts are those since the last news. A thread that hangs with the mutex must not silence
 * the others. */
static gboolean
tell_news (MrShift *self, MrChannel *channel)
{
  Tally *tally = &self->tally;
  gboolean changed;

  if (!g_mutex_trylock (&self->mutex))
    return FALSE;
  changed = self->reworded || memcmp (tally, &self->told, sizeof *tally) != 0;
  if (changed)
    mr_channel_send (
        channel, "news",
        mr_body_new ("sssxxxxxxxxxv", "job", self->job, "note", self->note, "error", self->error,
                     "activity", tally->activity, "busy-since", tally->busy_since, "succeeded",
                     tally->succeeded, "began", tally->began, "cycles", tally->cycles, "failures",
                     tally->failures, "duration", tally->duration, "lag", tally->lag, "standing",
                     tally->standing, "counts", wrap_counts (&tally->counts)));
  tally->cycles = tally->failures = 0;
  tally->counts = (MrCounts){ 0 };
  self->told = *tally;
  self->reworded = FALSE;
  g_mutex_unlock (&self->mutex);
  return changed;
}

gboolean
mr_shift_tell (MrShift *self, MrChannel *channel, gboolean *out_worked)
{
  int n_letters = g_async_queue_length (self->letters);
  gboolean going = TRUE;

  *out_worked |= tell_news (self, channel);
  for (; n_letters > 0; n_letters--)
    {
      g_autoptr (GVariant) letter = g_async_queue_pop (self->letters);
      g_autoptr (GVariant) body = NULL;
      const char *name;

      g_variant_get (letter, "(&s@a{sv})", &name, &body);
      mr_channel_send (channel, name, body);
      going = !g_str_equal (name, "ended");
    }
  return going;
}

void
mr_shift_free (gpointer data)
{
  MrShift *self = data;

  g_thread_join (self->thread);
  g_variant_unref (self->order);
  mr_project_unref (self->project);
  g_object_unref (self->cancellable);
  g_clear_pointer (&self->place, mr_lease_place_free);
  g_async_queue_unref (self->letters);
  g_mutex_clear (&self->mutex);
  g_hash_table_unref (self->standing);
  g_free (self->note);
  g_free (self->error);
  g_free (self);
}
