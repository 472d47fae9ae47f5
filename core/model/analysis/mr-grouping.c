/* Components that make one row of several: aggregate, distinct and pivot. */
#include "model/analysis/mr-analysis-private.h"

#define GROUPED ((MrReading){ .allow = MR_ALLOW_AGGREGATE, .grouped = TRUE })

/* The first @n_groups columns tell the rows apart. So does any key of the input among them. */
static void
find_grouped_facts (MrWork *self, guint n_groups)
{
  if (!self->node.valid)
    return;
  self->facts = mr_work_project_facts (self);
  mr_facts_add_leading_key (self->facts, n_groups);
}

void
mr_analyse_aggregate (MrWork *self)
{
  MrPlace having = mr_work_at_property (self, "having");
  MrReading reading = GROUPED;

  reading.own_names = TRUE;
  mr_work_add_terms (self, MR_ITEM_GROUP, (MrReading){ 0 });
  mr_work_add_terms (self, MR_ITEM_COLUMN, reading);
  if (!mr_is_blank (having.text))
    self->node.condition = mr_work_read_condition (self, having, reading);
  find_grouped_facts (self, self->node.groups->len);
}

static void
analyse_distinct_on (MrWork *self)
{
  g_autoptr (GArray) key = mr_ints_new ();

  mr_work_pass_input (self, 0, FALSE);
  for (guint i = 0; i < self->node.component->items->len; i++)
    {
      MrTerm term = { mr_work_get_item (self, i), NULL };
      int slot;

      if (term.item->role != MR_ITEM_GROUP)
        continue;
      term.expr = mr_work_read (self, mr_work_at_item (self, i), (MrReading){ 0 });
      g_array_append_val (self->node.groups, term);

      slot = term.expr != NULL ? mr_facts_get_origin (term.expr) : MR_ORIGIN_COMPUTED;
      if (slot >= 0)
        g_array_append_val (key, slot);
    }
  mr_work_read_order (self);
  if (!self->node.valid)
    return;

  self->facts = mr_work_project_facts (self);
  if (key->len == self->node.groups->len)
    mr_facts_add_key (self->facts, key);
}

void
mr_analyse_distinct (MrWork *self)
{
  const MrComponent *component = self->node.component;
  gboolean has_groups = mr_component_count_items (component, MR_ITEM_GROUP) > 0;
  gboolean has_columns = mr_component_count_items (component, MR_ITEM_COLUMN) > 0;

  if (has_groups && has_columns)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("It has both columns and groups. Keep the columns for their distinct values, "
                     "or the groups for the first row of each."));
  else if (!has_groups && mr_component_count_items (component, MR_ITEM_ORDER) > 0)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("Its order picks the first row of each group, but it has no group. Add one, "
                     "or remove the order."));

  if (has_groups)
    {
      analyse_distinct_on (self);
      return;
    }
  if (has_columns)
    mr_work_add_terms (self, MR_ITEM_COLUMN, (MrReading){ 0 });
  else
    mr_work_pass_input (self, 0, FALSE);
  find_grouped_facts (self, self->node.columns->len);
}

static MrExpr *
filter_aggregate (MrExpr *expr, gpointer test)
{
  MrExpr *copy;

  if (!mr_expr_is_aggregate (expr))
    return NULL;

  copy = mr_expr_copy (expr);
  copy->filter = copy->filter != NULL ? mr_expr_call ("and", copy->filter, mr_expr_ref (test), NULL)
                                      : mr_expr_ref (test);
  return copy;
}

static gboolean
find_aggregate (MrExpr *expr, gpointer data)
{
  *(gboolean *) data |= mr_expr_is_aggregate (expr);
  return TRUE;
}

static MrExpr *
read_pivot_value (MrWork *self)
{
  MrPlace place = mr_work_at_property (self, "value");
  g_autoptr (MrExpr) value = mr_work_read (self, place, GROUPED);
  gboolean aggregates = FALSE;

  if (value == NULL)
    return NULL;

  mr_expr_walk (value, find_aggregate, &aggregates);
  if (aggregates)
    return g_steal_pointer (&value);
  mr_work_fail (self, place, MR_ERROR_INVALID,
                _ ("Several rows can go to one cell. Use an aggregate, such as sum() or max()."));
  return NULL;
}

/* Returns: (transfer full) (nullable): the condition that sends a row to the column of @item. */
static MrExpr *
read_pivot_test (MrWork *self, guint item, MrExpr *parsed_on)
{
  MrPlace place = mr_work_at_item (self, item);
  g_autoptr (MrExpr) parsed = mr_work_parse (self, place);
  g_autoptr (MrExpr) constant =
      parsed != NULL ? mr_work_check (self, place, parsed, mr_reading_of_constants ()) : NULL;
  g_autoptr (MrExpr) test = NULL;

  if (constant == NULL || parsed_on == NULL)
    return NULL;

  test = mr_expr_new (MR_EXPR_CALL);
  test->name = g_strdup (constant->nullable ? "is not distinct from" : "=");
  test->span = parsed->span;
  if (test->args == NULL)
    test->args = mr_exprs_new ();
  g_ptr_array_add (test->args, mr_expr_ref (parsed_on));
  g_ptr_array_add (test->args, mr_expr_ref (parsed));
  return mr_work_check (self, place, test, (MrReading){ 0 });
}

void
mr_analyse_pivot (MrWork *self)
{
  MrPlace place = mr_work_at_property (self, "on");
  g_autoptr (MrExpr) parsed_on = mr_work_parse (self, place);
  g_autoptr (MrExpr) on =
      parsed_on != NULL ? mr_work_check (self, place, parsed_on, (MrReading){ 0 }) : NULL;
  g_autoptr (MrExpr) value = NULL;

  mr_work_add_terms (self, MR_ITEM_GROUP, (MrReading){ 0 });
  value = read_pivot_value (self);
  mr_work_require_items (self, MR_ITEM_COLUMN);

  for (guint i = 0; i < self->node.component->items->len; i++)
    {
      g_autoptr (MrExpr) test = NULL;

      if (mr_work_get_item (self, i)->role != MR_ITEM_COLUMN)
        continue;
      test = read_pivot_test (self, i, on != NULL ? parsed_on : NULL);
      mr_work_add_term (
          self, i,
          test != NULL && value != NULL ? mr_expr_rewrite (value, filter_aggregate, test) : NULL);
    }
  find_grouped_facts (self, self->node.groups->len);
}
