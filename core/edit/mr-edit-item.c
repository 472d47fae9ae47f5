/* The items of components. */
#include "base/mr-names.h"
#include "edit/mr-edit-private.h"
#include "sql/mr-parse.h"

static char *
dup_free_name (const MrComponent *component, MrItemRole role, const char *name)
{
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();

  if (role == MR_ITEM_ORDER || role == MR_ITEM_ROW)
    return NULL;
  for (guint i = 0; i < component->items->len; i++)
    {
      MrItem *item = component->items->pdata[i];

      if (item->name != NULL && (item->role == MR_ITEM_OPTION) == (role == MR_ITEM_OPTION))
        g_ptr_array_add (taken, item->name);
    }
  return mr_name_make_unique (taken, NULL,
                              mr_is_empty (name) ? mr_item_role_get_name (role) : name);
}

static int
insert_item (MrComponent *component, MrItemRole role, const char *name, const char *text)
{
  g_autofree char *unique = dup_free_name (component, role, name);
  guint index = component->items->len;

  while (index > 0 && ((const MrItem *) component->items->pdata[index - 1])->role > role)
    index--;
  g_ptr_array_insert (component->items, (int) index, mr_item_new (role, unique, text));
  return (int) index;
}

int
mr_edit_add_item (MrEdit *self, const char *mapping, const char *component, MrItemRole role,
                  const char *name, const char *text, GError **error)
{
  MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);

  if (own == NULL)
    return -1;
  if ((mr_component_kind_get_spec (own->kind)->roles & (1U << role)) != 0)
    return insert_item (own, role, name, text);
  mr_fail (error, MR_ERROR_INVALID, _ ("Component “%s” takes no %s."), own->name,
           mr_item_role_get_name (role));
  return -1;
}

gboolean
mr_edit_set_item (MrEdit *self, const char *mapping, const char *component, guint item,
                  const char *text, GError **error)
{
  MrComponent *holder = mr_edit_change_component (self, mapping, component, NULL, error);
  MrItem *own = holder != NULL ? mr_component_require_item (holder, item, error) : NULL;

  if (own != NULL)
    mr_set_string (&own->text, text != NULL ? text : "");
  return own != NULL;
}

static void
unlink_branch (MrMapping *mapping, const MrComponent *split, const char *branch)
{
  g_autofree char *output = g_strconcat (split->name, ".", branch, NULL);

  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponent *component = mapping->components->pdata[i];

      for (guint port = 0; port < component->inputs->len; port++)
        if (mr_name_equal (component->inputs->pdata[port], output))
          mr_component_set_input (component, port, "");
    }
}

gboolean
mr_edit_remove_item (MrEdit *self, const char *mapping, const char *component, guint item,
                     GError **error)
{
  MrMapping *graph = NULL;
  MrComponent *holder = mr_edit_change_component (self, mapping, component, &graph, error);
  const MrItem *own = holder != NULL ? mr_component_require_item (holder, item, error) : NULL;

  if (own == NULL)
    return FALSE;
  if (own->role == MR_ITEM_BRANCH && own->name != NULL)
    unlink_branch (graph, holder, own->name);
  g_ptr_array_remove_index (holder->items, item);
  return TRUE;
}

gboolean
mr_edit_move_item (MrEdit *self, const char *mapping, const char *component, guint item, guint to,
                   GError **error)
{
  MrComponent *holder = mr_edit_change_component (self, mapping, component, NULL, error);

  if (holder == NULL || mr_component_require_item (holder, item, error) == NULL
      || mr_component_require_item (holder, to, error) == NULL)
    return FALSE;
  g_ptr_array_insert (holder->items, (int) to, g_ptr_array_steal_index (holder->items, item));
  return TRUE;
}

static void
fill_column (MrComponent *target, const char *name, const char *text)
{
  MrItem *item = mr_component_find_item (target, MR_ITEM_COLUMN, name);

  if (item == NULL)
    insert_item (target, MR_ITEM_COLUMN, name, text);
  else if (*item->text == '\0')
    mr_set_string (&item->text, text);
}

static void
fill_existing (MrComponent *target, const MrDatastore *datastore, const GArray *scope)
{
  g_autoptr (GHashTable) loose = mr_string_table_new ();

  for (guint i = scope->len; i-- > 0;)
    {
      const MrScopeColumn *column = &g_array_index (scope, MrScopeColumn, i);

      g_hash_table_insert (loose, mr_name_squeeze (column->name),
                           mr_format_column (column->qualifier, column->name));
    }
  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const char *name = mr_column_get_name (datastore->columns->pdata[i]);
      int slot = mr_scope_find (scope, NULL, name, NULL);
      const MrScopeColumn *column = slot >= 0 ? &g_array_index (scope, MrScopeColumn, slot) : NULL;
      g_autofree char *key = mr_name_squeeze (name);
      g_autofree char *text = column != NULL ? mr_format_column (column->qualifier, column->name)
                                             : g_strdup (g_hash_table_lookup (loose, key));

      if (text != NULL)
        fill_column (target, name, text);
    }
}

/* Columns that share a name, as after a join, are all kept: the later ones as QUALIFIER_NAME. */
static void
fill_generated (MrComponent *target, const GArray *scope)
{
  g_autoptr (GHashTable) seen = mr_string_table_new ();

  for (guint i = 0; i < scope->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (scope, MrScopeColumn, i);
      g_autofree char *text = mr_format_column (column->qualifier, column->name);
      g_autofree char *longer = g_strconcat (column->qualifier, "_", column->name, NULL);

      if (!column->shadowed)
        fill_column (target,
                     g_hash_table_insert (seen, mr_name_fold (column->name), NULL) ? column->name
                                                                                   : longer,
                     text);
    }
}

gboolean
mr_edit_auto_map (MrEdit *self, const char *mapping, const char *target, GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  MrComponent *own = mr_edit_change_component (self, mapping, target, NULL, error);
  g_autoptr (MrAnalysis) analysis = NULL;
  const MrDatastore *datastore;
  const MrNode *node;

  if (own == NULL)
    return FALSE;
  if ((mr_component_kind_get_spec (own->kind)->roles & (1U << MR_ITEM_COLUMN)) == 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Component “%s” has no columns of its own to fill."), own->name);

  analysis = mr_analysis_new (before, mr_project_find (before, MR_OBJECT_MAPPING, mapping, NULL));
  node = mr_analysis_find_node (analysis, own->name);
  datastore = mr_component_find_datastore (own, before);
  if (node == NULL)
    return TRUE;
  if (datastore != NULL && !mr_datastore_is_generated (datastore))
    fill_existing (own, datastore, node->scope);
  else
    fill_generated (own, node->scope);
  return TRUE;
}
