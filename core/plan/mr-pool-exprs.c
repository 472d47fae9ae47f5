/* Expressions, and maps of their columns, that a pool owns. */
#include "plan/mr-pool.h"

MrExpr *
mr_pool_column_for (MrPool *self, const char *name, const MrExpr *expr)
{
  if (name == NULL)
    name = expr->name != NULL && g_ascii_isalpha (expr->name[0]) ? expr->name : "value";
  return mr_pool_column (self, name, expr->type, expr->nullable);
}

MrExpr *
mr_pool_callv (MrPool *self, const char *name, const GPtrArray *args)
{
  for (guint i = 0; i < args->len; i++)
    mr_expr_ref (args->pdata[i]);
  return mr_pool_expr (self, mr_expr_callv (name, (MrExpr *const *) args->pdata, args->len));
}

MrExpr *
mr_pool_integer (MrPool *self, gint64 value)
{
  return mr_pool_expr (self, mr_expr_new_integer (value));
}

MrExpr *
mr_pool_boolean (MrPool *self, gboolean value)
{
  return mr_pool_expr (self, mr_expr_new_boolean (value));
}

MrExpr *
mr_pool_null (MrPool *self, MrType type)
{
  return mr_pool_expr (self, mr_expr_new_null (type));
}

MrExpr *
mr_pool_cast (MrPool *self, MrExpr *expr, MrType type)
{
  return mr_pool_expr (self, mr_expr_cast (mr_expr_ref (expr), type));
}

MrExpr *
mr_pool_and (MrPool *self, const GPtrArray *conjuncts)
{
  if (conjuncts->len < 2)
    return conjuncts->len == 1 ? conjuncts->pdata[0] : NULL;
  return mr_pool_callv (self, "and", conjuncts);
}

GPtrArray *
mr_pool_conjuncts (MrPool *self, MrExpr *condition)
{
  GPtrArray *list = mr_pool_list_working (self);
  GPtrArray *owned =
      mr_pool_keep_working (self, mr_exprs_new (), (GDestroyNotify) g_ptr_array_unref);

  if (condition != NULL)
    mr_expr_split_and (condition, owned);
  g_ptr_array_extend (list, owned, NULL, NULL);
  return list;
}

MrExpr *
mr_pool_same (MrPool *self, const GPtrArray *a, const GPtrArray *b)
{
  GPtrArray *conjuncts = mr_pool_list_working (self);

  for (guint i = 0; i < a->len; i++)
    {
      MrExpr *left = a->pdata[i];
      MrExpr *right = b->pdata[i];
      const char *name = left->nullable && right->nullable ? "is not distinct from" : "=";

      g_ptr_array_add (conjuncts, mr_pool_call (self, name, left, right, NULL));
    }
  return mr_pool_and (self, conjuncts);
}

static MrExpr *
text_literal (MrPool *self, const char *text)
{
  return mr_pool_expr (self, mr_expr_new_text (text));
}

MrExpr *
mr_pool_forbid (MrPool *self, MrExpr *wrong, const char *message, const GPtrArray *shown)
{
  g_auto (GStrv) halves = g_strsplit (message, "{row}", 2);
  GPtrArray *pieces = mr_pool_list_of (self, text_literal (self, halves[0]), NULL);
  MrExpr *failure;

  for (guint i = 0; halves[1] != NULL && i < MIN (shown->len, 8); i++)
    {
      MrExpr *column = shown->pdata[i];
      MrExpr *text = mr_pool_cast (self, column, mr_type_of (MR_KIND_TEXT));
      const char *label = mr_pool_printf (self, "%s%s = ", i > 0 ? ", " : "", column->name);

      g_ptr_array_add (pieces, text_literal (self, label));
      g_ptr_array_add (pieces,
                       mr_pool_call (self, "coalesce", text, text_literal (self, "NULL"), NULL));
    }
  if (halves[1] != NULL)
    g_ptr_array_add (pieces, text_literal (self, halves[1]));
  failure = mr_expr_fail (mr_expr_ref (mr_pool_callv (self, "concat", pieces)),
                          mr_type_of (MR_KIND_BOOLEAN));
  return mr_pool_call (self, "case", wrong, mr_pool_expr (self, failure),
                       mr_pool_boolean (self, TRUE), NULL);
}

MrExpr *
mr_pool_over (MrPool *self, const char *name, const GPtrArray *partition, const GArray *order)
{
  MrExpr *call = mr_pool_expr (self, mr_expr_copy (mr_pool_call (self, name, NULL)));

  if (call->over == NULL)
    call->over = mr_window_new ();
  for (guint i = 0; i < partition->len; i++)
    g_ptr_array_add (call->over->partition, mr_expr_ref (partition->pdata[i]));
  for (guint i = 0; order != NULL && i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);

      mr_order_add (call->over->order, mr_expr_ref (term->expr), term->descending,
                    term->nulls_first);
    }
  return call;
}

GArray *
mr_pool_order (MrPool *self)
{
  return mr_pool_keep (self, mr_order_new (), (GDestroyNotify) g_array_unref);
}

MrSlots *
mr_slots_new (MrPool *pool)
{
  return mr_pool_keep_working (pool, g_hash_table_new (NULL, NULL),
                               (GDestroyNotify) g_hash_table_unref);
}

MrSlots *
mr_slots_new_for (MrPool *pool, const GPtrArray *columns, const GPtrArray *exprs)
{
  MrSlots *self = mr_slots_new (pool);

  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (self, columns->pdata[i], exprs->pdata[i]);
  return self;
}

void
mr_slots_set (MrSlots *self, const MrExpr *column, MrExpr *expr)
{
  g_hash_table_insert (self, GINT_TO_POINTER (column->slot), expr);
}

MrExpr *
mr_slots_get (MrSlots *self, const MrExpr *column)
{
  return g_hash_table_lookup (self, GINT_TO_POINTER (column->slot));
}

static gboolean
add_used (MrExpr *expr, gpointer slots)
{
  if (expr->kind == MR_EXPR_COLUMN)
    mr_slots_set (slots, expr, expr);
  return TRUE;
}

void
mr_slots_add_used (MrSlots *self, MrExpr *expr)
{
  if (expr != NULL)
    mr_expr_walk (expr, add_used, self);
}

typedef struct
{
  MrSlots *slots;
  gboolean covered;
} Cover;

static gboolean
check_covered (MrExpr *expr, gpointer data)
{
  Cover *cover = data;

  if (expr->kind == MR_EXPR_COLUMN && mr_slots_get (cover->slots, expr) == NULL)
    cover->covered = FALSE;
  return cover->covered;
}

gboolean
mr_slots_cover (MrSlots *self, MrExpr *expr)
{
  Cover cover = { self, TRUE };

  mr_expr_walk (expr, check_covered, &cover);
  return cover.covered;
}

static MrExpr *
replace_column (MrExpr *expr, gpointer slots)
{
  MrExpr *replacement = expr->kind == MR_EXPR_COLUMN ? mr_slots_get (slots, expr) : NULL;

  return replacement != NULL ? mr_expr_ref (replacement) : NULL;
}

MrExpr *
mr_pool_substitute (MrPool *self, MrExpr *expr, MrSlots *slots)
{
  return expr != NULL ? mr_pool_expr (self, mr_expr_rewrite (expr, replace_column, slots)) : NULL;
}

GPtrArray *
mr_pool_substitute_all (MrPool *self, const GPtrArray *exprs, MrSlots *slots)
{
  GPtrArray *list = mr_pool_list_working (self);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (list, mr_pool_substitute (self, exprs->pdata[i], slots));
  return list;
}

GArray *
mr_pool_substitute_order (MrPool *self, const GArray *order, MrSlots *slots)
{
  GArray *result = mr_pool_order (self);

  for (guint i = 0; order != NULL && i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);

      mr_order_add (result, mr_expr_rewrite (term->expr, replace_column, slots), term->descending,
                    term->nulls_first);
    }
  return result;
}

static gboolean
list_column (MrExpr *expr, gpointer list)
{
  if (expr->kind == MR_EXPR_COLUMN && mr_exprs_find (list, expr) < 0)
    g_ptr_array_add (list, expr);
  return TRUE;
}

GPtrArray *
mr_pool_used_columns (MrPool *self, MrExpr *expr)
{
  GPtrArray *list = mr_pool_list_working (self);

  if (expr != NULL)
    mr_expr_walk (expr, list_column, list);
  return list;
}

int
mr_exprs_find (const GPtrArray *exprs, const MrExpr *expr)
{
  for (guint i = 0; i < exprs->len; i++)
    if (mr_expr_equal (exprs->pdata[i], expr))
      return (int) i;
  return -1;
}
