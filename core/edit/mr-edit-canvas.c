/* Components and the links between them. */
#include "base/mr-names.h"
#include "edit/mr-edit-private.h"
#include "edit/mr-edit-test.h"

static void
place (MrComponent *component, int x, int y)
{
  component->placed = TRUE;
  component->x = x;
  component->y = y;
}

static void
add_reuse_ports (MrComponent *component, const MrMapping *reused)
{
  for (guint i = 0; reused != NULL && i < reused->components->len; i++)
    if (((const MrComponent *) reused->components->pdata[i])->kind == MR_COMPONENT_INPUT)
      mr_component_set_input (component, component->inputs->len, "");
}

char *
mr_edit_add_component (MrEdit *self, const char *mapping, MrComponentKind kind, const char *name,
                       const char *subject, int x, int y, GError **error)
{
  MrMapping *own = mr_edit_change (self, MR_OBJECT_MAPPING, mapping, error);
  gboolean stores = kind == MR_COMPONENT_SOURCE || kind == MR_COMPONENT_TARGET;
  g_autofree char *spelled = NULL;
  MrComponent *component;

  if (own == NULL)
    return NULL;
  if (stores && subject != NULL
      && (spelled = mr_project_spell_datastore (mr_edit_get_draft (self), subject, error)) == NULL)
    return NULL;
  if (name == NULL)
    name = spelled != NULL ? strchr (spelled, '.') + 1 : subject;

  component = mr_mapping_add (own, kind, name);
  place (component, x, y);
  if (stores)
    mr_properties_set (component->properties, "datastore", spelled);
  if (kind == MR_COMPONENT_REUSE && subject != NULL)
    {
      mr_properties_set (component->properties, "mapping", subject);
      add_reuse_ports (
          component, mr_project_find (mr_edit_get_draft (self), MR_OBJECT_MAPPING, subject, NULL));
    }
  return g_strdup (component->name);
}

/* Leaves unconnected each port that names nothing in @mapping. */
static void
cut_loose_links (MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponent *component = mapping->components->pdata[i];

      for (guint port = 0; port < component->inputs->len; port++)
        if (mr_mapping_find (mapping, component->inputs->pdata[port]) == NULL)
          mr_component_set_input (component, port, "");
    }
}

static int
shift (int coordinate, int distance)
{
  return (int) CLAMP ((gint64) coordinate + distance, G_MININT, G_MAXINT);
}

GStrv
mr_edit_add_components (MrEdit *self, const char *mapping, const GPtrArray *components, int dx,
                        int dy, GError **error)
{
  MrMapping *own = mr_edit_change (self, MR_OBJECT_MAPPING, mapping, error);
  g_autoptr (MrMapping) copies = mr_mapping_new (mapping);
  g_autoptr (GHashTable) names = mr_string_table_new ();
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();
  GStrv added;

  if (own == NULL)
    return NULL;
  for (guint i = 0; i < own->components->len; i++)
    g_ptr_array_add (taken, (gpointer) mr_component_get_name (own->components->pdata[i]));

  added = g_new0 (char *, components->len + 1);
  for (guint i = 0; i < components->len; i++)
    {
      MrComponent *copy = mr_component_copy (components->pdata[i]);

      added[i] = mr_name_make_unique (taken, NULL, copy->name);
      g_ptr_array_add (taken, added[i]);
      if (!g_str_equal (added[i], copy->name))
        g_hash_table_insert (names, mr_name_fold (copy->name), g_strdup (added[i]));
      if (copy->placed)
        place (copy, shift (copy->x, dx), shift (copy->y, dy));
      g_ptr_array_add (copies->components, copy);
    }
  cut_loose_links (copies);
  mr_mapping_rename_components (copies, names);
  for (guint i = 0; i < copies->components->len; i++)
    g_ptr_array_add (own->components, mr_component_copy (copies->components->pdata[i]));
  return added;
}

gboolean
mr_edit_remove_component (MrEdit *self, const char *mapping, const char *component, GError **error)
{
  MrMapping *holder = NULL;
  MrComponent *own = mr_edit_change_component (self, mapping, component, &holder, error);

  if (own == NULL)
    return FALSE;
  g_ptr_array_remove (holder->components, own);
  cut_loose_links (holder);
  return TRUE;
}

gboolean
mr_edit_rename_component (MrEdit *self, const char *mapping, const char *component,
                          const char *new_name, GError **error)
{
  g_autoptr (GHashTable) names = mr_string_table_new ();
  MrMapping *holder = NULL;
  MrComponent *own = mr_edit_change_component (self, mapping, component, &holder, error);
  const MrComponent *other;

  if (own == NULL)
    return FALSE;
  if (mr_is_empty (new_name) || strchr (new_name, '.') != NULL
      || !g_utf8_validate (new_name, -1, NULL))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Component “%s” needs a name in UTF-8 text, without a dot."), own->name);
  other = mr_mapping_find (holder, new_name);
  if (other != NULL && other != own)
    return mr_fail (error, MR_ERROR_EXISTS,
                    _ ("Mapping “%s” has a component “%s” already. Choose another name."),
                    holder->object.name, other->name);
  if (own->kind == MR_COMPONENT_INPUT)
    mr_edit_follow_input_into_tests (self, holder->object.name, own->name, new_name);
  g_hash_table_insert (names, mr_name_fold (own->name), g_strdup (new_name));
  mr_mapping_rename_components (holder, names);
  return TRUE;
}

gboolean
mr_mapping_depends_on (const MrMapping *mapping, const MrComponent *start,
                       const MrComponent *sought)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) queue = g_ptr_array_new ();

  g_ptr_array_add (queue, (gpointer) start);
  for (guint i = 0; i < queue->len; i++)
    {
      const MrComponent *component = queue->pdata[i];

      if (component == sought)
        return TRUE;
      for (guint port = 0; port < component->inputs->len; port++)
        {
          MrComponent *input = mr_mapping_find (mapping, component->inputs->pdata[port]);

          if (input != NULL && g_hash_table_add (seen, input))
            g_ptr_array_add (queue, input);
        }
    }
  return FALSE;
}

static char *
spell_output (const MrComponent *from, const char *output, GError **error)
{
  const char *dot = strchr (output, '.');
  const MrItem *branch =
      dot != NULL ? mr_component_find_item (from, MR_ITEM_BRANCH, dot + 1) : NULL;

  if (branch != NULL)
    return g_strconcat (from->name, ".", branch->name, NULL);
  if (dot == NULL && from->kind != MR_COMPONENT_SPLIT)
    return g_strdup (from->name);
  return mr_fail_null (
      error, MR_ERROR_NOT_FOUND,
      _ ("There is no output “%s”. Name a component, or a split’s branch as SPLIT.BRANCH."),
      output);
}

static gboolean
check_port (const MrComponent *component, guint port, guint n_ports, GError **error)
{
  return port < n_ports
         || mr_fail (error, MR_ERROR_INVALID, _ ("Component “%s” has no input number %u."),
                     component->name, port + 1);
}

gboolean
mr_edit_link (MrEdit *self, const char *mapping, const char *output, const char *component,
              guint port, GError **error)
{
  MrMapping *holder = NULL;
  MrComponent *to = mr_edit_change_component (self, mapping, component, &holder, error);
  const MrComponent *from = to != NULL ? mr_mapping_require (holder, output, error) : NULL;
  g_autofree char *spelled = from != NULL ? spell_output (from, output, error) : NULL;

  if (spelled == NULL
      || !check_port (to, port,
                      to->inputs->len + (mr_component_kind_get_spec (to->kind)->variadic ? 1 : 0),
                      error))
    return FALSE;
  if (mr_mapping_depends_on (holder, from, to))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” cannot feed “%s”: rows would go round in a loop."), from->name,
                    to->name);
  mr_component_set_input (to, port, spelled);
  return TRUE;
}

gboolean
mr_edit_unlink (MrEdit *self, const char *mapping, const char *component, guint port,
                GError **error)
{
  MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);

  if (own == NULL || !check_port (own, port, own->inputs->len, error))
    return FALSE;
  if (own->kind == MR_COMPONENT_SET && own->inputs->len > 2)
    g_ptr_array_remove_index (own->inputs, port);
  else
    mr_component_set_input (own, port, "");
  return TRUE;
}

gboolean
mr_edit_move (MrEdit *self, const char *mapping, const char *component, int x, int y,
              GError **error)
{
  MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);

  if (own != NULL)
    place (own, x, y);
  return own != NULL;
}

gboolean
mr_edit_collapse (MrEdit *self, const char *mapping, const char *component, gboolean collapsed,
                  GError **error)
{
  MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);

  if (own != NULL)
    own->collapsed = collapsed;
  return own != NULL;
}
