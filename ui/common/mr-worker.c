#include "common/mr-worker.h"

typedef struct
{
  MrWork work;
  GObject *owner; /* NULL once it is gone */
  GCancellable *cancellable;
  GCancellable **slot;       /* (nullable) */
  GApplication *application; /* (nullable) */
  GThread *thread;
  gpointer data;
  gpointer result;
  GError *error;
} Job;

static void
owner_gone (gpointer data, GObject *owner)
{
  Job *job = data;

  job->owner = NULL;
  g_cancellable_cancel (job->cancellable);
}

static void
deliver (Job *job)
{
  g_autoptr (GObject) owner = g_object_ref (job->owner);

  g_object_weak_unref (owner, owner_gone, job);
  if (job->slot != NULL && *job->slot != job->cancellable)
    return;
  if (job->slot != NULL)
    g_clear_object (job->slot);
  job->work.done (owner, job->result, job->error, job->data);
}

static gboolean
finish (gpointer data)
{
  Job *job = data;

  g_thread_join (job->thread);
  if (job->owner != NULL)
    deliver (job);
  if (job->result != NULL && job->work.free_result != NULL)
    job->work.free_result (job->result);
  if (job->data != NULL && job->work.free_data != NULL)
    job->work.free_data (job->data);
  if (job->application != NULL)
    g_application_release (job->application);
  g_clear_error (&job->error);
  g_object_unref (job->cancellable);
  g_free (job);
  return G_SOURCE_REMOVE;
}

static gpointer
run_job (gpointer data)
{
  Job *job = data;

  job->result = job->work.work (job->data, job->cancellable, &job->error);
  g_idle_add_full (G_PRIORITY_DEFAULT, finish, job, NULL);
  return NULL;
}

/* A thread each, not a pool: a run that lasts for hours must not hold up a preview. */
static void
start (gpointer owner, GCancellable **slot, const MrWork *work, gpointer data,
       GCancellable *cancellable)
{
  Job *job = g_new0 (Job, 1);

  job->work = *work;
  job->owner = owner;
  job->slot = slot;
  job->data = data;
  job->cancellable = cancellable != NULL ? g_object_ref (cancellable) : g_cancellable_new ();
  job->application = g_application_get_default ();
  if (job->application != NULL)
    g_application_hold (job->application);
  g_object_weak_ref (owner, owner_gone, job);
  job->thread = g_thread_new ("worker", run_job, job);
}

void
mr_worker_run (gpointer owner, const MrWork *work, gpointer data, GCancellable *cancellable)
{
  start (owner, NULL, work, data, cancellable);
}

void
mr_worker_run_latest (gpointer owner, GCancellable **slot, const MrWork *work, gpointer data)
{
  mr_worker_cancel (slot);
  *slot = g_cancellable_new ();
  start (owner, slot, work, data, *slot);
}

void
mr_worker_cancel (GCancellable **slot)
{
  g_cancellable_cancel (*slot);
  g_clear_object (slot);
}
