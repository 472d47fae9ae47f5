/* Connections, variables, contexts and modules, and the rules that they keep. */
#include "base/mr-secret.h"
#include "base/mr-value.h"
#include "edit/mr-edit-private.h"
#include "model/mr-alert.h"

/* A module's file is its only record of its name, so that must fit in a file name. */
#define MAX_MODULE_NAME 64

GHashTable *
mr_object_get_by_context (gconstpointer object)
{
  switch (((const MrObject *) object)->kind)
    {
    case MR_OBJECT_CONNECTION:
      return ((const MrConnection *) object)->urls;
    case MR_OBJECT_VARIABLE:
      return ((const MrVariable *) object)->values;
    default:
      return NULL;
    }
}

static gboolean
check_url (const MrObject *connection, const char *url, GError **error)
{
  const char *colon = strchr (url, ':');

  if (colon == NULL
      || g_regex_match_simple ("^(?:sqlite|file):", url, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return TRUE;
  return mr_secret_check_address (connection->name, colon + 1, error);
}

static gboolean
check_value (const MrObject *variable, const char *text, GError **error)
{
  MrScratch scratch;
  MrValue value;
  MrType type;

  if (mr_type_parse (mr_object_get (variable, "type"), &type, error)
      && mr_value_parse (type, text, strlen (text), NULL, &scratch, &value, error))
    return TRUE;
  g_prefix_error (error, _ ("Variable “%s”: "), variable->name);
  return FALSE;
}

static gboolean
check_zone (const MrObject *context, GError **error)
{
  const char *name = mr_object_get (context, "timezone");
  /* GLib would also take the path of any zone file, which means nothing on another machine. */
  g_autoptr (GTimeZone) zone =
      *name != '/' && strchr (name, '.') == NULL ? g_time_zone_new_identifier (name) : NULL;

  return zone != NULL
         || mr_fail (
             error, MR_ERROR_INVALID,
             _ ("Context “%s”: there is no time zone “%s”. Name one such as UTC or Europe/Berlin."),
             context->name, name);
}

static gboolean
check_module (const MrObject *module, GError **error)
{
  if (strlen (module->name) > MAX_MODULE_NAME)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The name of module “%s” is longer than %d bytes. Shorten it."),
                    module->name, MAX_MODULE_NAME);
  return mr_object_get (module, "description") == NULL
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The description of module “%s” is in its XML. Change it there."),
                     module->name);
}

gboolean
mr_edit_check_object (gconstpointer object, GError **error)
{
  const MrObject *self = object;
  GHashTableIter iter;
  gpointer text;

  if (!mr_object_check_name (self->kind, self->name, error))
    return FALSE;
  if (self->kind == MR_OBJECT_CONTEXT)
    return check_zone (self, error);
  if (self->kind == MR_OBJECT_ACTION)
    return mr_action_check_safe (self, error);
  if (self->kind == MR_OBJECT_MODULE)
    return check_module (self, error);
  if (mr_object_get_by_context (self) == NULL)
    return TRUE;

  g_hash_table_iter_init (&iter, mr_object_get_by_context (self));
  while (g_hash_table_iter_next (&iter, NULL, &text))
    if (!(self->kind == MR_OBJECT_CONNECTION ? check_url : check_value) (self, text, error))
      return FALSE;
  return TRUE;
}

/* Returns: (transfer full): a copy of the object, or a new one. */
static MrObject *
copy_or_new (MrEdit *self, MrObjectKind kind, const char *name)
{
  gconstpointer found = mr_project_find (mr_edit_get_draft (self), kind, name, NULL);

  if (kind == MR_OBJECT_CONTEXT && mr_names (name, MR_DEFAULT_CONTEXT))
    name = MR_DEFAULT_CONTEXT;
  return found != NULL ? mr_object_copy (found) : mr_object_new (kind, name);
}

/* A NULL @text removes the entry. */
static gboolean
set_for_context (MrEdit *self, MrObject *object, const char *context, const char *text,
                 GError **error)
{
  g_autoptr (MrObject) named =
      copy_or_new (self, MR_OBJECT_CONTEXT, context != NULL ? context : MR_DEFAULT_CONTEXT);

  if (text == NULL)
    {
      g_hash_table_remove (mr_object_get_by_context (object), named->name);
      return TRUE;
    }
  g_hash_table_insert (mr_object_get_by_context (object), g_strdup (named->name), g_strdup (text));
  return g_str_equal (named->name, MR_DEFAULT_CONTEXT)
         || mr_edit_put (self, g_steal_pointer (&named), error);
}

gboolean
mr_edit_connect (MrEdit *self, const char *name, const char *url, const char *context,
                 GError **error)
{
  g_autoptr (MrObject) connection = NULL;

  /* With the arguments swapped, the usual error would print the URL and its password. */
  if (strstr (name, "://") != NULL)
    return mr_fail (
        error, MR_ERROR_INVALID,
        _ ("A connection cannot be named by a URL. Give its name first, then the URL."));

  connection = copy_or_new (self, MR_OBJECT_CONNECTION, name);
  if (!set_for_context (self, connection, context, mr_is_empty (url) ? NULL : url, error))
    return FALSE;
  if (g_hash_table_size (mr_object_get_by_context (connection)) == 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Connection “%s” needs a URL, such as sqlite:shop.db."), name);
  return mr_edit_put (self, g_steal_pointer (&connection), error);
}

gboolean
mr_edit_set_variable (MrEdit *self, const char *name, const char *type, const char *value,
                      const char *context, GError **error)
{
  g_autoptr (MrObject) variable = copy_or_new (self, MR_OBJECT_VARIABLE, name);
  g_autofree char *spelled = NULL;
  MrType parsed;

  if (!mr_is_empty (type))
    {
      if (!mr_type_parse (type, &parsed, error))
        return FALSE;
      spelled = mr_type_to_string (parsed);
    }
  if (type != NULL)
    mr_properties_set (variable->properties, "type", spelled);
  return (value == NULL
          || set_for_context (self, variable, context, *value != '\0' ? value : NULL, error))
         && mr_edit_put (self, g_steal_pointer (&variable), error);
}

gboolean
mr_edit_set_context (MrEdit *self, const char *name, const char *timezone, GError **error)
{
  MrObject *context = copy_or_new (self, MR_OBJECT_CONTEXT, name);

  if (timezone != NULL)
    mr_properties_set (context->properties, "timezone", *timezone != '\0' ? timezone : NULL);
  return mr_edit_put (self, context, error);
}

gboolean
mr_edit_set_module (MrEdit *self, const char *name, const char *source, GError **error)
{
  MrUserModule *module = (MrUserModule *) copy_or_new (self, MR_OBJECT_MODULE, name);
  g_autoptr (GRegex) regex = g_regex_new ("<!--.*?-->(*SKIP)(*FAIL)|<module(?:\\s+[\\w-]+\\s*=\\s*("
                                          "?:\"[^\"]*\"|'[^']*'))*?\\s+name\\s*=\\s*[\"']([^\"']*)",
                                          G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GString) text = g_string_new (source);
  int start = 0, end = 0;

  if (mr_object_check_name (MR_OBJECT_MODULE, name, NULL)
      && g_regex_match (regex, source, 0, &match)
      && g_match_info_fetch_pos (match, 1, &start, &end))
    {
      g_autofree char *escaped = g_markup_escape_text (module->object.name, -1);

      g_string_insert (g_string_erase (text, start, end - start), start, escaped);
    }
  mr_set_string (&module->source, text->str);
  return mr_edit_put (self, module, error);
}
