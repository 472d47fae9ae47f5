/* The items of a FROM clause. */
#include "sql/parse/mr-parser.h"

void
mr_read_words (MrParser *self, int index, PgQuery__Node *const *names, gsize n, GArray *words)
{
  index = n > 0 ? mr_token_find (self, index, '(') + 1 : index;
  for (gsize i = 0; i < n; i++, index += 2)
    {
      MrWord word = { mr_token_dup_name (self, index, names[i]->string->sval),
                      mr_token (self, index)->span };

      g_array_append_val (words, word);
    }
}

static void
cover_words (const GArray *words, MrSpan *extent)
{
  if (words->len > 0)
    *extent = mr_span_join (*extent, g_array_index (words, MrWord, words->len - 1).span);
}

/* An alias has no place in the tree. It is the next such name after a table or closing bracket. */
static void
read_alias (MrParser *self, const PgQuery__Alias *node, MrFrom *from, MrSpan *extent)
{
  int index;

  *extent = mr_span_join (*extent, from->span);
  if (node == NULL)
    return;
  index = mr_token_find_name (self, mr_token_after (self, extent->end), node->aliasname);
  while (from->kind != MR_FROM_TABLE && mr_token (self, index)->type != 0
         && mr_token (self, index - 1)->type != ')'
         && mr_token (self, index - 1)->type != MR_TOKEN (AS))
    index = mr_token_find_name (self, index + 1, node->aliasname);
  from->alias =
      (MrWord){ mr_token_dup_name (self, index, node->aliasname), mr_token (self, index)->span };
  mr_read_words (self, index, node->colnames, node->n_colnames, from->columns);
  *extent = mr_span_join (*extent, from->alias.span);
  cover_words (from->columns, extent);
}

static MrFrom *
read_table (MrParser *self, const PgQuery__RangeVar *node, MrSpan *extent)
{
  MrFrom *from = mr_from_new (MR_FROM_TABLE);
  int index = mr_token_at (self, node->location);
  const char *parts[] = { node->catalogname, node->schemaname, node->relname };

  /* In a.b.c the connection is a, and its table is named b.c. */
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      g_autofree char *name = NULL;
      g_autofree char *schema = NULL;

      if (parts[i][0] == '\0')
        continue;
      name = mr_token_dup_name (self, index, parts[i]);
      schema = g_steal_pointer (&from->table);
      if (i < 2 && from->connection == NULL)
        from->connection = g_steal_pointer (&name);
      else
        from->table = schema != NULL ? g_strconcat (schema, ".", name, NULL) : g_strdup (name);
      from->span = mr_span_join (from->span, mr_token (self, index)->span);
      index += 2;
    }
  read_alias (self, node->alias, from, extent);
  return from;
}

static MrFrom *
read_subquery (MrParser *self, const PgQuery__RangeSubselect *node, MrSpan *extent)
{
  g_autoptr (MrFrom) from = mr_from_new (MR_FROM_SUBQUERY);

  from->lateral = node->lateral;
  from->select = mr_read_select (self, node->subquery->select_stmt);
  if (from->select == NULL)
    return NULL;
  from->span = from->select->span;
  read_alias (self, node->alias, from, extent);
  return g_steal_pointer (&from);
}

static gboolean
is_series (const PgQuery__RangeFunction *node, const PgQuery__FuncCall *call)
{
  return node->n_functions == 1 && !node->ordinality && !node->is_rowsfrom
         && node->n_coldeflist == 0
         && g_str_equal (mr_read_last_name (call->funcname, call->n_funcname), "generate_series");
}

/* A function in FROM sees the tables before it, and its one column is named as it is itself. */
static MrFrom *
read_series (MrParser *self, const PgQuery__RangeFunction *node, const PgQuery__FuncCall *function,
             MrSpan *extent)
{
  g_autoptr (MrExpr) call = mr_read_function (self, function);
  MrFrom *from;

  if (call == NULL)
    return NULL;
  if (call->args->len < 2 || call->args->len > 3 || call->distinct || call->order != NULL)
    return mr_parser_fail (
        self, call->span, MR_ERROR_INVALID,
        _ ("Function “generate_series” takes a start, a stop and perhaps a step."));
  from = mr_from_new (MR_FROM_SUBQUERY);
  from->lateral = TRUE;
  from->select = mr_select_new ();
  from->select->kind = MR_SELECT_SERIES;
  from->span = from->select->span = call->span;
  g_ptr_array_add (from->select->rows, g_ptr_array_ref (call->args));
  read_alias (self, node->alias, from, extent);
  if (from->alias.text == NULL)
    from->alias = (MrWord){ g_strdup (call->name), call->span };
  if (from->columns->len == 0)
    {
      MrWord column = { g_strdup (from->alias.text), from->alias.span };

      g_array_append_val (from->columns, column);
    }
  return from;
}

static const char *
get_join_type (const PgQuery__JoinExpr *node)
{
  switch ((int) node->jointype)
    {
    case PG_QUERY__JOIN_TYPE__JOIN_LEFT:
      return "left";
    case PG_QUERY__JOIN_TYPE__JOIN_RIGHT:
      return "right";
    case PG_QUERY__JOIN_TYPE__JOIN_FULL:
      return "full";
    default:
      return node->quals != NULL || node->n_using_clause > 0 || node->is_natural ? "inner"
                                                                                 : "cross";
    }
}

static MrFrom *
read_join (MrParser *self, const PgQuery__JoinExpr *node, MrSpan *extent)
{
  g_autoptr (MrFrom) from = mr_from_new (MR_FROM_JOIN);

  from->join = get_join_type (node);
  from->natural = node->is_natural;
  from->left = mr_read_from (self, node->larg, extent);
  from->right = from->left != NULL ? mr_read_from (self, node->rarg, extent) : NULL;
  if (from->right == NULL)
    return NULL;
  from->span = (MrSpan){ from->left->span.start, extent->end };
  if (node->join_using_alias != NULL)
    return mr_parser_fail (self, from->right->span, MR_ERROR_INVALID,
                           _ ("An alias after USING is not supported. Name its columns bare."));
  if (node->quals != NULL)
    {
      from->condition = mr_read_expr (self, node->quals);
      if (from->condition == NULL)
        return NULL;
      from->span = mr_span_join (from->span, from->condition->span);
    }
  if (node->n_using_clause > 0)
    mr_read_words (self, mr_token_find (self, mr_token_after (self, extent->end), MR_TOKEN (USING)),
                   node->using_clause, node->n_using_clause, from->using);
  cover_words (from->using, &from->span);
  read_alias (self, node->alias, from, extent);
  return g_steal_pointer (&from);
}

/* Widens @extent, which covers the SELECT so far, over the item. */
MrFrom *
mr_read_from (MrParser *self, const PgQuery__Node *node, MrSpan *extent)
{
  const PgQuery__Node *function = NULL;
  int index = mr_token_after (self, extent->end);

  switch ((int) node->node_case)
    {
    case MR_PG_NODE (RANGE_VAR):
      return read_table (self, node->range_var, extent);
    case MR_PG_NODE (RANGE_SUBSELECT):
      return read_subquery (self, node->range_subselect, extent);
    case MR_PG_NODE (JOIN_EXPR):
      return read_join (self, node->join_expr, extent);
    case MR_PG_NODE (RANGE_TABLE_SAMPLE):
      return mr_parser_fail (
          self, mr_token (self, mr_token_find (self, index, MR_TOKEN (TABLESAMPLE)))->span,
          MR_ERROR_INVALID,
          _ ("TABLESAMPLE gives other rows each time. Filter on a key instead, as in id %% 10 = "
             "0."));
    case MR_PG_NODE (RANGE_FUNCTION):
      function = node->range_function->functions[0]->list->items[0];
      if (function->node_case != MR_PG_NODE (FUNC_CALL))
        break;
      if (is_series (node->range_function, function->func_call))
        return read_series (self, node->range_function, function->func_call, extent);
      index = mr_token_at (self, function->func_call->location);
      break;
    default:
      break;
    }
  return mr_parser_fail (
      self, mr_token (self, index)->span, MR_ERROR_INVALID,
      _ ("Only a plain generate_series() can be a table in FROM. Make these rows with VALUES or "
         "WITH RECURSIVE, or use a native SQL component."));
}
