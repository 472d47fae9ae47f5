/* Cuts a statement into its clauses by its tokens. The parser of SELECT then checks each. */
#include "sql/mr-change.h"
#include "sql/parse/mr-parser.h"

typedef struct
{
  MrParser parser;
  int at; /* the next token */
  MrChangeStatement *statement;
} Reader;

MrChangeStatement *
mr_change_statement_new (MrChangeKind kind)
{
  MrChangeStatement *self = g_new (MrChangeStatement, 1);

  *self = (MrChangeStatement){ kind, .columns = g_ptr_array_new_with_free_func (g_free) };
  return self;
}

void
mr_change_statement_free (MrChangeStatement *self)
{
  g_free (self->connection);
  g_free (self->table);
  g_free (self->alias);
  g_ptr_array_unref (self->columns);
  g_free (self->values);
  g_free (self->from);
  g_free (self->condition);
  g_free (self);
}

static gboolean
scan (MrParser *self, const char *sql)
{
  PgQueryScanResult result;

  self->text = sql;
  if (strlen (sql) > MR_PARSE_MAX_BYTES || !g_utf8_validate (sql, -1, NULL))
    return FALSE;
  result = pg_query_scan (sql);
  if (result.error == NULL)
    {
      PgQuery__ScanResult *tokens =
          pg_query__scan_result__unpack (NULL, result.pbuf.len, (const guint8 *) result.pbuf.data);

      mr_tokens_read (self, tokens);
      pg_query__scan_result__free_unpacked (tokens, NULL);
    }
  pg_query_free_scan_result (result);
  return self->tokens != NULL && self->error == NULL;
}

static int
peek (const Reader *self, int ahead)
{
  return mr_token (&self->parser, self->at + ahead)->type;
}

static gboolean
take (Reader *self, int type)
{
  if (peek (self, 0) != type)
    return FALSE;
  self->at++;
  return TRUE;
}

static gboolean
fail_expecting (Reader *self, const char *expected)
{
  mr_parser_fail (&self->parser, mr_token (&self->parser, self->at - (peek (self, 0) == 0))->span,
                  MR_ERROR_SYNTAX, _ ("Syntax error: %s must come here."), expected);
  return FALSE;
}

static gboolean
expect (Reader *self, int type, const char *spelled)
{
  return take (self, type) || fail_expecting (self, spelled);
}

static gboolean
is_at_name (const Reader *self)
{
  const MrToken *token = mr_token (&self->parser, self->at);
  guchar first = token->type != 0 ? (guchar) self->parser.text[token->span.start] : 0;

  return token->type == MR_TOKEN (IDENT) || (!token->reserved && g_ascii_isalpha (first));
}

static char *
take_name (Reader *self)
{
  MrSpan span = mr_token (&self->parser, self->at)->span;

  if (!is_at_name (self))
    {
      fail_expecting (self, _ ("a name"));
      return NULL;
    }
  self->at++;
  return mr_unquote_name (self->parser.text + span.start, (gsize) (span.end - span.start));
}

static gboolean
take_column (Reader *self)
{
  char *name = take_name (self);

  if (name != NULL)
    g_ptr_array_add (self->statement->columns, name);
  return name != NULL;
}

/* Returns: (transfer full): the text up to the end of the statement, or up to a @stop, a @second
 * or a WHERE outside brackets, if @stop is not 0. */
static char *
take_text (Reader *self, int stop, int second)
{
  int first = self->at, start = mr_token (&self->parser, first)->span.start;

  for (int type; (type = peek (self, 0)) != 0 && type != ';' && type != MR_TOKEN (RETURNING);)
    {
      gboolean compares = type == MR_TOKEN (FROM) && peek (self, -1) == MR_TOKEN (DISTINCT);

      if (stop != 0 && !compares && (type == stop || type == second || type == MR_TOKEN (WHERE)))
        break;
      if (type == '(' || type == '[')
        self->at = mr_token (&self->parser, self->at)->partner;
      self->at++;
    }
  if (self->at == first)
    {
      fail_expecting (self, _ ("an expression"));
      return NULL;
    }
  return g_strndup (self->parser.text + start,
                    (gsize) (mr_token (&self->parser, self->at - 1)->span.end - start));
}

static gboolean
read_table (Reader *self)
{
  MrChangeStatement *statement = self->statement;

  if ((statement->table = take_name (self)) != NULL && take (self, '.'))
    {
      statement->connection = statement->table;
      statement->table = take_name (self);
    }
  if (statement->table != NULL
      && (take (self, MR_TOKEN (AS))
          || (statement->kind != MR_CHANGE_INSERT && peek (self, 0) != MR_TOKEN (SET)
              && is_at_name (self))))
    statement->alias = take_name (self);
  return self->parser.error == NULL;
}

static gboolean
read_insert (Reader *self)
{
  if (!expect (self, MR_TOKEN (INTO), "INTO") || !read_table (self))
    return FALSE;
  if (peek (self, 1) != MR_TOKEN (SELECT) && peek (self, 1) != MR_TOKEN (WITH) && take (self, '('))
    {
      do
        if (!take_column (self))
          return FALSE;
      while (take (self, ','));
      if (!expect (self, ')', "“)”"))
        return FALSE;
    }
  return (self->statement->values = take_text (self, 0, 0)) != NULL;
}

static gboolean
read_choice (Reader *self, int opening)
{
  if (take (self, opening))
    self->statement->from = take_text (self, MR_TOKEN (WHERE), 0);
  if (take (self, MR_TOKEN (WHERE)))
    self->statement->condition = take_text (self, 0, 0);
  return self->parser.error == NULL;
}

static gboolean
read_update (Reader *self)
{
  g_autoptr (GString) values = g_string_new (NULL);

  if (!read_table (self) || !expect (self, MR_TOKEN (SET), "SET"))
    return FALSE;
  do
    {
      g_autofree char *value = take_column (self) && expect (self, '=', "“=”")
                                   ? take_text (self, ',', MR_TOKEN (FROM))
                                   : NULL;

      if (value == NULL)
        return FALSE;
      g_string_append_printf (values, "%s(%s) AS mr_value_%u", values->len > 0 ? ", " : "", value,
                              self->statement->columns->len);
    }
  while (take (self, ','));
  self->statement->values = g_strdup (values->str);
  return read_choice (self, MR_TOKEN (FROM));
}

static void
read_statement (Reader *self)
{
  gboolean read;

  if (take (self, MR_TOKEN (INSERT)))
    read = read_insert (self);
  else if (take (self, MR_TOKEN (UPDATE)))
    {
      self->statement->kind = MR_CHANGE_UPDATE;
      read = read_update (self);
    }
  else
    {
      self->statement->kind = MR_CHANGE_DELETE;
      read = expect (self, MR_TOKEN (DELETE_P), "INSERT, UPDATE, DELETE")
             && expect (self, MR_TOKEN (FROM), "FROM") && read_table (self)
             && read_choice (self, MR_TOKEN (USING));
    }
  take (self, ';');
  if (read && peek (self, 0) != 0)
    fail_expecting (self, _ ("the end of the one statement"));
}

MrChangeStatement *
mr_change_statement_parse (const char *sql, GError **error)
{
  g_autoptr (MrChangeStatement) statement = mr_change_statement_new (MR_CHANGE_INSERT);
  Reader reader = { .statement = statement };
  g_autoptr (GError) cause = NULL;
  g_autofree char *excerpt = NULL;
  MrSpan where = { 0 };

  if (scan (&reader.parser, sql))
    read_statement (&reader);
  else if (reader.parser.error == NULL)
    {
      /* It words the faults that any text can have. */
      mr_parser_clear (&reader.parser);
      reader.parser = (MrParser){ 0 };
      mr_parser_start (&reader.parser, sql, NULL);
    }
  mr_parser_finish (&reader.parser, &where, &cause);
  mr_parser_clear (&reader.parser);
  if (cause == NULL)
    return g_steal_pointer (&statement);
  if (where.start == where.end)
    return mr_fail_null (error, (MrError) cause->code, "%s", cause->message);
  excerpt = mr_format_excerpt (sql, where);
  return mr_fail_null (error, (MrError) cause->code, "%s\n%s", cause->message, excerpt);
}
