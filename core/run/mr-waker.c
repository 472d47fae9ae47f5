#include "run/mr-waker.h"

#include <poll.h>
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
  gpointer watch;

  if (self->fd < 0)
    self->fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);
  watch =
      GINT_TO_POINTER (inotify_add_watch (self->fd, folder, IN_MODIFY | IN_MOVED_TO | IN_DELETE));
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
    return TRUE;
  for (g_hash_table_iter_init (&iter, prefixes); g_hash_table_iter_next (&iter, &prefix, NULL);)
    if (g_str_has_prefix (event->name, prefix))
      return TRUE;
  return FALSE;
}

static gboolean
drain (const MrWaker *self)
{
  _Alignas(struct inotify_event) char buffer[16384];
  gboolean written = FALSE;
  ssize_t length;

  while ((length = read (self->fd, buffer, sizeof buffer)) > 0)
    for (ssize_t at = 0; at < length;)
      {
        const struct inotify_event *event = (const void *) (buffer + at);

        written |= matters (self, event);
        at += (ssize_t) (sizeof *event + event->len);
      }
  return written;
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
