#include "drivers/mariadb/binlog/mr-binlog-statement.h"

#include <string.h>

typedef enum
{
  TOKEN_END,
  TOKEN_WORD,
  TOKEN_QUOTED,
  TOKEN_STRING,
  TOKEN_SIGN,
} TokenKind;

typedef struct
{
  const MrBinlogQuery *query;
  const guint8 *at, *end;
  TokenKind kind;
  GString *token;
  GPtrArray *names;
} Lexer;

static gboolean
skip_text (Lexer *self, const char *text)
{
  gsize length = strlen (text);

  if ((gsize) (self->end - self->at) < length || memcmp (self->at, text, length) != 0)
    return FALSE;
  self->at += length;
  return TRUE;
}

static void
skip_past (Lexer *self, const char *text)
{
  while (self->at < self->end && !skip_text (self, text))
    self->at++;
}

/* The server runs what a versioned comment holds. It logs those that it skipped as plain ones. */
static void
skip_blanks (Lexer *self)
{
  while (self->at < self->end)
    if (g_ascii_isspace (*self->at))
      self->at++;
    else if (skip_text (self, "/*!") || skip_text (self, "/*M!"))
      while (self->at < self->end && g_ascii_isdigit (*self->at))
        self->at++;
    else if (skip_text (self, "/*"))
      skip_past (self, "*/");
    else if (skip_text (self, "#")
             || (self->end - self->at > 2 && self->at[2] <= ' ' && skip_text (self, "--")))
      skip_past (self, "\n");
    else if (!skip_text (self, "*/"))
      return;
}

static void
read_quoted (Lexer *self, guint8 quote)
{
  self->kind =
      quote == '`' || (quote == '"' && self->query->ansi_quotes) ? TOKEN_QUOTED : TOKEN_STRING;
  while (self->at < self->end)
    {
      guint8 c = *self->at++;

      if (c == quote && (self->at == self->end || *self->at != quote))
        return;
      if (c == quote
          || (c == '\\' && self->kind == TOKEN_STRING && self->query->backslashes
              && self->at < self->end))
        self->at++;
      if (self->kind == TOKEN_QUOTED)
        g_string_append_c (self->token, (char) c);
    }
}

static gboolean
is_letter (guint8 c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '$' || c >= 0x80;
}

static void
advance (Lexer *self)
{
  guint8 first;

  skip_blanks (self);
  g_string_truncate (self->token, 0);
  self->kind = TOKEN_END;
  if (self->at == self->end)
    return;
  first = *self->at++;
  if (first == '`' || first == '"' || first == '\'')
    {
      read_quoted (self, first);
      return;
    }
  self->kind = is_letter (first) ? TOKEN_WORD : TOKEN_SIGN;
  g_string_append_c (self->token, (char) first);
  while (self->kind == TOKEN_WORD && self->at < self->end && is_letter (*self->at))
    g_string_append_c (self->token, (char) *self->at++);
}

/* Passes the token if it is one of @words, which are separated by spaces. */
static gboolean
take (Lexer *self, const char *words)
{
  while (*words != '\0' && (self->kind == TOKEN_WORD || self->kind == TOKEN_SIGN))
    {
      gsize length = strcspn (words, " ");

      if (length == self->token->len && g_ascii_strncasecmp (words, self->token->str, length) == 0)
        {
          advance (self);
          return TRUE;
        }
      words += length + (words[length] == ' ');
    }
  return FALSE;
}

static char *
take_word (Lexer *self)
{
  char *word = g_strdup (self->token->str);

  advance (self);
  return word;
}

static void
skip_condition (Lexer *self)
{
  if (!take (self, "IF"))
    return;
  take (self, "NOT");
  take (self, "EXISTS");
}

static void
take_table (Lexer *self)
{
  const MrBytes *current = &self->query->database;
  char *first;

  skip_condition (self);
  take (self, ".");
  first = take_word (self);
  if (take (self, "."))
    {
      g_ptr_array_add (self->names, first);
      g_ptr_array_add (self->names, take_word (self));
      return;
    }
  g_ptr_array_add (self->names, g_strndup ((const char *) current->at, mr_bytes_left (current)));
  g_ptr_array_add (self->names, first);
}

/* Takes a table, and another after each of @words. */
static MrStatementKind
take_tables (Lexer *self, const char *words)
{
  take_table (self);
  while (self->kind != TOKEN_END && *words != '\0')
    if (take (self, words))
      {
        take (self, words);
        take_table (self);
      }
    else
      advance (self);
  return MR_STATEMENT_DEFINE;
}

static MrStatementKind
take_database (Lexer *self)
{
  skip_condition (self);
  g_ptr_array_add (self->names, take_word (self));
  g_ptr_array_add (self->names, NULL);
  return MR_STATEMENT_DEFINE;
}

/* A table that is filled as it is made runs its query, and so any routine, as a statement. */
static MrStatementKind
check_for_query (Lexer *self, MrStatementKind kind)
{
  for (; self->kind != TOKEN_END; advance (self))
    if (take (self, "SELECT"))
      return MR_STATEMENT_UNKNOWN;
  return kind;
}

static MrStatementKind
parse_create (Lexer *self)
{
  gboolean replaces = take (self, "OR") && take (self, "REPLACE");

  if (take (self, "TEMPORARY"))
    return check_for_query (self, MR_STATEMENT_HARMLESS);
  if (take (self, "TABLE SEQUENCE"))
    return check_for_query (self, take_tables (self, ""));
  return replaces && take (self, "DATABASE SCHEMA") ? take_database (self) : MR_STATEMENT_HARMLESS;
}

static MrStatementKind
parse_drop (Lexer *self)
{
  if (take (self, "TABLE TABLES"))
    return take_tables (self, ",");
  if (take (self, "DATABASE SCHEMA"))
    return take_database (self);
  if (!take (self, "INDEX"))
    return MR_STATEMENT_HARMLESS;
  /* It may be the one that tells rows apart. */
  while (self->kind != TOKEN_END && !take (self, "ON"))
    advance (self);
  return take_tables (self, "");
}

/* Passes a clause of ALTER TABLE, and says whether it surely leaves rows and keys as they are. */
static gboolean
take_harmless_clause (Lexer *self)
{
  gboolean harmless = take (self, "ALGORITHM LOCK COMMENT AUTO_INCREMENT");

  if (!harmless && take (self, "ADD"))
    {
      if (take (self, "CONSTRAINT"))
        {
          skip_condition (self);
          advance (self);
        }
      harmless = take (self, "CHECK INDEX KEY");
    }
  for (int depth = 0; self->kind != TOKEN_END && (depth > 0 || !take (self, ","));)
    if (take (self, "("))
      depth++;
    else if (take (self, ")"))
      depth--;
    else if (take (self, "ENGINE PARTITION PARTITIONING CONVERT WITH"))
      harmless = FALSE;
    else
      advance (self);
  return harmless;
}

/* It may also rename the table, or trade a partition with another. */
static MrStatementKind
parse_alter (Lexer *self)
{
  gboolean harmless;
  const guint8 *start;

  take (self, "ONLINE");
  harmless = !take (self, "IGNORE");
  take (self, "ONLINE");
  start = self->at;
  if (!take (self, "TABLE"))
    return MR_STATEMENT_HARMLESS;
  take_table (self);
  while (harmless && self->kind != TOKEN_END)
    harmless = take_harmless_clause (self);
  g_ptr_array_set_size (self->names, 0);
  if (harmless)
    return MR_STATEMENT_HARMLESS;
  self->at = start;
  advance (self);
  return take_tables (self, "RENAME TO AS TABLE");
}

static MrStatementKind
parse_savepoint (Lexer *self, MrStatementKind kind)
{
  g_ptr_array_add (self->names, take_word (self));
  return kind;
}

static MrStatementKind
parse (Lexer *self)
{
  if (take (self, "SET"))
    {
      if (!take (self, "STATEMENT"))
        return take (self, "PASSWORD DEFAULT") ? MR_STATEMENT_HARMLESS : MR_STATEMENT_UNKNOWN;
      while (self->kind != TOKEN_END && !take (self, "FOR"))
        advance (self);
    }
  take (self, "XA");
  if (take (self, "COMMIT"))
    return MR_STATEMENT_COMMIT;
  if (take (self, "ROLLBACK"))
    return take (self, "TO") ? parse_savepoint (self, MR_STATEMENT_ROLLBACK_TO)
                             : MR_STATEMENT_ROLLBACK;
  if (take (self, "SAVEPOINT"))
    return parse_savepoint (self, MR_STATEMENT_SAVEPOINT);
  if (take (self, "BEGIN START END GRANT REVOKE ANALYZE OPTIMIZE FLUSH"))
    return MR_STATEMENT_HARMLESS;
  if (take (self, "TRUNCATE"))
    {
      take (self, "TABLE");
      take_table (self);
      return MR_STATEMENT_TRUNCATE;
    }
  if (take (self, "CREATE"))
    return parse_create (self);
  if (take (self, "DROP"))
    return parse_drop (self);
  if (take (self, "RENAME REPAIR"))
    return take (self, "TABLE TABLES") ? take_tables (self, "TO ,") : MR_STATEMENT_HARMLESS;
  return take (self, "ALTER") ? parse_alter (self) : MR_STATEMENT_UNKNOWN;
}

void
mr_binlog_statement_parse (MrBinlogStatement *self, const MrBinlogQuery *query)
{
  g_autoptr (GString) token = g_string_new (NULL);
  Lexer lexer = { query,     query->text.at, query->text.end,
                  TOKEN_END, token,          g_ptr_array_new_with_free_func (g_free) };

  advance (&lexer);
  self->kind = parse (&lexer);
  self->names = lexer.names;
}

void
mr_binlog_statement_clear (MrBinlogStatement *self)
{
  g_clear_pointer (&self->names, g_ptr_array_unref);
}

static gboolean
is_named (const char *written, const char *name, gboolean exactly)
{
  if (exactly)
    return g_str_equal (written, name);
  return g_ascii_strcasecmp (written, name) == 0
         || (!g_str_is_ascii (written) && !g_str_is_ascii (name));
}

gboolean
mr_binlog_statement_names (const MrBinlogStatement *self, const char *database, const char *table,
                           gboolean exactly)
{
  char **names = (char **) self->names->pdata;

  for (guint i = 0; i + 1 < self->names->len; i += 2)
    if (is_named (names[i], database, exactly)
        && (names[i + 1] == NULL || is_named (names[i + 1], table, exactly)))
      return TRUE;
  return FALSE;
}
