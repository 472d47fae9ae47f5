/* The columns that a module keeps itself, as its options name them. */
#include "km/mr-module-private.h"

#include "base/mr-names.h"

const char *
mr_module_get_option (const MrModule *self, GHashTable *options, const char *name)
{
  const char *text;
  GHashTableIter iter;
  gpointer given, value;

  if (name == NULL)
    return NULL;
  text = mr_property_spec_find (self->options, name, NULL)->fallback;
  for (g_hash_table_iter_init (&iter, options); g_hash_table_iter_next (&iter, &given, &value);)
    if (mr_name_equal (given, name))
      text = value;
  return text != NULL && *text != '\0' ? text : NULL;
}

static gboolean
is_on (const MrModule *self, GHashTable *options, const char *name)
{
  const MrPropertySpec *spec = mr_property_spec_find (self->options, name, NULL);
  const char *text = mr_module_get_option (self, options, name);
  g_autofree char *normal = text != NULL ? mr_property_spec_normalize (spec, text, NULL) : NULL;

  return normal != NULL && (spec->kind != MR_PROPERTY_BOOLEAN || g_str_equal (normal, "true"));
}

const char *
mr_module_name_column (const MrModule *self, const MrModuleColumn *column, GHashTable *options)
{
  if (column->condition != NULL && !is_on (self, options, column->condition))
    return NULL;
  return column->option != NULL ? mr_module_get_option (self, options, column->option)
                                : column->name;
}

const char *
mr_module_get_unknown (const MrModule *self, GHashTable *options)
{
  for (const MrModuleColumn *column = self->columns; column->name != NULL; column++)
    if (column->unknown != NULL)
      return mr_module_get_option (self, options, column->unknown);
  return NULL;
}
