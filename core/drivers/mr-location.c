#include "drivers/mr-location.h"

#include "base/mr-secret.h"

#define DEFAULT_LOCK_WAIT 10.0
#define LONGEST_LOCK_WAIT 1e9

static MrPasswordFunc password_func;
static MrRefusalFunc refusal_func;

void
mr_location_set_password_func (MrPasswordFunc func)
{
  password_func = func;
}

void
mr_location_set_refusal_func (MrRefusalFunc func)
{
  refusal_func = func;
}

void
mr_location_tell_refusal (const MrLocation *self)
{
  if (refusal_func != NULL)
    refusal_func (self);
}

char *
mr_location_dup_url (const MrLocation *self)
{
  return g_strconcat (self->driver->technology, ":", self->address, NULL);
}

gboolean
mr_location_read_lock_wait (gint64 *out_wait, GError **error)
{
  const char *text = g_getenv ("MILLRACE_LOCK_WAIT");
  double seconds = DEFAULT_LOCK_WAIT;
  char *end = NULL;

  if (text != NULL && *text != '\0')
    seconds = g_ascii_strtod (text, &end);
  if ((end != NULL && *end != '\0') || !(seconds >= 0))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("MILLRACE_LOCK_WAIT is “%s”. Set it to a number of seconds."), text);
  *out_wait = (gint64) (MIN (seconds, LONGEST_LOCK_WAIT) * G_USEC_PER_SEC);
  return TRUE;
}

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

  if (g_str_equal (connection, MR_OUTBOX_CONNECTION))
    return mr_driver_get_embedded ();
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

/* Takes the password out of @address, and into *@password. A variable's value is taken as it is,
 * so that it needs no escaping. */
static char *
take_password (const char *connection, const char *address, char **password, GError **error)
{
  g_autofree char *written = NULL;
  gboolean escaped;
  g_autofree char *rest = mr_secret_split (address, &written, &escaped);

  if (written == NULL)
    return g_steal_pointer (&rest);
  g_clear_pointer (password, g_free);
  if (mr_secret_is_variable (written))
    {
      *password = expand (connection, written, error);
      return *password != NULL ? g_steal_pointer (&rest) : NULL;
    }
  *password = escaped ? g_uri_unescape_string (written, NULL) : NULL;
  if (*password == NULL)
    *password = g_steal_pointer (&written);
  return g_steal_pointer (&rest);
}

/* A variable may stand for the password, or for a part of the URL that has one in it. */
static char *
expand_server (const char *connection, const char *written, char **password, GError **error)
{
  g_autofree char *rest = take_password (connection, written, password, error);
  g_autofree char *expanded = rest != NULL ? expand (connection, rest, error) : NULL;

  return expanded != NULL ? take_password (connection, expanded, password, error) : NULL;
}

static MrLocation *
server_location_new (const MrDriver *driver, const char *connection, const char *address,
                     GTimeZone *zone, const char *password)
{
  MrLocation *self = location_new (driver, connection, address, zone);
  g_autofree char *url = mr_location_dup_url (self);

  self->password =
      password == NULL && password_func != NULL ? password_func (url) : g_strdup (password);
  return self;
}

static MrLocation *
locate_outboxes (const MrProject *project, const char *context, GError **error)
{
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (project, context, error);
  g_autofree char *escaped = NULL;
  g_autofree char *path = NULL;
  const MrObject *object;

  if (zone == NULL || !find_context (project, context, &object, error))
    return NULL;
  escaped = g_uri_escape_string (object != NULL ? object->name : MR_DEFAULT_CONTEXT, NULL, TRUE);
  path = g_strdup_printf ("%s/%s.millrace-outbox", mr_project_get_folder (project), escaped);
  return mr_location_new_embedded (MR_OUTBOX_CONNECTION, path, zone);
}

static MrLocation *
locate (const MrProject *project, const char *connection, const char *context, GError **error)
{
  const char *url = NULL;
  const MrDriver *driver = find_driver (project, connection, context, &url, error);
  g_autoptr (GTimeZone) zone = NULL;
  g_autofree char *address = NULL;
  g_autofree char *password = NULL;
  g_autofree char *folder = NULL;
  g_autofree char *path = NULL;
  MrLocation *self;

  if (driver == NULL)
    return NULL;
  zone = mr_context_dup_zone (project, context, error);
  if (zone == NULL)
    return NULL;
  url = strchr (url, ':') + 1;
  if (driver->is_path && g_str_has_prefix (url, "///"))
    url += 2;
  address = driver->is_path ? expand (connection, url, error)
                            : expand_server (connection, url, &password, error);
  if (address == NULL)
    return NULL;
  if (*address == '\0')
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("The URL of connection “%s” names no place, as its environment variable is empty."),
        connection);

  folder = g_canonicalize_filename (mr_project_get_folder (project), NULL);
  path = driver->is_path ? g_canonicalize_filename (address, folder) : NULL;
  self = path != NULL ? location_new (driver, connection, path, zone)
                      : server_location_new (driver, connection, address, zone, password);
  self->home = g_steal_pointer (&folder);
  return self;
}

MrLocation *
mr_location_new (const MrProject *project, const char *connection, const char *context,
                 GError **error)
{
  return g_str_equal (connection, MR_OUTBOX_CONNECTION)
             ? locate_outboxes (project, context, error)
             : locate (project, connection, context, error);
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
  MrLocation *copy = location_new (self->driver, self->connection, self->address, self->zone);

  copy->password = g_strdup (self->password);
  copy->home = g_strdup (self->home);
  copy->tag = g_strdup (self->tag);
  return copy;
}

void
mr_location_free (MrLocation *self)
{
  if (self == NULL)
    return;
  g_free (self->connection);
  g_free (self->address);
  g_free (self->password);
  g_free (self->home);
  g_free (self->tag);
  g_time_zone_unref (self->zone);
  g_free (self);
}
