#include "sql/mr-expr.h"

#include "base/mr-names.h"
#include "sql/mr-select.h"

static void
window_free (MrWindow *self)
{
  g_ptr_array_unref (self->partition);
  g_array_unref (self->order);
  g_clear_pointer (&self->start_offset, mr_expr_unref);
  g_clear_pointer (&self->end_offset, mr_expr_unref);
  g_free (self);
}

static void
expr_clear (gpointer data)
{
  MrExpr *self = data;

  g_free (self->name);
  g_free (self->qualifier);
  g_free (self->value);
  g_clear_pointer (&self->args, g_ptr_array_unref);
  g_clear_pointer (&self->order, g_array_unref);
  g_clear_pointer (&self->filter, mr_expr_unref);
  g_clear_pointer (&self->over, window_free);
  g_clear_pointer (&self->select, mr_select_unref);
}

MrExpr *
mr_expr_ref (MrExpr *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
mr_expr_unref (MrExpr *self)
{
  if (self != NULL)
    g_atomic_rc_box_release_full (self, expr_clear);
}

GPtrArray *
mr_exprs_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) mr_expr_unref);
}

static void
order_clear (gpointer data)
{
  mr_expr_unref (((MrOrder *) data)->expr);
}

GArray *
mr_order_new (void)
{
  GArray *order = g_array_new (FALSE, FALSE, sizeof (MrOrder));

  g_array_set_clear_func (order, order_clear);
  return order;
}

void
mr_order_add (GArray *order, MrExpr *expr, gboolean descending, gboolean nulls_first)
{
  MrOrder term = { expr, descending, nulls_first };

  g_array_append_val (order, term);
}

MrWindow *
mr_window_new (void)
{
  MrWindow *self = g_new0 (MrWindow, 1);

  self->partition = mr_exprs_new ();
  self->order = mr_order_new ();
  self->mode = MR_FRAME_RANGE;
  self->start = MR_BOUND_UNBOUNDED_PRECEDING;
  self->end = MR_BOUND_CURRENT_ROW;
  return self;
}

MrExpr *
mr_expr_new (MrExprKind kind)
{
  MrExpr *self = g_atomic_rc_box_new0 (MrExpr);

  self->kind = kind;
  self->slot = -1;
  if (kind == MR_EXPR_CALL || kind == MR_EXPR_SUBQUERY)
    self->args = mr_exprs_new ();
  return self;
}

static MrExpr *
share (MrExpr *expr)
{
  return expr != NULL ? mr_expr_ref (expr) : NULL;
}

static GPtrArray *
copy_exprs (const GPtrArray *exprs)
{
  GPtrArray *copy = mr_exprs_new ();

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (copy, mr_expr_ref (exprs->pdata[i]));
  return copy;
}

static GArray *
copy_order (const GArray *order)
{
  GArray *copy = mr_order_new ();

  g_array_append_vals (copy, order->data, order->len);
  for (guint i = 0; i < copy->len; i++)
    mr_expr_ref (g_array_index (copy, MrOrder, i).expr);
  return copy;
}

static MrWindow *
copy_window (const MrWindow *window)
{
  MrWindow *copy = g_memdup2 (window, sizeof *window);

  copy->partition = copy_exprs (window->partition);
  copy->order = copy_order (window->order);
  copy->start_offset = share (window->start_offset);
  copy->end_offset = share (window->end_offset);
  return copy;
}

MrExpr *
mr_expr_copy (const MrExpr *self)
{
  MrExpr *copy = g_atomic_rc_box_dup (sizeof *self, (gpointer) self);

  copy->name = g_strdup (self->name);
  copy->qualifier = g_strdup (self->qualifier);
  copy->value = self->value != NULL ? mr_value_dup (self->value) : NULL;
  copy->args = self->args != NULL ? copy_exprs (self->args) : NULL;
  copy->order = self->order != NULL ? copy_order (self->order) : NULL;
  copy->filter = share (self->filter);
  copy->over = self->over != NULL ? copy_window (self->over) : NULL;
  copy->select = self->select != NULL ? mr_select_ref (self->select) : NULL;
  return copy;
}

MrExpr *
mr_expr_new_column (int slot, MrType type, gboolean nullable)
{
  MrExpr *self = mr_expr_new (MR_EXPR_COLUMN);

  self->slot = slot;
  self->type = type;
  self->nullable = nullable;
  return self;
}

MrExpr *
mr_expr_new_literal (const MrValue *value, MrType type)
{
  MrExpr *self = mr_expr_new (MR_EXPR_LITERAL);

  self->value = mr_value_dup (value);
  self->type = type;
  self->nullable = value->kind == MR_KIND_NULL;
  return self;
}

MrExpr *
mr_expr_new_null (MrType type)
{
  return mr_expr_new_literal (&(MrValue){ .kind = MR_KIND_NULL }, type);
}

MrExpr *
mr_expr_new_boolean (gboolean value)
{
  MrValue boolean = { .kind = MR_KIND_BOOLEAN, .integer = value ? 1 : 0 };

  return mr_expr_new_literal (&boolean, mr_type_of (MR_KIND_BOOLEAN));
}

MrExpr *
mr_expr_new_integer (gint64 value)
{
  MrValue integer = mr_value_integer (value);

  return mr_expr_new_literal (&integer, mr_type_of (MR_KIND_INTEGER));
}

MrExpr *
mr_expr_new_text (const char *value)
{
  MrValue text = mr_value_text (value);

  return mr_expr_new_literal (&text, mr_type_of (MR_KIND_TEXT));
}

gboolean
mr_expr_is_call (const MrExpr *self, const char *name)
{
  return self->kind == MR_EXPR_CALL && g_str_equal (self->name, name);
}

static gboolean
exprs_equal (const GPtrArray *a, const GPtrArray *b)
{
  if (a->len != b->len)
    return FALSE;
  for (guint i = 0; i < a->len; i++)
    if (!mr_expr_equal (a->pdata[i], b->pdata[i]))
      return FALSE;
  return TRUE;
}

static gboolean
orders_equal (const GArray *a, const GArray *b)
{
  guint length = a != NULL ? a->len : 0;

  if (length != (b != NULL ? b->len : 0))
    return FALSE;
  for (guint i = 0; i < length; i++)
    {
      const MrOrder *x = &g_array_index (a, MrOrder, i);
      const MrOrder *y = &g_array_index (b, MrOrder, i);

      if (!x->descending != !y->descending || !x->nulls_first != !y->nulls_first
          || !mr_expr_equal (x->expr, y->expr))
        return FALSE;
    }
  return TRUE;
}

static gboolean
windows_equal (const MrWindow *a, const MrWindow *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  return a->mode == b->mode && a->start == b->start && a->end == b->end
         && a->exclusion == b->exclusion && exprs_equal (a->partition, b->partition)
         && orders_equal (a->order, b->order) && mr_expr_equal (a->start_offset, b->start_offset)
         && mr_expr_equal (a->end_offset, b->end_offset);
}

static gboolean
columns_equal (const MrExpr *a, const MrExpr *b)
{
  if (a->slot >= 0 || b->slot >= 0)
    return a->slot == b->slot;
  if (a->qualifier == NULL || b->qualifier == NULL)
    return a->qualifier == b->qualifier && mr_name_equal (a->name, b->name);
  return mr_name_equal (a->qualifier, b->qualifier) && mr_name_equal (a->name, b->name);
}

gboolean
mr_expr_equal (const MrExpr *a, const MrExpr *b)
{
  if (a == b)
    return TRUE;
  if (a == NULL || b == NULL || a->kind != b->kind)
    return FALSE;
  if (a->kind == MR_EXPR_COLUMN)
    return columns_equal (a, b);
  if (!mr_type_equal (a->type, b->type) || g_strcmp0 (a->name, b->name) != 0)
    return FALSE;
  if (a->kind == MR_EXPR_LITERAL)
    return a->value->kind == b->value->kind && mr_value_compare (a->value, b->value) == 0;
  if (a->kind == MR_EXPR_PARAMETER)
    return TRUE;
  return a->select == b->select && !a->distinct == !b->distinct && exprs_equal (a->args, b->args)
         && orders_equal (a->order, b->order) && mr_expr_equal (a->filter, b->filter)
         && windows_equal (a->over, b->over);
}

/* The places that hold a node's children, counted in one fixed order. */
static MrExpr **
find_child (MrExpr *self, guint index)
{
  MrWindow *over = self->over;
  guint n_args = self->args != NULL ? self->args->len : 0;
  guint n_order = self->order != NULL ? self->order->len : 0;

  if (index < n_args)
    return (MrExpr **) &self->args->pdata[index];
  index -= n_args;
  if (index < n_order)
    return &g_array_index (self->order, MrOrder, index).expr;
  index -= n_order;
  if (index-- == 0)
    return &self->filter;
  if (over == NULL)
    return NULL;
  if (index < over->partition->len)
    return (MrExpr **) &over->partition->pdata[index];
  index -= over->partition->len;
  if (index < over->order->len)
    return &g_array_index (over->order, MrOrder, index).expr;
  index -= over->order->len;
  if (index == 0)
    return &over->start_offset;
  return index == 1 ? &over->end_offset : NULL;
}

void
mr_expr_walk (MrExpr *self, MrExprVisit visit, gpointer data)
{
  MrExpr **child;

  if (self == NULL || !visit (self, data))
    return;
  for (guint i = 0; (child = find_child (self, i)) != NULL; i++)
    mr_expr_walk (*child, visit, data);
}

MrExpr *
mr_expr_rewrite (MrExpr *self, MrExprReplace replace, gpointer data)
{
  MrExpr *result;
  MrExpr **child;

  if (self == NULL)
    return NULL;
  result = replace (self, data);
  if (result != NULL)
    return result;

  for (guint i = 0; (child = find_child (self, i)) != NULL; i++)
    {
      g_autoptr (MrExpr) other = mr_expr_rewrite (*child, replace, data);
      MrExpr **place;

      if (other == *child)
        continue;
      if (result == NULL)
        result = mr_expr_copy (self);
      place = find_child (result, i);
      mr_expr_unref (*place);
      *place = g_steal_pointer (&other);
    }
  return result != NULL ? result : mr_expr_ref (self);
}

void
mr_expr_split_and (MrExpr *self, GPtrArray *conjuncts)
{
  if (!mr_expr_is_call (self, "and"))
    {
      g_ptr_array_add (conjuncts, mr_expr_ref (self));
      return;
    }
  for (guint i = 0; i < self->args->len; i++)
    mr_expr_split_and (self->args->pdata[i], conjuncts);
}
