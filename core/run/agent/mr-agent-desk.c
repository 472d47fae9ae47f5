/* Both ends of the socket on which an agent answers the users of its machine. */
#include "run/agent/mr-agent-client.h"
#include "run/agent/mr-agent-private.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SUFFIX ".socket"
#define MOST_CALLERS 32
#define PATIENCE_SECONDS 3

typedef struct
{
  MrAgent *agent;
  int fd;
  guint watch;
  char *path;
  GPtrArray *callers; /* MrChannel */
} Desk;

/* Returns: a socket that is bound or connected to @name in @folder, or -1 with errno set. The path
 * of a socket must be short, so it goes through a descriptor of the folder. */
static int
open_socket (const char *folder, const char *name, gboolean listens)
{
  struct sockaddr_un address = { AF_UNIX };
  int dir = open (folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  int fd = dir >= 0 ? socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
  int cause = errno;

  g_snprintf (address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", dir, name);
  if (fd >= 0
      && (listens ? bind (fd, (struct sockaddr *) &address, sizeof address) != 0
                        || chmod (address.sun_path, 0600) != 0 || listen (fd, MOST_CALLERS) != 0
                  : connect (fd, (struct sockaddr *) &address, sizeof address) != 0))
    {
      cause = errno;
      close (fd);
      fd = -1;
    }
  if (dir >= 0)
    close (dir);
  errno = cause;
  return fd;
}

static GVariant *
answer_status (MrAgent *agent)
{
  g_autoptr (GPtrArray) jobs = mr_agent_list_jobs (agent);
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a" MR_JOB_STATUS_PACKED));

  for (guint i = 0; i < jobs->len; i++)
    g_variant_builder_add_value (&all, mr_job_status_pack (jobs->pdata[i]));
  return mr_body_new ("v", "jobs", g_variant_builder_end (&all));
}

static void
on_question (MrChannel *channel, const char *name, GVariant *body, gpointer data)
{
  Desk *self = data;
  g_autoptr (GError) failure = NULL;

  if (name == NULL)
    g_ptr_array_remove (self->callers, channel);
  else if (g_str_equal (name, "status"))
    mr_channel_send (channel, "answer", answer_status (self->agent));
  else if (g_str_equal (name, "control"))
    {
      mr_agent_control (self->agent, mr_body_get_text (body, "job"),
                        (MrControl) mr_body_get_number (body, "control"), &failure);
      mr_channel_send (channel, "answer",
                       mr_body_new ("sx", "error", failure != NULL ? failure->message : NULL,
                                    "code", (gint64) (failure != NULL ? failure->code : 0)));
    }
}

static gboolean
on_caller (int fd, GIOCondition condition, gpointer data)
{
  Desk *self = data;
  int caller = accept4 (fd, NULL, NULL, SOCK_CLOEXEC);

  if (caller >= 0 && self->callers->len == MOST_CALLERS)
    g_ptr_array_remove_index (self->callers, 0);
  if (caller >= 0)
    g_ptr_array_add (self->callers, mr_channel_new (caller, on_question, self));
  return G_SOURCE_CONTINUE;
}

/* Returns: (transfer full): a connected descriptor for each agent. With @tidies, the sockets of
 * those that have died are removed. */
static GArray *
call_all (const char *state, gboolean tidies, GError **error)
{
  g_autoptr (GDir) dir = g_dir_open (state, 0, NULL);
  GArray *all = g_array_new (FALSE, FALSE, sizeof (int));
  int cause = 0;
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (state, name, NULL);
      int fd;

      if (!g_str_has_suffix (name, SUFFIX))
        continue;
      if ((fd = open_socket (state, name, FALSE)) >= 0)
        g_array_append_val (all, fd);
      else if (errno != ECONNREFUSED)
        cause = errno;
      else if (tidies)
        unlink (path);
    }
  if (all->len == 0 && cause != 0)
    mr_fail (error, MR_ERROR_REFUSED, _ ("Cannot reach the agent in “%s”: %s. Ask as its user."),
             state, g_strerror (cause));
  else if (all->len == 0)
    mr_fail (error, MR_ERROR_NOT_FOUND,
             _ ("No agent is running for this design on this machine. Start one with “millrace "
                "agent”."));
  return all;
}

gpointer
mr_desk_open (MrAgent *agent, GError **error)
{
  g_autoptr (GArray) others = call_all (agent->state, TRUE, NULL);
  g_autofree char *name = g_strdup_printf ("%d-%08x" SUFFIX, (int) getpid (), g_random_int ());
  int fd = open_socket (agent->state, name, TRUE), cause = errno;
  Desk *self;

  for (guint i = 0; i < others->len; i++)
    close (g_array_index (others, int, i));
  if (fd < 0)
    return mr_fail_null (error, MR_ERROR_IO,
                         _ ("Cannot make a socket in “%s”: %s. The loads go on, but “millrace "
                            "status” will not find this agent."),
                         agent->state, g_strerror (cause));
  self = g_new0 (Desk, 1);
  self->agent = agent;
  self->fd = fd;
  self->path = g_build_filename (agent->state, name, NULL);
  self->callers = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_channel_free);
  self->watch = g_unix_fd_add (fd, G_IO_IN, on_caller, self);
  return self;
}

void
mr_desk_close (gpointer desk)
{
  Desk *self = desk;

  g_source_remove (self->watch);
  g_ptr_array_unref (self->callers);
  unlink (self->path);
  close (self->fd);
  g_free (self->path);
  g_free (self);
}

typedef struct
{
  GPtrArray *answers;
  guint n_ended;
  gboolean late;
} Poll;

static void
on_answer (MrChannel *channel, const char *name, GVariant *body, gpointer data)
{
  Poll *poll = data;

  if (name != NULL)
    g_ptr_array_add (poll->answers, g_variant_ref (body));
  poll->n_ended++;
}

static gboolean
on_late (gpointer poll)
{
  ((Poll *) poll)->late = TRUE;
  return G_SOURCE_REMOVE;
}

/* Takes a floating @question. Returns: (transfer full): the bodies of one or more answers. */
static GPtrArray *
ask_all (const char *state, const char *name, GVariant *question, GError **error)
{
  g_autoptr (GVariant) body = g_variant_ref_sink (question);
  g_autoptr (GArray) agents = call_all (state, FALSE, error);
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GSource) timer = g_timeout_source_new (PATIENCE_SECONDS * 1000);
  g_autoptr (GPtrArray) answers = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
  g_autoptr (GPtrArray) channels =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_channel_free);
  Poll poll = { answers };

  if (agents->len == 0)
    return NULL;
  g_main_context_push_thread_default (context);
  g_source_set_callback (timer, on_late, &poll, NULL);
  g_source_attach (timer, context);
  for (guint i = 0; i < agents->len; i++)
    {
      g_ptr_array_add (channels, mr_channel_new (g_array_index (agents, int, i), on_answer, &poll));
      mr_channel_send (channels->pdata[i], name, body);
    }
  while (poll.n_ended < agents->len && !poll.late)
    g_main_context_iteration (context, TRUE);
  g_source_destroy (timer);
  g_main_context_pop_thread_default (context);
  if (answers->len == 0)
    return mr_fail_null (error, MR_ERROR_BUSY,
                         _ ("The agent does not answer. It may be paused, or stopping."));
  return g_steal_pointer (&answers);
}

/* @places has, by name, how long @all was once it held that job. */
static void
merge_status (GPtrArray *all, GHashTable *places, MrJobStatus *status)
{
  guint index = GPOINTER_TO_UINT (g_hash_table_lookup (places, status->name)) - 1;

  if (!g_hash_table_contains (places, status->name))
    {
      g_ptr_array_add (all, status);
      g_hash_table_insert (places, g_strdup (status->name), GUINT_TO_POINTER (all->len));
    }
  else if (((MrJobStatus *) all->pdata[index])->state != MR_JOB_STANDBY)
    mr_job_status_free (status);
  else
    {
      mr_job_status_free (all->pdata[index]);
      all->pdata[index] = status;
    }
}

GPtrArray *
mr_agents_list_jobs (const char *state, GError **error)
{
  g_autoptr (GPtrArray) answers = ask_all (state, "status", mr_body_new (""), error);
  g_autoptr (GHashTable) places = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *all;

  if (answers == NULL)
    return NULL;
  all = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_job_status_free);
  for (guint i = 0; i < answers->len; i++)
    {
      g_autoptr (GVariantIter) jobs = NULL;
      GVariant *job;

      g_variant_lookup (answers->pdata[i], "jobs", "a" MR_JOB_STATUS_PACKED, &jobs);
      while (jobs != NULL && g_variant_iter_loop (jobs, "*", &job))
        merge_status (all, places, mr_job_status_unpack (job));
    }
  return all;
}

gboolean
mr_agents_control (const char *state, const char *name, MrControl control, GError **error)
{
  g_autoptr (GPtrArray) answers = ask_all (
      state, "control", mr_body_new ("sx", "job", name, "control", (gint64) control), error);

  if (answers == NULL)
    return FALSE;
  for (guint i = 0; i < answers->len; i++)
    if (*mr_body_get_text (answers->pdata[i], "error") == '\0')
      return TRUE;
  return mr_fail (error, (MrError) mr_body_get_number (answers->pdata[0], "code"), "%s",
                  mr_body_get_text (answers->pdata[0], "error"));
}
