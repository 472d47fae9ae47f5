#include "run/agent/mr-crew.h"

#include "base/mr-error.h"
#include "run/agent/mr-worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process costs some megabytes, and a thread far less. So jobs have one each up to this many, and
 * share those beyond that. */
#define SHARED_WORKERS 4
/* Seconds are counted as they are watched, so that an agent that was paused blames no worker. */
#define SILENT_SECONDS 10

struct _MrHand
{
  MrCrew *crew;
  GPid id;
  guint watch;
  MrChannel *channel; /* (nullable) */
  GHashTable *jobs;
  guint design; /* the number of the one that it has */
  guint silence;
  gboolean alone, leaving, exited;
  char *why; /* (nullable): it was killed, or ended */
};

struct _MrCrew
{
  GStrv command;
  MrCrewCallbacks callbacks;
  GPtrArray *hands;
  GVariant *design;
  guint n_designs;
};

static void
hand_free (gpointer data)
{
  MrHand *self = data;

  if (!self->exited)
    {
      g_source_remove (self->watch);
      kill (self->id, SIGKILL);
    }
  g_clear_pointer (&self->channel, mr_channel_free);
  g_hash_table_unref (self->jobs);
  g_free (self->why);
  g_free (self);
}

MrCrew *
mr_crew_new (const char *const *command, MrCrewCallbacks callbacks)
{
  MrCrew *self = g_new0 (MrCrew, 1);

  self->command = g_strdupv ((char **) command);
  self->callbacks = callbacks;
  self->hands = g_ptr_array_new_with_free_func (hand_free);
  return self;
}

void
mr_crew_free (MrCrew *self)
{
  g_ptr_array_unref (self->hands);
  g_clear_pointer (&self->design, g_variant_unref);
  g_strfreev (self->command);
  g_free (self);
}

void
mr_crew_set_design (MrCrew *self, GVariant *design)
{
  g_clear_pointer (&self->design, g_variant_unref);
  self->design = design;
  self->n_designs++;
}

/* Only when both the process and its socket have ended have its last words been read, and are its
 * locks free. */
static void
bury (MrHand *self)
{
  const MrCrewCallbacks *callbacks = &self->crew->callbacks;
  GHashTableIter iter;
  gpointer job;

  self->leaving = TRUE;
  if (!self->exited || self->channel != NULL)
    return;
  for (g_hash_table_iter_init (&iter, self->jobs); g_hash_table_iter_next (&iter, &job, NULL);)
    callbacks->lost (job, self->why, callbacks->data);
  g_ptr_array_remove (self->crew->hands, self);
}

static void
on_exit_status (GPid id, int status, gpointer data)
{
  MrHand *self = data;

  self->exited = TRUE;
  if (self->why == NULL && WIFSIGNALED (status))
    self->why = g_strdup_printf (_ ("Worker %d died: %s."), id, g_strsignal (WTERMSIG (status)));
  else if (self->why == NULL)
    self->why = g_strdup_printf (_ ("Worker %d ended with status %d."), id, WEXITSTATUS (status));
  bury (self);
}

static void
on_message (MrChannel *channel, const char *name, GVariant *body, gpointer data)
{
  MrHand *self = data;
  const MrCrewCallbacks *callbacks = &self->crew->callbacks;
  const char *job = name != NULL ? mr_body_get_text (body, "job") : NULL;

  self->silence = 0;
  if (name == NULL)
    {
      g_clear_pointer (&self->channel, mr_channel_free);
      bury (self);
      return;
    }
  if (!g_hash_table_contains (self->jobs, job))
    return;
  if (g_str_equal (name, "ended"))
    g_hash_table_remove (self->jobs, job);
  if (g_hash_table_size (self->jobs) == 0)
    {
      self->leaving = TRUE;
      mr_channel_send (channel, "quit", mr_body_new (""));
    }
  callbacks->heard (job, name, body, callbacks->data);
}

static MrHand *
hire (MrCrew *self, gboolean alone, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_auto (GStrv) environment = g_get_environ ();
  MrHand *hand;
  int ends[2];
  GPid id;

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return mr_fail_null (error, MR_ERROR_TRANSIENT, _ ("Cannot start a worker: %s."),
                         g_strerror (errno));
  /* The few free blocks that malloc keeps for each thread would each pin a page of an idle job. */
  if (!alone)
    environment =
        g_environ_setenv (environment, "GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", FALSE);
  g_spawn_async_with_pipes_and_fds (
      NULL, (const char *const *) self->command, (const char *const *) environment,
      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO, NULL, NULL, -1, -1, -1, &ends[1],
      &(int){ MR_WORKER_FD }, 1, &id, NULL, NULL, NULL, &failure);
  close (ends[1]);
  if (failure != NULL)
    {
      close (ends[0]);
      return mr_fail_null (error, MR_ERROR_TRANSIENT, _ ("Cannot start a worker: %s."),
                           failure->message);
    }
  hand = g_new0 (MrHand, 1);
  hand->crew = self;
  hand->id = id;
  hand->alone = alone;
  hand->watch = g_child_watch_add (id, on_exit_status, hand);
  hand->channel = mr_channel_new (ends[0], on_message, hand);
  hand->jobs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_ptr_array_add (self->hands, hand);
  return hand;
}

static MrHand *
choose_shared (const MrCrew *self)
{
  MrHand *best = NULL;
  guint n_shared = 0;

  for (guint i = 0; i < self->hands->len; i++)
    {
      MrHand *hand = self->hands->pdata[i];

      if (hand->alone || hand->leaving)
        continue;
      n_shared++;
      if (best == NULL || g_hash_table_size (hand->jobs) < g_hash_table_size (best->jobs))
        best = hand;
    }
  return n_shared >= SHARED_WORKERS ? best : NULL;
}

MrHand *
mr_crew_start (MrCrew *self, GVariant *order, gboolean alone, GError **error)
{
  g_autoptr (GVariant) body = g_variant_ref_sink (order);
  MrHand *hand = alone ? NULL : choose_shared (self);

  if (hand == NULL && (hand = hire (self, alone, error)) == NULL)
    return NULL;
  if (hand->design != self->n_designs)
    mr_channel_send (hand->channel, "design", self->design);
  hand->design = self->n_designs;
  g_hash_table_add (hand->jobs, g_strdup (mr_body_get_text (body, "job")));
  mr_channel_send (hand->channel, "start", body);
  return hand;
}

void
mr_crew_watch (MrCrew *self)
{
  for (guint i = 0; i < self->hands->len; i++)
    {
      MrHand *hand = self->hands->pdata[i];

      if (++hand->silence > SILENT_SECONDS)
        mr_hand_kill (hand, _ ("it no longer answers"));
    }
}

gboolean
mr_crew_is_empty (const MrCrew *self)
{
  return self->hands->len == 0;
}

GPid
mr_hand_get_id (const MrHand *self)
{
  return self->id;
}

void
mr_hand_stop (MrHand *self, const char *job)
{
  if (self->channel != NULL)
    mr_channel_send (self->channel, "stop", mr_body_new ("s", "job", job));
}

void
mr_hand_kill (MrHand *self, const char *why)
{
  if (self->why != NULL)
    return;
  self->leaving = TRUE;
  self->why = g_strdup_printf (_ ("Worker %d was killed, as %s."), self->id, why);
  kill (self->id, SIGKILL);
}
