#include "drivers/mr-location.h"

static gboolean
find_context (const MrProject *project, const char *name, const MrObject **out, GError **error)
{
  if (name == NULL || g_str_equal (name, MR_DEFAULT_CONTEXT))
    {
      *out = mr_project_get (project, MR_OBJECT_CONTEXT, MR_DEFAULT_CONTEXT);
      return TRUE;
    }
  *out = mr_project_find (project, MR_OBJECT_CONTEXT, name, error);
  return *out != NULL;
}

GTimeZone *
mr_context_dup_zone (const MrProject *project, const char *context, GError **error)
{
  const MrObject *object;
  const char *name;
  GTimeZone *zone;

  if (!find_context (project, context, &object, error))
    return NULL;
  name = object != NULL ? mr_object_get (object, "timezone") : NULL;
  if (name == NULL)
    return g_time_zone_new_utc ();
  zone = g_time_zone_new_identifier (name);
  if (zone == NULL)
    mr_fail (error, MR_ERROR_INVALID,
             _ ("Context “%s” has the unknown time zone “%s”. Use a name such as Europe/Paris."),
             object->name, name);
  return zone;
}

static const MrDriver *
find_driver (const MrProject *project, const char *name, const char *context, const char **out_url,
             GError **error)
{
  const MrConnection *connection = mr_project_find (project, MR_OBJECT_CONNECTION, name, error);
  const MrObject *object;
  const MrDriver *driver;

  if (connection == NULL || !find_context (project, context, &object, error))
    return NULL;
  context = object != NULL ? object->name : MR_DEFAULT_CONTEXT;
  *out_url = mr_context_lookup (connection->urls, context);
  if (*out_url == NULL)
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("Connection “%s” has no URL in context “%s”. Give it one with `millrace connect`."),
        name, context);
  driver = mr_driver_for_url (*out_url, error);
  if (driver == NULL)
    g_prefix_error (error, _ ("Connection “%s”: "), name);
  return driver;
}

const MrDriver *
mr_connection_get_driver (const MrProject *project, const char *connection, const char *context,
                          GError **error)
{
  const char *url;

  return find_driver (project, connection, context, &url, error);
}

static char *
expand (const char *connection, const char *text, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);

  for (const char *start = strstr (text, "${"); start != NULL; start = strstr (text, "${"))
    {
      const char *end = strchr (start, '}');
      g_autofree char *name = NULL;
      const char *value;

      if (end == NULL)
        return mr_fail_null (error, MR_ERROR_SYNTAX,
                             _ ("The URL of connection “%s” has a “${” without its “}”."),
                             connection);
      name = g_strndup (start + 2, (gsize) (end - start - 2));
      value = g_getenv (name);
      if (value == NULL)
        return mr_fail_null (
            error, MR_ERROR_NOT_FOUND,
            _ ("Connection “%s” needs the environment variable “%s”. Set it, and try again."),
            connection, name);
      g_string_append_len (out, text, start - text);
      g_string_append (out, value);
      text = end + 1;
    }
  g_string_append (out, text);
  if (out->len == 0)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("The URL of connection “%s” names no place, as its environment variable is empty."),
        connection);
  return g_string_free (g_steal_pointer (&out), FALSE);
}

static MrLocation *
location_new (const MrDriver *driver, const char *connection, const char *address, GTimeZone *zone)
{
  MrLocation *self = g_new0 (MrLocation, 1);

  self->driver = driver;
  self->connection = g_strdup (connection);
  self->address = g_strdup (address);
  self->zone = zone != NULL ? g_time_zone_ref (zone) : g_time_zone_new_utc ();
  return self;
}

MrLocation *
mr_location_new (const MrProject *project, const char *connection, const char *context,
                 GError **error)
{
  const char *url = NULL;
  const MrDriver *driver = find_driver (project, connection, context, &url, error);
  g_autoptr (GTimeZone) zone = NULL;
  g_autofree char *address = NULL;
  g_autofree char *folder = NULL;
  g_autofree char *path = NULL;

  if (driver == NULL)
    return NULL;
  zone = mr_context_dup_zone (project, context, error);
  if (zone == NULL)
    return NULL;
  url = strchr (url, ':') + 1;
  if (driver->is_path && g_str_has_prefix (url, "///"))
    url += 2;
  address = expand (connection, url, error);
  if (address == NULL)
    return NULL;
  if (!driver->is_path)
    return location_new (driver, connection, address, zone);

  folder = g_canonicalize_filename (mr_project_get_folder (project), NULL);
  path = g_canonicalize_filename (address, folder);
  return location_new (driver, connection, path, zone);
}

MrLocation *
mr_location_new_embedded (const char *connection, const char *path, GTimeZone *zone)
{
  g_autofree char *absolute = path != NULL ? g_canonicalize_filename (path, NULL) : NULL;

  return location_new (mr_driver_get_embedded (), connection, absolute, zone);
}

MrLocation *
mr_location_copy (const MrLocation *self)
{
  return location_new (self->driver, self->connection, self->address, self->zone);
}

void
mr_location_free (MrLocation *self)
{
  if (self == NULL)
    return;
  g_free (self->connection);
  g_free (self->address);
  g_time_zone_unref (self->zone);
  g_free (self);
}
