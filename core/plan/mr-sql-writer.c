#include "plan/mr-sql-writer.h"

#include "plan/mr-sql-block.h"
#include "plan/mr-sql-search.h"

/* Past these, a part of the query is set apart: databases limit the tables of a join and the depth
 * of an expression, and an expression that is used twice is otherwise written out twice. */
#define MAX_JOINED_TABLES 30
#define MAX_INLINED_NODES 120
#define MAX_SINGLE_LOOKUPS 16

static MrBlock *write_rel (MrStatement *statement, MrRel *rel);

static const char *
print_operand (MrStatement *statement, const MrExpr *expr)
{
  GString *sql = mr_pool_string (statement->pool);

  mr_print_operand (&statement->printer, expr, sql);
  return sql->str;
}

static MrBlock *
write_simple (MrStatement *statement, MrRel *rel)
{
  MrBlock *block = write_rel (statement, rel);

  return mr_block_is_simple (block) ? block : mr_block_wrap (block, rel->columns, FALSE);
}

/* Whether all tables declare columns of @type alike, so that an index on one serves another. */
static MrAtomKind
stored_kind (MrType type)
{
  return type.kind == MR_KIND_INTEGER || type.kind == MR_KIND_TEXT ? MR_ATOM_TYPED : MR_ATOM_COLUMN;
}

static MrBlock *
write_stored (MrStatement *statement, MrRel *rel)
{
  MrPool *pool = statement->pool;
  const MrSyntax *syntax = statement->syntax;
  MrBlock *block = mr_block_new (statement, rel->name);
  const char *alias = mr_statement_alias (statement, rel->name);
  const char *table = rel->sql;
  const char *check = NULL;

  if (rel->kind == MR_REL_SCAN)
    table = mr_pool_text (
        pool, syntax->table_name (mr_datastore_get_resource (rel->datastore), MR_TABLE_USER));
  else if (rel->kind == MR_REL_NATIVE)
    {
      table = mr_statement_alias (statement, mr_pool_printf (pool, "mr_%s", rel->name));
      mr_statement_define (statement, table, mr_columns_name_uniquely (pool, rel->columns),
                           rel->sql, TRUE);
    }
  g_string_append_printf (block->from, "%s AS %s%s", table, alias, rel->hint);
  block->table = table;
  block->alias = alias;
  for (guint i = 0; i < rel->columns->len; i++)
    {
      const MrColumn *column = rel->stored->pdata[i];
      const char *sql =
          mr_pool_printf (pool, "%s.%s", alias, mr_statement_quote (statement, column->name));
      gboolean plain = TRUE;
      char *wide = NULL;
      MrExpr *atom;

      if (rel->datastore != NULL)
        sql = mr_pool_text (pool, syntax->read_column (rel->datastore, column, sql, &plain));
      atom = mr_statement_atom (statement, sql, rel->columns->pdata[i],
                                plain ? stored_kind (column->type) : MR_ATOM_COMPUTED);
      if (rel->datastore != NULL && syntax->widen_column != NULL)
        wide = syntax->widen_column (column, sql);
      mr_slots_set (block->columns, rel->columns->pdata[i],
                    wide != NULL ? mr_statement_widen (statement, atom, mr_pool_text (pool, wide))
                                 : atom);
    }
  if (rel->datastore != NULL)
    check = mr_pool_text (pool, syntax->check_columns (rel->datastore, rel->stored, alias));
  if (check != NULL)
    g_ptr_array_add (block->checks, mr_statement_condition (statement, check));
  return block;
}

/* Returns: a block that reads @query, whose columns are those of @rel. */
static MrBlock *
read_query (MrStatement *statement, MrRel *rel, const char *name, const char *query,
            MrAtomKind kind)
{
  GPtrArray *names = mr_columns_name_uniquely (statement->pool, rel->columns);

  if (query != NULL)
    mr_statement_define (statement, name, names, query, FALSE);
  return mr_block_new_from (statement, rel->name, name, rel->columns, names, kind);
}

static const char *
name_query (MrStatement *statement, const MrRel *rel)
{
  return mr_statement_alias (statement, mr_pool_printf (statement->pool, "mr_%s", rel->name));
}

static MrBlock *
write_values (MrStatement *statement, MrRel *rel)
{
  GString *query = g_string_append (mr_pool_string (statement->pool), "  VALUES ");
  MrBlock *block;

  /* SQL has no VALUES without rows, so one row of NULLs is written and filtered out. */
  for (guint r = 0; r < MAX (rel->exprs->len, 1); r++)
    {
      g_string_append (query, r > 0 ? ",\n         (" : "(");
      for (guint c = 0; c < MAX (rel->columns->len, 1); c++)
        {
          g_string_append (query, c > 0 ? ", " : "");
          if (rel->columns->len == 0)
            g_string_append (query, "NULL");
          else if (rel->exprs->len == 0)
            mr_print_expr (&statement->printer,
                           mr_pool_null (rel->pool, ((MrExpr *) rel->columns->pdata[c])->type),
                           query);
          else
            mr_print_expr (&statement->printer, ((GPtrArray *) rel->exprs->pdata[r])->pdata[c],
                           query);
        }
      g_string_append_c (query, ')');
    }
  block = read_query (statement, rel, name_query (statement, rel), query->str, MR_ATOM_COMPUTED);
  if (rel->exprs->len == 0)
    g_ptr_array_add (block->where, mr_pool_boolean (statement->pool, FALSE));
  return block;
}

/* Has the database count the rows and the text that the step of a recursion makes. */
static void
limit_recursion (MrBlock *step, const GPtrArray *columns, const char *name)
{
  MrPool *pool = step->statement->pool;
  MrExpr *label = mr_pool_expr (pool, mr_expr_new_text (name));
  GPtrArray *exprs = mr_pool_list (pool);

  for (guint i = 0; i < columns->len; i++)
    {
      MrExpr *expr = mr_slots_get (step->columns, columns->pdata[i]);

      g_ptr_array_add (exprs, i == 0 || expr->type.kind == MR_KIND_TEXT
                                  ? mr_pool_call (pool, "recursed", expr, label, NULL)
                                  : expr);
    }
  step->columns = mr_slots_new_for (pool, columns, exprs);
}

static void
pin_types (MrBlock *block, const GPtrArray *columns)
{
  MrStatement *statement = block->statement;
  GPtrArray *exprs = mr_pool_list (statement->pool);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrExpr *expr = mr_slots_get (block->columns, columns->pdata[i]);
      char *sql = statement->syntax->pin_type (print_operand (statement, expr), expr->type);

      g_ptr_array_add (exprs, mr_statement_atom (statement, mr_pool_text (statement->pool, sql),
                                                 expr, MR_ATOM_COMPUTED));
    }
  block->columns = mr_slots_new_for (statement->pool, columns, exprs);
}

static const char *
print_arms (MrStatement *statement, MrRel *rel, const char *separator)
{
  GPtrArray *arms = mr_pool_list (statement->pool);

  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = mr_rel_input (rel, i);
      MrBlock *block = write_rel (statement, input);

      if (block->order != NULL || mr_block_is_cut (block))
        block = mr_block_wrap (block, input->columns, FALSE);
      if (rel->kind == MR_REL_RECURSIVE && i > 0)
        limit_recursion (block, input->columns, rel->name);
      if (rel->kind == MR_REL_RECURSIVE && statement->syntax->pin_type != NULL)
        pin_types (block, input->columns);
      g_ptr_array_add (arms, (char *) mr_block_print (block, input->columns, NULL));
    }
  return mr_pool_join (statement->pool, arms, separator);
}

static MrBlock *
write_recursive (MrStatement *statement, MrRel *rel)
{
  const char *name = name_query (statement, rel);

  g_hash_table_insert (statement->recursions, (gpointer) rel->recursion, (char *) name);
  return read_query (statement, rel, name,
                     print_arms (statement, rel, rel->distinct ? "\n  UNION\n" : "\n  UNION ALL\n"),
                     MR_ATOM_COLUMN);
}

static MrBlock *
write_previous (MrStatement *statement, MrRel *rel)
{
  MrBlock *block =
      read_query (statement, rel, g_hash_table_lookup (statement->recursions, rel->recursion), NULL,
                  MR_ATOM_COLUMN);

  block->recursive = TRUE;
  return block;
}

static gboolean
count_node (MrExpr *expr, gpointer n_nodes)
{
  return ++*(guint *) n_nodes < 100 * MAX_INLINED_NODES;
}

static guint
count_nodes (MrExpr *expr)
{
  guint n_nodes = 0;

  mr_expr_walk (expr, count_node, &n_nodes);
  return n_nodes;
}

/* Returns: @block, or one over it if its expressions would swell @exprs too much. */
static MrBlock *
make_room (MrBlock *block, const MrRel *input, const GPtrArray *exprs)
{
  for (guint i = 0; !block->recursive && i < exprs->len; i++)
    {
      MrExpr *expr = exprs->pdata[i];

      if (expr->kind == MR_EXPR_CALL
          && count_nodes (mr_block_bind (block, expr)) > count_nodes (expr) + MAX_INLINED_NODES)
        return mr_block_wrap (block, input->columns, TRUE);
    }
  return block;
}

/* Makes @exprs the last columns of @rel in @block. */
static void
bind_columns (MrBlock *block, const MrRel *rel, const GPtrArray *exprs)
{
  GPtrArray *bound = mr_pool_substitute_all (rel->pool, exprs, block->columns);
  guint first = rel->columns->len - exprs->len;

  if (first == 0)
    block->columns = mr_slots_new (rel->pool);
  for (guint i = 0; i < exprs->len; i++)
    mr_slots_set (block->columns, rel->columns->pdata[first + i], bound->pdata[i]);
  block->name = rel->name;
}

static MrBlock *
write_filter (MrStatement *statement, MrRel *rel)
{
  MrRel *input = mr_rel_input (rel, 0);
  GPtrArray *conjuncts = mr_pool_conjuncts (rel->pool, rel->condition);
  MrBlock *block = make_room (write_rel (statement, input), input, conjuncts);

  if (block->windowed || mr_block_is_cut (block)
      || (block->groups != NULL && (block->groups->len == 0 || statement->syntax->avoids_having)))
    block = mr_block_wrap (block, input->columns, FALSE);
  g_ptr_array_extend (block->groups != NULL ? block->having : block->where,
                      mr_pool_substitute_all (rel->pool, conjuncts, block->columns), NULL, NULL);
  return block;
}

static MrBlock *
write_computed (MrStatement *statement, MrRel *rel)
{
  MrRel *input = mr_rel_input (rel, 0);
  MrBlock *block =
      rel->kind == MR_REL_PROJECT ? write_rel (statement, input) : write_simple (statement, input);

  block = make_room (block, input, rel->exprs);
  if (rel->kind == MR_REL_AGGREGATE)
    block->groups = mr_pool_substitute_all (
        rel->pool, mr_pool_slice (rel->pool, rel->exprs, 0, rel->n_groups), block->columns);
  block->windowed |= rel->kind == MR_REL_WINDOW;
  bind_columns (block, rel, rel->exprs);
  return block;
}

static MrBlock *
write_sort (MrStatement *statement, MrRel *rel)
{
  MrRel *input = mr_rel_input (rel, 0);
  MrBlock *block = write_rel (statement, input);

  /* Without GROUP BY, SQL takes a query for an aggregate by its select list alone. */
  if (mr_block_is_cut (block) || (block->groups != NULL && block->groups->len == 0))
    block = mr_block_wrap (block, input->columns, FALSE);
  if (rel->order->len > 0)
    block->order = mr_pool_substitute_order (rel->pool, rel->order, block->columns);
  block->limit = rel->limit;
  block->offset = rel->offset;
  return block;
}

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
  const char *narrow = mr_sql_narrow (pool, statement->syntax, print_operand (statement, key),
                                      print_operand (statement, probe), key->type, key->nullable);

  if (narrow == NULL)
    return;
  /* A NULL would otherwise be tried on all rows that hold one. */
  if (strict && probe->nullable)
    g_ptr_array_add (conjuncts,
                     mr_pool_call (pool, "not", mr_pool_call (pool, "is null", probe, NULL), NULL));
  g_ptr_array_add (conjuncts, mr_statement_condition (statement, narrow));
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

      if (statement->syntax->search_form != NULL
          && (driven || (!strict && probe->nullable && key->nullable)))
        add_narrowing (statement, probe, key, strict, conjuncts);
      if (mr_statement_get_atom_kind (statement, probe) != MR_ATOM_TYPED
          || mr_statement_get_atom_kind (statement, key) != MR_ATOM_TYPED)
        probe =
            *statement->syntax->probe_prefix == '\0'
                ? probe
                : mr_statement_atom (statement,
                                     mr_pool_printf (pool, "%s%s", statement->syntax->probe_prefix,
                                                     print_operand (statement, probe)),
                                     probe, MR_ATOM_COMPUTED);
      g_ptr_array_set_size (equality->args, 0);
      g_ptr_array_add (equality->args, mr_expr_ref (probe));
      g_ptr_array_add (equality->args, mr_expr_ref (key));
      g_ptr_array_add (conjuncts, equality);
    }
  return mr_pool_concat (pool, conjuncts, mr_pool_substitute_all (pool, others, left->columns));
}

/* Returns: @rel as one table that a join can read. */
static MrBlock *
write_joined (MrStatement *statement, MrRel *rel, MrJoinKind kind, GPtrArray *keys)
{
  MrBlock *block = write_simple (statement, rel);
  /* A server hashes or sorts by any expression. */
  MrBlock *held = statement->syntax->search_form == NULL ? hold_keys (block, rel, keys) : block;
  gboolean compound = block->n_tables > 1 || block->nested;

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
      char *start =
          syntax->order_form != NULL
              ? syntax->order_form (print_operand (statement, term->expr), term->expr->type)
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

/* The same where a subquery gives one row only. Each of a few rows is found by its place in the
 * index, with ties broken alike every time; more are picked from all that match. */
static MrBlock *
join_one_by_one (MrBlock *left, const MrBlock *right, const MrRel *rel, const char *condition)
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
      GPtrArray *ids = mr_pool_list (pool);
      const char *array;

      order = mr_pool_printf (
          pool, "%s%s%s%s", order, *order != '\0' ? ", " : " ORDER BY ", id,
          rel->order->len > 0 && g_array_index (rel->order, MrOrder, 0).descending ? " DESC" : "");
      for (int i = 0; i < rel->limit && rel->limit <= MAX_SINGLE_LOOKUPS; i++)
        g_ptr_array_add (ids,
                         (char *) mr_pool_printf (pool, "(\n    SELECT %s %s%s LIMIT 1 OFFSET %d)",
                                                  id, rows, order, i));
      array =
          rel->limit <= MAX_SINGLE_LOOKUPS
              ? mr_pool_printf (pool, "JSON_ARRAY(%s)", mr_pool_join (pool, ids, ", "))
              : mr_pool_printf (pool, "(SELECT JSON_ARRAYAGG(%s%s LIMIT %" G_GINT64_FORMAT ") %s)",
                                id, order, rel->limit, rows);
      g_string_append_printf (left->from,
                              "\n  %s JSON_TABLE(%s, '$[*]' COLUMNS (id BIGINT PATH '$')) AS %s"
                              " ON %s.id IS NOT NULL",
                              join, array, list, list);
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

/* Returns: (nullable): a column of the right side that is never NULL in a row that matches. */
static MrExpr *
find_witness (const MrBlock *block, const MrJoinTerms *terms)
{
  for (guint i = 0; i < terms->equalities->len; i++)
    {
      MrExpr *key = mr_block_bind (block, terms->right->pdata[i]);

      if (mr_expr_is_call (terms->equalities->pdata[i], "=")
          && mr_statement_get_atom_kind (block->statement, key) != MR_ATOM_COMPUTED)
        return key;
    }
  return NULL;
}

static MrBlock *
write_join (MrStatement *statement, MrRel *rel)
{
  MrPool *pool = rel->pool;
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (rel, 0), mr_rel_input (rel, 1), rel->condition);
  MrBlock *left = write_simple (statement, mr_rel_input (rel, 0));
  MrBlock *right = write_joined (statement, mr_rel_input (rel, 1), rel->join, terms.right);
  gboolean lateral = statement->syntax->lateral_fence != NULL && rel->driven && right->table != NULL
                     && terms.equalities->len > 0;
  GPtrArray *on;
  const char *condition;
  MrExpr *witness;

  if (left->n_tables > MAX_JOINED_TABLES && !left->recursive)
    left = mr_block_wrap (left, mr_rel_input (rel, 0)->columns, TRUE);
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

  if (rel->join == MR_JOIN_ANTI && !rel->driven && statement->syntax->hashes_only_joins
      && !left->recursive && (witness = find_witness (left, &terms)) != NULL)
    {
      const char *absent = mr_pool_printf (pool, "%s IS NULL", print_operand (statement, witness));

      g_string_append_printf (left->from, "\n  LEFT JOIN %s ON %s", right->from->str, condition);
      g_ptr_array_add (left->where, mr_statement_condition (statement, absent));
      left->n_tables += right->n_tables;
      return left;
    }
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
    return join_one_by_one (left, right, rel, condition);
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

static MrBlock *
write_rel (MrStatement *statement, MrRel *rel)
{
  switch (rel->kind)
    {
    case MR_REL_SCAN:
    case MR_REL_NATIVE:
    case MR_REL_TABLE:
      return write_stored (statement, rel);
    case MR_REL_VALUES:
      return write_values (statement, rel);
    case MR_REL_FILTER:
      return write_filter (statement, rel);
    case MR_REL_PROJECT:
    case MR_REL_AGGREGATE:
    case MR_REL_WINDOW:
      return write_computed (statement, rel);
    case MR_REL_JOIN:
      return write_join (statement, rel);
    case MR_REL_UNION:
      return read_query (statement, rel, name_query (statement, rel),
                         print_arms (statement, rel, "\n  UNION ALL\n"), MR_ATOM_COMPUTED);
    case MR_REL_SORT:
      return write_sort (statement, rel);
    case MR_REL_RECURSIVE:
      return write_recursive (statement, rel);
    case MR_REL_PREVIOUS:
      return write_previous (statement, rel);
    default:
      g_assert_not_reached ();
    }
}

const char *
mr_rel_to_sql (MrRel *rel, const MrSyntax *syntax, const GPtrArray *names)
{
  guint mark = mr_pool_mark (rel->pool);
  MrStatement *statement = mr_statement_new (rel->pool, syntax);
  const char *query = mr_block_print (write_rel (statement, rel), rel->columns, names);

  /* Only the first line loses its indentation, as others may lie within a string. */
  query = mr_statement_finish (statement, query + strspn (query, " "));
  return mr_pool_keep_only (rel->pool, mark, query);
}

const char *
mr_expr_to_sql (MrPool *pool, MrExpr *expr, const MrSyntax *syntax, const GPtrArray *columns,
                const GPtrArray *spellings)
{
  MrStatement *statement = mr_statement_new (pool, syntax);
  MrSlots *atoms = mr_slots_new (pool);
  GString *out = mr_pool_string (pool);

  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (
        atoms, columns->pdata[i],
        mr_statement_atom (statement, spellings->pdata[i], columns->pdata[i], MR_ATOM_COMPUTED));
  mr_print_operand (&statement->printer, mr_pool_substitute (pool, expr, atoms), out);
  return out->str;
}
