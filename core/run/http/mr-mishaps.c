#include "run/http/mr-mishaps.h"

#include "base/mr-names.h"

#define LOG_EVERY (10 * G_TIME_SPAN_SECOND)

typedef struct
{
  guint count; /* since the last line */
  char *latest;
  gint64 due; /* the next line comes no sooner */
} Tally;

struct _MrMishaps
{
  GSource source;
  MrAgent *agent;
  GMutex mutex;
  GHashTable *tallies; /* the name of a service -> Tally */
};

static void
tally_free (gpointer data)
{
  g_free (((Tally *) data)->latest);
  g_free (data);
}

static char *
describe (const char *service, const Tally *tally)
{
  return tally->count == 1
             ? g_strdup_printf (_ ("Service “%s”: a request failed. %s"), service, tally->latest)
             : g_strdup_printf (_ ("Service “%s”: %u requests failed. The last: %s"), service,
                                tally->count, tally->latest);
}

static void
log_due (MrMishaps *self, gboolean all)
{
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  gint64 now = g_get_monotonic_time (), next = -1;
  GHashTableIter iter;
  gpointer service, data;

  g_mutex_lock (&self->mutex);
  for (g_hash_table_iter_init (&iter, self->tallies);
       g_hash_table_iter_next (&iter, &service, &data);)
    {
      Tally *tally = data;

      if (tally->count > 0 && (all || tally->due <= now))
        {
          g_ptr_array_add (lines, describe (service, tally));
          tally->count = 0;
          tally->due = now + LOG_EVERY;
        }
      else if (tally->count > 0 && (next < 0 || tally->due < next))
        next = tally->due;
    }
  g_source_set_ready_time (&self->source, next);
  g_mutex_unlock (&self->mutex);
  for (guint i = 0; i < lines->len; i++)
    mr_agent_emit (self->agent, MR_EVENT_AGENT, MR_LEVEL_WARNING, NULL, "%s",
                   (char *) lines->pdata[i]);
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer data)
{
  log_due ((MrMishaps *) source, FALSE);
  return G_SOURCE_CONTINUE;
}

MrMishaps *
mr_mishaps_new (MrAgent *agent)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  MrMishaps *self = (MrMishaps *) g_source_new (&funcs, sizeof (MrMishaps));

  self->agent = agent;
  g_mutex_init (&self->mutex);
  self->tallies = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, tally_free);
  g_source_attach (&self->source, g_main_context_get_thread_default ());
  return self;
}

void
mr_mishaps_free (MrMishaps *self)
{
  log_due (self, TRUE);
  g_hash_table_unref (self->tallies);
  g_mutex_clear (&self->mutex);
  g_source_destroy (&self->source);
  g_source_unref (&self->source);
}

void
mr_mishaps_add (MrMishaps *self, const char *service, const char *message)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Tally *tally = g_hash_table_lookup (self->tallies, service);

  if (tally == NULL)
    {
      tally = g_new0 (Tally, 1);
      g_hash_table_insert (self->tallies, g_strdup (service), tally);
    }
  mr_set_string (&tally->latest, message);
  if (tally->count++ == 0)
    g_source_set_ready_time (&self->source, 0);
}
