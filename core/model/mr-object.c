#include "model/mr-object.h"

#include "base/mr-error.h"
#include "model/mr-datastore.h"
#include "model/mr-mapping-test.h"
#include "model/mr-mapping.h"
#include "model/mr-workflow.h"

typedef union
{
  MrObject object;
  MrConnection connection;
  MrVariable variable;
  MrUserModule module;
  MrDatastore datastore;
  MrMapping mapping;
  MrWorkflow workflow;
  MrMappingTest test;
} AnyObject;

static GHashTable *
context_table_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

static void
copy_entry (gpointer context, gpointer text, gpointer table)
{
  g_hash_table_insert (table, g_strdup (context), g_strdup (text));
}

gpointer
mr_object_new (MrObjectKind kind, const char *name)
{
  AnyObject *self = g_atomic_rc_box_new0 (AnyObject);

  self->object.kind = kind;
  self->object.name = g_strdup (name);
  self->object.properties = mr_properties_new (mr_object_kind_get_specs (kind));

  switch (kind)
    {
    case MR_OBJECT_CONNECTION:
      self->connection.urls = context_table_new ();
      break;
    case MR_OBJECT_VARIABLE:
      self->variable.values = context_table_new ();
      break;
    case MR_OBJECT_DATASTORE:
      self->datastore.columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
      self->datastore.references =
          g_ptr_array_new_with_free_func ((GDestroyNotify) mr_reference_free);
      self->datastore.rules = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_rule_free);
      break;
    case MR_OBJECT_MAPPING:
      self->mapping.components =
          g_ptr_array_new_with_free_func ((GDestroyNotify) mr_component_free);
      break;
    case MR_OBJECT_TEST:
      mr_mapping_test_init (&self->test);
      break;
    case MR_OBJECT_WORKFLOW:
      self->workflow.steps =
          g_ptr_array_new_with_free_func ((GDestroyNotify) mr_workflow_step_free);
      break;
    default:
      break;
    }
  return self;
}

gpointer
mr_object_copy (gconstpointer self)
{
  const AnyObject *from = self;
  AnyObject *copy = mr_object_new (from->object.kind, from->object.name);

  mr_properties_free (copy->object.properties);
  copy->object.properties = mr_properties_copy (from->object.properties);

  switch (from->object.kind)
    {
    case MR_OBJECT_CONNECTION:
      g_hash_table_foreach (from->connection.urls, copy_entry, copy->connection.urls);
      break;
    case MR_OBJECT_VARIABLE:
      g_hash_table_foreach (from->variable.values, copy_entry, copy->variable.values);
      break;
    case MR_OBJECT_MODULE:
      copy->module.source = g_strdup (from->module.source);
      break;
    case MR_OBJECT_DATASTORE:
      for (guint i = 0; i < from->datastore.columns->len; i++)
        g_ptr_array_add (copy->datastore.columns,
                         mr_column_copy (from->datastore.columns->pdata[i]));
      for (guint i = 0; i < from->datastore.references->len; i++)
        g_ptr_array_add (copy->datastore.references,
                         mr_reference_copy (from->datastore.references->pdata[i]));
      for (guint i = 0; i < from->datastore.rules->len; i++)
        {
          const MrRule *rule = from->datastore.rules->pdata[i];

          g_ptr_array_add (copy->datastore.rules, mr_rule_new (rule->name, rule->condition));
        }
      break;
    case MR_OBJECT_MAPPING:
      for (guint i = 0; i < from->mapping.components->len; i++)
        g_ptr_array_add (copy->mapping.components,
                         mr_component_copy (from->mapping.components->pdata[i]));
      break;
    case MR_OBJECT_TEST:
      mr_mapping_test_copy_into (&from->test, &copy->test);
      break;
    case MR_OBJECT_WORKFLOW:
      for (guint i = 0; i < from->workflow.steps->len; i++)
        g_ptr_array_add (copy->workflow.steps,
                         mr_workflow_step_copy (from->workflow.steps->pdata[i]));
      break;
    default:
      break;
    }
  return copy;
}

static void
clear_object (gpointer data)
{
  AnyObject *self = data;

  switch (self->object.kind)
    {
    case MR_OBJECT_CONNECTION:
      g_hash_table_unref (self->connection.urls);
      break;
    case MR_OBJECT_VARIABLE:
      g_hash_table_unref (self->variable.values);
      break;
    case MR_OBJECT_MODULE:
      g_free (self->module.source);
      break;
    case MR_OBJECT_DATASTORE:
      g_ptr_array_unref (self->datastore.columns);
      g_ptr_array_unref (self->datastore.references);
      g_ptr_array_unref (self->datastore.rules);
      break;
    case MR_OBJECT_MAPPING:
      g_ptr_array_unref (self->mapping.components);
      break;
    case MR_OBJECT_TEST:
      mr_mapping_test_clear (&self->test);
      break;
    case MR_OBJECT_WORKFLOW:
      g_ptr_array_unref (self->workflow.steps);
      break;
    default:
      break;
    }
  g_free (self->object.name);
  mr_properties_free (self->object.properties);
}

gpointer
mr_object_ref (gconstpointer self)
{
  return g_atomic_rc_box_acquire ((gpointer) self);
}

void
mr_object_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, clear_object);
}

const char *
mr_object_get_name (gconstpointer self)
{
  return ((const MrObject *) self)->name;
}

const char *
mr_object_get (gconstpointer self, const char *property)
{
  return mr_properties_get (((const MrObject *) self)->properties, property);
}

/* Returns: (nullable): the rule that @name breaks. */
static const char *
find_broken_rule (MrObjectKind kind, const char *name)
{
  const char *dot = strchr (name, '.');

  if (*name == '\0')
    return _ ("Give it a name of at least one character.");
  if (!g_utf8_validate (name, -1, NULL))
    return _ ("Type the name as UTF-8 text.");

  for (const char *p = name; *p != '\0'; p++)
    {
      if (g_ascii_iscntrl (*p))
        return _ ("Leave out line breaks and other control characters.");
      if (kind == MR_OBJECT_VARIABLE && !g_ascii_isalnum (*p) && *p != '_')
        return _ ("Use only the letters a to z, digits and underscores.");
    }

  if (kind == MR_OBJECT_CONNECTION && dot != NULL)
    return _ ("Leave out the dot, which separates a connection from its tables.");
  if (kind == MR_OBJECT_DATASTORE && (dot == NULL || dot == name || dot[1] == '\0'))
    return _ ("Name it as CONNECTION.TABLE.");
  return NULL;
}

gboolean
mr_object_check_name (MrObjectKind kind, const char *name, GError **error)
{
  const char *rule = find_broken_rule (kind, name);
  g_autofree char *shown = NULL;

  if (rule == NULL)
    return TRUE;

  shown = g_utf8_make_valid (name, -1);
  return mr_fail (error, MR_ERROR_INVALID, _ ("A %s cannot be named “%s”. %s"),
                  _ (mr_object_kind_get_name (kind)), shown, rule);
}

const char *
mr_context_lookup (GHashTable *table, const char *context)
{
  const char *entry = context != NULL ? g_hash_table_lookup (table, context) : NULL;

  return entry != NULL ? entry : g_hash_table_lookup (table, MR_DEFAULT_CONTEXT);
}
