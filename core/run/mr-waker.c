#include "run/mr-waker.h"

#include "base/mr-error.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

/* GIO's file monitors gather events for 10 ms or more, which is twice what a whole cycle may take.
 */
struct _MrWaker
{
  GCancellable *cancellable;
  int fd;
  GHashTable *prefixes; /* a watch -> a set of the beginnings of names that matter in its folder */
  GArray *polled;       /* struct pollfd, for the next sleep */
};

/* Where wakers share a watch, a thread reads it, and the descriptor of each is a bell. */
static struct
{
  GMutex mutex; /* for @wakers, and their prefixes */
  GPtrArray *wakers;
  int fd;
} hub;

MrWaker *
mr_waker_new (GCancellable *cancellable)
{
  MrWaker *self = g_new0 (MrWaker, 1);

  self->cancellable = cancellable;
  self->fd = -1;
  self->polled = g_array_new (FALSE, FALSE, sizeof (struct pollfd));
  self->prefixes = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_hash_table_unref);
  return self;
}

void
mr_waker_free (MrWaker *self)
{
  if (self->fd >= 0 && hub.wakers != NULL)
    {
      g_mutex_lock (&hub.mutex);
      g_ptr_array_remove_fast (hub.wakers, self);
      g_mutex_unlock (&hub.mutex);
    }
  if (self->fd >= 0)
    close (self->fd);
  g_hash_table_unref (self->prefixes);
  g_array_unref (self->polled);
  g_free (self);
}

void
mr_waker_watch (MrWaker *self, const char *path)
{
  gboolean whole = g_file_test (path, G_FILE_TEST_IS_DIR);
  g_autofree char *folder = whole ? g_strdup (path) : g_path_get_dirname (path);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&hub.mutex);
  gpointer watch;

  if (self->fd < 0 && hub.wakers == NULL)
    self->fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);
  else if (self->fd < 0 && (self->fd = eventfd (0, EFD_NONBLOCK | EFD_CLOEXEC)) >= 0)
    g_ptr_array_add (hub.wakers, self);
  watch = GINT_TO_POINTER (inotify_add_watch (hub.wakers != NULL ? hub.fd : self->fd, folder,
                                              IN_MODIFY | IN_MOVED_TO | IN_DELETE));
  if (!g_hash_table_contains (self->prefixes, watch))
    g_hash_table_insert (self->prefixes, watch,
                         g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL));
  g_hash_table_add (g_hash_table_lookup (self->prefixes, watch),
                    whole ? g_strdup ("") : g_path_get_basename (path));
}

void
mr_waker_expect (MrWaker *self, int descriptor)
{
  g_array_append_vals (self->polled, &(struct pollfd){ descriptor, POLLIN }, 1);
}

static gboolean
matters (const MrWaker *self, const struct inotify_event *event)
{
  GHashTable *prefixes = g_hash_table_lookup (self->prefixes, GINT_TO_POINTER (event->wd));
  GHashTableIter iter;
  gpointer prefix;

  if (prefixes == NULL || event->len == 0)
    return prefixes != NULL || (event->mask & IN_Q_OVERFLOW) != 0;
  for (g_hash_table_iter_init (&iter, prefixes); g_hash_table_iter_next (&iter, &prefix, NULL);)
    if (g_str_has_prefix (event->name, prefix))
      return TRUE;
  return FALSE;
}

typedef struct
{
  _Alignas(struct inotify_event) char bytes[16384];
  ssize_t length;
} Events;

static gboolean
read_events (int fd, Events *events)
{
  events->length = read (fd, events->bytes, sizeof events->bytes);
  return events->length > 0;
}

static gboolean
any_matters (const MrWaker *self, const Events *events)
{
  for (ssize_t at = 0; at < events->length;)
    {
      const struct inotify_event *event = (const void *) (events->bytes + at);

      if (matters (self, event))
        return TRUE;
      at += (ssize_t) (sizeof *event + event->len);
    }
  return FALSE;
}

static gboolean
drain (const MrWaker *self)
{
  gboolean written = FALSE;
  Events events;

  if (hub.wakers != NULL)
    return eventfd_read (self->fd, &(eventfd_t){ 0 }) == 0;
  while (read_events (self->fd, &events))
    written |= any_matters (self, &events);
  return written;
}

static gpointer
relay (gpointer data)
{
  Events events;

  while (read_events (hub.fd, &events) || errno == EINTR)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&hub.mutex);

      for (guint i = 0; i < hub.wakers->len; i++)
        if (any_matters (hub.wakers->pdata[i], &events))
          eventfd_write (((MrWaker *) hub.wakers->pdata[i])->fd, 1);
    }
  return NULL;
}

void
mr_waker_share (void)
{
  hub.wakers = g_ptr_array_new ();
  hub.fd = inotify_init1 (IN_CLOEXEC);
  g_thread_unref (g_thread_new ("files", relay, NULL));
}

gboolean
mr_waker_pause (gint64 length, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrWaker) waker = mr_waker_new (cancellable);

  mr_waker_sleep (waker, g_get_monotonic_time () + length);
  return mr_check_cancelled (cancellable, error);
}

gboolean
mr_waker_sleep (MrWaker *self, gint64 moment)
{
  int cancelled = g_cancellable_get_fd (self->cancellable);
  gboolean written = FALSE, woken = FALSE;
  struct pollfd *polled;
  gint64 left;

  mr_waker_expect (self, cancelled);
  mr_waker_expect (self, self->fd);
  polled = &g_array_index (self->polled, struct pollfd, 0);
  while (!woken && !g_cancellable_is_cancelled (self->cancellable)
         && (left = moment - g_get_monotonic_time ()) > 0)
    {
      struct timespec timeout = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000 };
      int n_ready = ppoll (polled, self->polled->len, &timeout, NULL);
      int n_files = n_ready > 0 && polled[self->polled->len - 1].revents != 0;

      written = n_files > 0 && drain (self);
      woken = written || n_ready > n_files;
    }
  g_array_set_size (self->polled, 0);
  if (cancelled >= 0)
    g_cancellable_release_fd (self->cancellable);
  return written;
}
