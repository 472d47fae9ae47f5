/* The clauses of a SELECT. */
#include "sql/parse/mr-parser.h"

/* Returns: (nullable): the name that PostgreSQL gives to a column without an alias. A CASE or cast
 * names it only where what is inside does not, which @out_weak tells. */
static const char *
figure_name (const PgQuery__Node *node, const MrExpr *expr, gboolean *out_weak)
{
  const char *name = NULL;

  switch ((int) node->node_case)
    {
    case MR_PG_NODE (COLUMN_REF):
    case MR_PG_NODE (FUNC_CALL):
    case MR_PG_NODE (COALESCE_EXPR):
    case MR_PG_NODE (MIN_MAX_EXPR):
    case MR_PG_NODE (GROUPING_FUNC):
    case MR_PG_NODE (SQLVALUE_FUNCTION):
      return expr->name;
    case MR_PG_NODE (A_EXPR):
      return mr_expr_is_call (expr, "nullif") ? expr->name : NULL;
    case MR_PG_NODE (COLLATE_CLAUSE):
      return figure_name (node->collate_clause->arg, expr, out_weak);
    case MR_PG_NODE (TYPE_CAST):
      name = figure_name (node->type_cast->arg, expr->args->pdata[0], out_weak);
      if (name != NULL && !*out_weak)
        return name;
      *out_weak = TRUE;
      return mr_read_last_name (node->type_cast->type_name->names,
                                node->type_cast->type_name->n_names);
    case MR_PG_NODE (CASE_EXPR):
      if (node->case_expr->defresult != NULL)
        name = figure_name (node->case_expr->defresult, expr->args->pdata[expr->args->len - 1],
                            out_weak);
      if (name != NULL && !*out_weak)
        return name;
      *out_weak = TRUE;
      return "case";
    case MR_PG_NODE (SUB_LINK):
      if (g_str_equal (expr->name, "scalar") && expr->select->outputs->len > 0)
        name = ((MrOutput *) expr->select->outputs->pdata[0])->name.text;
      return g_str_equal (expr->name, "exists") ? expr->name : name;
    default:
      return NULL;
    }
}

static gboolean
read_output (MrParser *self, const PgQuery__ResTarget *node)
{
  MrExpr *expr = mr_read_expr (self, node->val);
  MrOutput *output;

  if (expr == NULL)
    return FALSE;
  output = g_new0 (MrOutput, 1);
  g_ptr_array_add (self->select->outputs, output);
  output->expr = expr;
  output->named = node->name[0] != '\0';
  output->name.span = expr->span;
  if (output->named)
    {
      int index = mr_token_after (self, expr->span.end);

      while (mr_token (self, index)->type == ')')
        index++;
      index += mr_token (self, index)->type == MR_TOKEN (AS);
      output->name =
          (MrWord){ mr_token_dup_name (self, index, node->name), mr_token (self, index)->span };
    }
  else if (node->val->node_case != MR_PG_NODE (COLUMN_REF)
           || node->val->column_ref->fields[node->val->column_ref->n_fields - 1]->node_case
                  != MR_PG_NODE (A_STAR))
    {
      gboolean weak = FALSE;
      const char *name = figure_name (node->val, expr, &weak);

      output->name.text = g_strdup (name != NULL ? name : "?column?");
    }
  self->select->span =
      mr_span_join (self->select->span, mr_span_join (expr->span, output->name.span));
  return TRUE;
}

static gboolean
read_cte (MrParser *self, const PgQuery__CommonTableExpr *node)
{
  int index = mr_token_at (self, node->location);
  MrCte *cte = mr_cte_new ();

  g_ptr_array_add (self->select->ctes, cte);
  cte->name =
      (MrWord){ mr_token_dup_name (self, index, node->ctename), mr_token (self, index)->span };
  mr_read_words (self, index + 1, node->aliascolnames, node->n_aliascolnames, cte->columns);
  if (node->ctequery->node_case != MR_PG_NODE (SELECT_STMT))
    mr_parser_fail (self, cte->name.span, MR_ERROR_INVALID,
                    _ ("“%s” changes data. A WITH query must be a SELECT."), cte->name.text);
  else if (node->search_clause != NULL || node->cycle_clause != NULL)
    mr_parser_fail (self, cte->name.span, MR_ERROR_INVALID,
                    _ ("SEARCH and CYCLE are not supported. Keep a depth or a path in a column of "
                       "“%s”."),
                    cte->name.text);
  else
    cte->select = mr_read_select (self, node->ctequery->select_stmt);
  return cte->select != NULL;
}

static gboolean
read_clause (MrParser *self, const PgQuery__Node *node, MrExpr **out_expr)
{
  if (node == NULL)
    return TRUE;
  *out_expr = mr_read_expr (self, node);
  if (*out_expr == NULL)
    return FALSE;
  self->select->span = mr_span_join (self->select->span, (*out_expr)->span);
  return TRUE;
}

static gboolean
read_plain (MrParser *self, const PgQuery__SelectStmt *node)
{
  MrSelect *select = self->select;

  select->distinct =
      node->n_distinct_clause == 1 && node->distinct_clause[0]->node_case == MR_PG_NODE (_NOT_SET);
  if (!select->distinct
      && !mr_read_exprs (self, node->distinct_clause, node->n_distinct_clause, select->distinct_on))
    return FALSE;
  for (gsize i = 0; i < node->n_target_list; i++)
    if (!read_output (self, node->target_list[i]->res_target))
      return FALSE;
  for (gsize i = 0; i < node->n_from_clause; i++)
    {
      MrFrom *from = mr_read_from (self, node->from_clause[i], &select->span);

      if (from == NULL)
        return FALSE;
      g_ptr_array_add (select->from, from);
    }
  return read_clause (self, node->where_clause, &select->where)
         && mr_read_grouping (self, node, select->grouping_sets)
         && read_clause (self, node->having_clause, &select->having);
}

static gboolean
read_values (MrParser *self, const PgQuery__SelectStmt *node)
{
  MrSelect *select = self->select;

  select->kind = MR_SELECT_VALUES;
  for (gsize i = 0; i < node->n_values_lists; i++)
    {
      const PgQuery__List *list = node->values_lists[i]->list;
      GPtrArray *row = mr_exprs_new ();

      g_ptr_array_add (select->rows, row);
      if (!mr_read_exprs (self, list->items, list->n_items, row))
        return FALSE;
      for (guint j = 0; j < row->len; j++)
        select->span = mr_span_join (select->span, ((MrExpr *) row->pdata[j])->span);
    }
  return TRUE;
}

static gboolean
read_set (MrParser *self, const PgQuery__SelectStmt *node)
{
  static const char *const operations[][2] = {
    [PG_QUERY__SET_OPERATION__SETOP_UNION] = { "union", "union all" },
    [PG_QUERY__SET_OPERATION__SETOP_INTERSECT] = { "intersect", "intersect all" },
    [PG_QUERY__SET_OPERATION__SETOP_EXCEPT] = { "except", "except all" },
  };
  MrSelect *select = self->select;

  select->kind = MR_SELECT_SET;
  select->operation = operations[node->op][node->all ? 1 : 0];
  select->left = mr_read_select (self, node->larg);
  select->right = select->left != NULL ? mr_read_select (self, node->rarg) : NULL;
  if (select->right == NULL)
    return FALSE;
  select->span = mr_span_join (select->left->span, select->right->span);
  return TRUE;
}

static gboolean
read_body (MrParser *self, const PgQuery__SelectStmt *node)
{
  if (node->op != PG_QUERY__SET_OPERATION__SETOP_NONE)
    return read_set (self, node);
  return node->n_values_lists > 0 ? read_values (self, node) : read_plain (self, node);
}

static gboolean
read_statement (MrParser *self, const PgQuery__SelectStmt *node)
{
  MrSelect *select = self->select;
  const PgQuery__WithClause *with = node->with_clause;

  if (node->into_clause != NULL || node->n_locking_clause > 0)
    {
      int keyword = node->into_clause != NULL ? MR_TOKEN (INTO) : MR_TOKEN (FOR);

      mr_parser_fail (
          self, mr_token (self, mr_token_find (self, 0, keyword))->span, MR_ERROR_INVALID,
          _ ("The SELECT only says what the target holds. Remove INTO and FOR UPDATE."));
      return FALSE;
    }
  select->recursive = with != NULL && with->recursive;
  select->with_ties = node->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES;
  for (gsize i = 0; with != NULL && i < with->n_ctes; i++)
    if (!read_cte (self, with->ctes[i]->common_table_expr))
      return FALSE;
  return read_body (self, node)
         && mr_read_order (self, node->sort_clause, node->n_sort_clause, select->order)
         && read_clause (self, node->limit_count, &select->limit)
         && read_clause (self, node->limit_offset, &select->offset);
}

MrSelect *
mr_read_select (MrParser *self, const PgQuery__SelectStmt *node)
{
  g_autoptr (MrSelect) select = mr_select_new ();
  MrSelect *outer = self->select;
  const PgQuery__SelectStmt *outer_statement = self->statement;
  gboolean read;

  self->select = select;
  self->statement = node;
  read = read_statement (self, node);
  self->select = outer;
  self->statement = outer_statement;
  return read ? g_steal_pointer (&select) : NULL;
}
