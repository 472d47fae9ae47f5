#include "run/review/mr-parts.h"

#include "model/mr-workflow.h"
#include "store/mr-object-xml.h"

static const char *
get_identifying_attribute (const MrElement *self)
{
  static const char *const attributes[] = { "name", "context", "component", "step", "datastore" };

  for (gsize i = 0; i < G_N_ELEMENTS (attributes); i++)
    if (mr_element_get (self, attributes[i]) != NULL)
      return attributes[i];
  return NULL;
}

const char *
mr_element_get_identity (const MrElement *self)
{
  const char *attribute = get_identifying_attribute (self);

  return attribute != NULL ? mr_element_get (self, attribute) : NULL;
}

const char *
mr_element_get_value (const MrElement *self)
{
  return self->children == NULL ? self->text : "";
}

static void
part_free (gpointer data)
{
  MrPart *self = data;

  g_free (self->key);
  g_ptr_array_unref (self->elements);
  g_free (self);
}

MrParts *
mr_parts_new (const MrElement *parent)
{
  MrParts *self = g_new0 (MrParts, 1);
  g_autoptr (GHashTable) repeats = g_hash_table_new (NULL, NULL);

  self->list = g_ptr_array_new_with_free_func (part_free);
  self->by_key = g_hash_table_new (g_str_hash, g_str_equal);
  for (const MrElement *child = parent != NULL ? parent->children : NULL; child != NULL;
       child = child->next)
    {
      const char *identity = mr_element_get_identity (child);
      /* Two foreign keys to one datastore differ in their columns. */
      g_autofree char *key =
          g_strjoin ("\n", child->name, identity, mr_element_get (child, "columns"), NULL);
      MrPart *part = g_hash_table_lookup (self->by_key, key);

      /* A half-drawn component may have two columns of one name. */
      if (part != NULL && identity != NULL)
        {
          guint count = GPOINTER_TO_UINT (g_hash_table_lookup (repeats, part)) + 1;

          g_hash_table_insert (repeats, part, GUINT_TO_POINTER (count));
          g_free (key);
          key = g_strdup_printf ("%u\n%s", count, part->key);
          part = NULL;
        }
      if (part == NULL)
        {
          part = g_new (MrPart, 1);
          *part = (MrPart){ g_steal_pointer (&key), g_ptr_array_new () };
          g_ptr_array_add (self->list, part);
          g_hash_table_insert (self->by_key, part->key, part);
        }
      g_ptr_array_add (part->elements, (gpointer) child);
    }
  return self;
}

void
mr_parts_free (MrParts *self)
{
  g_hash_table_unref (self->by_key);
  g_ptr_array_unref (self->list);
  g_free (self);
}

const MrPart *
mr_parts_find (const MrParts *self, const MrPart *part)
{
  return g_hash_table_lookup (self->by_key, part->key);
}

static const MrPart *
next_shared (const MrParts *self, guint *index, const MrParts *other, const char *element)
{
  while (*index < self->list->len)
    {
      const MrPart *part = self->list->pdata[(*index)++];

      if (mr_parts_find (other, part) != NULL
          && (element == NULL || mr_element_is (mr_part_get_first (part), element)))
        return part;
    }
  return NULL;
}

gboolean
mr_parts_agree_on_order (const MrParts *a, const MrParts *b, const char *element)
{
  guint i = 0, j = 0;
  const MrPart *part;

  while ((part = next_shared (a, &i, b, element)) != NULL)
    if (mr_parts_find (b, part) != next_shared (b, &j, a, element))
      return FALSE;
  return TRUE;
}

const MrElement *
mr_part_get_first (const MrPart *self)
{
  return self->elements->pdata[0];
}

static gboolean
has_attributes_of (const MrElement *self, const MrElement *other, const char *except)
{
  for (const char **pair = other->attributes; *pair != NULL; pair += 2)
    if (g_strcmp0 (pair[0], except) != 0
        && g_strcmp0 (pair[1], mr_element_get (self, pair[0])) != 0)
      return FALSE;
  return TRUE;
}

gboolean
mr_element_equal (const MrElement *a, const MrElement *b, const char *except)
{
  if (!mr_element_is (a, b->name) || !has_attributes_of (a, b, except)
      || !has_attributes_of (b, a, except)
      || !g_str_equal (mr_element_get_value (a), mr_element_get_value (b)))
    return FALSE;
  for (a = a->children, b = b->children; a != NULL && b != NULL; a = a->next, b = b->next)
    if (!mr_element_equal (a, b, NULL))
      return FALSE;
  return a == b;
}

gboolean
mr_part_equal (const MrPart *a, const MrPart *b)
{
  if (a == NULL || b == NULL || a->elements->len != b->elements->len)
    return a == b;
  for (guint i = 0; i < a->elements->len; i++)
    if (!mr_element_equal (a->elements->pdata[i], b->elements->pdata[i], NULL))
      return FALSE;
  return TRUE;
}

GPtrArray *
mr_elements_list_attributes (const MrElement *a, const MrElement *b)
{
  GPtrArray *names = g_ptr_array_new ();

  for (const char **pair = a->attributes; *pair != NULL; pair += 2)
    g_ptr_array_add (names, (char *) pair[0]);
  for (const char **pair = b->attributes; *pair != NULL; pair += 2)
    if (mr_element_get (a, pair[0]) == NULL)
      g_ptr_array_add (names, (char *) pair[0]);
  return names;
}

/* At depth 0 the element's own name is left out, as the sentence above the summary has it. */
static void
summarize (const MrElement *self, GString *out, int depth)
{
  const char *naming = get_identifying_attribute (self);
  const char *separator = "";

  if (out->len > 0)
    g_string_append_c (out, '\n');
  if (depth > 0)
    {
      g_string_append_printf (out, "%*s%s", 2 * (depth - 1), "", self->name);
      if (naming != NULL)
        g_string_append_printf (out, " %s", mr_element_get (self, naming));
      separator = ": ";
    }
  if (*mr_element_get_value (self) != '\0')
    {
      g_string_append_printf (out, "%s%s", separator, self->text);
      separator = "; ";
    }
  for (const char **pair = self->attributes; *pair != NULL; pair += 2)
    if (g_strcmp0 (pair[0], naming) != 0)
      {
        g_string_append_printf (out, "%s%s %s", separator, pair[0], pair[1]);
        separator = "; ";
      }
  for (const MrElement *child = self->children; child != NULL; child = child->next)
    summarize (child, out, depth + 1);
}

char *
mr_element_summarize (const MrElement *self)
{
  GString *out = g_string_new (NULL);

  summarize (self, out, 0);
  return g_string_free (out, FALSE);
}

char *
mr_part_summarize (const MrPart *self)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; self != NULL && i < self->elements->len; i++)
    summarize (self->elements->pdata[i], out, 0);
  return g_string_free (out, self == NULL);
}

void
mr_element_write (const MrElement *self, GString *xml, int depth)
{
  gsize mark;

  mr_xml_open (xml, depth, self->name);
  for (const char **pair = self->attributes; *pair != NULL; pair += 2)
    mr_xml_attribute (xml, pair[0], pair[1]);
  if (self->children == NULL)
    {
      mr_xml_close_text (xml, self->name, self->text);
      return;
    }
  mark = mr_xml_enter (xml);
  for (const MrElement *child = self->children; child != NULL; child = child->next)
    mr_element_write (child, xml, depth + 1);
  mr_xml_leave (xml, depth, self->name, mark);
}

static const char *
get_name_within (const MrWhere *self, MrObjectKind kind)
{
  return self->object->kind == kind && self->parent != NULL && self->parent->parent == NULL
             ? mr_element_get (self->element, "name")
             : NULL;
}

static const MrComponentSpec *
find_component_spec (const MrWhere *self)
{
  for (guint kind = 0;
       get_name_within (self, MR_OBJECT_MAPPING) != NULL && kind < MR_N_COMPONENT_KINDS; kind++)
    if (mr_element_is (self->element, mr_component_kind_get_spec (kind)->name))
      return mr_component_kind_get_spec (kind);
  return NULL;
}

const MrPropertySpec *
mr_where_find_spec (const MrWhere *self, const char *name)
{
  const MrComponentSpec *component = find_component_spec (self);
  const MrPropertySpec *specs =
      self->parent == NULL ? mr_object_kind_get_specs (self->object->kind) : NULL;

  if (component != NULL)
    {
      specs = component->properties;
      name = name != NULL ? name : component->body;
    }
  for (guint kind = 0; get_name_within (self, MR_OBJECT_WORKFLOW) != NULL && kind < MR_N_WORK_KINDS;
       kind++)
    if (g_strcmp0 (mr_element_get (self->element, "kind"), mr_work_kind_get_spec (kind)->name) == 0)
      specs = mr_work_kind_get_spec (kind)->properties;
  for (; specs != NULL && specs->name != NULL; specs++)
    if (g_strcmp0 (specs->name, name) == 0)
      return specs;
  return NULL;
}

/* People know a join by the table that it brings in. */
static char *
describe_by_table (const MrWhere *self)
{
  gboolean is_join = mr_element_is (self->element, "join");
  const char *input = mr_element_get (self->element, is_join ? "right" : "table");
  const MrComponent *source = input != NULL && find_component_spec (self) != NULL
                                  ? mr_mapping_find ((const MrMapping *) self->object, input)
                                  : NULL;
  const char *datastore = source != NULL && source->kind == MR_COMPONENT_SOURCE
                              ? mr_component_get (source, "datastore")
                              : NULL;
  const char *dot = datastore != NULL ? strchr (datastore, '.') : NULL;

  if (dot == NULL)
    return NULL;
  return g_strdup_printf (is_join ? _ ("the join to %s") : _ ("the lookup in %s"), dot + 1);
}

static char *
describe_alone (const MrElement *element)
{
  static const struct
  {
    const char *element, *unnamed, *named;
  } phrases[] = {
    { "column", NULL, N_ ("the column “%s”") },
    { "group", N_ ("the grouping"), N_ ("the grouping column “%s”") },
    { "branch", NULL, N_ ("the branch “%s”") },
    { "option", NULL, N_ ("the option “%s”") },
    { "order", N_ ("the order"), NULL },
    { "row", N_ ("the list of rows"), NULL },
    { "from", N_ ("the list of inputs"), NULL },
    { "rule", NULL, N_ ("the rule “%s”") },
    { "reference", NULL, N_ ("the foreign key to “%s”") },
    { "step", NULL, N_ ("the step “%s”") },
    { "place", NULL, N_ ("the place of “%s”") },
    { "url", N_ ("the URL"), N_ ("the URL for the context “%s”") },
    { "value", N_ ("the value"), N_ ("the value for the context “%s”") },
  };
  const char *identity = mr_element_get_identity (element);

  for (gsize i = 0; i < G_N_ELEMENTS (phrases); i++)
    {
      const char *phrase = identity != NULL ? phrases[i].named : phrases[i].unnamed;

      if (phrase != NULL && mr_element_is (element, phrases[i].element))
        {
          GString *words = g_string_new (_ (phrase));

          g_string_replace (words, "%s", identity != NULL ? identity : "", 1);
          return g_string_free (words, FALSE);
        }
    }
  return identity != NULL ? g_strdup_printf (_ ("the %s “%s”"), _ (element->name), identity)
                          : g_strdup_printf (_ ("the %s"), _ (element->name));
}

/* Takes @words. */
static char *
qualify (char *words, const MrWhere *holder)
{
  g_autofree char *own = words;
  g_autofree char *whole = holder->parent != NULL ? mr_where_describe (holder) : NULL;

  return whole != NULL ? g_strdup_printf (_ ("%s of %s"), own, whole) : g_steal_pointer (&own);
}

char *
mr_where_describe (const MrWhere *self)
{
  char *words;

  if (self->parent == NULL)
    return g_strdup_printf (_ ("the %s"), _ (mr_object_kind_get_name (self->object->kind)));
  if (mr_element_get_identity (self->element) == NULL
      && mr_where_find_spec (self->parent, self->element->name) != NULL)
    return mr_where_describe_property (self->parent, self->element->name);
  words = describe_by_table (self);
  return words != NULL ? words : qualify (describe_alone (self->element), self->parent);
}

char *
mr_where_describe_property (const MrWhere *self, const char *name)
{
  const MrPropertySpec *spec = mr_where_find_spec (self, name);
  const MrComponentSpec *component = find_component_spec (self);

  if (spec != NULL && g_str_equal (spec->name, "condition"))
    return qualify (g_strdup (_ ("the condition")), self);
  if (spec != NULL)
    return qualify (g_strdup_printf (_ ("“%s”"), _ (spec->title)), self);
  if (name == NULL)
    return mr_where_describe (self);
  if (g_str_equal (name, "type"))
    return qualify (g_strdup (_ ("the type")), self);
  if (g_str_equal (name, "input"))
    return qualify (g_strdup (_ ("the input")), self);
  if (component != NULL && g_strv_contains (component->ports, name))
    return qualify (g_strdup_printf (_ ("the input “%s”"), name), self);
  return qualify (g_strdup_printf (_ ("“%s”"), name), self);
}

MrXmlTree *
mr_object_to_tree (gconstpointer object, const MrElement **out_root)
{
  const MrObject *self = object;
  g_autofree char *xml = self->kind != MR_OBJECT_MODULE ? mr_object_to_xml (self) : NULL;
  MrXmlTree *tree = xml != NULL ? mr_xml_tree_parse (self->name, xml, strlen (xml), NULL) : NULL;

  *out_root =
      tree != NULL ? mr_xml_tree_get_root (tree, mr_object_kind_get_name (self->kind), NULL) : NULL;
  return tree;
}
