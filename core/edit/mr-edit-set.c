/* Setting properties. */
#include "edit/mr-edit-private.h"
#include "edit/mr-edit-workflow.h"
#include "km/mr-module.h"
#include "model/mr-dependency.h"
#include "model/mr-rules.h"

static gboolean
is (const char *property, const char *name)
{
  return g_ascii_strcasecmp (property, name) == 0;
}

/* Returns: (nullable): X, if @property is @name.X. */
static const char *
get_argument (const char *property, const char *name)
{
  gsize length = strlen (name);

  return g_ascii_strncasecmp (property, name, length) == 0 && property[length] == '.'
             ? property + length + 1
             : NULL;
}

gboolean
mr_properties_set_by_spec (MrProperties *properties, const char *property, const char *value,
                           GError **error)
{
  const MrPropertySpec *spec =
      mr_property_spec_find (mr_properties_get_specs (properties), property, error);
  g_autofree char *normal = NULL;

  if (spec == NULL)
    return FALSE;
  if ((spec->flags & MR_PROPERTY_INTERNAL) != 0)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Millrace keeps property “%s” itself, so it cannot be set."), spec->name);
  if (!mr_is_empty (value) && (normal = mr_property_spec_normalize (spec, value, error)) == NULL)
    return FALSE;
  mr_properties_set (properties, spec->name, normal);
  return TRUE;
}

/* Sets the key to the list @value, with each name spelled as among @columns, which are strings. */
static gboolean
set_key (MrProperties *properties, const GPtrArray *columns, const char *owner, const char *value,
         GError **error)
{
  g_auto (GStrv) names = mr_name_list_parse (value != NULL ? value : "");
  g_autofree char *list = NULL;

  for (guint i = 0; names[i] != NULL; i++)
    {
      int index = mr_name_find (columns, NULL, names[i]);
      g_autofree char *suggestion = index < 0 ? mr_name_suggest (columns, NULL, names[i]) : NULL;

      if (index < 0)
        return mr_fail (error, MR_ERROR_NOT_FOUND,
                        _ ("“%s” has no column “%s” to use in its key.%s"), owner, names[i],
                        suggestion);
      mr_set_string (&names[i], columns->pdata[index]);
      for (guint j = 0; j < i; j++)
        if (g_str_equal (names[i], names[j]))
          return mr_fail (error, MR_ERROR_INVALID,
                          _ ("The key of “%s” has column “%s” twice. Name it once."), owner,
                          names[i]);
    }
  list = mr_name_list_format ((const char *const *) names);
  mr_properties_set (properties, "key", *names != NULL ? list : NULL);
  return TRUE;
}

static gboolean
set_target_key (MrComponent *target, const char *value, GError **error)
{
  g_autoptr (GPtrArray) columns = g_ptr_array_new ();
  const char *datastore = mr_component_get (target, "datastore");

  for (guint i = 0; i < target->items->len; i++)
    {
      MrItem *item = target->items->pdata[i];

      if (item->role == MR_ITEM_COLUMN && item->name != NULL)
        g_ptr_array_add (columns, item->name);
    }
  return set_key (target->properties, columns, datastore != NULL ? datastore : target->name, value,
                  error);
}

/* Replaces the items in @role that are named @name, or all of them if that is NULL. */
static gboolean
replace_items (MrComponent *component, MrItemRole role, const char *name, const char *text)
{
  guint place = G_MAXUINT;

  for (guint i = component->items->len; i-- > 0;)
    {
      const MrItem *item = component->items->pdata[i];

      if (item->role == role && (name == NULL || mr_names (item->name, name)))
        {
          g_ptr_array_remove_index (component->items, i);
          place = i;
        }
    }
  if (!mr_is_empty (text))
    g_ptr_array_insert (component->items, (int) MIN (place, component->items->len),
                        mr_item_new (role, name, text));
  return TRUE;
}

/* The options that the new module lacks go with the old one. */
static gboolean
set_module (MrEdit *self, MrComponent *target, const char *name, GError **error)
{
  g_autoptr (MrModule) module = NULL;

  if (!mr_properties_set_by_spec (target->properties, "module", name, error))
    return FALSE;
  module = mr_module_find (mr_edit_get_draft (self), mr_component_get (target, "module"), NULL);
  for (guint i = target->items->len; module != NULL && i-- > 0;)
    {
      const MrItem *item = target->items->pdata[i];

      if (item->role == MR_ITEM_OPTION
          && mr_property_spec_find (module->options, item->name, NULL) == NULL)
        g_ptr_array_remove_index (target->items, i);
    }
  return TRUE;
}

static gboolean
apply_to_component (MrEdit *self, MrComponent *component, const char *property, const char *value,
                    GError **error)
{
  guint roles = mr_component_kind_get_spec (component->kind)->roles;
  const char *option = get_argument (property, "option");
  g_autofree char *text = g_strdup (value);

  if ((roles & (1U << MR_ITEM_ORDER)) != 0 && is (property, "order"))
    return replace_items (component, MR_ITEM_ORDER, NULL, text);
  if ((roles & (1U << MR_ITEM_OPTION)) != 0 && !mr_is_empty (option))
    return replace_items (component, MR_ITEM_OPTION, option, text);
  if (component->kind == MR_COMPONENT_TARGET && is (property, "key"))
    return set_target_key (component, text, error);
  if (component->kind == MR_COMPONENT_TARGET && is (property, "module"))
    return set_module (self, component, text, error);
  return mr_properties_set_by_spec (component->properties, property, text, error);
}

gboolean
mr_edit_set_component (MrEdit *self, const char *mapping, const char *component,
                       const char *property, const char *value, GError **error)
{
  MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);
  const char *const *ports;

  if (own == NULL)
    return FALSE;
  ports = mr_component_kind_get_spec (own->kind)->ports;
  for (guint port = 0; ports[port] != NULL; port++)
    if (is (property, ports[port]))
      return mr_is_empty (value) ? mr_edit_unlink (self, mapping, component, port, error)
                                 : mr_edit_link (self, mapping, value, component, port, error);
  return apply_to_component (self, own, property, value, error);
}

static gboolean
set_on_mapping (MrEdit *self, MrMapping *mapping, const char *property, const char *value,
                GError **error)
{
  MrComponent *target = NULL;
  guint n_targets = 0;

  if (!is (property, "key") && !is (property, "module") && !is (property, "scope")
      && !is (property, "audit") && !is (property, "before") && !is (property, "after")
      && !is (property, "dated-by") && !is (property, "retention") && !is (property, "since")
      && !is (property, "order") && get_argument (property, "option") == NULL)
    return mr_properties_set_by_spec (mapping->object.properties, property, value, error);

  for (guint i = 0; i < mapping->components->len; i++)
    if (((MrComponent *) mapping->components->pdata[i])->kind == MR_COMPONENT_TARGET
        && n_targets++ == 0)
      target = mapping->components->pdata[i];
  if (n_targets == 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” belongs to a target, and mapping “%s” has none. Add one first."),
                    property, mapping->object.name);
  if (n_targets > 1)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Mapping “%s” has several targets. Name one, as in “%s.%s”."),
                    mapping->object.name, mapping->object.name, target->name);
  return apply_to_component (self, target, property, value, error);
}

static gboolean
set_on_datastore (MrDatastore *datastore, const char *property, const char *value, GError **error)
{
  MrProperties *properties = datastore->object.properties;
  g_autoptr (GPtrArray) columns = g_ptr_array_new ();

  if ((is (property, "stamp") || is (property, "flag")) && !mr_is_empty (value))
    {
      const MrColumn *column = mr_datastore_require (datastore, value, error);

      return column != NULL
             && mr_properties_set_by_spec (properties, property, column->name, error);
    }
  if (is (property, "reject-limit") && !mr_is_empty (value)
      && !mr_reject_limit_parse (value, &(MrRejectLimit){ 0 }, error))
    return FALSE;
  if (!is (property, "key"))
    return mr_properties_set_by_spec (properties, property, value, error);

  for (guint i = 0; i < datastore->columns->len; i++)
    g_ptr_array_add (columns, (gpointer) mr_column_get_name (datastore->columns->pdata[i]));
  mr_properties_set (properties, "key-declared", mr_is_empty (value) ? NULL : "true");
  return set_key (properties, columns, datastore->object.name, value, error);
}

gboolean
mr_edit_set_property (MrEdit *self, MrObjectKind kind, const char *name, const char *property,
                      const char *value, GError **error)
{
  MrObject *object = mr_edit_change (self, kind, name, error);

  if (object == NULL)
    return FALSE;
  if (kind == MR_OBJECT_MAPPING)
    return set_on_mapping (self, (MrMapping *) object, property, value, error);
  if (kind == MR_OBJECT_DATASTORE)
    return set_on_datastore ((MrDatastore *) object, property, value, error);
  if (kind == MR_OBJECT_CONNECTION
      && (is (property, "url") || get_argument (property, "url") != NULL))
    return mr_edit_connect (self, name, value, get_argument (property, "url"), error);
  if (kind == MR_OBJECT_VARIABLE
      && (is (property, "value") || get_argument (property, "value") != NULL))
    return mr_edit_set_variable (self, name, NULL, value != NULL ? value : "",
                                 get_argument (property, "value"), error);
  return mr_properties_set_by_spec (object->properties, property, value, error)
         && mr_edit_check_object (object, error);
}

gboolean
mr_edit_set_column (MrEdit *self, const char *datastore, const char *column, const char *property,
                    const char *value, GError **error)
{
  static const MrPropertySpec specs[] = {
    { .name = "type", .kind = MR_PROPERTY_TYPE },
    { .name = "required", .kind = MR_PROPERTY_BOOLEAN },
    { .name = "format" },
    { .name = "path" },
    { .name = "description" },
    { 0 },
  };
  MrDatastore *holder = mr_edit_change (self, MR_OBJECT_DATASTORE, datastore, error);
  MrColumn *own = holder != NULL ? mr_datastore_require (holder, column, error) : NULL;
  const MrPropertySpec *spec = own != NULL ? mr_property_spec_find (specs, property, error) : NULL;
  g_autofree char *normal = NULL;

  if (spec == NULL
      || (!mr_is_empty (value)
          && (normal = mr_property_spec_normalize (spec, value, error)) == NULL))
    return FALSE;

  if (spec->kind == MR_PROPERTY_BOOLEAN)
    {
      own->required = g_strcmp0 (normal, "true") == 0;
      own->required_declared = normal != NULL;
      return TRUE;
    }
  if (is (spec->name, "path") || is (spec->name, "description"))
    {
      mr_set_string (is (spec->name, "path") ? &own->path : &own->description, normal);
      return TRUE;
    }
  if (spec->kind == MR_PROPERTY_TEXT)
    mr_set_string (&own->format, normal);

  /* A format is inferred along with the type, so choosing either must stop both being replaced. */
  if (spec->kind == MR_PROPERTY_TYPE || normal != NULL)
    own->declared = normal != NULL;
  return spec->kind != MR_PROPERTY_TYPE || normal == NULL
         || mr_type_parse (normal, &own->type, error);
}

/* Variables and contexts have no command of their own: a path with the prefix makes one. */
static gboolean
make_if_new (MrEdit *self, const char *path, GError **error)
{
  if (g_str_has_prefix (path, "variable:"))
    return mr_edit_set_variable (self, strchr (path, ':') + 1, NULL, NULL, NULL, error);
  if (g_str_has_prefix (path, "context:"))
    return mr_edit_set_context (self, strchr (path, ':') + 1, NULL, error);
  return !g_str_equal (path, MR_DEFAULT_CONTEXT) || mr_edit_set_context (self, path, NULL, error);
}

/* A load group has no properties but those of its members. Without any, the error is @missing. */
static gboolean
set_on_group (MrEdit *self, const char *path, const char *property, const char *value,
              const GError *missing, GError **error)
{
  g_autoptr (GPtrArray) members = mr_project_list_group (
      mr_edit_get_draft (self), g_str_has_prefix (path, "group:") ? strchr (path, ':') + 1 : path);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  if (members->len == 0 || missing->code != MR_ERROR_NOT_FOUND)
    return mr_fail (error, missing->code, "%s", missing->message);
  /* Each change replaces a mapping of the draft. */
  for (guint i = 0; i < members->len; i++)
    g_ptr_array_add (names, g_strdup (mr_object_get_name (members->pdata[i])));
  for (guint i = 0; i < names->len; i++)
    if (!mr_edit_set_property (self, MR_OBJECT_MAPPING, names->pdata[i], property, value, error))
      return FALSE;
  return TRUE;
}

gboolean
mr_edit_set (MrEdit *self, const char *path, const char *property, const char *value,
             GError **error)
{
  g_autoptr (GError) missing = NULL;
  MrPath place;

  if (!make_if_new (self, path, error))
    return FALSE;
  if (!mr_path_resolve (mr_edit_get_draft (self), path, &place, &missing))
    return set_on_group (self, path, property, value, missing, error);
  if (place.step != NULL)
    return mr_edit_set_step (self, place.object->name, place.step->name, property, value, error);
  if (place.column != NULL)
    return mr_edit_set_column (self, place.object->name, place.column->name, property, value,
                               error);
  if (place.component == NULL)
    return mr_edit_set_property (self, place.object->kind, place.object->name, property, value,
                                 error);
  if (place.item < 0)
    return mr_edit_set_component (self, place.object->name, place.component->name, property, value,
                                  error);
  if (!is (property, "expression"))
    return mr_fail (error, MR_ERROR_NOT_FOUND, _ ("“%s” has no property “%s”, only “expression”."),
                    path, property);
  return mr_edit_set_item (self, place.object->name, place.component->name, (guint) place.item,
                           value, error);
}
