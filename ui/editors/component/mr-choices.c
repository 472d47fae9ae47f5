#include "editors/component/mr-choices.h"

#include "km/mr-module.h"
#include "sql/mr-parse.h"

static GPtrArray *
choose_objects (MrSubject *subject, MrObjectKind kind)
{
  const GPtrArray *objects =
      mr_project_list (mr_document_get_project (mr_subject_get_document (subject)), kind);
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < objects->len; i++)
    {
      const MrObject *object = objects->pdata[i];

      if (kind != MR_OBJECT_MAPPING
          || (mr_mapping_is_reusable (objects->pdata[i])
              && !g_str_equal (object->name, mr_subject_get_mapping_name (subject))))
        mr_entries_add (entries, (int) i, object->name, mr_object_get (object, "description"));
    }
  return entries;
}

GPtrArray *
mr_choose_datastores (MrSubject *subject)
{
  return choose_objects (subject, MR_OBJECT_DATASTORE);
}

GPtrArray *
mr_choose_connections (MrSubject *subject)
{
  return choose_objects (subject, MR_OBJECT_CONNECTION);
}

GPtrArray *
mr_choose_reusable_mappings (MrSubject *subject)
{
  return choose_objects (subject, MR_OBJECT_MAPPING);
}

GPtrArray *
mr_choose_integrate_modules (MrSubject *subject)
{
  g_autoptr (GPtrArray) modules =
      mr_module_list (mr_document_get_project (mr_subject_get_document (subject)));
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < modules->len; i++)
    {
      const MrModule *module = modules->pdata[i];

      if (module->kind == MR_MODULE_INTEGRATE)
        mr_entries_add (entries, (int) i, module->name,
                        *module->description != '\0' ? _ (module->description) : "");
    }
  return entries;
}

static void
add_outputs (GPtrArray *entries, const MrComponent *component)
{
  const char *kind = _ (mr_component_kind_get_spec (component->kind)->title);

  if (component->kind != MR_COMPONENT_SPLIT)
    mr_entries_add (entries, (int) entries->len, component->name, NULL)->note = g_strdup (kind);
  for (guint i = 0; component->kind == MR_COMPONENT_SPLIT && i < component->items->len; i++)
    {
      g_autofree char *branch = g_strconcat (
          component->name, ".", ((const MrItem *) component->items->pdata[i])->name, NULL);

      mr_entries_add (entries, (int) entries->len, branch, NULL)->note = g_strdup (kind);
    }
}

GPtrArray *
mr_choose_outputs (MrSubject *subject)
{
  const GPtrArray *components =
      mr_analysis_get_mapping (mr_subject_get_analysis (subject))->components;
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < components->len; i++)
    {
      const MrComponent *component = components->pdata[i];

      if (component != mr_subject_get_node (subject)->component
          && component->kind != MR_COMPONENT_TARGET && component->kind != MR_COMPONENT_OUTPUT)
        add_outputs (entries, component);
    }
  mr_entries_add (entries, MR_CHOICE_NONE, _ ("Disconnect"), NULL);
  return entries;
}

GPtrArray *
mr_choose_recursions (MrSubject *subject)
{
  const GPtrArray *components =
      mr_analysis_get_mapping (mr_subject_get_analysis (subject))->components;
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < components->len; i++)
    if (((const MrComponent *) components->pdata[i])->kind == MR_COMPONENT_RECURSIVE)
      add_outputs (entries, components->pdata[i]);
  return entries;
}

GPtrArray *
mr_choose_strategies (MrSubject *subject)
{
  GPtrArray *entries = mr_entries_new ();

  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy < MR_N_STRATEGIES; strategy++)
    mr_entries_add (entries, (int) strategy, mr_strategy_get_name (strategy),
                    _ (mr_strategy_get_spec (strategy)->latency));
  return entries;
}

GPtrArray *
mr_choose_types (MrSubject *subject)
{
  static const char *const types[][2] = {
    { "text", N_ ("Words of any length") },
    { "integer", N_ ("A whole number") },
    { "decimal(15,2)", N_ ("An exact number with two decimals") },
    { "float", N_ ("An approximate number") },
    { "boolean", N_ ("True or false") },
    { "date", N_ ("A day") },
    { "time", N_ ("A time of day") },
    { "timestamp", N_ ("A day and a time") },
    { "timestamptz", N_ ("A moment, the same in every time zone") },
    { "uuid", N_ ("A universally unique identifier") },
    { "json", N_ ("A JSON document") },
    { "bytes", N_ ("Binary data") },
  };
  GPtrArray *entries = mr_entries_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    mr_entries_add (entries, (int) i, types[i][0], _ (types[i][1]));
  return entries;
}

static GPtrArray *
choose_own_columns (MrSubject *subject, guint kinds)
{
  const GArray *columns = mr_subject_get_node (subject)->columns;
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (columns, MrScopeColumn, i);

      if ((kinds & (1U << column->type.kind)) != 0)
        mr_entries_add (entries, (int) i, column->name, NULL)->note =
            mr_type_to_string (column->type);
    }
  mr_entries_add (entries, MR_CHOICE_NONE, _ ("None"), NULL);
  return entries;
}

GPtrArray *
mr_choose_times (MrSubject *subject)
{
  return choose_own_columns (subject, 1U << MR_KIND_DATE | 1U << MR_KIND_TIMESTAMP
                                          | 1U << MR_KIND_TIMESTAMPTZ);
}

GPtrArray *
mr_choose_flags (MrSubject *subject)
{
  return choose_own_columns (subject, 1U << MR_KIND_BOOLEAN);
}

static void
add_column (GPtrArray *entries, const GArray *columns, guint index)
{
  const MrScopeColumn *column = &g_array_index (columns, MrScopeColumn, index);
  g_autofree char *text = mr_format_column (column->qualifier, column->name);

  mr_entries_add (entries, (int) index, text, NULL)->note =
      column->type.kind != MR_KIND_NULL ? mr_type_to_string (column->type) : NULL;
}

GPtrArray *
mr_choose_columns (const GArray *columns)
{
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < columns->len; i++)
    add_column (entries, columns, i);
  return entries;
}

GPtrArray *
mr_choose_slots (const MrNode *node, const MrRecipe *recipe)
{
  GPtrArray *entries = mr_entries_new ();

  if (mr_recipe_takes (recipe, node, MR_ALL_ROWS))
    mr_entries_add (entries, MR_ALL_ROWS, _ ("All rows"), NULL);
  for (guint i = 0; i < node->scope->len; i++)
    if (mr_recipe_takes (recipe, node, (int) i))
      add_column (entries, node->scope, i);
  return entries;
}
