#include "run/agent/mr-worker.h"

#include "run/agent/mr-design.h"
#include "run/agent/mr-shift.h"
#include "run/mr-waker.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TICK_MS 250
#define TICKS_PER_BEAT 4
#define TICKS_PER_TRIM 20
#define TRIMS_AFTER_WORK 12
#define BULK_NICENESS 5
#define MOST_ARENAS 64

typedef struct
{
  GCancellable *cancellable;
  MrChannel *channel;
  MrProject *project; /* (nullable) */
  GHashTable *shifts; /* a job's name -> MrShift */
  guint n_ticks;
  gboolean worked;
  guint n_trims; /* that are still to come */
} Worker;

static void
start (Worker *self, GVariant *order)
{
  /* Threads inherit it, and such a job has the process to itself. */
  if (mr_body_get_number (order, "bulk") != 0 && nice (BULK_NICENESS) < 0)
    g_debug ("Bulk work keeps its priority");
  g_hash_table_insert (self->shifts, g_strdup (mr_body_get_text (order, "job")),
                       mr_shift_start (self->project, order));
}

static void
on_message (MrChannel *channel, const char *name, GVariant *body, gpointer data)
{
  Worker *self = data;
  MrShift *shift =
      name != NULL ? g_hash_table_lookup (self->shifts, mr_body_get_text (body, "job")) : NULL;

  /* Another agent is taking over. The databases roll back by themselves. */
  if (name == NULL)
    _exit (EXIT_FAILURE);
  if (g_str_equal (name, "design"))
    {
      g_autoptr (MrProject) before = self->project;

      self->project = mr_design_unpack (body, before);
    }
  else if (g_str_equal (name, "start") && shift == NULL && self->project != NULL)
    start (self, body);
  else if (g_str_equal (name, "stop") && shift != NULL)
    mr_shift_stop (shift);
  else if (g_str_equal (name, "quit"))
    g_cancellable_cancel (self->cancellable);
}

static gboolean
tell (gpointer name, gpointer shift, gpointer data)
{
  Worker *self = data;

  if (g_cancellable_is_cancelled (self->cancellable))
    mr_shift_stop (shift);
  return !mr_shift_tell (shift, self->channel, &self->worked);
}

static gboolean
tick (gpointer data)
{
  Worker *self = data;

  g_hash_table_foreach_remove (self->shifts, tell, self);
  if (++self->n_ticks % TICKS_PER_BEAT == 0)
    mr_channel_send (self->channel, "beat", mr_body_new (""));
  /* What a first load took would otherwise stay with the process for months. Jobs free their caches
   * only some time after their work. */
  self->n_trims = self->worked ? TRIMS_AFTER_WORK : self->n_trims;
  self->worked = FALSE;
  if (self->n_ticks % TICKS_PER_TRIM == 0 && self->n_trims > 0)
    {
      malloc_trim (0);
      self->n_trims--;
    }
  return G_SOURCE_CONTINUE;
}

gboolean
mr_worker_main (GCancellable *cancellable, GError **error)
{
  Worker self = { cancellable };
  struct stat status;
  guint timer;

  if (fstat (MR_WORKER_FD, &status) != 0 || !S_ISSOCK (status.st_mode))
    return mr_fail (error, MR_ERROR_USAGE, _ ("Only an agent starts a worker."));
  fcntl (MR_WORKER_FD, F_SETFD, FD_CLOEXEC);
  /* A worker that is paused would not see its agent go. */
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  prctl (PR_SET_NAME, "millrace-worker");
  /* In a shared arena, what one job keeps would be strewn through the pages that another frees. */
  mallopt (M_ARENA_MAX, MOST_ARENAS);
  mr_waker_share ();

  self.channel = mr_channel_new (MR_WORKER_FD, on_message, &self);
  self.shifts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, mr_shift_free);
  timer = g_timeout_add (TICK_MS, tick, &self);
  while (!g_cancellable_is_cancelled (cancellable) || g_hash_table_size (self.shifts) > 0)
    g_main_context_iteration (NULL, TRUE);

  g_source_remove (timer);
  g_hash_table_unref (self.shifts);
  g_clear_pointer (&self.project, mr_project_unref);
  mr_channel_free (self.channel);
  return TRUE;
}
