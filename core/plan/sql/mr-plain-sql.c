/* Queries for a database of which little is known. They have no WITH, no subquery in FROM, no AS
 * before a table's alias and no order, and they compute no value but, where the user has granted
 * that, the totals of one grouping. */
#include "plan/mr-support.h"
#include "plan/sql/mr-sql-writer.h"

#define MAX_TABLES 16

typedef struct
{
  MrPool *pool;
  const MrSyntax *syntax;
  GPtrArray *columns;   /* MrExpr: those of the tables… */
  GPtrArray *spellings; /* …and their SQL */
  MrSlots *comparable;  /* those of them that the database compares as their type says */
  guint n_tables;
} Query;

typedef struct
{
  MrSlots *columns; /* over those of the tables */
  const char *from;
  GPtrArray *where;  /* SQL */
  gboolean compound; /* it is more than some rows and columns of one table */
  GPtrArray *groups; /* (nullable): SQL, if it is grouped */
} Select;

static gboolean write_select (Query *query, MrRel *rel, Select *out);

static const char *
print (const Query *query, MrExpr *expr)
{
  return mr_expr_to_sql (query->pool, expr, query->syntax, query->columns, query->spellings);
}

static gboolean
add_conditions (const Query *query, MrExpr *condition, MrSlots *columns, GPtrArray *list)
{
  GPtrArray *conjuncts = mr_pool_conjuncts (query->pool, condition);

  for (guint i = 0; i < conjuncts->len; i++)
    {
      MrExpr *conjunct = mr_pool_substitute (query->pool, conjuncts->pdata[i], columns);

      /* In many products a condition is no value, and a value is no condition. */
      if (conjunct->kind != MR_EXPR_CALL || !mr_slots_cover (query->comparable, conjunct)
          || !mr_dialect_supports (query->syntax->get_dialect (), conjunct))
        return FALSE;
      g_ptr_array_add (list, (char *) print (query, conjunct));
    }
  return TRUE;
}

static gboolean
write_scan (Query *query, MrRel *rel, Select *out)
{
  MrPool *pool = query->pool;
  const MrSyntax *syntax = query->syntax;
  const char *alias = mr_pool_printf (pool, "t%u", ++query->n_tables);
  const char *table = mr_pool_text (
      pool, syntax->table_name (mr_datastore_get_resource (rel->datastore), MR_TABLE_USER));

  *out = (Select){ mr_slots_new (pool), mr_pool_printf (pool, "%s %s", table, alias),
                   mr_pool_list (pool) };
  for (guint i = 0; i < rel->columns->len; i++)
    {
      const MrColumn *stored = rel->stored->pdata[i];
      const char *name =
          mr_pool_text (pool, mr_dialect_quote_name (syntax->get_dialect (), stored->name));
      MrExpr *column = mr_pool_column_for (pool, NULL, rel->columns->pdata[i]);
      gboolean plain;

      g_ptr_array_add (query->columns, column);
      g_ptr_array_add (
          query->spellings,
          (char *) mr_pool_text (
              pool, syntax->read_column (rel->datastore, stored,
                                         mr_pool_printf (pool, "%s.%s", alias, name), &plain)));
      if (plain)
        mr_slots_set (query->comparable, column, column);
      mr_slots_set (out->columns, rel->columns->pdata[i], column);
    }
  return query->n_tables <= MAX_TABLES;
}

static gboolean
write_project (Query *query, MrRel *rel, Select *out)
{
  GPtrArray *exprs = mr_pool_substitute_all (query->pool, rel->exprs, out->columns);

  for (guint i = 0; i < exprs->len; i++)
    {
      const MrExpr *expr = rel->exprs->pdata[i];

      if (expr->kind == MR_EXPR_COLUMN)
        continue;
      if (expr->kind != MR_EXPR_LITERAL || expr->value->kind != MR_KIND_INTEGER)
        return FALSE;
      out->compound = TRUE;
    }
  out->columns = mr_slots_new_for (query->pool, rel->columns, exprs);
  return TRUE;
}

static gboolean
write_join (Query *query, MrRel *rel, Select *out)
{
  MrPool *pool = query->pool;
  const GPtrArray *columns = mr_rel_input (rel, 1)->columns;
  const char *condition;
  Select right;

  if (rel->order != NULL || rel->condition == NULL
      || !write_select (query, mr_rel_input (rel, 1), &right) || right.compound)
    return FALSE;
  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (out->columns, columns->pdata[i], mr_slots_get (right.columns, columns->pdata[i]));
  if (!add_conditions (query, rel->condition, out->columns, right.where) || right.where->len == 0)
    return FALSE;
  condition = mr_pool_join (pool, right.where, " AND ");
  if (rel->join == MR_JOIN_SEMI || rel->join == MR_JOIN_ANTI)
    g_ptr_array_add (out->where,
                     (char *) mr_pool_printf (pool, "%sEXISTS (SELECT 1 FROM %s WHERE %s)",
                                              rel->join == MR_JOIN_ANTI ? "NOT " : "", right.from,
                                              condition));
  else
    out->from =
        mr_pool_printf (pool, "%s\n  %s JOIN %s ON %s", out->from,
                        rel->join == MR_JOIN_LEFT ? "LEFT OUTER" : "INNER", right.from, condition);
  out->compound = TRUE;
  return TRUE;
}

static gboolean
has_only_columns (const GPtrArray *exprs)
{
  for (guint i = 0; i < exprs->len; i++)
    if (((MrExpr *) exprs->pdata[i])->kind != MR_EXPR_COLUMN)
      return FALSE;
  return exprs->len > 0;
}

/* Returns: (nullable): @call, if it is a plain total of a column. */
static const char *
spell_total (const Query *query, const MrExpr *call)
{
  MrExpr *arg = call->args->len == 1 ? call->args->pdata[0] : NULL;
  gboolean counts = mr_expr_is_call (call, "count");
  gboolean ordered, exact;

  if (call->filter != NULL || call->distinct)
    return NULL;
  if (arg == NULL || arg->kind != MR_EXPR_COLUMN)
    return counts && call->args->len == 0 ? "COUNT(*)" : NULL;
  exact = arg->type.kind == MR_KIND_INTEGER || arg->type.kind == MR_KIND_DECIMAL;
  ordered = exact || mr_slots_cover (query->comparable, arg);
  return counts || (exact && mr_expr_is_call (call, "sum"))
                 || (ordered && (mr_expr_is_call (call, "min") || mr_expr_is_call (call, "max")))
             ? mr_pool_printf (query->pool, "%s(%s)", call->name, print (query, arg))
             : NULL;
}

static gboolean
write_aggregate (Query *query, MrRel *rel, Select *out)
{
  MrPool *pool = query->pool;
  GPtrArray *exprs = mr_pool_substitute_all (pool, rel->exprs, out->columns);

  out->groups = mr_pool_list (pool);
  for (guint i = 0; i < rel->n_groups; i++)
    {
      MrExpr *group = exprs->pdata[i];

      if (group->kind != MR_EXPR_COLUMN
          || (group->type.kind != MR_KIND_TEXT && !mr_slots_cover (query->comparable, group)))
        return FALSE;
      g_ptr_array_add (out->groups, (char *) print (query, group));
    }
  for (guint i = rel->n_groups; i < exprs->len; i++)
    {
      const char *total = spell_total (query, exprs->pdata[i]);

      if (total == NULL)
        return FALSE;
      exprs->pdata[i] = mr_pool_column_for (pool, NULL, rel->columns->pdata[i]);
      g_ptr_array_add (query->columns, exprs->pdata[i]);
      g_ptr_array_add (query->spellings, (char *) total);
    }
  out->columns = mr_slots_new_for (pool, rel->columns, exprs);
  out->compound = TRUE;
  return rel->n_groups > 0 || exprs->len > 0;
}

static gboolean
write_select (Query *query, MrRel *rel, Select *out)
{
  if (rel->kind == MR_REL_SCAN)
    return write_scan (query, rel, out);
  if (rel->inputs->len == 0 || !write_select (query, mr_rel_input (rel, 0), out))
    return FALSE;
  /* Without its totals among the columns, a SELECT of no groups would give a row for each row. */
  if (out->groups != NULL
      && (rel->kind != MR_REL_PROJECT || (out->groups->len == 0 && !has_only_columns (rel->exprs))))
    return FALSE;
  switch (rel->kind)
    {
    case MR_REL_AGGREGATE:
      return write_aggregate (query, rel, out);
    case MR_REL_FILTER:
      return add_conditions (query, rel->condition, out->columns, out->where);
    case MR_REL_PROJECT:
      return write_project (query, rel, out);
    case MR_REL_JOIN:
      return write_join (query, rel, out);
    default:
      return FALSE;
    }
}

static const char *
print_select (const Query *query, const Select *select, const GPtrArray *columns)
{
  MrPool *pool = query->pool;
  GString *sql = g_string_append (mr_pool_string (pool), columns->len > 0 ? "SELECT " : "SELECT 1");

  for (guint i = 0; i < columns->len; i++)
    g_string_append_printf (sql, "%s%s", i > 0 ? ",\n       " : "",
                            print (query, mr_slots_get (select->columns, columns->pdata[i])));
  g_string_append_printf (sql, "\n  FROM %s", select->from);
  if (select->where->len > 0)
    g_string_append_printf (sql, "\n  WHERE %s", mr_pool_join (pool, select->where, "\n    AND "));
  if (select->groups != NULL && select->groups->len > 0)
    g_string_append_printf (sql, "\n  GROUP BY %s", mr_pool_join (pool, select->groups, ", "));
  return sql->str;
}

const char *
mr_rel_to_plain_sql (MrRel *rel, const MrSyntax *syntax)
{
  MrPool *pool = rel->pool;
  Query query = { pool, syntax, mr_pool_list (pool), mr_pool_list (pool), mr_slots_new (pool) };
  Select select;

  if (rel->kind == MR_REL_NATIVE)
    return rel->sql;
  return write_select (&query, rel, &select) ? print_select (&query, &select, rel->columns) : NULL;
}
