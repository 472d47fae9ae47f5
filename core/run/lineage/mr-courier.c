#include "run/lineage/mr-courier.h"

#include "run/http/mr-deadline.h"
#include "run/http/mr-http.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_WAITING (16 << 20) /* bytes */
#define REQUEST_LIMIT (2 * G_TIME_SPAN_SECOND)
#define FINISH_LIMIT (5 * G_TIME_SPAN_SECOND)
#define REST_SECONDS 30

struct _MrCourier
{
  char *url, *token, *path;
  GThread *thread;
  GCancellable *cancellable;

  GMutex lock; /* of the rest */
  GCond changed;
  GQueue waiting; /* the first is on its way */
  gsize size;
  gboolean ending, failing;
  char *fault;
};

/* The monotonic second until which a server that kept us waiting is left alone. All runs of the
 * process share it, or each step of a workflow would wait again. */
static int resting_until;

static int
get_second (void)
{
  return (int) (g_get_monotonic_time () / G_TIME_SPAN_SECOND);
}

static gboolean
post (MrCourier *self, const char *json, GError **error)
{
  MrRequest request = { .method = "POST", .url = self->url, .token = self->token, .json = json };
  MrDeadline *deadline;
  guint status;

  if (get_second () < g_atomic_int_get (&resting_until))
    return FALSE;
  deadline = mr_deadline_new (REQUEST_LIMIT, self->cancellable);
  status = mr_http_send (&request, NULL, mr_deadline_get_cancellable (deadline), error);
  if (status == 0 && g_cancellable_is_cancelled (mr_deadline_get_cancellable (deadline)))
    g_atomic_int_set (&resting_until, get_second () + REST_SECONDS);
  return mr_deadline_finish (deadline, status != 0, error)
         && (status / 100 == 2
             || mr_fail (error, MR_ERROR_FAILED,
                         _ ("The server answered with status %u. Check the URL and the API key."),
                         status));
}

/* One write for each line, so that processes can share the file. A pipe is never waited for. */
static gboolean
append (MrCourier *self, const char *json, GError **error)
{
  g_autofree char *line = g_strconcat (json, "\n", NULL);
  int fd = open (self->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  gssize written = fd >= 0 ? write (fd, line, strlen (line)) : -1;
  int cause = written < 0 ? errno : ENOSPC;

  if (fd >= 0)
    close (fd);
  return written == (gssize) strlen (line)
         || mr_fail (error, MR_ERROR_IO, _ ("Cannot write “%s”: %s."), self->path,
                     g_strerror (cause));
}

/* With the lock held. */
static void
note_fault (MrCourier *self, const char *cause)
{
  if (!self->failing && self->fault == NULL)
    self->fault = g_strdup_printf (
        _ ("OpenLineage events are not delivered; loads are not affected. %s"), cause);
  self->failing = TRUE;
}

static gpointer
deliver_all (gpointer data)
{
  MrCourier *self = data;

  g_mutex_lock (&self->lock);
  while (!g_cancellable_is_cancelled (self->cancellable)
         && (self->waiting.length > 0 || !self->ending))
    {
      g_autofree char *json = g_queue_peek_head (&self->waiting);
      g_autoptr (GError) error = NULL;
      gboolean done;

      if (json == NULL)
        {
          g_cond_wait (&self->changed, &self->lock);
          continue;
        }
      g_mutex_unlock (&self->lock);
      done = self->path != NULL ? append (self, json, &error) : post (self, json, &error);
      g_mutex_lock (&self->lock);
      if (error != NULL)
        note_fault (self, error->message);
      self->failing &= !done;
      self->size -= strlen (json);
      g_queue_pop_head (&self->waiting);
      g_cond_broadcast (&self->changed);
    }
  g_mutex_unlock (&self->lock);
  return NULL;
}

static const char *
get_setting (const char *name, const char *short_name)
{
  const char *value = g_getenv (name);

  if (value != NULL && *value != '\0')
    return value;
  return short_name != NULL ? get_setting (short_name, NULL) : NULL;
}

static char *
join_url (const char *base, const char *endpoint)
{
  endpoint = endpoint != NULL ? endpoint + strspn (endpoint, "/") : "api/v1/lineage";
  return g_strconcat (base, g_str_has_suffix (base, "/") ? "" : "/", endpoint, NULL);
}

MrCourier *
mr_courier_new (void)
{
  const char *disabled = get_setting ("OPENLINEAGE_DISABLED", NULL);
  const char *type = get_setting ("OPENLINEAGE__TRANSPORT__TYPE", NULL);
  const char *url = get_setting ("OPENLINEAGE__TRANSPORT__URL", "OPENLINEAGE_URL");
  const char *path =
      get_setting ("OPENLINEAGE__TRANSPORT__LOG_FILE_PATH", "OPENLINEAGE__TRANSPORT__LOCATION");
  MrCourier *self;

  if ((disabled != NULL && g_ascii_strcasecmp (disabled, "true") == 0)
      || (type == NULL && url == NULL && path == NULL))
    return NULL;

  self = g_new0 (MrCourier, 1);
  self->cancellable = g_cancellable_new ();
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  if (path != NULL && (type == NULL || g_ascii_strcasecmp (type, "file") == 0))
    self->path = g_canonicalize_filename (path, NULL);
  else if (url != NULL && (type == NULL || g_ascii_strcasecmp (type, "http") == 0))
    {
      self->url =
          join_url (url, get_setting ("OPENLINEAGE__TRANSPORT__ENDPOINT", "OPENLINEAGE_ENDPOINT"));
      self->token =
          g_strdup (get_setting ("OPENLINEAGE__TRANSPORT__AUTH__APIKEY", "OPENLINEAGE_API_KEY"));
    }
  else
    note_fault (self, _ ("Set OPENLINEAGE__TRANSPORT__TYPE to http, with OPENLINEAGE_URL, or to "
                         "file, with OPENLINEAGE__TRANSPORT__LOG_FILE_PATH."));
  if (self->fault == NULL)
    self->thread = g_thread_new ("openlineage", deliver_all, self);
  return self;
}

void
mr_courier_send (MrCourier *self, char *json)
{
  g_autofree char *own = json;

  g_mutex_lock (&self->lock);
  if (self->size > MAX_WAITING)
    note_fault (self, _ ("They come faster than the server takes them."));
  else if (self->thread != NULL)
    {
      self->size += strlen (own);
      g_queue_push_tail (&self->waiting, g_steal_pointer (&own));
      g_cond_broadcast (&self->changed);
    }
  g_mutex_unlock (&self->lock);
}

char *
mr_courier_take_fault (MrCourier *self)
{
  char *fault;

  g_mutex_lock (&self->lock);
  fault = g_steal_pointer (&self->fault);
  g_mutex_unlock (&self->lock);
  return fault;
}

char *
mr_courier_finish (MrCourier *self)
{
  gint64 until = g_get_monotonic_time () + FINISH_LIMIT;
  char *fault;

  g_mutex_lock (&self->lock);
  self->ending = TRUE;
  g_cond_broadcast (&self->changed);
  while (self->waiting.length > 0 && g_cond_wait_until (&self->changed, &self->lock, until))
    ;
  if (self->waiting.length > 0)
    note_fault (self, _ ("They come faster than the server takes them."));
  g_mutex_unlock (&self->lock);
  g_cancellable_cancel (self->cancellable);
  if (self->thread != NULL)
    g_thread_join (self->thread);

  fault = self->fault;
  g_queue_clear_full (&self->waiting, g_free);
  g_object_unref (self->cancellable);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_free (self->url);
  g_free (self->token);
  g_free (self->path);
  g_free (self);
  return fault;
}
