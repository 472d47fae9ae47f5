#include "drivers/mr-events.h"

static inline guint64
mix (guint64 state, guint64 word)
{
  state = (state ^ GUINT64_FROM_LE (word)) * 0x9e3779b97f4a7c15U;
  return state ^ (state >> 29);
}

/* A GChecksum would take a fifth of the time that a message may cost in all. */
gint64
mr_event_sum (gint64 sum, const char *bytes, gsize length)
{
  guint64 state = mix ((guint64) sum, GUINT64_TO_LE (length));
  guint64 word;

  for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word)
    {
      memcpy (&word, bytes, sizeof word);
      state = mix (state, word);
    }
  word = 0;
  if (length > 0)
    memcpy (&word, bytes, length);
  return (gint64) (mix (mix (state, word), 0) >> 1 | 1);
}

gboolean
mr_event_wait (int descriptor, gint64 timeout, GCancellable *cancellable, GError **error)
{
  GPollFD polled[2] = { { descriptor, G_IO_IN } };
  gboolean watched = g_cancellable_make_pollfd (cancellable, &polled[1]);

  g_poll (polled, watched ? 2 : 1, (int) (timeout / G_TIME_SPAN_MILLISECOND));
  if (watched)
    g_cancellable_release_fd (cancellable);
  return mr_check_cancelled (cancellable, error);
}
