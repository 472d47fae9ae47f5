#include "run/mr-workload.h"

#include "base/mr-hours.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "model/mr-schedule.h"
#include "plan/mr-plan.h"
#include "run/mr-notice.h"
#include "run/mr-turnstile.h"
#include "run/mr-waker.h"

/* Windows repeat each week, and clocks may change in one. */
#define HORIZON (15 * G_TIME_SPAN_DAY)
/* The clock may be set while a load waits. */
#define LONGEST_DELAY G_TIME_SPAN_MINUTE
/* Of the loads that do not stay connected, this many work at once. */
#define TURNS_AT_ONCE 4

typedef struct
{
  MrHours hours;
  GTimeZone *zone;
} Window;

struct _MrWindows
{
  GArray *all; /* Window */
};

typedef struct
{
  char *connection;
  gint64 n_places, rate;  /* 0: no limit */
  MrTurnstile *turnstile; /* (nullable) until it is entered */
} Limit;

struct _MrWorkload
{
  const MrRunOptions *options;
  char *name;
  MrWindows *windows;
  GArray *limits; /* Limit, in the one order in which all enter */
  gboolean urgent, shut;
};

gint64
mr_object_get_count (gconstpointer object, const char *property)
{
  const char *text = mr_object_get (object, property);

  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : 0;
}

GPtrArray *
mr_list_connections (const MrProject *project, const GPtrArray *objects)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_CONNECTION);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *used = g_ptr_array_new ();

  for (guint i = 0; i < objects->len; i++)
    {
      const MrMapping *mapping = objects->pdata[i];
      g_autoptr (GPtrArray) tables = NULL;

      if (mapping->object.kind != MR_OBJECT_MAPPING)
        continue;
      tables = mr_mapping_list_sources (project, mapping);
      g_ptr_array_extend_and_steal (tables, mr_mapping_list_targets (project, mapping));
      for (guint t = 0; t < tables->len; t++)
        g_hash_table_add (names, g_strndup (tables->pdata[t], strcspn (tables->pdata[t], ".")));
      for (guint c = 0; c < mapping->components->len; c++)
        {
          const MrComponent *component = mapping->components->pdata[c];

          if (component->kind == MR_COMPONENT_NATIVE
              && mr_component_get (component, "connection") != NULL)
            g_hash_table_add (names, g_strdup (mr_component_get (component, "connection")));
        }
    }
  for (guint i = 0; i < all->len; i++)
    if (g_hash_table_contains (names, mr_object_get_name (all->pdata[i])))
      g_ptr_array_add (used, all->pdata[i]);
  return used;
}

static void
window_clear (gpointer window)
{
  g_time_zone_unref (((Window *) window)->zone);
}

static gboolean
add_window (MrWindows *self, const MrProject *project, const MrObject *object, const char *context,
            GError **error)
{
  const char *text = mr_object_get (object, "window");
  const char *zone =
      object->kind != MR_OBJECT_CONNECTION ? mr_object_get (object, "timezone") : NULL;
  Window window;

  if (text == NULL)
    return TRUE;
  if (!mr_hours_parse (text, &window.hours, error))
    return FALSE;
  window.zone = zone != NULL ? mr_schedule_parse_zone (zone, error)
                             : mr_context_dup_zone (project, context, error);
  if (window.zone != NULL)
    g_array_append_val (self->all, window);
  return window.zone != NULL;
}

MrWindows *
mr_windows_new (const MrProject *project, const GPtrArray *objects, const char *context,
                GError **error)
{
  g_autoptr (GPtrArray) owners = mr_list_connections (project, objects);
  MrWindows *self = g_new0 (MrWindows, 1);
  gint64 now = g_get_real_time ();
  gboolean good = TRUE;

  self->all = g_array_new (FALSE, FALSE, sizeof (Window));
  g_array_set_clear_func (self->all, window_clear);
  g_ptr_array_extend (owners, (GPtrArray *) objects, NULL, NULL);
  for (guint i = 0; good && i < owners->len; i++)
    good = add_window (self, project, owners->pdata[i], context, error);
  if (good && mr_windows_next_open (self, now) < now + HORIZON)
    return self;
  if (good)
    mr_fail (error, MR_ERROR_INVALID,
             _ ("“%s” can never run, as its time windows and those of its connections are never "
                "all open. Widen one of them."),
             mr_object_get_name (objects->pdata[0]));
  mr_windows_free (self);
  return NULL;
}

void
mr_windows_free (MrWindows *self)
{
  g_array_unref (self->all);
  g_free (self);
}

gint64
mr_windows_next_open (const MrWindows *self, gint64 moment)
{
  gint64 end = moment + HORIZON, before;

  do
    {
      before = moment;
      for (guint i = 0; i < self->all->len; i++)
        {
          const Window *window = &g_array_index (self->all, Window, i);

          moment = mr_hours_next_open (&window->hours, window->zone, moment);
        }
    }
  while (moment != before && moment < end);
  return moment;
}

char *
mr_windows_describe_wait (gint64 opening)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (opening / G_USEC_PER_SEC);
  g_autofree char *text = g_date_time_format (time, "%F %R %Z");

  return g_strdup_printf (_ ("waiting for its time window, which opens at %s"), text);
}

static void
limit_clear (gpointer data)
{
  Limit *limit = data;

  g_free (limit->connection);
  g_clear_pointer (&limit->turnstile, mr_turnstile_free);
}

static void
notice (const MrWorkload *self, const char *text)
{
  mr_notice (self->options, "%s: %s.", self->name, text);
}

static void
tell_wait (const MrWorkload *self, const char *why)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;

  if (callbacks->activity != NULL)
    callbacks->activity (MR_ACTIVITY_WAITING, why, callbacks->data);
}

static void
add_limit (MrWorkload *self, const char *name, gint64 n_places, gint64 rate)
{
  if (n_places > 0 || rate > 0)
    g_array_append_vals (self->limits, &(Limit){ g_strdup (name), n_places, rate }, 1);
}

static void
open_limit (const MrWorkload *self, Limit *limit)
{
  const MrRunOptions *options = self->options;

  limit->turnstile = mr_turnstile_new (options->state, options->context, limit->connection,
                                       self->urgent && *limit->connection != '\0');
  if (options->state != NULL && !mr_turnstile_is_shared (limit->turnstile))
    notice (self, _ ("its limits do not count other loads, as the state folder cannot be written"));
}

MrWorkload *
mr_workload_new (const MrProject *project, const GPtrArray *mappings, const MrRunOptions *options,
                 GError **error)
{
  MrWindows *windows = mr_windows_new (project, mappings, options->context, error);
  g_autoptr (GPtrArray) connections = NULL;
  MrWorkload *self;

  if (windows == NULL)
    return NULL;
  self = g_new0 (MrWorkload, 1);
  self->options = options;
  self->name = g_strdup (mr_object_get_name (mappings->pdata[0]));
  self->windows = windows;
  self->urgent = mr_strategy_for_load (mappings, options->strategy) == MR_STRATEGY_REALTIME;
  self->limits = g_array_new (FALSE, FALSE, sizeof (Limit));
  g_array_set_clear_func (self->limits, limit_clear);
  if (options->turns > 0)
    add_limit (self, "", TURNS_AT_ONCE, 0);
  connections = mr_list_connections (project, mappings);
  for (guint i = 0; i < connections->len; i++)
    add_limit (self, mr_object_get_name (connections->pdata[i]),
               mr_object_get_count (connections->pdata[i], "concurrency"),
               mr_object_get_count (connections->pdata[i], "rate"));
  return self;
}

void
mr_workload_free (MrWorkload *self)
{
  mr_windows_free (self->windows);
  g_array_unref (self->limits);
  g_free (self->name);
  g_free (self);
}

gint64
mr_workload_get_delay (MrWorkload *self)
{
  gint64 now = g_get_real_time ();
  gint64 opening = self->options->now || self->options->dry_run
                       ? now
                       : mr_windows_next_open (self->windows, now);

  if (opening > now && !self->shut)
    {
      g_autofree char *why = mr_windows_describe_wait (opening);

      notice (self, why);
      tell_wait (self, why);
    }
  self->shut = opening > now;
  return MIN (opening - now, LONGEST_DELAY);
}

gboolean
mr_workload_enter (MrWorkload *self, GCancellable *cancellable, GError **error)
{
  for (gint64 delay; (delay = mr_workload_get_delay (self)) > 0;)
    if (!mr_waker_pause (delay, cancellable, error))
      return FALSE;
  for (guint i = 0; i < self->limits->len; i++)
    {
      Limit *limit = &g_array_index (self->limits, Limit, i);
      g_autofree char *why = NULL;

      if (limit->turnstile == NULL)
        open_limit (self, limit);
      if (limit->n_places == 0 || mr_turnstile_try_enter (limit->turnstile, limit->n_places))
        continue;
      why = *limit->connection != '\0'
                ? g_strdup_printf (_ ("waiting for its turn at “%s”"), limit->connection)
                : g_strdup (_ ("waiting for its turn to connect"));
      if (self->options->every == 0 && !self->urgent && !self->options->unattended)
        notice (self, why);
      tell_wait (self, why);
      if (!mr_turnstile_enter (limit->turnstile, limit->n_places, cancellable, error))
        return FALSE;
    }
  return TRUE;
}

void
mr_workload_leave (MrWorkload *self, gboolean for_good)
{
  for (guint i = 0; i < self->limits->len; i++)
    {
      Limit *limit = &g_array_index (self->limits, Limit, i);

      if (for_good)
        g_clear_pointer (&limit->turnstile, mr_turnstile_free);
      else if (limit->turnstile != NULL)
        mr_turnstile_leave (limit->turnstile);
    }
}

gboolean
mr_workload_pace (MrWorkload *self, const char *connection, gint64 n_rows,
                  GCancellable *cancellable, GError **error)
{
  for (guint i = 0; self != NULL && i < self->limits->len; i++)
    {
      const Limit *limit = &g_array_index (self->limits, Limit, i);

      if (limit->rate > 0 && limit->turnstile != NULL
          && g_strcmp0 (limit->connection, connection) == 0)
        return mr_turnstile_pace (limit->turnstile, limit->rate, n_rows, cancellable, error);
    }
  return TRUE;
}
