/* A page of one table in the order of its key's own index. A bytewise order would pass that by. */
#include "plan/sql/mr-sql-join.h"

/* Returns: (nullable): the column of the key that @term reads, with nothing done to it. */
static const MrColumn *
find_in_key (const MrBlock *block, const MrDatastore *table, GStrv key, const MrOrder *term,
             gboolean *out_plain)
{
  MrStatement *statement = block->statement;
  MrPool *pool = statement->pool;
  const char *printed = mr_statement_print_operand (statement, term->expr);

  for (guint i = 0; key[i] != NULL && !term->descending && !term->expr->nullable; i++)
    {
      const MrColumn *column = mr_datastore_find_column (table, key[i]);
      g_autofree char *read = NULL;
      g_autofree char *wide = NULL;

      if (column == NULL)
        return NULL;
      read = statement->syntax->read_column (
          table, column,
          mr_pool_printf (pool, "%s.%s", block->alias,
                          mr_statement_quote (statement, column->name)),
          out_plain);
      if (statement->syntax->widen_column != NULL)
        wide = statement->syntax->widen_column (column, read);
      if (g_str_equal (printed, wide != NULL ? wide : read))
        return column;
    }
  return NULL;
}

/* Returns: (nullable): the bare columns of the order, if they are the whole key and some has an
 * order of its own. The database keeps that key unique by that order, so no rows tie. Adds the
 * SQL of each of @after to @values. */
static GPtrArray *
list_key (const MrBlock *block, const MrDatastore *table, const GPtrArray *after, GPtrArray *values)
{
  MrStatement *statement = block->statement;
  GPtrArray *bare = mr_pool_list (statement->pool);
  GPtrArray *seen = mr_pool_list (statement->pool);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  gboolean any = FALSE;

  if (mr_properties_get_boolean (table->object.properties, "key-declared")
      || block->order->len != g_strv_length (key))
    return NULL;
  for (guint i = 0; i < block->order->len; i++)
    {
      gboolean plain;
      const MrColumn *column =
          find_in_key (block, table, key, &g_array_index (block->order, MrOrder, i), &plain);
      gboolean own = column != NULL && statement->syntax->has_own_order (table, column);

      if (column == NULL || !(own || plain) || g_ptr_array_find (seen, column, NULL))
        return NULL;
      any |= own;
      /* A cast would bring a collation of its own. */
      if (i < after->len)
        g_ptr_array_add (values,
                         (char *) (own ? mr_pool_printf (statement->pool, ":%s",
                                                         ((MrExpr *) after->pdata[i])->name)
                                       : mr_statement_print_operand (statement, after->pdata[i])));
      g_ptr_array_add (seen, (gpointer) column);
      g_ptr_array_add (bare,
                       (char *) mr_pool_printf (statement->pool, "%s.%s", block->alias,
                                                mr_statement_quote (statement, column->name)));
    }
  return any ? bare : NULL;
}

static const char *
write_seek (MrStatement *statement, const GPtrArray *bare, const GPtrArray *values)
{
  MrPool *pool = statement->pool;
  const char *sql = NULL;

  if (statement->syntax->seeks_rows)
    return mr_pool_printf (pool, "((%s) > (%s))", mr_pool_join (pool, bare, ", "),
                           mr_pool_join (pool, values, ", "));
  for (guint i = bare->len; i-- > 0;)
    {
      const char *column = bare->pdata[i], *value = values->pdata[i];

      sql = sql == NULL ? mr_pool_printf (pool, "(%s > %s)", column, value)
                        : mr_pool_printf (pool, "(%s > %s OR (%s = %s AND %s))", column, value,
                                          column, value, sql);
    }
  return sql;
}

const char *
mr_rel_to_page_sql (MrRel *rel, const MrSyntax *syntax, const GPtrArray *names,
                    const GPtrArray *after)
{
  /* No dialect has a collation for it. */
  const MrExpr opaque = { .type = mr_type_of (MR_KIND_INTEGER) };
  MrStatement *statement = mr_statement_new (rel->pool, syntax);
  GPtrArray *scans = mr_pool_list (rel->pool);
  GPtrArray *values = mr_pool_list (rel->pool);
  MrBlock *block;
  GPtrArray *bare;

  mr_rel_collect (rel, MR_REL_SCAN, scans);
  if (syntax->has_own_order == NULL || scans->len != 1)
    return NULL;
  block = mr_block_new_for (statement, rel);
  if (statement->definitions->len > 0 || block->n_tables > 1 || block->groups != NULL
      || block->windowed || block->order == NULL
      || (bare = list_key (block, ((MrRel *) scans->pdata[0])->datastore, after, values)) == NULL)
    return NULL;
  block->order = mr_pool_order (rel->pool);
  for (guint i = 0; i < bare->len; i++)
    mr_order_add (
        block->order,
        mr_expr_ref (mr_statement_atom (statement, bare->pdata[i], &opaque, MR_ATOM_COLUMN)), FALSE,
        FALSE);
  if (after->len > 0)
    g_ptr_array_add (block->where,
                     mr_statement_condition (statement, write_seek (statement, bare, values)));
  return g_strchug ((char *) mr_block_print (block, rel->columns, names));
}
