/* Renaming columns. A column keeps its qualifier as it passes through a mapping, so the component
 * that made it and its name say which one an expression means. */
#include "edit/mr-edit-private.h"
#include "edit/mr-edit-rule.h"
#include "edit/mr-edit-test.h"
#include "km/mr-module.h"
#include "sql/mr-parse.h"

typedef struct
{
  MrEdit *edit;
  const MrProject *before;
  const char *name, *new_name;
} Rename;

/* A rename within one mapping. */
typedef struct
{
  const Rename *rename;
  GPtrArray *makers; /* names of the components whose column of that name is renamed */
  const MrNode *node;
} Follow;

static gboolean
is_renamed (const Follow *follow, const MrScopeColumn *column)
{
  return column->qualifier != NULL && mr_name_equal (column->name, follow->rename->name)
         && mr_name_find (follow->makers, NULL, column->qualifier) >= 0;
}

static const char *
get_final_name (const Follow *follow, const GArray *columns, guint slot)
{
  const MrScopeColumn *column = &g_array_index (columns, MrScopeColumn, slot);

  return is_renamed (follow, column) ? follow->rename->new_name : column->name;
}

static gboolean
will_clash (const Follow *follow, const GArray *columns, guint slot)
{
  for (guint i = 0; i < columns->len; i++)
    if (i != slot
        && mr_name_equal (get_final_name (follow, columns, i),
                          get_final_name (follow, columns, slot)))
      return TRUE;
  return FALSE;
}

static void
rewrite_column (const MrExpr *expr, const char *text, const char *property, MrSplices *splices,
                gpointer data)
{
  const Follow *follow = data;
  const GArray *columns =
      g_strcmp0 (property, "scope") == 0 ? follow->node->columns : follow->node->scope;
  const MrScopeColumn *column;
  gboolean qualify;
  int slot;

  if (expr->kind != MR_EXPR_COLUMN || columns == NULL
      || (!mr_name_equal (expr->name, follow->rename->name)
          && !mr_name_equal (expr->name, follow->rename->new_name)))
    return;
  slot = mr_scope_find (columns, expr->qualifier, expr->name, NULL);
  if (slot < 0)
    return;

  /* A bare name that would come to mean two columns gains its qualifier. */
  column = &g_array_index (columns, MrScopeColumn, slot);
  qualify = expr->qualifier == NULL && will_clash (follow, columns, (guint) slot);
  if (qualify || is_renamed (follow, column))
    mr_splices_add (splices, expr->span,
                    mr_format_column (qualify || expr->qualifier != NULL ? column->qualifier : NULL,
                                      get_final_name (follow, columns, (guint) slot)));
}

/* Whether @node names a column of its own after a renamed one of its first input. */
static gboolean
inherits_name (const Follow *follow, const MrNode *node)
{
  MrComponentKind kind = node->component->kind;
  const MrNode *named = kind == MR_COMPONENT_PREVIOUS ? node->recursion : node;
  const MrNode *first;

  if ((kind != MR_COMPONENT_SET && kind != MR_COMPONENT_RECURSIVE && kind != MR_COMPONENT_PREVIOUS)
      || named == NULL || named->inputs->len == 0 || named->inputs->pdata[0] == NULL)
    return FALSE;
  first = named->inputs->pdata[0];
  for (guint i = 0; i < first->columns->len; i++)
    if (is_renamed (follow, &g_array_index (first->columns, MrScopeColumn, i)))
      return TRUE;
  return FALSE;
}

/* Rewrites the uses of the column that the components in @makers make. */
static void
follow_column (const Rename *rename, const MrMapping *mapping, GPtrArray *makers)
{
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (rename->before, mapping);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  g_autoptr (MrMapping) copy = mr_object_copy (
      mr_project_get (mr_edit_get_draft (rename->edit), MR_OBJECT_MAPPING, mapping->object.name));
  Follow follow = { rename, makers };
  gboolean changed = FALSE;

  for (guint i = 0; i < nodes->len; i++)
    {
      follow.node = nodes->pdata[i];
      if (inherits_name (&follow, follow.node)
          && mr_name_find (makers, NULL, follow.node->component->name) < 0)
        g_ptr_array_add (makers, follow.node->component->name);
      changed |= mr_component_rewrite (mr_mapping_find (copy, follow.node->component->name),
                                       rewrite_column, &follow);
    }
  if (changed)
    mr_edit_store (rename->edit, g_steal_pointer (&copy));
}

static void
replace_in_key (const Rename *rename, MrProperties *properties)
{
  g_autofree char *key =
      mr_name_list_replace (mr_properties_get (properties, "key"), rename->name, rename->new_name);

  if (key != NULL)
    mr_properties_set (properties, "key", key);
}

/* Follows the column into the settings of @target that name columns. */
static void
replace_in_target (const Rename *rename, MrComponent *target)
{
  g_autoptr (MrModule) module =
      mr_module_find (rename->before, mr_component_get (target, "module"), NULL);

  replace_in_key (rename, target->properties);
  if (mr_names (mr_component_get (target, "dated-by"), rename->name))
    mr_properties_set (target->properties, "dated-by", rename->new_name);
  for (guint i = 0; module != NULL && module->options[i].name != NULL; i++)
    {
      MrItem *option = mr_component_find_item (target, MR_ITEM_OPTION, module->options[i].name);
      MrOptionPick pick = option != NULL ? mr_module_get_pick (module, i) : MR_PICK_NOTHING;
      g_autofree char *list =
          pick == MR_PICK_VALUES
              ? mr_name_list_replace (option->text, rename->name, rename->new_name)
              : NULL;

      if (list != NULL)
        mr_set_string (&option->text, list);
      else if (pick != MR_PICK_NOTHING && mr_names (option->text, rename->name))
        mr_set_string (&option->text, rename->new_name);
    }
}

static void
rename_target_item (const Rename *rename, const MrMapping *mapping, const MrComponent *component)
{
  MrComponent *own = mr_mapping_find (mr_edit_own (rename->edit, mapping), component->name);

  mr_set_string (&mr_component_find_item (own, MR_ITEM_COLUMN, rename->name)->name,
                 rename->new_name);
  replace_in_target (rename, own);
}

/* Follows a column of @origin, a datastore or a reusable mapping, into all mappings. */
static void
follow_into_mappings (const Rename *rename, gconstpointer origin)
{
  const GPtrArray *mappings = mr_project_list (rename->before, MR_OBJECT_MAPPING);

  for (guint m = 0; m < mappings->len; m++)
    {
      const MrMapping *mapping = mappings->pdata[m];
      g_autoptr (GPtrArray) makers = g_ptr_array_new ();

      for (guint i = 0; i < mapping->components->len; i++)
        {
          const MrComponent *component = mapping->components->pdata[i];
          const char *reused = component->kind == MR_COMPONENT_REUSE
                                   ? mr_component_get (component, "mapping")
                                   : NULL;

          if (origin
              != (reused != NULL ? mr_project_find (rename->before, MR_OBJECT_MAPPING, reused, NULL)
                                 : mr_component_find_datastore (component, rename->before)))
            continue;
          g_ptr_array_add (makers, component->name);
          if (mr_component_find_item (component, MR_ITEM_COLUMN, rename->name) != NULL)
            rename_target_item (rename, mapping, component);
        }
      if (makers->len > 0)
        follow_column (rename, mapping, makers);
    }
}

static void
replace_in_names (const Rename *rename, GStrv names)
{
  for (; *names != NULL; names++)
    if (mr_name_equal (*names, rename->name))
      mr_set_string (names, rename->new_name);
}

static void
follow_into_references (const Rename *rename, const MrDatastore *datastore)
{
  const GPtrArray *datastores = mr_project_list (rename->before, MR_OBJECT_DATASTORE);

  for (guint d = 0; d < datastores->len; d++)
    {
      const MrDatastore *other = datastores->pdata[d];

      for (guint i = 0; i < other->references->len; i++)
        {
          gboolean inward = g_str_equal (((MrReference *) other->references->pdata[i])->datastore,
                                         datastore->object.name);
          MrReference *own;

          if (!inward && other != datastore)
            continue;
          own = ((MrDatastore *) mr_edit_own (rename->edit, other))->references->pdata[i];
          if (inward)
            replace_in_names (rename, own->referenced);
          if (other == datastore)
            replace_in_names (rename, own->columns);
        }
    }
}

static gboolean
check_new_name (const char *holder, const char *new_name, gboolean taken, GError **error)
{
  if (mr_is_empty (new_name) || !g_utf8_validate (new_name, -1, NULL))
    return mr_fail (error, MR_ERROR_INVALID, _ ("A column of “%s” needs a name, in UTF-8 text."),
                    holder);
  return !taken
         || mr_fail (error, MR_ERROR_EXISTS, _ ("“%s” has a “%s” already. Choose another name."),
                     holder, new_name);
}

gboolean
mr_edit_rename_column (MrEdit *self, const char *datastore, const char *column,
                       const char *new_name, GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrDatastore *holder = mr_project_find (before, MR_OBJECT_DATASTORE, datastore, error);
  const MrColumn *old = holder != NULL ? mr_datastore_require (holder, column, error) : NULL;
  const MrColumn *other = old != NULL ? mr_datastore_find_column (holder, new_name) : NULL;
  Rename rename = { self, before, NULL, new_name };
  MrDatastore *own;

  if (old == NULL
      || !check_new_name (holder->object.name, new_name, other != NULL && other != old, error))
    return FALSE;

  rename.name = old->name;
  own = mr_edit_own (self, holder);
  mr_set_string (&mr_datastore_find_column (own, old->name)->name, new_name);
  replace_in_key (&rename, own->object.properties);
  if (mr_names (mr_object_get (own, "stamp"), old->name))
    mr_properties_set (own->object.properties, "stamp", new_name);
  if (mr_names (mr_object_get (own, "flag"), old->name))
    mr_properties_set (own->object.properties, "flag", new_name);
  follow_into_references (&rename, holder);
  mr_edit_follow_column_into_tests (self, before, holder, NULL, old->name, new_name);
  mr_edit_follow_into_rules (self, before, holder, old->name, new_name);
  follow_into_mappings (&rename, holder);
  return TRUE;
}

static void
follow_branch (const Rename *rename, MrMapping *mapping, const char *split)
{
  g_autofree char *old = g_strconcat (split, ".", rename->name, NULL);
  g_autofree char *output = g_strconcat (split, ".", rename->new_name, NULL);

  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponent *component = mapping->components->pdata[i];

      for (guint port = 0; port < component->inputs->len; port++)
        if (mr_name_equal (component->inputs->pdata[port], old))
          mr_component_set_input (component, port, output);
    }
}

static gboolean
is_taken (const MrComponent *component, const MrItem *item, const char *name)
{
  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *other = component->items->pdata[i];

      if (other != item && (other->role == MR_ITEM_OPTION) == (item->role == MR_ITEM_OPTION)
          && mr_names (other->name, name))
        return TRUE;
    }
  return FALSE;
}

gboolean
mr_edit_rename_item (MrEdit *self, const char *mapping, const char *component, guint item,
                     const char *new_name, GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrMapping *holder = mr_project_find (before, MR_OBJECT_MAPPING, mapping, error);
  const MrComponent *maker = holder != NULL ? mr_mapping_require (holder, component, error) : NULL;
  const MrItem *old = maker != NULL ? mr_component_require_item (maker, item, error) : NULL;
  g_autoptr (GPtrArray) makers = g_ptr_array_new ();
  Rename rename = { self, before, NULL, new_name };
  const MrDatastore *datastore;
  MrMapping *own;

  if (old == NULL
      || !check_new_name (maker->name, new_name,
                          new_name != NULL && is_taken (maker, old, new_name), error))
    return FALSE;
  if (old->role == MR_ITEM_ORDER || old->role == MR_ITEM_ROW)
    return mr_fail (error, MR_ERROR_INVALID, _ ("The orders and rows of “%s” have no names."),
                    maker->name);

  rename.name = old->name;
  datastore = mr_component_find_datastore (maker, before);
  if (old->role == MR_ITEM_COLUMN && old->name != NULL && datastore != NULL
      && mr_datastore_is_generated (datastore)
      && mr_datastore_find_column (datastore, old->name) != NULL)
    return mr_edit_rename_column (self, datastore->object.name, old->name, new_name, error);

  own = mr_edit_own (self, holder);
  mr_set_string (&((MrItem *) mr_mapping_find (own, maker->name)->items->pdata[item])->name,
                 new_name);
  if (old->name == NULL || old->role == MR_ITEM_OPTION || maker->kind == MR_COMPONENT_UNPIVOT)
    return TRUE;
  if (old->role == MR_ITEM_BRANCH)
    {
      follow_branch (&rename, own, maker->name);
      return TRUE;
    }

  if (maker->kind == MR_COMPONENT_TARGET)
    replace_in_target (&rename, mr_mapping_find (own, maker->name));
  g_ptr_array_add (makers, maker->name);
  follow_column (&rename, holder, makers);
  if (maker->kind == MR_COMPONENT_INPUT || maker->kind == MR_COMPONENT_OUTPUT)
    mr_edit_follow_column_into_tests (self, before, holder,
                                      maker->kind == MR_COMPONENT_INPUT ? maker->name : NULL,
                                      old->name, new_name);
  if (maker->kind == MR_COMPONENT_OUTPUT)
    follow_into_mappings (&rename, holder);
  return TRUE;
}
