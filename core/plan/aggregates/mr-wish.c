#include "plan/aggregates/mr-wish.h"

#include "plan/aggregates/mr-flat.h"
#include "sql/mr-parse.h"

#define MAX_WISHES 8

typedef struct
{
  MrPool *pool;
  GHashTable *names; /* a column's number -> its name in SQL */
  GPtrArray *lines;
} Wish;

static const char *
quote (MrPool *pool, const char *qualifier, const char *name)
{
  return mr_pool_text (pool, mr_format_column (qualifier, name));
}

/* Returns: (nullable): @expr in SQL, if it is made of columns, arithmetic and units of time. */
static const char *
spell (const Wish *self, const MrExpr *expr)
{
  static const char *const operators[] = { "+", "-", "*", "=", NULL };
  MrPool *pool = self->pool;
  const MrValue *value = mr_expr_get_constant (expr);
  const char *first, *last;

  if (expr->kind == MR_EXPR_COLUMN)
    return g_hash_table_lookup (self->names, GINT_TO_POINTER (expr->slot));
  if (value != NULL && mr_kind_is_number (value->kind))
    {
      first = mr_pool_text (pool, mr_value_to_string (value));
      return g_str_equal (first, "0") || g_str_equal (first, "1") ? first : NULL;
    }
  if (expr->kind != MR_EXPR_CALL || expr->args->len == 0 || expr->args->len > 2
      || (last = spell (self, expr->args->pdata[expr->args->len - 1])) == NULL)
    return NULL;
  if (mr_expr_is_call (expr, "cast"))
    return mr_pool_printf (pool, "CAST(%s AS %s)", last,
                           mr_pool_text (pool, mr_type_to_string (expr->type)));
  if (g_strv_contains (operators, expr->name))
    return (first = spell (self, expr->args->pdata[0])) != NULL
               ? mr_pool_printf (pool, "(%s %s %s)", first, expr->name, last)
               : NULL;
  if ((value = mr_expr_get_constant (expr->args->pdata[0])) == NULL)
    return NULL;
  first = mr_pool_text (pool, mr_value_to_string (value));
  if (mr_expr_is_call (expr, "extract"))
    return mr_pool_printf (pool, "extract(%s FROM %s)", first, last);
  return mr_expr_is_call (expr, "date_trunc")
             ? mr_pool_printf (pool, "date_trunc('%s', %s)", first, last)
             : NULL;
}

static void
add_line (Wish *self, char role, const char *text)
{
  const char *line = mr_pool_printf (self->pool, "%c%s", role, text);

  if (!g_ptr_array_find_with_equal_func (self->lines, line, g_str_equal, NULL))
    g_ptr_array_add (self->lines, (char *) line);
}

/* Adds the groups from which @expr can be worked out. */
static void
add_groups (Wish *self, char role, MrExpr *expr)
{
  gboolean whole = expr->kind == MR_EXPR_COLUMN || mr_expr_is_call (expr, "date_trunc")
                   || mr_expr_is_call (expr, "extract")
                   || (mr_expr_is_call (expr, "cast") && expr->type.kind == MR_KIND_DATE);
  const char *text = whole ? spell (self, expr) : NULL;

  if (text != NULL)
    add_line (self, role, text);
  for (guint i = 0; text == NULL && expr->kind == MR_EXPR_CALL && i < expr->args->len; i++)
    add_groups (self, role, expr->args->pdata[i]);
}

static gboolean
add_call (Wish *self, const MrExpr *call)
{
  static const char *const names[] = { "count", "sum",      "avg",     "min",
                                       "max",   "bool_and", "bool_or", NULL };
  MrExpr *argument = call->args->len > 0 ? call->args->pdata[0] : NULL;
  gboolean mean = mr_expr_is_call (call, "avg");
  const char *text = argument != NULL ? spell (self, argument) : "*";

  if (!g_strv_contains (names, call->name) || text == NULL
      || ((mean || mr_expr_is_call (call, "sum")) && argument != NULL
          && argument->type.kind != MR_KIND_INTEGER && argument->type.kind != MR_KIND_DECIMAL))
    return FALSE;
  if (call->filter != NULL)
    add_groups (self, MR_WISH_GROUP, call->filter);
  if (call->distinct && argument != NULL)
    add_groups (self, MR_WISH_GROUP, argument);
  else
    add_line (self, MR_WISH_CALL,
              mr_pool_printf (self->pool, "%s(%s)", mean ? "sum" : call->name, text));
  if (mean && !call->distinct)
    add_line (self, MR_WISH_CALL, mr_pool_printf (self->pool, "count(%s)", text));
  return TRUE;
}

static int
compare_leaves (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(MrLeaf *const *) a)->print, (*(MrLeaf *const *) b)->print);
}

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* Returns: (nullable): the tables of @flat, in an order that does not depend on the query's. */
static GPtrArray *
name_tables (Wish *self, const MrFlat *flat)
{
  MrPool *pool = self->pool;
  GPtrArray *tables = mr_pool_list (pool);

  for (guint i = 0; i < flat->leaves->len; i++)
    if (((MrLeaf *) flat->leaves->pdata[i])->kind != MR_JOIN_INNER
        || ((MrLeaf *) flat->leaves->pdata[i])->rel->kind != MR_REL_SCAN)
      return NULL;
  g_ptr_array_sort (flat->leaves, compare_leaves);
  for (guint i = 0; i < flat->leaves->len; i++)
    {
      const MrRel *scan = ((MrLeaf *) flat->leaves->pdata[i])->rel;
      const char *alias = mr_pool_printf (pool, "t%u", i + 1);
      const char *connection = mr_pool_text (pool, mr_datastore_dup_connection (scan->datastore));

      g_ptr_array_add (tables,
                       (char *) mr_pool_printf (
                           pool, "%s %s",
                           quote (pool, connection, mr_datastore_get_short_name (scan->datastore)),
                           alias));
      for (guint c = 0; c < scan->columns->len; c++)
        {
          const MrExpr *column = scan->columns->pdata[c];

          if (strchr (column->name, '\n') != NULL)
            return NULL;
          g_hash_table_insert (self->names, GINT_TO_POINTER (column->slot),
                               (char *) quote (pool, alias, column->name));
        }
    }
  return tables;
}

static const char *
wish_for (const MrRel *aggregate)
{
  MrPool *pool = aggregate->pool;
  Wish self = { pool, mr_slots_new (pool), mr_pool_list (pool) };
  MrFlat flat = mr_flat_new (mr_rel_input (aggregate, 0));
  GPtrArray *exprs = mr_pool_substitute_all (pool, aggregate->exprs, flat.columns);
  GPtrArray *tables = name_tables (&self, &flat), *joins = mr_pool_list (pool);

  if (tables == NULL)
    return NULL;
  for (guint i = 0; i < flat.conjuncts->len; i++)
    {
      MrExpr *conjunct = flat.conjuncts->pdata[i];
      const char *a, *b;

      if (!mr_expr_equates_columns (conjunct))
        {
          add_groups (&self, MR_WISH_FILTER, conjunct);
          continue;
        }
      a = spell (&self, conjunct->args->pdata[0]);
      b = spell (&self, conjunct->args->pdata[1]);
      g_ptr_array_add (joins, (char *) mr_pool_printf (pool, "%s = %s", strcmp (a, b) < 0 ? a : b,
                                                       strcmp (a, b) < 0 ? b : a));
    }
  for (guint i = 0; i < exprs->len; i++)
    if (i < aggregate->n_groups)
      add_groups (&self, MR_WISH_GROUP, exprs->pdata[i]);
    else if (!add_call (&self, exprs->pdata[i]))
      return NULL;
  /* Without its joins, the aggregate would be one of a cross product. */
  if (joins->len + 1 < tables->len)
    return NULL;
  add_line (&self, MR_WISH_CALL, "count(*)");
  g_ptr_array_sort (joins, compare_texts);
  return mr_pool_printf (pool, "FROM %s%s%s\n%s", mr_pool_join (pool, tables, ", "),
                         joins->len > 0 ? " WHERE " : "", mr_pool_join (pool, joins, " AND "),
                         mr_pool_join (pool, self.lines, "\n"));
}

static void
visit (MrRel *rel, GHashTable *seen, GPtrArray *wishes)
{
  const char *wish;

  if (wishes->len >= MAX_WISHES || !g_hash_table_add (seen, rel))
    return;
  if (rel->kind == MR_REL_AGGREGATE && (wish = wish_for (rel)) != NULL)
    g_ptr_array_add (wishes, g_strdup (wish));
  for (guint i = 0; i < rel->inputs->len; i++)
    visit (mr_rel_input (rel, i), seen, wishes);
}

static MrRel *
collect (MrPlanner *planner, MrRel *rel, gpointer wishes)
{
  visit (rel, mr_slots_new (planner->pool), wishes);
  return NULL;
}

GStrv
mr_wishes_list (const MrProject *project, const MrMapping *query, const MrPlanOptions *options)
{
  GPtrArray *wishes = g_ptr_array_new ();

  mr_plan_new_rewritten (project, query, NULL, 0, options, collect, wishes, NULL);
  g_ptr_array_add (wishes, NULL);
  return (GStrv) g_ptr_array_free (wishes, FALSE);
}
