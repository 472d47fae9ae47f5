#include "model/mr-schedule.h"

#include "base/mr-duration.h"
#include "base/mr-error.h"

const char *const mr_schedule_properties[] = { "every",  "cron",    "timezone", "missed",
                                               "window", "timeout", NULL };

gboolean
mr_every_parse (const char *text, gint64 *out_every, GError **error)
{
  if (!g_str_equal (text, "auto"))
    return mr_duration_parse (text, out_every, error);
  *out_every = MR_EVERY_AUTO;
  return TRUE;
}

GTimeZone *
mr_schedule_parse_zone (const char *name, GError **error)
{
  GTimeZone *zone = *name != '/' && *name != '\0' ? g_time_zone_new_identifier (name) : NULL;

  if (zone == NULL)
    mr_fail (error, MR_ERROR_NOT_FOUND,
             _ ("There is no time zone “%s”. Name one such as Europe/Oslo, UTC or +05:30."), name);
  return zone;
}

/* Sets *@out to what any of @objects says, or to NULL. */
static gboolean
agree (const GPtrArray *objects, const char *property, const char **out, GError **error)
{
  const MrObject *first = NULL;

  *out = NULL;
  for (guint i = 0; i < objects->len; i++)
    {
      const MrObject *object = objects->pdata[i];

      if (!mr_properties_is_set (object->properties, property))
        continue;
      if (first != NULL && !g_str_equal (*out, mr_object_get (object, property)))
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("“%s” and “%s” are loaded together, but differ in “%s”. Schedule their "
                           "load group as a whole."),
                        first->name, object->name, property);
      first = object;
      *out = mr_object_get (object, property);
    }
  return TRUE;
}

MrSchedule *
mr_schedule_new (const GPtrArray *objects, GTimeZone *zone, GError **error)
{
  g_autoptr (MrSchedule) self = g_new0 (MrSchedule, 1);
  const char *every, *cron, *own_zone, *missed, *timeout;

  if (!agree (objects, "every", &every, error) || !agree (objects, "cron", &cron, error)
      || !agree (objects, "timezone", &own_zone, error)
      || !agree (objects, "missed", &missed, error) || !agree (objects, "timeout", &timeout, error))
    return NULL;
  if (every != NULL && cron != NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("“%s” has both an interval and a cron line. Unset one of them."),
                         mr_object_get_name (objects->pdata[0]));
  if ((every != NULL && !mr_every_parse (every, &self->every, error))
      || (cron != NULL && !mr_cron_parse (cron, &self->cron, error))
      || (timeout != NULL && !mr_duration_parse (timeout, &self->timeout, error)))
    return NULL;
  self->has_cron = cron != NULL;
  self->skips_missed = g_strcmp0 (missed, "skip") == 0;
  self->text = every != NULL  ? g_strconcat ("every ", every, NULL)
               : cron != NULL ? g_strjoin (" ", "cron", cron, own_zone, NULL)
                              : g_strdup ("");
  self->zone = own_zone != NULL ? mr_schedule_parse_zone (own_zone, error) : g_time_zone_ref (zone);
  return self->zone != NULL ? g_steal_pointer (&self) : NULL;
}

void
mr_schedule_free (MrSchedule *self)
{
  g_clear_pointer (&self->zone, g_time_zone_unref);
  g_free (self->text);
  g_free (self);
}

gint64
mr_schedule_next (const MrSchedule *self, gint64 origin, gint64 after)
{
  if (self->has_cron)
    return mr_cron_next (&self->cron, self->zone, after);
  return origin + (MAX (after - origin, 0) / self->every + 1) * self->every;
}
