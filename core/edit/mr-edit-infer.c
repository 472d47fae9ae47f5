/* Inferred members, drawn into the mapping of their dimension as a full join with the keys of the
 * facts. They are then a part of its result, and follow both sides under every strategy. */
#include "edit/mr-edit-dimension.h"

#include "edit/mr-edit-private.h"
#include "km/mr-module.h"
#include "model/mr-layout.h"
#include "sql/mr-parse.h"

#define OPTION "inferred"
#define USUAL_COLUMN "is_inferred"

static const MrNode *
find_target (const MrAnalysis *analysis, GError **error)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  const char *name = mr_analysis_get_mapping (analysis)->object.name;
  const MrNode *target = NULL;
  guint count = 0;

  if (!mr_analysis_check (analysis, error))
    return NULL;
  for (guint i = 0; i < nodes->len; i++)
    if (((const MrNode *) nodes->pdata[i])->component->kind == MR_COMPONENT_TARGET && ++count == 1)
      target = nodes->pdata[i];
  if (count != 1 || target->key == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("To infer members, the mapping “%s” needs exactly one target, with a "
                            "key. Give it one with “millrace set %s key COLUMNS”."),
                         name, name);
  return target;
}

static gboolean
check_request (const MrNode *target, const MrModule *module, const MrDatastore *facts,
               GStrv columns, GError **error)
{
  if (!module->deletes)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The module “%s” keeps rows that left the result, so it cannot tell them "
                       "from inferred members. Use sync or scd2."),
                    module->name);
  if (g_strv_length (columns) != target->key->len)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Name one column of “%s” for each column of the key, which has %u."),
                    facts->object.name, target->key->len);
  for (guint i = 0; columns[i] != NULL; i++)
    if (mr_datastore_require (facts, columns[i], error) == NULL)
      return FALSE;
  return TRUE;
}

static char *
qualify (const MrComponent *component, const char *column)
{
  g_autofree char *qualifier = mr_format_name (component->name);
  g_autofree char *name = mr_format_name (column);

  return g_strconcat (qualifier, ".", name, NULL);
}

static void
add_conjunct (GString *condition, const char *left, const char *operator, const char * right)
{
  g_string_append_printf (condition, "%s%s %s %s", condition->len > 0 ? " AND " : "",
                          left, operator, right);
}

static MrComponent *
add_after (MrMapping *mapping, MrComponentKind kind, const char *name, const char *input)
{
  MrComponent *component = mr_mapping_add (mapping, kind, name);

  mr_component_set_input (component, 0, input);
  return component;
}

/* Returns: (transfer full): the condition that a row of the join is an inferred member. */
static char *
draw_join (MrMapping *mapping, MrComponent *target, const MrNode *node, const MrDatastore *facts,
           GStrv columns)
{
  MrComponent *source = mr_mapping_add (mapping, MR_COMPONENT_SOURCE, "facts");
  MrComponent *filter = add_after (mapping, MR_COMPONENT_FILTER, "facts_with_key", source->name);
  MrComponent *keys = add_after (mapping, MR_COMPONENT_DISTINCT, "wanted", filter->name);
  MrComponent *join = add_after (mapping, MR_COMPONENT_JOIN, "members", target->inputs->pdata[0]);
  g_autoptr (GString) present = g_string_new (NULL);
  g_autoptr (GString) match = g_string_new (NULL);
  g_autofree char *wanted = NULL;

  for (guint i = 0; columns[i] != NULL; i++)
    {
      const MrItem *mapped =
          g_array_index (node->terms, MrTerm, g_array_index (node->key, int, i)).item;
      MrItem *item = mr_component_find_item (target, MR_ITEM_COLUMN, mapped->name);
      g_autofree char *given = qualify (source, mr_datastore_find_column (facts, columns[i])->name);
      g_autofree char *name = g_strconcat (keys->name, "_", item->name, NULL);
      g_autofree char *own = mr_format_operand (item->text);

      g_free (wanted);
      wanted = qualify (keys, name);
      mr_component_add_item (keys, MR_ITEM_COLUMN, name, given);
      add_conjunct (present, given, "IS NOT", "NULL");
      add_conjunct (match, own, "=", wanted);
      g_free (item->text);
      item->text = g_strdup_printf ("coalesce(%s, %s)", wanted, own);
    }
  mr_properties_set (source->properties, "datastore", facts->object.name);
  mr_properties_set (filter->properties, "condition", present->str);
  mr_properties_set (join->properties, "type", "full");
  mr_properties_set (join->properties, "condition", match->str);
  mr_component_set_input (join, 1, keys->name);
  mr_component_set_input (target, 0, join->name);
  return g_strdup_printf ("%s IS NOT NULL AND (%s) IS NOT TRUE", wanted, match->str);
}

static void
mark_inferred (MrComponent *target, const MrModule *module, const char *condition)
{
  const MrItem *option = mr_component_find_item (target, MR_ITEM_OPTION, OPTION);
  const char *name = option != NULL ? option->text : USUAL_COLUMN;
  MrItem *column = mr_component_find_item (target, MR_ITEM_COLUMN, name);
  g_autofree char *earlier = column != NULL ? mr_format_operand (column->text) : NULL;
  g_autofree char *both =
      column != NULL ? g_strdup_printf ("%s OR (%s)", earlier, condition) : NULL;

  if (column != NULL)
    mr_set_string (&column->text, both);
  else
    mr_component_add_item (target, MR_ITEM_COLUMN, name, condition);
  if (option == NULL && mr_property_spec_find (module->options, OPTION, NULL) != NULL)
    mr_component_add_item (target, MR_ITEM_OPTION, OPTION, name);
}

/* A key that was worked out from the graph could not be, through the join. */
static void
declare_key (MrComponent *target, const MrNode *node)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *list = NULL;

  for (guint i = 0; i < node->key->len; i++)
    g_ptr_array_add (
        names,
        g_array_index (node->columns, MrScopeColumn, g_array_index (node->key, int, i)).name);
  list = mr_name_list_format ((const char *const *) names->pdata);
  mr_properties_set (target->properties, "key", list);
}

gboolean
mr_edit_infer (MrEdit *self, const char *mapping, const char *facts, const char *columns,
               GError **error)
{
  g_autoptr (MrProject) before = mr_edit_snapshot (self);
  const MrMapping *old = mr_project_find (before, MR_OBJECT_MAPPING, mapping, error);
  g_autoptr (MrAnalysis) analysis = old != NULL ? mr_analysis_new (before, old) : NULL;
  const MrNode *node = analysis != NULL ? find_target (analysis, error) : NULL;
  const MrDatastore *datastore =
      node != NULL ? mr_project_find (before, MR_OBJECT_DATASTORE, facts, error) : NULL;
  g_autoptr (MrModule) module =
      datastore != NULL
          ? mr_module_find (before, mr_component_get (node->component, "module"), error)
          : NULL;
  g_auto (GStrv) names = mr_name_list_parse (columns);
  g_autoptr (MrAnalysis) result = NULL;
  g_autofree char *condition = NULL;
  MrComponent *target;
  MrMapping *drawn;

  if (module == NULL || !check_request (node, module, datastore, names, error))
    return FALSE;
  target = mr_edit_change_component (self, mapping, node->component->name, &drawn, error);
  if (target == NULL)
    return FALSE;
  condition = draw_join (drawn, target, node, datastore, names);
  mark_inferred (target, module, condition);
  declare_key (target, node);
  mr_mapping_lay_out (drawn, before, MR_LAYOUT_UNPLACED, NULL, NULL);
  result = mr_edit_analyse (self, mapping, error);
  return result != NULL && mr_analysis_check (result, error);
}

static const MrComponent *
find_input (const MrMapping *mapping, const MrComponent *component, guint port,
            MrComponentKind kind)
{
  const char *name =
      component != NULL && port < component->inputs->len ? component->inputs->pdata[port] : NULL;
  const MrComponent *input = name != NULL ? mr_mapping_find (mapping, name) : NULL;

  return input != NULL && input->kind == kind ? input : NULL;
}

/* Returns: (nullable): the first target of @mapping, with whether it has a mark of inferred
 * members. */
static const MrComponent *
find_marked (const MrMapping *mapping, gboolean *out_marked)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *each = mapping->components->pdata[i];
      const MrItem *option = mr_component_find_item (each, MR_ITEM_OPTION, OPTION);

      if (each->kind != MR_COMPONENT_TARGET)
        continue;
      *out_marked = mr_component_find_item (each, MR_ITEM_COLUMN,
                                            option != NULL ? option->text : USUAL_COLUMN)
                    != NULL;
      return each;
    }
  return NULL;
}

/* Repeats each of the joins that draw_join() put before @successor, the innermost first. */
static gboolean
repeat_joins (MrEdit *self, const MrMapping *earlier, const MrComponent *successor, GError **error)
{
  const MrComponent *join = find_input (earlier, successor, 0, MR_COMPONENT_JOIN);
  const MrComponent *keys = find_input (earlier, join, 1, MR_COMPONENT_DISTINCT);
  const MrComponent *filter = find_input (earlier, keys, 0, MR_COMPONENT_FILTER);
  const MrComponent *source = find_input (earlier, filter, 0, MR_COMPONENT_SOURCE);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autofree char *columns = NULL;

  if (source == NULL || !mr_names (mr_component_get (join, "type"), "full"))
    return TRUE;
  for (guint i = 0; i < keys->items->len; i++)
    {
      g_autoptr (MrExpr) expr =
          mr_parse_expr (((MrItem *) keys->items->pdata[i])->text, NULL, NULL);

      if (expr != NULL && expr->kind == MR_EXPR_COLUMN)
        g_ptr_array_add (names, g_strdup (expr->name));
    }
  columns = mr_name_list_format ((const char *const *) names->pdata);
  return repeat_joins (self, earlier, join, error)
         && mr_edit_infer (self, earlier->object.name, mr_component_get (source, "datastore"),
                           columns, error);
}

gboolean
mr_edit_infer_again (MrEdit *self, const MrMapping *earlier, GError **error)
{
  const MrMapping *fresh =
      mr_project_get (mr_edit_get_draft (self), MR_OBJECT_MAPPING, earlier->object.name);
  gboolean had = FALSE, has = FALSE;
  const MrComponent *target = find_marked (earlier, &had);

  if (find_marked (fresh, &has) == NULL || has || !had
      || repeat_joins (self, earlier, target, error))
    return TRUE;
  g_prefix_error (error, _ ("Cannot keep the inferred members of “%s”. "), earlier->object.name);
  return FALSE;
}
