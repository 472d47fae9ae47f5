#include "plan/sql/mr-sql-writer.h"

#include "plan/sql/mr-sql-join.h"
#include "plan/target/mr-cluster-target.h"

/* Past this, a part of the query is set apart: databases limit the depth of an expression, and one
 * that is used twice is otherwise written out twice. */
#define MAX_INLINED_NODES 120

const char *
mr_statement_print_operand (MrStatement *statement, const MrExpr *expr)
{
  GString *sql = mr_pool_string (statement->pool);

  mr_print_operand (&statement->printer, expr, sql);
  return sql->str;
}

MrBlock *
mr_block_new_simple (MrStatement *statement, MrRel *rel)
{
  MrBlock *block = mr_block_new_for (statement, rel);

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
    table = mr_name_users_table (pool, syntax, rel->datastore);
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
      char *sql =
          statement->syntax->pin_type (mr_statement_print_operand (statement, expr), expr->type);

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
      MrBlock *block = mr_block_new_for (statement, input);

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
  MrBlock *block = make_room (mr_block_new_for (statement, input), input, conjuncts);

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
  MrBlock *block = rel->kind == MR_REL_PROJECT ? mr_block_new_for (statement, input)
                                               : mr_block_new_simple (statement, input);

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
  MrBlock *block = mr_block_new_for (statement, input);

  /* Without GROUP BY, SQL takes a query for an aggregate by its select list alone. */
  if (mr_block_is_cut (block) || (block->groups != NULL && block->groups->len == 0))
    block = mr_block_wrap (block, input->columns, FALSE);
  if (rel->order->len > 0)
    block->order = mr_pool_substitute_order (rel->pool, rel->order, block->columns);
  block->limit = rel->limit;
  block->offset = rel->offset;
  return block;
}

MrBlock *
mr_block_new_for (MrStatement *statement, MrRel *rel)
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
      return mr_block_new_join (statement, rel);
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
  MrPoolMark mark = mr_pool_mark (rel->pool);
  MrStatement *statement = mr_statement_new (rel->pool, syntax);
  const char *query = mr_block_print (mr_block_new_for (statement, rel), rel->columns, names);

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
