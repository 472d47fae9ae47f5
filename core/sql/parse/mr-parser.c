/* Runs libpg_query, and turns its failures into ours. */
#include "sql/parse/mr-parser.h"

void
mr_parser_clear (MrParser *self)
{
  g_clear_pointer (&self->tokens, g_array_unref);
  g_clear_error (&self->error);
  if (self->tree != NULL)
    pg_query__parse_result__free_unpacked (self->tree, NULL);
}

gpointer
mr_parser_fail (MrParser *self, MrSpan where, MrError code, const char *format, ...)
{
  va_list args;

  if (self->error != NULL)
    return NULL;
  va_start (args, format);
  self->error = g_error_new_valist (MR_ERROR, code, format, args);
  va_end (args);
  self->where = where;
  return NULL;
}

gboolean
mr_parser_finish (MrParser *self, MrSpan *out_where, GError **error)
{
  if (self->error == NULL)
    return TRUE;
  if (out_where != NULL)
    *out_where = self->where;
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

static gpointer
fail_at_token (MrParser *self, int index)
{
  const MrToken *token = mr_token (self, index);
  g_autofree char *word = NULL;

  if (token->type == 0)
    return mr_parser_fail (self, mr_token (self, index - 1)->span, MR_ERROR_SYNTAX,
                           _ ("Syntax error: the text ends too early. Add what must follow."));
  word = g_utf8_make_valid (self->text + token->span.start,
                            MIN (token->span.end - token->span.start, 60));
  if (token->reserved)
    return mr_parser_fail (self, token->span, MR_ERROR_SYNTAX,
                           _ ("Syntax error at “%s”. Check what comes before it; if it is a name, "
                              "put it in double quotes."),
                           word);
  return mr_parser_fail (self, token->span, MR_ERROR_SYNTAX,
                         _ ("Syntax error at “%s”. Check it and what comes before it."), word);
}

static gpointer
fail_as_reported (MrParser *self, const PgQueryError *report)
{
  /* The position counts characters, from 1. */
  glong position =
      CLAMP ((glong) report->cursorpos - 1 - self->shift, 0, g_utf8_strlen (self->text, -1));
  int offset = (int) (g_utf8_offset_to_pointer (self->text, position) - self->text);
  const char *near = strstr (report->message, " at or near ");
  g_autofree char *cause = g_utf8_make_valid (report->message, near ? near - report->message : -1);
  MrSpan where = { offset, offset + (int) strcspn (self->text + offset, "\r\n") };

  if (self->tokens != NULL && g_str_has_prefix (cause, "syntax error"))
    return fail_at_token (self, mr_token_after (self, offset));
  if (self->tokens != NULL)
    where = mr_token (self, mr_token_after (self, offset))->span;
  return mr_parser_fail (self, where, MR_ERROR_SYNTAX, _ ("Syntax error: %s."), cause);
}

static gboolean
scan (MrParser *self)
{
  PgQueryScanResult result = pg_query_scan (self->text);

  if (result.error != NULL)
    fail_as_reported (self, result.error);
  else
    {
      PgQuery__ScanResult *tokens =
          pg_query__scan_result__unpack (NULL, result.pbuf.len, (const guint8 *) result.pbuf.data);

      mr_tokens_read (self, tokens);
      pg_query__scan_result__free_unpacked (tokens, NULL);
    }
  pg_query_free_scan_result (result);
  return self->error == NULL;
}

/* The brackets of the text are known to pair up, so nothing in it can reach past the closing one.
 */
static gboolean
parse (MrParser *self, const char *opening)
{
  g_autofree char *wrapped = opening ? g_strconcat (opening, self->text, "\n)", NULL) : NULL;
  PgQueryProtobufParseResult result = pg_query_parse_protobuf (wrapped ? wrapped : self->text);

  self->shift = opening != NULL ? (int) strlen (opening) : 0;
  if (result.error != NULL)
    fail_as_reported (self, result.error);
  else
    self->tree = pg_query__parse_result__unpack (NULL, result.parse_tree.len,
                                                 (const guint8 *) result.parse_tree.data);
  pg_query_free_protobuf_parse_result (result);
  return self->error == NULL;
}

const PgQuery__SelectStmt *
mr_parser_start (MrParser *self, const char *text, const char *opening)
{
  const char *end = NULL;
  const PgQuery__Node *statement;

  self->text = text;
  if (strlen (text) > MR_PARSE_MAX_BYTES)
    return mr_parser_fail (self, (MrSpan){ 0, 0 }, MR_ERROR_LIMIT,
                           _ ("The SQL is longer than %d MB. Put long lists of values in a table."),
                           MR_PARSE_MAX_BYTES >> 20);
  if (!g_utf8_validate (text, -1, &end))
    return mr_parser_fail (self, (MrSpan){ (int) (end - text), (int) (end - text) + 1 },
                           MR_ERROR_SYNTAX, _ ("The text is not valid UTF-8. Save it as UTF-8."));
  if (!scan (self))
    return NULL;
  if (mr_token_find (self, 0, ';') == 0)
    return mr_parser_fail (self, (MrSpan){ 0, 0 }, MR_ERROR_SYNTAX,
                           opening != NULL ? _ ("The expression is empty. Type one.")
                                           : _ ("The SQL is empty. Type a SELECT."));
  if (!parse (self, opening))
    return NULL;

  if (self->tree->n_stmts > 1)
    return mr_parser_fail (
        self, mr_token (self, mr_token_at (self, self->tree->stmts[1]->stmt_location))->span,
        MR_ERROR_SYNTAX, _ ("A second statement starts here. Give one SELECT only."));
  statement = self->tree->stmts[0]->stmt;
  if (statement->node_case != MR_PG_NODE (SELECT_STMT))
    return mr_parser_fail (self, mr_token (self, 0)->span, MR_ERROR_SYNTAX,
                           _ ("This statement is not a SELECT. Give the query whose rows the "
                              "target should hold."));
  return statement->select_stmt;
}

GPtrArray *
mr_parse_expr_list (const char *text, MrSpan *out_where, GError **error)
{
  g_auto (MrParser) parser = { 0 };
  g_autoptr (GPtrArray) exprs = mr_exprs_new ();
  const PgQuery__SelectStmt *select = mr_parser_start (&parser, text, "SELECT ROW(");

  if (select != NULL)
    {
      const PgQuery__RowExpr *row = select->target_list[0]->res_target->val->row_expr;

      mr_read_exprs (&parser, row->args, row->n_args, exprs);
    }
  return mr_parser_finish (&parser, out_where, error) ? g_steal_pointer (&exprs) : NULL;
}

/* A command analyses a mapping several times, and the protobuf tree of even a short expression
 * takes 50 microseconds to pack and unpack. So the latest short ones are kept, by their hash. */
#define N_RECENT 256
#define LONGEST_RECENT 200

static struct
{
  char *text;
  MrExpr *expr;
} recent[N_RECENT];
G_LOCK_DEFINE_STATIC (recent);

static MrExpr *
recall (const char *text)
{
  guint slot = g_str_hash (text) % N_RECENT;
  MrExpr *expr;

  G_LOCK (recent);
  expr = g_strcmp0 (recent[slot].text, text) == 0 ? mr_expr_ref (recent[slot].expr) : NULL;
  G_UNLOCK (recent);
  return expr;
}

static MrExpr *
remember (const char *text, MrExpr *expr)
{
  guint slot = g_str_hash (text) % N_RECENT;

  if (strlen (text) > LONGEST_RECENT)
    return expr;
  G_LOCK (recent);
  g_free (recent[slot].text);
  mr_expr_unref (recent[slot].expr);
  recent[slot].text = g_strdup (text);
  recent[slot].expr = mr_expr_ref (expr);
  G_UNLOCK (recent);
  return expr;
}

MrExpr *
mr_parse_expr (const char *text, MrSpan *out_where, GError **error)
{
  MrExpr *known = mr_read_plain_column (text);
  g_autoptr (GPtrArray) exprs = NULL;

  if (known != NULL || (known = recall (text)) != NULL)
    return known;
  exprs = mr_parse_expr_list (text, out_where, error);
  if (exprs == NULL)
    return NULL;
  if (exprs->len == 1)
    return remember (text, g_ptr_array_steal_index (exprs, 0));
  if (out_where != NULL)
    *out_where = ((MrExpr *) exprs->pdata[1])->span;
  return mr_fail_null (error, MR_ERROR_SYNTAX,
                       _ ("Syntax error: a second expression starts here. Give one only."));
}

GArray *
mr_parse_order (const char *text, MrSpan *out_where, GError **error)
{
  g_auto (MrParser) parser = { 0 };
  g_autoptr (GArray) order = mr_order_new ();
  MrExpr *column = mr_read_plain_column (text);
  const PgQuery__SelectStmt *select;

  if (column != NULL)
    {
      mr_order_add (order, column, FALSE, FALSE);
      return g_steal_pointer (&order);
    }
  select = mr_parser_start (&parser, text, "SELECT f(1 ORDER BY ");
  if (select != NULL)
    {
      const PgQuery__FuncCall *call = select->target_list[0]->res_target->val->func_call;

      mr_read_order (&parser, call->agg_order, call->n_agg_order, order);
    }
  return mr_parser_finish (&parser, out_where, error) ? g_steal_pointer (&order) : NULL;
}

MrSelect *
mr_parse_select (const char *text, MrSpan *out_where, GError **error)
{
  g_auto (MrParser) parser = { 0 };
  const PgQuery__SelectStmt *node = mr_parser_start (&parser, text, NULL);
  g_autoptr (MrSelect) select = node != NULL ? mr_read_select (&parser, node) : NULL;

  return mr_parser_finish (&parser, out_where, error) ? g_steal_pointer (&select) : NULL;
}
