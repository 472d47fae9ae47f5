/* Objects to XML. */
#include "base/mr-names.h"
#include "model/mr-workflow.h"
#include "store/mr-object-xml.h"
#include "store/mr-test-xml.h"
#include "store/mr-xml.h"

gboolean
mr_property_is_code (const MrPropertySpec *property)
{
  return property->kind == MR_PROPERTY_EXPRESSION || property->kind == MR_PROPERTY_SQL;
}

gboolean
mr_property_is_content (const MrComponentSpec *component, const MrPropertySpec *property)
{
  return component != NULL
         && (mr_property_is_code (property) || g_strcmp0 (component->body, property->name) == 0);
}

static const char *
get_unless_default (const MrProperties *properties, const MrPropertySpec *spec)
{
  const char *value = mr_properties_get (properties, spec->name);

  return g_strcmp0 (value, spec->fallback) != 0 ? value : NULL;
}

static void
write_attributes (GString *xml, const MrProperties *properties, const MrComponentSpec *component)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    if (!mr_property_is_content (component, spec))
      mr_xml_attribute (xml, spec->name, get_unless_default (properties, spec));
}

static void
write_leaf (GString *xml, int depth, const char *element, const char *attribute, const char *value,
            const char *text)
{
  mr_xml_open (xml, depth, element);
  mr_xml_attribute (xml, attribute, value);
  mr_xml_close_text (xml, element, text);
}

static void
write_component_children (GString *xml, const MrComponent *component, const MrComponentSpec *spec)
{
  for (guint i = 0; spec->variadic && i < component->inputs->len; i++)
    write_leaf (xml, 2, "from", "input", component->inputs->pdata[i], NULL);

  for (const MrPropertySpec *property = spec->properties; property->name != NULL; property++)
    {
      const char *text = get_unless_default (component->properties, property);

      if (mr_property_is_content (spec, property) && text != NULL && *text != '\0')
        write_leaf (xml, 2, property->name, NULL, NULL, text);
    }

  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      write_leaf (xml, 2, mr_item_role_get_name (item->role), "name", item->name, item->text);
    }
}

static void
write_component (GString *xml, const MrComponent *component)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  gsize mark;

  mr_xml_open (xml, 1, spec->name);
  mr_xml_attribute (xml, "name", component->name);
  for (guint i = 0; spec->ports[i] != NULL; i++)
    if (*(const char *) component->inputs->pdata[i] != '\0')
      mr_xml_attribute (xml, spec->ports[i], component->inputs->pdata[i]);
  write_attributes (xml, component->properties, spec);

  if (spec->body != NULL && spec->roles == 0)
    {
      mr_xml_close_text (xml, spec->name, mr_component_get (component, spec->body));
      return;
    }
  mark = mr_xml_enter (xml);
  write_component_children (xml, component, spec);
  mr_xml_leave (xml, 1, spec->name, mark);
}

static void
write_names (GString *xml, const char *attribute, GStrv names)
{
  g_autofree char *list = mr_name_list_format ((const char *const *) names);

  mr_xml_attribute (xml, attribute, list);
}

static void
write_datastore (GString *xml, const MrDatastore *datastore)
{
  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const MrColumn *column = datastore->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      mr_xml_open (xml, 1, "column");
      mr_xml_attribute (xml, "name", column->name);
      mr_xml_attribute (xml, "type", type);
      mr_xml_flag (xml, "inexact", column->type.inexact);
      mr_xml_flag (xml, "required", column->required);
      mr_xml_flag (xml, "required-declared", column->required_declared);
      mr_xml_flag (xml, "declared", column->declared);
      mr_xml_attribute (xml, "native", column->native);
      mr_xml_attribute (xml, "format", column->format);
      mr_xml_attribute (xml, "path", column->path);
      mr_xml_attribute (xml, "description", column->description);
      mr_xml_close_text (xml, "column", NULL);
    }

  for (guint i = 0; i < datastore->references->len; i++)
    {
      const MrReference *reference = datastore->references->pdata[i];

      mr_xml_open (xml, 1, "reference");
      write_names (xml, "columns", reference->columns);
      mr_xml_attribute (xml, "datastore", reference->datastore);
      write_names (xml, "referenced", reference->referenced);
      mr_xml_close_text (xml, "reference", NULL);
    }

  for (guint i = 0; i < datastore->rules->len; i++)
    {
      const MrRule *rule = datastore->rules->pdata[i];

      write_leaf (xml, 1, "rule", "name", rule->name, rule->condition);
    }
}

static void
write_by_context (GString *xml, const char *element, GHashTable *table)
{
  g_autoptr (GList) contexts = g_list_sort (g_hash_table_get_keys (table), (GCompareFunc) strcmp);
  const char *fallback = g_hash_table_lookup (table, MR_DEFAULT_CONTEXT);

  if (fallback != NULL)
    write_leaf (xml, 1, element, NULL, NULL, fallback);
  for (GList *l = contexts; l != NULL; l = l->next)
    if (!g_str_equal (l->data, MR_DEFAULT_CONTEXT))
      write_leaf (xml, 1, element, "context", l->data, g_hash_table_lookup (table, l->data));
}

static void
write_step (GString *xml, const MrWorkflowStep *step)
{
  const MrWorkSpec *kind = mr_work_kind_get_spec (step->kind);
  gsize mark;

  mr_xml_open (xml, 1, "step");
  mr_xml_attribute (xml, "name", step->name);
  mr_xml_attribute (xml, "kind", kind->name);
  for (const MrPropertySpec *spec = kind->properties; spec->name != NULL; spec++)
    if (!mr_property_is_code (spec))
      mr_xml_attribute (xml, spec->name, get_unless_default (step->properties, spec));
  mark = mr_xml_enter (xml);
  for (const MrPropertySpec *spec = kind->properties; spec->name != NULL; spec++)
    if (mr_property_is_code (spec) && mr_properties_is_set (step->properties, spec->name))
      write_leaf (xml, 2, spec->name, NULL, NULL, mr_workflow_step_get (step, spec->name));
  mr_xml_leave (xml, 1, "step", mark);
}

char *
mr_object_to_xml (gconstpointer object)
{
  const MrObject *self = object;
  const char *element = mr_object_kind_get_name (self->kind);
  GString *xml;
  gsize mark;

  if (self->kind == MR_OBJECT_MODULE)
    {
      const char *source = ((const MrUserModule *) object)->source;

      return g_strdup (source != NULL ? source : "");
    }

  xml = mr_xml_new ();
  mr_xml_open (xml, 0, element);
  mr_xml_attribute (xml, "name", self->name);
  write_attributes (xml, self->properties, NULL);
  mark = mr_xml_enter (xml);
  if (self->kind == MR_OBJECT_CONNECTION)
    write_by_context (xml, "url", ((const MrConnection *) object)->urls);
  else if (self->kind == MR_OBJECT_VARIABLE)
    write_by_context (xml, "value", ((const MrVariable *) object)->values);
  else if (self->kind == MR_OBJECT_DATASTORE)
    write_datastore (xml, object);
  else if (self->kind == MR_OBJECT_TEST)
    mr_mapping_test_write (xml, object);
  else if (self->kind == MR_OBJECT_MAPPING)
    for (guint i = 0; i < ((const MrMapping *) object)->components->len; i++)
      write_component (xml, ((const MrMapping *) object)->components->pdata[i]);
  else if (self->kind == MR_OBJECT_WORKFLOW)
    for (guint i = 0; i < ((const MrWorkflow *) object)->steps->len; i++)
      write_step (xml, ((const MrWorkflow *) object)->steps->pdata[i]);
  mr_xml_leave (xml, 0, element, mark);
  return g_string_free (xml, FALSE);
}

static void
write_place (GString *xml, const MrComponent *component)
{
  if (!component->placed && !component->collapsed)
    return;
  mr_xml_open (xml, 1, "place");
  mr_xml_attribute (xml, "component", component->name);
  if (component->placed)
    g_string_append_printf (xml, " x=\"%d\" y=\"%d\"", component->x, component->y);
  mr_xml_flag (xml, "collapsed", component->collapsed);
  mr_xml_close_text (xml, "place", NULL);
}

static char *
workflow_layout_to_xml (const MrWorkflow *workflow)
{
  GString *xml = mr_xml_new ();
  gboolean empty;
  gsize mark;

  mr_xml_open (xml, 0, "workflow-layout");
  mr_xml_attribute (xml, "workflow", workflow->object.name);
  mark = mr_xml_enter (xml);
  for (guint i = 0; i < workflow->steps->len; i++)
    {
      const MrWorkflowStep *step = workflow->steps->pdata[i];

      if (!step->placed)
        continue;
      mr_xml_open (xml, 1, "place");
      mr_xml_attribute (xml, "step", step->name);
      g_string_append_printf (xml, " x=\"%d\" y=\"%d\"", step->x, step->y);
      mr_xml_close_text (xml, "place", NULL);
    }
  empty = xml->len == mark;
  mr_xml_leave (xml, 0, "workflow-layout", mark);
  return g_string_free (xml, empty);
}

char *
mr_object_layout_to_xml (gconstpointer object)
{
  const MrMapping *mapping = object;
  GString *xml;
  gboolean empty;
  gsize mark;

  if (((const MrObject *) object)->kind == MR_OBJECT_WORKFLOW)
    return workflow_layout_to_xml (object);
  if (((const MrObject *) object)->kind != MR_OBJECT_MAPPING)
    return NULL;

  xml = mr_xml_new ();
  mr_xml_open (xml, 0, "layout");
  mr_xml_attribute (xml, "mapping", mapping->object.name);
  mark = mr_xml_enter (xml);
  for (guint i = 0; i < mapping->components->len; i++)
    write_place (xml, mapping->components->pdata[i]);
  empty = xml->len == mark;
  mr_xml_leave (xml, 0, "layout", mark);
  return g_string_free (xml, empty);
}

static gboolean
written_alike (char *(*write) (gconstpointer), gconstpointer a, gconstpointer b)
{
  g_autofree char *text_a = write (a);
  g_autofree char *text_b = write (b);

  return g_strcmp0 (text_a, text_b) == 0;
}

gboolean
mr_object_equal (gconstpointer a, gconstpointer b)
{
  if (a == b || a == NULL || b == NULL)
    return a == b;
  return written_alike (mr_object_layout_to_xml, a, b) && written_alike (mr_object_to_xml, a, b);
}

char *
mr_components_to_xml (const MrMapping *mapping, const char *const *names)
{
  GString *xml = mr_xml_new ();
  gsize mark;

  mr_xml_open (xml, 0, "components");
  mark = mr_xml_enter (xml);
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];

      if (!g_strv_contains (names, component->name))
        continue;
      write_component (xml, component);
      write_place (xml, component);
    }
  mr_xml_leave (xml, 0, "components", mark);
  return g_string_free (xml, FALSE);
}
