#include "model/mr-completion.h"

#include "base/mr-names.h"
#include "sql/mr-parse.h"

typedef enum
{
  TOKEN_NAME,
  TOKEN_STRING,
  TOKEN_COMMENT,
  TOKEN_SIGN,
} TokenKind;

typedef struct
{
  TokenKind kind;
  guint start, end;
  gboolean open; /* the text ends before its closing mark */
  char *text;    /* without quotes */
} Token;

typedef enum
{
  RANK_EQUAL,
  RANK_PREFIX,
  RANK_WITHIN,
  N_RANKS,
} Rank;

typedef struct
{
  char *word;            /* what is typed of the name, in folded case */
  const char *qualifier; /* (nullable): the name before its dot */
  guint start;           /* of the qualifier, or else of the word */
  GPtrArray *ranks[N_RANKS];
} Search;

static const char *const expression_words[] = {
  "AND",
  "OR",
  "NOT",
  "NULL",
  "IS",
  "IN",
  "BETWEEN",
  "LIKE",
  "ILIKE",
  "CASE",
  "WHEN",
  "THEN",
  "ELSE",
  "END",
  "TRUE",
  "FALSE",
  "CAST",
  "AS",
  "ASC",
  "DESC",
  "DISTINCT",
  "OVER",
  "NULLS",
  "PARTITION BY",
  "ORDER BY",
  "FILTER",
  "INTERVAL",
  "CURRENT_DATE",
  "CURRENT_TIMESTAMP",
  NULL,
};
static const char *const select_words[] = {
  "SELECT", "FROM",      "WHERE",  "JOIN",     "LEFT",   "RIGHT", "FULL",   "CROSS",
  "INNER",  "ON",        "USING",  "GROUP BY", "HAVING", "LIMIT", "OFFSET", "UNION",
  "ALL",    "INTERSECT", "EXCEPT", "EXISTS",   "WITH",   NULL,
};

static gboolean
is_name_byte (char c)
{
  return g_ascii_isalnum (c) || c == '_' || (guchar) c >= 0x80;
}

static void
read_quoted (const char *text, guint length, Token *token)
{
  char quote = text[token->start];
  GString *inner = g_string_new (NULL);

  token->kind = quote == '"' ? TOKEN_NAME : TOKEN_STRING;
  token->open = TRUE;
  while (token->open && token->end < length)
    {
      char c = text[token->end++];

      if (c == quote && (token->end == length || text[token->end] != quote))
        token->open = FALSE;
      else
        {
          token->end += c == quote;
          g_string_append_c (inner, c);
        }
    }
  token->text = g_string_free (inner, FALSE);
}

static void
read_comment (const char *text, guint length, const char *closer, Token *token)
{
  const char *end = g_strstr_len (text + token->start + 2, length - token->start - 2, closer);

  token->kind = TOKEN_COMMENT;
  token->open = end == NULL;
  token->end = end != NULL ? (guint) (end - text) + (guint) strlen (closer) : length;
  token->text = g_strdup ("");
}

static void
clear_token (gpointer data)
{
  g_free (((Token *) data)->text);
}

/* Unlike the parser's scanner, this takes quotes and comments that are still open. */
static GArray *
scan (const char *text, guint length)
{
  GArray *tokens = g_array_new (FALSE, FALSE, sizeof (Token));

  g_array_set_clear_func (tokens, clear_token);
  for (guint at = 0; at < length;)
    {
      Token token = { .kind = is_name_byte (text[at]) ? TOKEN_NAME : TOKEN_SIGN,
                      .start = at,
                      .end = at + 1 };

      if (g_ascii_isspace (text[at]))
        {
          at++;
          continue;
        }
      if (text[at] == '"' || text[at] == '\'')
        read_quoted (text, length, &token);
      else if (at + 1 < length
               && (strncmp (text + at, "--", 2) == 0 || strncmp (text + at, "/*", 2) == 0))
        read_comment (text, length, text[at] == '-' ? "\n" : "*/", &token);
      else
        {
          while (token.kind == TOKEN_NAME && token.end < length && is_name_byte (text[token.end]))
            token.end++;
          token.text = g_strndup (text + at, token.end - at);
        }
      g_array_append_val (tokens, token);
      at = token.end;
    }
  return tokens;
}

/* Returns: (nullable): the token at @index, if there is one of @kind, with @text unless NULL. */
static const Token *
token_at (const GArray *tokens, int index, TokenKind kind, const char *text)
{
  const Token *token =
      index >= 0 && index < (int) tokens->len ? &g_array_index (tokens, Token, index) : NULL;

  if (token == NULL || token->kind != kind)
    return NULL;
  return text == NULL || g_ascii_strcasecmp (token->text, text) == 0 ? token : NULL;
}

static void
free_completion (gpointer data)
{
  MrCompletion *self = data;

  g_free (self->label);
  g_free (self->detail);
  g_free (self->help);
  g_free (self->signatures);
  g_free (self->text);
  g_free (self);
}

/* Returns: (transfer none) (nullable): a completion to fill in, unless there are enough. */
static MrCompletion *
add (Search *self, MrCompletionKind kind, Rank rank)
{
  MrCompletion *completion;

  if (self->ranks[rank]->len == MR_COMPLETION_MAX)
    return NULL;
  completion = g_new0 (MrCompletion, 1);
  completion->kind = kind;
  completion->start = self->start;
  g_ptr_array_add (self->ranks[rank], completion);
  return completion;
}

/* The same, if @name suits what is typed. */
static MrCompletion *
offer (Search *self, MrCompletionKind kind, const char *name)
{
  g_autofree char *folded = g_utf8_casefold (name, -1);
  const char *found = strstr (folded, self->word);

  if (found == folded)
    return add (self, kind, g_str_equal (folded, self->word) ? RANK_EQUAL : RANK_PREFIX);
  return found != NULL && kind < MR_COMPLETION_FUNCTION ? add (self, kind, RANK_WITHIN) : NULL;
}

/* The start of a qualifier brings up all of its columns. */
static MrCompletion *
offer_prefixed (Search *self, const char *qualifier)
{
  g_autofree char *folded = g_utf8_casefold (qualifier, -1);

  return g_str_has_prefix (folded, self->word) ? add (self, MR_COMPLETION_COLUMN, RANK_WITHIN)
                                               : NULL;
}

static void
spell (MrCompletion *completion, char *text)
{
  completion->text = text;
  completion->label = g_strdup (text);
}

static void
offer_column (Search *self, const char *qualifier, const char *name, MrType type)
{
  MrCompletion *completion = NULL;

  if (self->qualifier == NULL || (qualifier != NULL && mr_name_equal (self->qualifier, qualifier)))
    completion = offer (self, MR_COMPLETION_COLUMN, name);
  if (completion == NULL && self->qualifier == NULL && qualifier != NULL)
    completion = offer_prefixed (self, qualifier);
  if (completion == NULL)
    return;
  spell (completion, mr_format_column (qualifier, name));
  completion->detail = type.kind != MR_KIND_NULL ? mr_type_to_string (type) : NULL;
}

static void
offer_variables (Search *self, const MrProject *project, gboolean in_quotes)
{
  const GPtrArray *variables = mr_project_list (project, MR_OBJECT_VARIABLE);

  for (guint i = 0; i < variables->len; i++)
    {
      const MrObject *variable = variables->pdata[i];
      MrCompletion *completion = offer (self, MR_COMPLETION_VARIABLE, variable->name);

      if (completion == NULL)
        continue;
      spell (completion,
             in_quotes ? g_strdup (variable->name) : g_strdup_printf ("var('%s')", variable->name));
      completion->detail = g_strdup (mr_object_get (variable, "type"));
      completion->help = g_strdup (mr_object_get (variable, "description"));
    }
}

static char *
dup_signatures (const char *name, const MrFunction *function)
{
  GString *lines = g_string_new (NULL);

  for (; function != NULL; function = mr_function_next (function))
    {
      g_autofree char *signature = mr_function_format_signature (function);

      g_string_append_printf (lines, "%s%s%s", lines->len > 0 ? "\n" : "", name, signature);
    }
  return g_string_free (lines, FALSE);
}

static void
offer_functions (Search *self, MrAllow allow)
{
  g_autoptr (GPtrArray) names = mr_function_list_names ();

  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      const MrFunction *function = mr_function_find (name);
      MrCompletion *completion;

      if (function == NULL
          || ((function->flags & MR_FUNCTION_AGGREGATE) != 0 && allow == MR_ALLOW_SCALAR)
          || ((function->flags & MR_FUNCTION_WINDOW) != 0 && (allow & MR_ALLOW_WINDOW) == 0)
          || (completion = offer (self, MR_COMPLETION_FUNCTION, name)) == NULL)
        continue;
      completion->text = g_strconcat (name, "()", NULL);
      completion->label = g_strdup (g_str_equal (name, function->name) && function->usage != NULL
                                        ? function->usage
                                        : completion->text);
      completion->back = function->signature[0] != ':' || mr_function_next (function) != NULL;
      completion->help = function->help != NULL ? g_strdup (_ (function->help)) : NULL;
      completion->signatures = dup_signatures (name, function);
    }
}

static void
offer_words (Search *self, const char *const *words)
{
  for (; *words != NULL; words++)
    {
      MrCompletion *completion = offer (self, MR_COMPLETION_KEYWORD, *words);

      if (completion != NULL)
        spell (completion, g_strdup (*words));
    }
}

static void
offer_datastores (Search *self, const MrProject *project)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *connection = mr_datastore_dup_connection (datastore);
      const char *name = mr_datastore_get_short_name (datastore);
      MrCompletion *completion = NULL;

      if (self->qualifier == NULL)
        completion = offer (self, MR_COMPLETION_DATASTORE, datastore->object.name);
      else if (mr_name_equal (self->qualifier, connection))
        completion = offer (self, MR_COMPLETION_DATASTORE, name);
      if (completion != NULL)
        spell (completion, mr_format_column (connection, name));
    }
}

static gboolean
is_clause_word (const char *name)
{
  for (const char *const *word = select_words; *word != NULL; word++)
    if (g_ascii_strcasecmp (name, *word) == 0)
      return TRUE;
  return g_ascii_strcasecmp (name, "group") == 0 || g_ascii_strcasecmp (name, "order") == 0;
}

/* Offers the columns of each CONNECTION.TABLE in @text, under its alias. */
static void
offer_named_columns (Search *self, const MrProject *project, const char *text)
{
  g_autoptr (GArray) tokens = scan (text, (guint) strlen (text));
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (int i = 0; i < (int) tokens->len; i++)
    {
      const Token *connection = token_at (tokens, i, TOKEN_NAME, NULL);
      const Token *table = token_at (tokens, i + 2, TOKEN_NAME, NULL);
      const Token *alias = token_at (
          tokens, i + 3 + (token_at (tokens, i + 3, TOKEN_NAME, "as") != NULL), TOKEN_NAME, NULL);
      g_autofree char *name = NULL;
      const MrDatastore *datastore;

      if (connection == NULL || table == NULL || token_at (tokens, i + 1, TOKEN_SIGN, ".") == NULL
          || mr_project_find (project, MR_OBJECT_CONNECTION, connection->text, NULL) == NULL)
        continue;
      if (alias == NULL || is_clause_word (alias->text))
        alias = table;
      name = g_strconcat (connection->text, ".", table->text, NULL);
      datastore = mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
      if (datastore == NULL || !g_hash_table_add (seen, alias->text))
        continue;
      for (guint j = 0; j < datastore->columns->len; j++)
        {
          const MrColumn *column = datastore->columns->pdata[j];

          offer_column (self, alias->text, column->name, column->type);
        }
    }
}

typedef enum
{
  AT_NOTHING,
  AT_NAME,
  AT_VARIABLE,
} Spot;

/* @tokens are those before @cursor. */
static Spot
start_search (Search *self, const GArray *tokens, guint cursor)
{
  int last = (int) tokens->len - 1;
  const Token *token = last >= 0 ? &g_array_index (tokens, Token, last) : NULL;
  gboolean typing =
      token != NULL && (token->open || (token->kind == TOKEN_NAME && token->end == cursor));
  const Token *qualifier;

  for (Rank rank = 0; rank < N_RANKS; rank++)
    self->ranks[rank] = g_ptr_array_new_with_free_func (free_completion);
  self->word = g_utf8_casefold (typing ? token->text : "", -1);
  self->start = typing ? token->start : cursor;

  if (typing && token->kind == TOKEN_STRING)
    {
      self->start++;
      return token_at (tokens, last - 1, TOKEN_SIGN, "(") != NULL
                     && token_at (tokens, last - 2, TOKEN_NAME, "var") != NULL
                 ? AT_VARIABLE
                 : AT_NOTHING;
    }
  if (typing && (token->kind == TOKEN_COMMENT || (!token->open && g_ascii_isdigit (*token->text))))
    return AT_NOTHING;

  last -= typing;
  qualifier = token_at (tokens, last - 1, TOKEN_NAME, NULL);
  if (qualifier != NULL && token_at (tokens, last, TOKEN_SIGN, ".") != NULL)
    {
      self->qualifier = qualifier->text;
      self->start = qualifier->start;
    }
  return AT_NAME;
}

static GPtrArray *
finish_search (Search *self)
{
  GPtrArray *found = self->ranks[0];

  for (Rank rank = 1; rank < N_RANKS; rank++)
    g_ptr_array_extend_and_steal (found, self->ranks[rank]);
  g_ptr_array_set_size (found, (int) MIN (found->len, MR_COMPLETION_MAX));
  g_free (self->word);
  return found;
}

static void
offer_language (Search *self, const MrProject *project, Spot spot, MrAllow allow)
{
  if (spot == AT_NOTHING || self->qualifier != NULL)
    return;
  offer_variables (self, project, spot == AT_VARIABLE);
  if (spot == AT_VARIABLE)
    return;
  offer_functions (self, allow);
  offer_words (self, expression_words);
}

GPtrArray *
mr_complete_expression (const MrProject *project, const GArray *columns, MrAllow allow,
                        const char *text, guint cursor)
{
  g_autoptr (GArray) tokens = scan (text, cursor);
  Search search = { 0 };
  Spot spot = start_search (&search, tokens, cursor);

  for (guint i = 0; spot == AT_NAME && columns != NULL && i < columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (columns, MrScopeColumn, i);

      offer_column (&search, column->qualifier, column->name, column->type);
    }
  offer_language (&search, project, spot, allow);
  return finish_search (&search);
}

GPtrArray *
mr_complete_select (const MrProject *project, const char *text, guint cursor)
{
  g_autoptr (GArray) tokens = scan (text, cursor);
  Search search = { 0 };
  Spot spot = start_search (&search, tokens, cursor);

  if (spot == AT_NAME)
    {
      if (search.qualifier == NULL)
        offer_words (&search, select_words);
      offer_named_columns (&search, project, text);
      offer_datastores (&search, project);
    }
  offer_language (&search, project, spot, MR_ALLOW_AGGREGATE | MR_ALLOW_WINDOW);
  return finish_search (&search);
}

char *
mr_describe_call (const char *text, guint cursor)
{
  g_autoptr (GArray) tokens = scan (text, cursor);
  int closed = 0;

  for (int i = (int) tokens->len - 1; i > 0; i--)
    {
      const Token *name = token_at (tokens, i - 1, TOKEN_NAME, NULL);
      g_autofree char *lower = NULL;
      const MrFunction *function;

      closed += token_at (tokens, i, TOKEN_SIGN, ")") != NULL;
      if (token_at (tokens, i, TOKEN_SIGN, "(") == NULL || --closed >= 0)
        continue;
      closed = 0;
      lower = name != NULL ? g_ascii_strdown (name->text, -1) : NULL;
      function = lower != NULL ? mr_function_find (lower) : NULL;
      if (function != NULL && function->usage != NULL
          && (function->flags & MR_FUNCTION_OPERATOR) == 0)
        return g_strdup_printf ("%s: %s", function->usage, _ (function->help));
    }
  return NULL;
}

GPtrArray *
mr_complete_rule (const MrProject *project, const GArray *columns, const char *text, guint cursor)
{
  g_autoptr (GRegex) keyword = g_regex_new ("\\breferences\\b", G_REGEX_CASELESS, 0, NULL);
  /* A parent is named as a table is after FROM. The padding keeps the bytes in their places. */
  g_autofree char *select = g_regex_replace_literal (keyword, text, -1, 0, "FROM      ", 0, NULL);
  g_autofree char *before = g_strndup (text, cursor);

  if (g_regex_match_simple ("\\b(?:select|references)\\s", before, G_REGEX_CASELESS, 0))
    return mr_complete_select (project, select, cursor);
  return mr_complete_expression (project, columns, MR_ALLOW_WINDOW, text, cursor);
}
