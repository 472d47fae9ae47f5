/* Drawing a mapping from a SELECT, in place of an earlier one if there is that. */
#include "base/mr-names.h"
#include "edit/mr-edit-private.h"
#include "model/mr-select-import.h"

/* Which component of the old mapping each one of the new mapping continues. */
typedef struct
{
  const MrMapping *old;
  MrMapping *fresh;
  GHashTable *pairs; /* fresh component -> old component */
  GHashTable *used;  /* old components */
} Match;

/* The tests of likeness, from the surest down. */
typedef enum
{
  SAME_NAME_AND_INPUTS,
  SAME_INPUTS,
  SAME_NAME,
  SAME_KIND,
  N_TESTS,
} Test;

static gboolean
same_inputs (const Match *match, const MrComponent *fresh, const MrComponent *old)
{
  if (fresh->inputs->len != old->inputs->len)
    return FALSE;
  for (guint port = 0; port < fresh->inputs->len; port++)
    if (g_hash_table_lookup (match->pairs,
                             mr_mapping_find (match->fresh, fresh->inputs->pdata[port]))
        != mr_mapping_find (match->old, old->inputs->pdata[port]))
      return FALSE;
  return TRUE;
}

static gboolean
corresponds (const Match *match, const MrComponent *fresh, const MrComponent *old, Test test)
{
  gboolean stores = fresh->kind == MR_COMPONENT_SOURCE
                    || (fresh->kind == MR_COMPONENT_TARGET && test != SAME_KIND);

  if (fresh->kind != old->kind || g_hash_table_contains (match->used, old)
      || (stores
          && !mr_names (mr_component_get (old, "datastore"),
                        mr_component_get (fresh, "datastore"))))
    return FALSE;
  return ((test != SAME_NAME_AND_INPUTS && test != SAME_NAME)
          || mr_name_equal (fresh->name, old->name))
         && (test > SAME_INPUTS || same_inputs (match, fresh, old));
}

static void
pair_up (Match *match)
{
  for (Test test = 0; test < N_TESTS; test++)
    for (guint i = 0; i < match->fresh->components->len; i++)
      {
        MrComponent *fresh = match->fresh->components->pdata[i];

        for (guint j = 0;
             j < match->old->components->len && !g_hash_table_contains (match->pairs, fresh); j++)
          if (corresponds (match, fresh, match->old->components->pdata[j], test))
            {
              g_hash_table_insert (match->pairs, fresh, match->old->components->pdata[j]);
              g_hash_table_add (match->used, match->old->components->pdata[j]);
            }
      }
}

static void
inherit_names (const Match *match)
{
  g_autoptr (GHashTable) names = mr_string_table_new ();
  g_autoptr (GPtrArray) taken = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < match->old->components->len; i++)
    if (g_hash_table_contains (match->used, match->old->components->pdata[i]))
      g_ptr_array_add (taken, g_strdup (mr_component_get_name (match->old->components->pdata[i])));

  for (guint i = 0; i < match->fresh->components->len; i++)
    {
      const MrComponent *fresh = match->fresh->components->pdata[i];
      const MrComponent *old = g_hash_table_lookup (match->pairs, fresh);
      char *name =
          old != NULL ? g_strdup (old->name) : mr_name_make_unique (taken, NULL, fresh->name);

      g_ptr_array_add (taken, name);
      if (!g_str_equal (name, fresh->name))
        g_hash_table_insert (names, mr_name_fold (fresh->name), g_strdup (name));
    }
  mr_mapping_rename_components (match->fresh, names);
}

static void
inherit_target (MrComponent *fresh, const MrComponent *old, const MrTargetSettings *settings)
{
  gboolean has_order = mr_component_count_items (fresh, MR_ITEM_ORDER) > 0;
  gboolean same_module = settings->module == NULL
                         || mr_name_equal (settings->module, mr_component_get (old, "module"));

  for (const MrPropertySpec *spec = mr_properties_get_specs (old->properties); spec->name != NULL;
       spec++)
    if (spec->kind != MR_PROPERTY_DATASTORE && mr_properties_is_set (old->properties, spec->name))
      mr_properties_set (fresh->properties, spec->name, mr_component_get (old, spec->name));

  for (guint i = 0; i < old->items->len; i++)
    {
      const MrItem *item = old->items->pdata[i];

      if ((item->role == MR_ITEM_ORDER && !has_order)
          || (item->role == MR_ITEM_OPTION && same_module))
        mr_component_add_item (fresh, item->role, item->name, item->text);
    }
}

static void
inherit (MrMapping *mapping, const MrMapping *earlier, const MrTargetSettings *settings)
{
  g_autoptr (GHashTable) pairs = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  Match match = { earlier, mapping, pairs, used };

  mr_properties_free (mapping->object.properties);
  mapping->object.properties = mr_properties_copy (earlier->object.properties);
  pair_up (&match);
  inherit_names (&match);

  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponent *fresh = mapping->components->pdata[i];
      const MrComponent *old = g_hash_table_lookup (pairs, fresh);

      if (old == NULL)
        continue;
      fresh->placed = old->placed;
      fresh->x = old->x;
      fresh->y = old->y;
      fresh->collapsed = old->collapsed;
      mr_properties_set (fresh->properties, "description", mr_component_get (old, "description"));
      if (fresh->kind == MR_COMPONENT_TARGET)
        inherit_target (fresh, old, settings);
    }
}

static gboolean
apply_settings (MrEdit *self, const char *mapping, const MrTargetSettings *settings, GError **error)
{
  if (settings->key != NULL
      && !mr_edit_set_property (self, MR_OBJECT_MAPPING, mapping, "key", settings->key, error))
    return FALSE;
  if (settings->module != NULL
      && !mr_edit_set_property (self, MR_OBJECT_MAPPING, mapping, "module", settings->module,
                                error))
    return FALSE;

  for (const char *const *option = settings->options; option != NULL && *option != NULL; option++)
    {
      const char *equals = strchr (*option, '=');
      g_autofree char *property = NULL;

      if (equals == NULL || equals == *option)
        return mr_fail (error, MR_ERROR_USAGE, _ ("Write option “%s” as NAME=VALUE."), *option);
      property = g_strdup_printf ("option.%.*s", (int) (equals - *option), *option);
      if (!mr_edit_set_property (self, MR_OBJECT_MAPPING, mapping, property, equals + 1, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_edit_map (MrEdit *self, const char *name, const char *sql, const char *into,
             const MrTargetSettings *settings, GError **error)
{
  static const MrTargetSettings as_before = { 0 };
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrMapping *earlier = mr_project_find (before, MR_OBJECT_MAPPING, name, NULL);
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autofree char *target = NULL;
  MrMapping *mapping;

  if (settings == NULL)
    settings = &as_before;
  if (earlier != NULL)
    name = earlier->object.name;
  if (!mr_edit_check_free (self, MR_OBJECT_MAPPING, name,
                           mr_project_get (mr_edit_get_draft (self), MR_OBJECT_MAPPING, name),
                           error)
      || (into != NULL && (target = mr_project_spell_datastore (before, into, error)) == NULL))
    return FALSE;

  mapping = mr_mapping_from_select (before, name, sql, target, error);
  if (mapping == NULL)
    return FALSE;
  if (earlier != NULL)
    inherit (mapping, earlier, settings);
  mr_edit_store (self, mapping);
  if (!apply_settings (self, name, settings, error))
    return FALSE;

  analysis = mr_analysis_new (mr_edit_get_draft (self),
                              mr_project_get (mr_edit_get_draft (self), MR_OBJECT_MAPPING, name));
  return mr_analysis_check (analysis, error)
         && (earlier == NULL || mr_edit_infer_again (self, earlier, error));
}
