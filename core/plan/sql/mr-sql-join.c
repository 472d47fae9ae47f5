/* Joins as SQL, in the form in which each database finds their rows quickly. */
#include "plan/sql/mr-sql-join.h"

#include "plan/sql/mr-sql-search.h"

/* Databases limit the tables of a join, so past this a part of it is set apart. */
#define MAX_JOINED_TABLES 30
/* So many first rows are looked up one by one: at once, and where many rows match. */
#define FEW_LOOKUPS 4
#define MAX_LOOKUPS 100
/* The characters of an order that an index surely has room for. */
#define MAX_INDEXED_TEXT 400

static gboolean
has_computed_columns (const MrBlock *block, const MrRel *rel)
{
  for (guint i = 0; i < rel->columns->len; i++)
    if (mr_slots_get (block->columns, rel->columns->pdata[i])->kind != MR_EXPR_COLUMN)
      return TRUE;
  return FALSE;
}

/* A join finds its rows quickly only by columns. So keys that are computed become columns of rows
 * that the database holds, and can index. Returns: the block, and the keys as atoms in @keys. */
static MrBlock *
hold_keys (MrBlock *block, const MrRel *rel, GPtrArray *keys)
{
  MrPool *pool = rel->pool;
  GPtrArray *columns = mr_pool_concat (pool, rel->columns, NULL);

  for (guint i = 0; !block->recursive && i < keys->len; i++)
    {
      MrExpr *key = mr_block_bind (block, keys->pdata[i]);

      if (mr_statement_get_atom_kind (block->statement, key) != MR_ATOM_COMPUTED)
        continue;
      keys->pdata[i] = mr_pool_column_for (pool, "mr_key", key);
      mr_slots_set (block->columns, keys->pdata[i], key);
      g_ptr_array_add (columns, keys->pdata[i]);
    }
  return columns->len > rel->columns->len ? mr_block_wrap (block, columns, TRUE) : block;
}

/* Adds what the database needs, beside an equality, to find @key by an index or by hashing. */
static void
add_narrowing (MrStatement *statement, MrExpr *probe, const MrExpr *key, gboolean strict,
               GPtrArray *conjuncts)
{
  MrPool *pool = statement->pool;
  gboolean nullable =
      key->nullable || (statement->syntax->hashes_only_columns && !strict && probe->nullable);
  const char *narrow =
      mr_sql_narrow (pool, statement->syntax, mr_statement_print_operand (statement, key),
                     mr_statement_print_operand (statement, probe), key->type, nullable);

  if (narrow == NULL)
    return;
  /* A NULL would otherwise be tried on all rows that hold one. */
  if (strict && probe->nullable)
    g_ptr_array_add (conjuncts,
                     mr_pool_call (pool, "not", mr_pool_call (pool, "is null", probe, NULL), NULL));
  g_ptr_array_add (conjuncts, mr_statement_condition (statement, narrow));
}

static gboolean
is_long (MrType type)
{
  return type.kind == MR_KIND_TEXT || type.kind == MR_KIND_BYTES;
}

/* Returns: the conjuncts of the join, over atoms. */
static GPtrArray *
bind_terms (MrBlock *left, MrBlock *right, const MrJoinTerms *terms, gboolean driven)
{
  MrStatement *statement = left->statement;
  MrPool *pool = statement->pool;
  GPtrArray *others = mr_join_terms_list_others (pool, terms);
  GPtrArray *operators = mr_join_terms_list_operators (pool, terms);
  GPtrArray *conjuncts = mr_pool_list (pool);
  GHashTableIter iter;
  gpointer slot, atom;

  g_hash_table_iter_init (&iter, right->columns);
  while (g_hash_table_iter_next (&iter, &slot, &atom))
    g_hash_table_insert (left->columns, slot, atom);
  for (guint i = 0; i < terms->equalities->len; i++)
    {
      MrExpr *equality = mr_pool_expr (pool, mr_expr_copy (terms->equalities->pdata[i]));
      MrExpr *probe = mr_block_bind (left, terms->left->pdata[i]);
      MrExpr *key = mr_block_bind (left, terms->right->pdata[i]);
      gboolean strict = g_str_equal (operators->pdata[i], "=");
      gboolean unhashed =
          statement->syntax->hashes_only_columns
              ? key->type.kind == MR_KIND_FLOAT || (!strict && (probe->nullable || key->nullable))
              : !strict && probe->nullable && key->nullable;

      if (statement->syntax->search_form != NULL && (driven || unhashed))
        add_narrowing (statement, probe, key, strict, conjuncts);
      if (mr_statement_get_atom_kind (statement, probe) != MR_ATOM_TYPED
          || mr_statement_get_atom_kind (statement, key) != MR_ATOM_TYPED)
        probe =
            *statement->syntax->probe_prefix == '\0'
                ? probe
                : mr_statement_atom (statement,
                                     mr_pool_printf (pool, "%s%s", statement->syntax->probe_prefix,
                                                     mr_statement_print_operand (statement, probe)),
                                     probe, MR_ATOM_COMPUTED);
      g_ptr_array_set_size (equality->args, 0);
      g_ptr_array_add (equality->args, mr_expr_ref (probe));
      g_ptr_array_add (equality->args, mr_expr_ref (key));
      /* As a part of the index, it would be too long for there to be one. */
      if (statement->syntax->hashes_only_joins && !driven && is_long (key->type))
        equality = mr_pool_call (pool, "is true", equality, NULL);
      g_ptr_array_add (conjuncts, equality);
    }
  return mr_pool_concat (pool, conjuncts, mr_pool_substitute_all (pool, others, left->columns));
}

/* Returns: (nullable): a hash of those of @keys, over @block, that may be too long for an index.
 * The keys themselves are compared too, so a cheap one will do. */
static const char *
hash_long_keys (const MrBlock *block, const GPtrArray *keys)
{
  MrPool *pool = block->statement->pool;
  GPtrArray *hashes = mr_pool_list (pool);

  for (guint i = 0; i < keys->len; i++)
    {
      const MrExpr *key = mr_block_bind (block, keys->pdata[i]);

      if (is_long (key->type))
        g_ptr_array_add (
            hashes, (char *) mr_pool_printf (pool, "coalesce(%s(%s), 0)",
                                             block->statement->syntax->quick_hash,
                                             mr_statement_print_operand (block->statement, key)));
    }
  return hashes->len > 0 ? mr_pool_printf (pool, "(%s)", mr_pool_join (pool, hashes, " + ")) : NULL;
}

/* Where the database would not hash the right side of @join, that is held, so that it gets an
 * index. Long keys are indexed by a hash of their own, which becomes one more equality of @terms.
 */
static MrBlock *
hold_hashed (MrBlock *left, MrBlock *right, const MrRel *join, MrJoinTerms *terms)
{
  MrStatement *statement = right->statement;
  const MrRel *rel = mr_rel_input (join, 1);
  MrPool *pool = rel->pool;
  GPtrArray *columns = mr_pool_concat (pool, rel->columns, NULL);
  const char *hashes[] = { hash_long_keys (left, terms->left),
                           hash_long_keys (right, terms->right) };
  MrBlock *blocks[] = { left, right };
  MrExpr *sides[2];
  gboolean hashed = join->join != MR_JOIN_SEMI && join->join != MR_JOIN_ANTI;

  for (guint i = 0; i < terms->equalities->len; i++)
    hashed &= mr_expr_is_call (terms->equalities->pdata[i], "=");
  if (hashes[0] == NULL || hashes[1] == NULL)
    return hashed ? right : mr_block_wrap (right, columns, TRUE);
  for (int i = 0; i < 2; i++)
    {
      sides[i] = mr_pool_column (pool, "mr_hash", mr_type_of (MR_KIND_INTEGER), FALSE);
      mr_slots_set (blocks[i]->columns, sides[i],
                    mr_statement_atom (statement, hashes[i], sides[i], MR_ATOM_COMPUTED));
    }
  g_ptr_array_add (terms->left, sides[0]);
  g_ptr_array_add (terms->right, sides[1]);
  g_ptr_array_add (terms->equalities, mr_pool_call (pool, "=", sides[0], sides[1], NULL));
  g_ptr_array_add (columns, sides[1]);
  return mr_block_wrap (right, columns, TRUE);
}

/* Returns: @rel as one table that a join can read. */
static MrBlock *
write_joined (MrBlock *left, const MrRel *join, MrJoinTerms *terms)
{
  MrStatement *statement = left->statement;
  MrRel *rel = mr_rel_input (join, 1);
  MrJoinKind kind = join->join;
  MrBlock *block = mr_block_new_simple (statement, rel);
  MrBlock *held = block;
  gboolean compound = block->n_tables > 1 || block->nested;

  if (statement->syntax->hashes_only_joins && !join->driven && !block->recursive)
    held = hold_hashed (left, block, join, terms);
  /* Where there are search forms, most servers hash or sort by any expression. */
  if (held == block
      && (statement->syntax->search_form == NULL || statement->syntax->hashes_only_columns))
    held = hold_keys (block, rel, terms->right);

  if (held != block || block->recursive)
    return held;
  /* Within EXISTS a join would be done again for each row. */
  if (compound || (kind == MR_JOIN_LEFT && has_computed_columns (block, rel)))
    return mr_block_wrap (block, rel->columns,
                          block->n_tables > MAX_JOINED_TABLES
                              || (compound && (kind == MR_JOIN_SEMI || kind == MR_JOIN_ANTI)));
  return block;
}

/* Returns: the FROM list of a subquery that searches @block for each row of another. */
static const char *
print_searched (MrStatement *statement, const MrBlock *block)
{
  if (statement->syntax->repeated_row == NULL)
    return block->from->str;
  if (statement->repeated_row == NULL)
    {
      statement->repeated_row = mr_statement_alias (statement, "mr_each");
      mr_statement_define (
          statement, statement->repeated_row, NULL,
          mr_pool_printf (statement->pool, "  %s", statement->syntax->repeated_row), TRUE);
    }
  return mr_pool_printf (statement->pool, "%s CROSS JOIN %s", statement->repeated_row,
                         block->from->str);
}

/* Returns: the ORDER BY of a join that takes just the first few matches. */
static const char *
print_first (const MrBlock *left, const MrRel *rel)
{
  MrStatement *statement = left->statement;
  const MrSyntax *syntax = statement->syntax;
  GArray *order = mr_pool_substitute_order (rel->pool, rel->order, left->columns);
  GArray *indexed = mr_pool_order (rel->pool);
  GString *out = mr_pool_string (rel->pool);

  for (guint i = 0; i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);
      char *start = syntax->order_form != NULL ? syntax->order_form (
                        mr_statement_print_operand (statement, term->expr), term->expr->type)
                                               : NULL;

      if (start != NULL)
        mr_order_add (indexed,
                      mr_expr_ref (mr_statement_atom (statement, mr_pool_text (rel->pool, start),
                                                      term->expr, MR_ATOM_COMPUTED)),
                      term->descending, term->nulls_first);
      mr_order_add (indexed, mr_expr_ref (term->expr), term->descending, term->nulls_first);
    }
  if (order->len > 0)
    mr_print_order (&statement->printer, indexed, g_string_append (out, "\n    ORDER BY "));
  return out->str;
}

/* Whether an index can hold all of @order, and so give rows in it. */
static gboolean
fits_index (const GArray *order)
{
  gsize length = 0;

  for (guint i = 0; i < order->len; i++)
    {
      MrType type = g_array_index (order, MrOrder, i).expr->type;

      length += is_long (type) && type.length == 0 ? MAX_INDEXED_TEXT + 1 : type.length;
    }
  return length <= MAX_INDEXED_TEXT && order->len <= MR_MAX_INDEXED_ORDER;
}

/* Returns: a JSON array of the @id of the first @rows. They are either picked from all that match,
 * or each is found by its place in the index, with ties broken alike every time. */
static const char *
list_first (const MrRel *rel, const char *id, const char *rows, const char *order)
{
  MrPool *pool = rel->pool;
  const char *picked =
      mr_pool_printf (pool, "(SELECT JSON_ARRAYAGG(%s%s LIMIT %" G_GINT64_FORMAT ") %s)", id, order,
                      rel->limit, rows);
  GPtrArray *ids = mr_pool_list (pool);
  const char *found;

  if (rel->limit > MAX_LOOKUPS || !fits_index (rel->order))
    return picked;
  order = mr_pool_printf (
      pool, "%s%s%s%s", order, *order != '\0' ? ", " : " ORDER BY ", id,
      rel->order->len > 0 && g_array_index (rel->order, MrOrder, 0).descending ? " DESC" : "");
  for (int i = 0; i < rel->limit; i++)
    g_ptr_array_add (ids, (char *) mr_pool_printf (pool, "(\n    SELECT %s %s%s LIMIT 1 OFFSET %d)",
                                                   id, rows, order, i));
  found = mr_pool_printf (pool, "JSON_ARRAY(%s)", mr_pool_join (pool, ids, ", "));
  if (rel->limit <= FEW_LOOKUPS)
    return found;
  /* The lookups pass so many entries between them. */
  return mr_pool_printf (
      pool, "IF((SELECT 1 %s LIMIT 1 OFFSET %" G_GINT64_FORMAT ") IS NULL,\n    %s,\n    %s)", rows,
      rel->limit * rel->limit / 2, picked, found);
}

/* The same where a subquery that is run for each row gives one row only. One that is not
 * @correlated is run once, and has no such limit. */
static MrBlock *
join_one_by_one (MrBlock *left, const MrBlock *right, const MrRel *rel, const char *condition,
                 gboolean correlated)
{
  MrStatement *statement = left->statement;
  MrPool *pool = rel->pool;
  const MrSyntax *syntax = statement->syntax;
  const char *join = rel->join == MR_JOIN_LEFT ? "LEFT JOIN" : syntax->driven_join;
  const char *id = mr_pool_printf (pool, "%s.%s", right->alias, syntax->row_id);
  const char *rows = mr_pool_printf (pool, "FROM %s WHERE %s", right->from->str, condition);
  const char *order = print_first (left, rel);
  const char *found = mr_pool_printf (pool, "(\n    SELECT %s %s%s LIMIT 1)", id, rows, order);

  if (rel->limit != 1)
    {
      const char *list = mr_statement_alias (statement, "mr_first");
      const char *ids =
          correlated
              ? mr_pool_printf (pool, "JSON_TABLE(%s, '$[*]' COLUMNS (id BIGINT PATH '$'))",
                                list_first (rel, id, rows, order))
              : mr_pool_printf (pool, "(\n    SELECT %s AS id %s%s LIMIT %" G_GINT64_FORMAT ")", id,
                                rows, order, rel->limit);

      g_string_append_printf (left->from, "\n  %s %s AS %s ON %s.id IS NOT NULL", join, ids, list,
                              list);
      found = mr_pool_printf (pool, "%s.id", list);
      left->n_tables++;
    }
  g_string_append_printf (left->from, "\n  %s %s AS %s ON %s = %s", join, right->table,
                          right->alias, id, found);
  left->n_tables++;
  return left;
}

/* Joins by a subquery that is run for each row. It takes the table's own alias, and so its atoms.
 */
static MrBlock *
join_searched (MrBlock *left, const MrBlock *right, const MrRel *rel, const char *condition)
{
  const MrSyntax *syntax = left->statement->syntax;
  const char *join = rel->join == MR_JOIN_LEFT ? "LEFT JOIN" : syntax->driven_join;
  const char *end = rel->order != NULL ? mr_pool_printf (rel->pool, "%s LIMIT %" G_GINT64_FORMAT,
                                                         print_first (left, rel), rel->limit)
                                       : syntax->lateral_fence;

  if (syntax->lateral_fence != NULL)
    g_string_append_printf (left->from,
                            "\n  %s LATERAL (\n    SELECT %s, * FROM %s WHERE %s%s) AS %s ON true",
                            join, syntax->row_id, right->from->str, condition, end, right->alias);
  else
    g_string_append_printf (left->from,
                            "\n  %s %s AS %s ON %s.%s IN (\n    SELECT %s.%s FROM %s WHERE %s%s)",
                            join, right->table, right->alias, right->alias, syntax->row_id,
                            right->alias, syntax->row_id, right->from->str, condition, end);
  left->n_tables++;
  return left;
}

MrBlock *
mr_block_new_join (MrStatement *statement, MrRel *rel)
{
  MrPool *pool = rel->pool;
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (rel, 0), mr_rel_input (rel, 1), rel->condition);
  MrBlock *left = mr_block_new_simple (statement, mr_rel_input (rel, 0));
  MrBlock *right;
  gboolean lateral;
  GPtrArray *on;
  const char *condition;

  if (left->n_tables > MAX_JOINED_TABLES && !left->recursive)
    left = mr_block_wrap (left, mr_rel_input (rel, 0)->columns, TRUE);
  if (statement->syntax->hashes_only_columns)
    left = hold_keys (left, mr_rel_input (rel, 0), terms.left);
  right = write_joined (left, rel, &terms);
  lateral = statement->syntax->lateral_fence != NULL && rel->driven && right->table != NULL
            && terms.equalities->len > 0;
  on = bind_terms (left, right, &terms, rel->driven);
  left->name = rel->name;
  if (rel->join == MR_JOIN_INNER && rel->order == NULL)
    {
      g_ptr_array_extend (left->checks, right->checks, NULL, NULL);
      g_ptr_array_extend (left->where, right->recursive ? on : mr_pool_list (pool), NULL, NULL);
      g_ptr_array_extend (left->where, right->where, NULL, NULL);
    }
  else
    on = mr_pool_concat (pool, mr_pool_concat (pool, right->checks, right->where), on);
  condition = on->len > 0 ? mr_block_print_conditions (left, on, " AND ") : "1 = 1";

  if (rel->join == MR_JOIN_SEMI || rel->join == MR_JOIN_ANTI)
    {
      const char *from = terms.equalities->len > 0 && !rel->driven
                             ? print_searched (statement, right)
                             : right->from->str;
      const char *sql = mr_pool_printf (pool, "%sEXISTS (SELECT 1 FROM %s WHERE %s%s)",
                                        rel->join == MR_JOIN_ANTI ? "NOT " : "", from, condition,
                                        lateral ? statement->syntax->lateral_fence : "");

      g_ptr_array_add (left->where, mr_statement_condition (statement, sql));
      left->nested = TRUE;
      return left;
    }
  if (rel->order != NULL && statement->syntax->first_row_only)
    return join_one_by_one (left, right, rel, condition, rel->condition != NULL);
  if (rel->order != NULL || lateral)
    return join_searched (left, right, rel, condition);
  if (right->recursive)
    g_string_append_printf (left->from, " JOIN %s ON 1 = 1", right->from->str);
  else
    g_string_append_printf (left->from, "\n  %s %s ON %s",
                            rel->join == MR_JOIN_LEFT ? "LEFT JOIN"
                            : rel->driven             ? statement->syntax->driven_join
                                                      : "JOIN",
                            right->from->str, condition);
  left->n_tables += right->n_tables;
  left->recursive |= right->recursive;
  return left;
}
