#include "drivers/mr-events.h"

#include "drivers/document/mr-document-path.h"
#include "drivers/document/mr-flatten.h"
#include "drivers/queue/mr-drop.h"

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

gboolean
mr_column_is_row_id (const MrColumn *column)
{
  return g_strcmp0 (column->path, MR_PATH_ID) == 0;
}

gboolean
mr_column_is_parent_id (const MrColumn *column)
{
  return column->required && column->path != NULL && g_str_has_prefix (column->path, MR_PATH_ID_OF);
}

GPtrArray *
mr_events_list_key (const MrDatastore *table)
{
  g_auto (GStrv) names = mr_datastore_dup_key (table);
  GPtrArray *key = g_ptr_array_new ();

  for (guint i = 0; names[i] != NULL; i++)
    {
      MrColumn *column = mr_datastore_find_column (table, names[i]);

      if (column == NULL
          || (mr_column_is_generated (column) && names[1] == NULL
              && !mr_column_is_of_event (column)))
        {
          g_ptr_array_set_size (key, 0);
          break;
        }
      g_ptr_array_add (key, column);
    }
  return key;
}

GPtrArray *
mr_events_pick_family (const MrDatastore *member, const GPtrArray *others)
{
  return mr_family_find (member, others);
}

const MrDriver *
mr_driver_get_drop (void)
{
  return &mr_drop_driver;
}
