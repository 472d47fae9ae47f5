/* Components that keep their input's rows apart: filter, expression, window, sort, split, unpivot.
 */
#include "model/analysis/mr-analysis-private.h"

void
mr_analyse_filter (MrWork *self)
{
  mr_work_pass_input (self, 0, FALSE);
  self->node.condition =
      mr_work_read_condition (self, mr_work_at_property (self, "condition"), (MrReading){ 0 });
  if (!self->node.valid)
    return;

  self->facts = mr_work_project_facts (self);
  mr_facts_assume (self->facts, self->node.condition);
}

void
mr_analyse_expression (MrWork *self)
{
  if (mr_properties_get_boolean (self->node.component->properties, "keep"))
    mr_work_pass_input (self, 0, FALSE);
  mr_work_add_terms (self, MR_ITEM_COLUMN, (MrReading){ 0 });
  if (self->node.valid)
    self->facts = mr_work_project_facts (self);
}

/* A row's number and its partition make a key, so that keeping number 1 leaves the partition. */
static void
add_row_number_key (MrWork *self, int column)
{
  const MrExpr *expr = self->exprs->pdata[column];
  g_autoptr (GArray) key = mr_ints_new ();

  if (expr == NULL || !mr_expr_is_call (expr, "row_number") || expr->over->partition->len == 0)
    return;

  for (guint i = 0; i < expr->over->partition->len; i++)
    {
      int slot = mr_facts_get_origin (expr->over->partition->pdata[i]);

      if (slot < 0)
        return;
      g_array_append_val (key, slot);
    }
  g_array_append_val (key, column);
  mr_facts_add_key (self->facts, key);
}

void
mr_analyse_window (MrWork *self)
{
  mr_work_pass_input (self, 0, FALSE);
  mr_work_add_terms (self, MR_ITEM_COLUMN, (MrReading){ .allow = MR_ALLOW_WINDOW });
  if (!self->node.valid)
    return;

  self->facts = mr_work_project_facts (self);
  for (guint i = 0; i < self->node.columns->len; i++)
    add_row_number_key (self, (int) i);
}

void
mr_analyse_sort (MrWork *self)
{
  mr_work_pass_input (self, 0, FALSE);
  mr_work_read_order (self);
  if (!self->node.valid)
    return;

  self->facts = mr_work_project_facts (self);
  if (g_strcmp0 (mr_work_get (self, "limit"), "1") == 0)
    mr_facts_add_leading_key (self->facts, 0);
}

/* Takes @expr, as a term that has no column. */
static void
add_named_term (MrWork *self, guint item, MrExpr *expr, GHashTable *names)
{
  MrTerm term = { mr_work_get_item (self, item), expr };
  const char *name = mr_work_require_name (self, item);

  if (*name != '\0' && !g_hash_table_add (names, (gpointer) name))
    mr_work_fail (self, (MrPlace){ NULL, (int) item, NULL }, MR_ERROR_EXISTS,
                  _ ("The name is used twice. Rename one of them."));
  g_array_append_val (self->node.terms, term);
}

void
mr_analyse_split (MrWork *self)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean has_rest = FALSE;

  mr_work_pass_input (self, 0, FALSE);
  mr_work_require_items (self, MR_ITEM_BRANCH);
  for (guint i = 0; i < self->node.component->items->len; i++)
    {
      MrPlace place = mr_work_at_item (self, i);
      gboolean rest = mr_is_blank (place.text);

      if (rest && has_rest)
        mr_work_fail (
            self, place, MR_ERROR_INVALID,
            _ ("Only one branch can take the remaining rows. Give this one a condition."));
      has_rest |= rest;
      add_named_term (self, i, rest ? NULL : mr_work_read_condition (self, place, (MrReading){ 0 }),
                      names);
    }
  if (self->node.valid)
    self->facts = mr_work_project_facts (self);
}

static gboolean
mark_slot (MrExpr *expr, gpointer data)
{
  gboolean *used = data;

  if (expr->kind == MR_EXPR_COLUMN)
    used[expr->slot] = TRUE;
  return TRUE;
}

/* Returns: the type that the terms then share, or MR_KIND_NULL. */
static MrType
unify_terms (MrWork *self)
{
  GArray *terms = self->node.terms;
  g_autoptr (GArray) feeds = g_array_new (FALSE, FALSE, sizeof (MrFeed));
  g_autoptr (GError) error = NULL;
  MrType type;
  guint fault;

  for (guint i = 0; i < terms->len; i++)
    {
      const MrExpr *expr = g_array_index (terms, MrTerm, i).expr;

      if (expr == NULL)
        return mr_type_of (MR_KIND_NULL);
      g_array_append_vals (feeds, &(MrFeed){ expr->type, expr }, 1);
    }

  if (!mr_find_common_type (feeds, &type, &fault, &error))
    mr_work_fail_with (self, mr_work_at_item (self, fault), error);
  for (guint i = 0; i < terms->len && error == NULL; i++)
    g_array_index (terms, MrTerm, i).expr =
        mr_convert_feed (g_array_index (terms, MrTerm, i).expr, type);
  return type;
}

void
mr_analyse_unpivot (MrWork *self)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree gboolean *used = g_new0 (gboolean, self->node.scope->len + 1);
  const char *label = mr_work_require (self, "name-column");
  const char *value = mr_work_require (self, "value-column");
  gboolean keep_nulls = mr_properties_get_boolean (self->node.component->properties, "keep-nulls");
  gboolean has_items = mr_work_require_items (self, MR_ITEM_COLUMN);

  for (guint i = 0; i < self->node.component->items->len; i++)
    {
      MrExpr *expr = mr_work_read (self, mr_work_at_item (self, i), (MrReading){ 0 });

      if (expr != NULL)
        mr_expr_walk (expr, mark_slot, used);
      add_named_term (self, i, expr, names);
    }

  self->partial = self->scope_partial || label == NULL || value == NULL;
  for (guint slot = 0; slot < self->node.scope->len; slot++)
    if (!used[slot])
      mr_work_pass_slot (self, slot);
  mr_work_add_column (self, label != NULL ? label : "", mr_type_of (MR_KIND_TEXT), FALSE, NULL);
  mr_work_add_column (self, value != NULL ? value : "",
                      has_items ? unify_terms (self) : mr_type_of (MR_KIND_NULL), keep_nulls, NULL);
  if (!self->node.valid)
    return;

  self->facts = mr_work_project_facts (self);
  mr_facts_multiply (self->facts, (int) self->node.columns->len - 2);
}
