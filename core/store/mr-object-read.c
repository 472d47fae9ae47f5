/* XML to objects. Whatever is not understood is an error, so that nothing is dropped unseen. */
#include "base/mr-names.h"
#include "model/mr-workflow.h"
#include "store/mr-object-xml.h"
#include "store/mr-test-xml.h"
#include "store/mr-xml.h"

#define NO_ATTRIBUTES ((const char *const[]){ NULL })

static const MrPropertySpec *
find_spec (const MrProperties *properties, const char *name)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    if (strcmp (spec->name, name) == 0)
      return spec;
  return NULL;
}

static gboolean
read_attribute (const MrElement *element, const char *const *pair, MrProperties *properties,
                const MrComponentSpec *component, GError **error)
{
  const MrPropertySpec *spec = find_spec (properties, pair[0]);
  g_autoptr (GError) cause = NULL;
  g_autofree char *value = NULL;

  if (spec == NULL || mr_property_is_content (component, spec))
    return mr_element_fail_attribute (element, pair[0], error);
  /* A bad cron line fails its own job and the check, and must not keep an agent from the rest. */
  value = spec->kind == MR_PROPERTY_CRON ? g_strdup (pair[1])
                                         : mr_property_spec_normalize (spec, pair[1], &cause);
  if (value == NULL)
    return mr_element_fail (element, error, "%s", cause->message);
  mr_properties_set (properties, spec->name, value);
  return TRUE;
}

static gboolean
read_component_attributes (const MrElement *element, MrComponent *component, GError **error)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);

  for (const char **pair = element->attributes; *pair != NULL; pair += 2)
    {
      guint port = 0;

      while (spec->ports[port] != NULL && strcmp (spec->ports[port], pair[0]) != 0)
        port++;
      if (spec->ports[port] != NULL)
        mr_component_set_input (component, port, pair[1]);
      else if (strcmp (pair[0], "name") != 0
               && !read_attribute (element, pair, component->properties, spec, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_item (const MrElement *element, MrComponent *component, MrItemRole role, GError **error)
{
  mr_component_add_item (component, role, mr_element_get (element, "name"), element->text);
  return mr_element_check (element, MR_HOLDS_TEXT, MR_ATTRIBUTES ("name"), error)
         && (role != MR_ITEM_OPTION || mr_element_require (element, "name", error) != NULL);
}

static gboolean
read_component_child (const MrElement *child, MrComponent *component, GError **error)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  const MrPropertySpec *property;

  for (guint role = 0; role < MR_N_ITEM_ROLES; role++)
    if ((spec->roles & (1U << role)) != 0 && mr_element_is (child, mr_item_role_get_name (role)))
      return read_item (child, component, role, error);

  if (spec->variadic && mr_element_is (child, "from"))
    {
      mr_component_set_input (component, component->inputs->len, mr_element_get (child, "input"));
      return mr_element_check (child, MR_HOLDS_NOTHING, MR_ATTRIBUTES ("input"), error);
    }

  property = find_spec (component->properties, child->name);
  if (property == NULL || !mr_property_is_content (spec, property)
      || mr_properties_is_set (component->properties, property->name))
    return mr_element_fail_unknown (child, error);
  mr_properties_set (component->properties, property->name,
                     *child->text != '\0' ? child->text : NULL);
  return mr_element_check (child, MR_HOLDS_TEXT, NO_ATTRIBUTES, error);
}

/* @taken holds the case-folded names of the components so far. */
static gboolean
read_component (const MrElement *element, MrMapping *mapping, GHashTable *taken, GError **error)
{
  const MrComponentSpec *spec = NULL;
  MrComponent *component;
  const char *name;

  for (guint kind = 0; spec == NULL && kind < MR_N_COMPONENT_KINDS; kind++)
    if (mr_element_is (element, mr_component_kind_get_spec (kind)->name))
      spec = mr_component_kind_get_spec (kind);
  if (spec == NULL)
    return mr_element_fail_unknown (element, error);

  name = mr_element_require (element, "name", error);
  if (name == NULL)
    return FALSE;
  if (*name == '\0' || strchr (name, '.') != NULL || !g_utf8_validate (name, -1, NULL)
      || !g_hash_table_add (taken, g_utf8_casefold (name, -1)))
    return mr_element_fail (
        element, error,
        _ ("A component cannot be named “%s”. Give it a name of its own, without a dot."), name);

  component = mr_component_new (spec->kind, name);
  g_ptr_array_add (mapping->components, component);
  if (!read_component_attributes (element, component, error))
    return FALSE;

  if (spec->body != NULL && spec->roles == 0)
    {
      mr_properties_set (component->properties, spec->body,
                         *element->text != '\0' ? element->text : NULL);
      return mr_element_check (element, MR_HOLDS_TEXT, NULL, error);
    }
  if (spec->variadic)
    g_ptr_array_set_size (component->inputs, 0);
  for (const MrElement *child = element->children; child != NULL; child = child->next)
    if (!read_component_child (child, component, error))
      return FALSE;
  return mr_element_check (element, MR_HOLDS_ELEMENTS, NULL, error);
}

static gboolean
read_coordinate (const MrElement *element, const char *attribute, int *out_value, GError **error)
{
  const char *text = mr_element_require (element, attribute, error);
  gint64 value = 0;

  if (text == NULL)
    return FALSE;
  if (!g_ascii_string_to_signed (text, 10, G_MININT, G_MAXINT, &value, NULL))
    return mr_element_fail (element, error, _ ("“%s” must be a whole number."), attribute);
  *out_value = (int) value;
  return TRUE;
}

static gboolean
read_place (const MrElement *element, const MrMapping *mapping, GError **error)
{
  MrComponent gone = { 0 };
  MrComponent *component;
  const char *name;

  if (!mr_element_is (element, "place"))
    return mr_element_fail_unknown (element, error);
  name = mr_element_require (element, "component", error);
  if (name == NULL
      || !mr_element_check (element, MR_HOLDS_NOTHING,
                            MR_ATTRIBUTES ("component", "x", "y", "collapsed"), error))
    return FALSE;

  component = mapping != NULL ? mr_mapping_find (mapping, name) : NULL;
  if (component == NULL)
    component = &gone;
  component->placed =
      mr_element_get (element, "x") != NULL || mr_element_get (element, "y") != NULL;
  return mr_element_get_boolean (element, "collapsed", &component->collapsed, error)
         && (!component->placed
             || (read_coordinate (element, "x", &component->x, error)
                 && read_coordinate (element, "y", &component->y, error)));
}

static gboolean
read_components (const MrElement *parent, MrMapping *mapping, gboolean with_places, GError **error)
{
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (const MrElement *child = parent->children; child != NULL; child = child->next)
    if (with_places && mr_element_is (child, "place")
            ? !read_place (child, mapping, error)
            : !read_component (child, mapping, taken, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_column (const MrElement *element, MrDatastore *datastore, GError **error)
{
  const char *name = mr_element_require (element, "name", error);
  const char *type = name != NULL ? mr_element_require (element, "type", error) : NULL;
  g_autoptr (GError) cause = NULL;
  MrColumn *column;

  if (type == NULL)
    return FALSE;
  column = mr_datastore_add_column (datastore, name, mr_type_of (MR_KIND_TEXT));
  if (!mr_type_parse (type, &column->type, &cause))
    return mr_element_fail (element, error, "%s", cause->message);
  column->native = g_strdup (mr_element_get (element, "native"));
  column->description = g_strdup (mr_element_get (element, "description"));
  column->format = g_strdup (mr_element_get (element, "format"));
  column->path = g_strdup (mr_element_get (element, "path"));
  return mr_element_get_boolean (element, "inexact", &column->type.inexact, error)
         && mr_element_get_boolean (element, "required", &column->required, error)
         && mr_element_get_boolean (element, "required-declared", &column->required_declared, error)
         && mr_element_get_boolean (element, "declared", &column->declared, error)
         && mr_element_check (element, MR_HOLDS_NOTHING,
                              MR_ATTRIBUTES ("name", "type", "inexact", "required",
                                             "required-declared", "native", "declared", "format",
                                             "description", "path"),
                              error);
}

static gboolean
read_reference (const MrElement *element, MrDatastore *datastore, GError **error)
{
  static const char *const attributes[] = { "columns", "datastore", "referenced", NULL };
  g_auto (GStrv) columns = NULL;
  g_auto (GStrv) referenced = NULL;

  for (const char *const *attribute = attributes; *attribute != NULL; attribute++)
    if (mr_element_require (element, *attribute, error) == NULL)
      return FALSE;
  columns = mr_name_list_parse (mr_element_get (element, "columns"));
  referenced = mr_name_list_parse (mr_element_get (element, "referenced"));
  g_ptr_array_add (datastore->references, mr_reference_new ((const char *const *) columns,
                                                            mr_element_get (element, "datastore"),
                                                            (const char *const *) referenced));
  return mr_element_check (element, MR_HOLDS_NOTHING, attributes, error);
}

static gboolean
read_rule (const MrElement *element, MrDatastore *datastore, GError **error)
{
  const char *name = mr_element_require (element, "name", error);

  if (name == NULL)
    return FALSE;
  if (mr_name_find (datastore->rules, mr_rule_get_name, name) != MR_NAME_MISSING)
    return mr_element_fail (element, error, _ ("There is a second rule “%s”. Keep one."), name);
  g_ptr_array_add (datastore->rules, mr_rule_new (name, element->text));
  return mr_element_check (element, MR_HOLDS_TEXT, MR_ATTRIBUTES ("name"), error);
}

static gboolean
read_by_context (const MrElement *element, GHashTable *table, GError **error)
{
  const char *context = mr_element_get (element, "context");

  if (context == NULL)
    context = MR_DEFAULT_CONTEXT;
  if (!g_hash_table_insert (table, g_strdup (context), g_strdup (element->text)))
    return mr_element_fail (element, error, _ ("Context “%s” has a second <%s>. Keep one."),
                            context, element->name);
  return mr_element_check (element, MR_HOLDS_TEXT, MR_ATTRIBUTES ("context"), error);
}

static gboolean
read_step_properties (const MrElement *element, MrProperties *properties, GError **error)
{
  for (const char **pair = element->attributes; *pair != NULL; pair += 2)
    if (!g_str_equal (pair[0], "name") && !g_str_equal (pair[0], "kind")
        && !read_attribute (element, pair, properties, NULL, error))
      return FALSE;
  for (const MrElement *child = element->children; child != NULL; child = child->next)
    {
      const MrPropertySpec *spec = find_spec (properties, child->name);

      if (spec == NULL || !mr_property_is_code (spec)
          || mr_properties_is_set (properties, spec->name))
        return mr_element_fail_unknown (child, error);
      if (!mr_element_check (child, MR_HOLDS_TEXT, NO_ATTRIBUTES, error))
        return FALSE;
      mr_properties_set (properties, spec->name, *child->text != '\0' ? child->text : NULL);
    }
  return mr_element_check (element, MR_HOLDS_ELEMENTS, NULL, error);
}

static gboolean
read_step (const MrElement *element, MrWorkflow *workflow, GError **error)
{
  const char *name = mr_element_require (element, "name", error);
  const char *kind_name = name != NULL ? mr_element_require (element, "kind", error) : NULL;
  g_autoptr (GError) cause = NULL;
  MrWorkflowStep *step;
  MrWorkKind kind = 0;

  if (kind_name == NULL)
    return FALSE;
  while (kind < MR_N_WORK_KINDS && !g_str_equal (mr_work_kind_get_spec (kind)->name, kind_name))
    kind++;
  if (kind == MR_N_WORK_KINDS)
    return mr_element_fail (element, error, _ ("There is no kind of step “%s”."), kind_name);
  if (!mr_workflow_check_free (workflow, name, NULL, &cause))
    return mr_element_fail (element, error, "%s", cause->message);
  step = mr_workflow_step_new (kind, name);
  g_ptr_array_add (workflow->steps, step);
  return read_step_properties (element, step->properties, error);
}

static gboolean
read_step_places (const MrElement *root, MrProject *project, GError **error)
{
  const char *name = mr_element_require (root, "workflow", error);
  const MrWorkflow *workflow =
      name != NULL ? mr_project_get (project, MR_OBJECT_WORKFLOW, name) : NULL;

  if (name == NULL
      || !mr_element_check (root, MR_HOLDS_ELEMENTS, MR_ATTRIBUTES ("workflow"), error))
    return FALSE;
  for (const MrElement *child = root->children; child != NULL; child = child->next)
    {
      MrWorkflowStep gone, *step;

      if (!mr_element_is (child, "place"))
        return mr_element_fail_unknown (child, error);
      if ((name = mr_element_require (child, "step", error)) == NULL)
        return FALSE;
      if (workflow == NULL || (step = mr_workflow_find (workflow, name, NULL)) == NULL)
        step = &gone;
      step->placed = TRUE;
      if (!mr_element_check (child, MR_HOLDS_NOTHING, MR_ATTRIBUTES ("step", "x", "y"), error)
          || !read_coordinate (child, "x", &step->x, error)
          || !read_coordinate (child, "y", &step->y, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_child (const MrElement *child, MrObject *object, GHashTable *columns, GError **error)
{
  if (object->kind == MR_OBJECT_DATASTORE && mr_element_is (child, "column"))
    return read_column (child, (MrDatastore *) object, error)
           && (g_hash_table_add (columns, (gpointer) mr_element_get (child, "name"))
               || mr_element_fail (child, error, _ ("There is a second column “%s”. Keep one."),
                                   mr_element_get (child, "name")));
  if (object->kind == MR_OBJECT_DATASTORE && mr_element_is (child, "reference"))
    return read_reference (child, (MrDatastore *) object, error);
  if (object->kind == MR_OBJECT_DATASTORE && mr_element_is (child, "rule"))
    return read_rule (child, (MrDatastore *) object, error);
  if (object->kind == MR_OBJECT_WORKFLOW && mr_element_is (child, "step"))
    return read_step (child, (MrWorkflow *) object, error);
  if (object->kind == MR_OBJECT_CONNECTION && mr_element_is (child, "url"))
    return read_by_context (child, ((MrConnection *) object)->urls, error);
  if (object->kind == MR_OBJECT_VARIABLE && mr_element_is (child, "value"))
    return read_by_context (child, ((MrVariable *) object)->values, error);
  return mr_element_fail_unknown (child, error);
}

static gboolean
read_object (const MrElement *root, MrObject *object, GError **error)
{
  g_autoptr (GHashTable) columns = NULL;
  g_autoptr (GError) cause = NULL;

  if (!mr_object_check_name (object->kind, object->name, &cause))
    return mr_element_fail (root, error, "%s", cause->message);
  for (const char **pair = root->attributes; *pair != NULL; pair += 2)
    if (strcmp (pair[0], "name") != 0
        && !read_attribute (root, pair, object->properties, NULL, error))
      return FALSE;
  if (!mr_element_check (root, MR_HOLDS_ELEMENTS, NULL, error))
    return FALSE;
  if (object->kind == MR_OBJECT_MAPPING)
    return read_components (root, (MrMapping *) object, FALSE, error);
  if (object->kind == MR_OBJECT_TEST)
    return mr_mapping_test_read (root, (MrMappingTest *) object, error);

  columns = g_hash_table_new (g_str_hash, g_str_equal);
  for (const MrElement *child = root->children; child != NULL; child = child->next)
    if (!read_child (child, object, columns, error))
      return FALSE;
  return TRUE;
}

static gpointer
read_module (const char *name, const char *origin, const char *text, gsize length, GError **error)
{
  MrUserModule *module;

  if (length > MR_XML_MAX_SIZE || !g_utf8_validate_len (text, length, NULL)
      || !mr_object_check_name (MR_OBJECT_MODULE, name, NULL))
    return mr_fail_null (error, MR_ERROR_DAMAGED,
                         _ ("%s: A module and its name must be UTF-8 text, of up to %d MiB."),
                         origin, MR_XML_MAX_SIZE >> 20);
  if (!mr_xml_check_conflict (origin, text, error))
    return NULL;
  module = mr_object_new (MR_OBJECT_MODULE, name);
  mr_set_string (&module->source, text);
  return module;
}

gpointer
mr_object_from_xml (MrObjectKind kind, const char *name, const char *origin, const char *text,
                    gsize length, GError **error)
{
  g_autoptr (MrXmlTree) document = NULL;
  g_autoptr (MrObject) object = NULL;
  const MrElement *root;

  if (kind == MR_OBJECT_MODULE)
    return read_module (name, origin, text, length, error);

  document = mr_xml_tree_parse (origin, text, length, error);
  root = document != NULL ? mr_xml_tree_get_root (document, mr_object_kind_get_name (kind), error)
                          : NULL;
  name = root != NULL ? mr_element_require (root, "name", error) : NULL;
  if (name == NULL)
    return NULL;
  object = mr_object_new (kind, name);
  return read_object (root, object, error) ? g_steal_pointer (&object) : NULL;
}

gboolean
mr_layout_from_xml (MrProject *project, const char *origin, const char *text, gsize length,
                    GError **error)
{
  g_autoptr (MrXmlTree) document = mr_xml_tree_parse (origin, text, length, error);
  const MrElement *root;
  const MrMapping *mapping;
  const char *name;

  if (document == NULL)
    return FALSE;
  if ((root = mr_xml_tree_get_root (document, "workflow-layout", NULL)) != NULL)
    return read_step_places (root, project, error);
  root = mr_xml_tree_get_root (document, "layout", error);
  name = root != NULL ? mr_element_require (root, "mapping", error) : NULL;
  if (name == NULL || !mr_element_check (root, MR_HOLDS_ELEMENTS, MR_ATTRIBUTES ("mapping"), error))
    return FALSE;
  mapping = mr_project_get (project, MR_OBJECT_MAPPING, name);
  for (const MrElement *child = root->children; child != NULL; child = child->next)
    if (!read_place (child, mapping, error))
      return FALSE;
  return TRUE;
}

MrMapping *
mr_components_from_xml (const char *origin, const char *text, GError **error)
{
  g_autoptr (MrXmlTree) document = mr_xml_tree_parse (origin, text, strlen (text), error);
  const MrElement *root =
      document != NULL ? mr_xml_tree_get_root (document, "components", error) : NULL;
  g_autoptr (MrMapping) mapping = mr_mapping_new (origin);

  if (root == NULL || !mr_element_check (root, MR_HOLDS_ELEMENTS, NO_ATTRIBUTES, error)
      || !read_components (root, mapping, TRUE, error))
    return NULL;
  return g_steal_pointer (&mapping);
}
