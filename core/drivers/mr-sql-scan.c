#include "drivers/mr-sql-scan.h"

#include <string.h>

typedef enum
{
  TOKEN_BLANK, /* a space or a comment */
  TOKEN_WORD,
  TOKEN_PARAMETER,
  TOKEN_OTHER,
} Token;

static gboolean
starts_word (char c)
{
  return g_ascii_isalpha (c) || c == '_' || (guchar) c >= 0x80;
}

static gboolean
continues_word (char c)
{
  return starts_word (c) || g_ascii_isdigit (c);
}

/* Each of these returns the end of what starts at @p. What is not closed runs to the end of the
 * text, for the server to complain of. */
static const char *
skip_word (const char *p)
{
  while (continues_word (*p) || *p == '$')
    p++;
  return p;
}

static const char *
skip_quoted (const char *p, gboolean escapes)
{
  char quote = *p++;

  for (; *p != '\0'; p++)
    if ((escapes && *p == '\\' && p[1] != '\0') || (*p == quote && p[1] == quote))
      p++;
    else if (*p == quote)
      return p + 1;
  return p;
}

static const char *
skip_comment (const char *p, gboolean nests)
{
  guint depth = 1;

  for (p += 2; *p != '\0' && depth > 0; p++)
    if (p[0] == '*' && p[1] == '/')
      {
        depth--;
        p++;
      }
    else if (nests && p[0] == '/' && p[1] == '*')
      {
        depth++;
        p++;
      }
  return p;
}

static const char *
skip_dollar_quoted (const char *p)
{
  const char *end = p + 1;
  g_autofree char *tag = NULL;
  const char *closing;

  while (end == p + 1 ? starts_word (*end) : continues_word (*end))
    end++;
  if (*end != '$')
    return p + 1;
  tag = g_strndup (p, (gsize) (end + 1 - p));
  closing = strstr (end + 1, tag);
  return closing != NULL ? closing + strlen (tag) : end + strlen (end);
}

static gboolean
starts_line_comment (const char *p, MrSqlRules rules)
{
  gboolean dashes = p[0] == '-' && p[1] == '-';

  if (rules & MR_SQL_HASH_COMMENTS)
    return p[0] == '#' || (dashes && (p[2] == '\0' || g_ascii_isspace (p[2])));
  return dashes;
}

/* Moves *@place, which lies within @sql, past one token. */
static Token
scan (const char *sql, const char **place, MrSqlRules rules)
{
  const char *p = *place;

  *place = p + 1;
  if (g_ascii_isspace (*p))
    return TOKEN_BLANK;
  if (starts_line_comment (p, rules))
    {
      *place = p + strcspn (p, "\r\n");
      return TOKEN_BLANK;
    }
  if (p[0] == '/' && p[1] == '*')
    {
      *place = skip_comment (p, (rules & MR_SQL_NESTED_COMMENTS) != 0);
      return TOKEN_BLANK;
    }
  if ((rules & MR_SQL_ESCAPE_STRINGS) && g_ascii_toupper (*p) == 'E' && p[1] == '\'')
    *place = skip_quoted (p + 1, TRUE);
  else if (*p == '\'' || *p == '"' || (*p == '`' && (rules & MR_SQL_BACKTICKS)))
    *place = skip_quoted (p, FALSE);
  else if (*p == '$' && (rules & MR_SQL_DOLLAR_QUOTES))
    *place = skip_dollar_quoted (p);
  else if (continues_word (*p))
    {
      *place = skip_word (p);
      return TOKEN_WORD;
    }
  else if (*p == ':' && p[1] == ':')
    *place = p + 2;
  else if (*p == ':' && starts_word (p[1])
           && (p == sql || !(continues_word (p[-1]) || strchr ("\"])", p[-1]) != NULL)))
    {
      *place = skip_word (p + 1);
      return TOKEN_PARAMETER;
    }
  return TOKEN_OTHER;
}

gboolean
mr_sql_starts_with (const char *statement, const char *keyword)
{
  gsize length = strlen (keyword);

  return g_ascii_strncasecmp (statement, keyword, length) == 0
         && !continues_word (statement[length]);
}

static const char *
skip_spaces (const char *p)
{
  return p + strspn (p, " \t\r\n");
}

/* How the word from @word to *@place, in @statement, changes the depth of blocks. */
static int
count_block (const char *statement, const char *word, const char **place, int depth)
{
  static const char *const uncounted[] = { "IF", "LOOP", "WHILE", "REPEAT", "FOR" };
  const char *next = skip_spaces (*place);

  if (word > statement && word[-1] == '.')
    return 0;
  if (mr_sql_starts_with (word, "BEGIN"))
    return depth > 0 || mr_sql_starts_with (statement, "CREATE")
           || mr_sql_starts_with (next, "NOT ATOMIC");
  if (depth == 0)
    return 0;
  if (!mr_sql_starts_with (word, "END"))
    return mr_sql_starts_with (word, "CASE");
  for (gsize i = 0; i < G_N_ELEMENTS (uncounted); i++)
    if (mr_sql_starts_with (next, uncounted[i]))
      return 0;
  if (mr_sql_starts_with (next, "CASE"))
    *place = skip_word (next);
  return -1;
}

GStrv
mr_sql_split (const char *sql, MrSqlRules rules)
{
  GPtrArray *statements = g_ptr_array_new ();
  const char *start = NULL, *end = NULL;
  int brackets = 0, blocks = 0;

  for (const char *p = sql; *p != '\0';)
    {
      const char *from = p;
      Token token = scan (sql, &p, rules);

      if (token == TOKEN_BLANK)
        continue;
      if (*from == ';' && brackets <= 0 && blocks == 0)
        {
          if (start != NULL)
            g_ptr_array_add (statements, g_strndup (start, (gsize) (end - start)));
          start = NULL;
          brackets = 0;
          continue;
        }
      if (start == NULL)
        start = from;
      brackets += (*from == '(') - (*from == ')');
      if (token == TOKEN_WORD && brackets == 0)
        blocks += count_block (start, from, &p, blocks);
      end = p;
    }
  if (start != NULL)
    g_ptr_array_add (statements, g_strndup (start, (gsize) (end - start)));
  g_ptr_array_add (statements, NULL);
  return (GStrv) g_ptr_array_free (statements, FALSE);
}

char *
mr_sql_replace_parameters (const char *sql, MrSqlRules rules, MrSqlParameterFunc func,
                           gpointer data, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  const char *copied = sql;

  for (const char *p = sql; *p != '\0';)
    {
      const char *from = p;
      g_autofree char *name = NULL;

      if (scan (sql, &p, rules) != TOKEN_PARAMETER)
        continue;
      name = g_strndup (from + 1, (gsize) (p - from - 1));
      g_string_append_len (out, copied, from - copied);
      if (!func (name, out, data, error))
        return NULL;
      copied = p;
    }
  g_string_append (out, copied);
  return g_string_free (g_steal_pointer (&out), FALSE);
}

char *
mr_sql_find_long_name (const char *sql, MrSqlRules rules, gsize most)
{
  for (const char *p = sql; *p != '\0';)
    {
      const char *from = p;
      gsize length = 0;

      scan (sql, &p, rules);
      for (const char *c = from + 1; *from == '"' && c < p - 1; c += *c == '"' ? 2 : 1)
        length++;
      if (length > most)
        return g_strndup (from, (gsize) (p - from));
    }
  return NULL;
}

static gboolean
leads_to_table (const char *word)
{
  static const char *const keywords[] = { "FROM",   "JOIN",  "STRAIGHT_JOIN", "INTO",
                                          "UPDATE", "TABLE", "EXISTS",        "ON" };

  for (gsize i = 0; i < G_N_ELEMENTS (keywords); i++)
    if (mr_sql_starts_with (word, keywords[i]))
      return TRUE;
  return FALSE;
}

char *
mr_sql_replace_tables (const char *sql, MrSqlRules rules, GHashTable *tables)
{
  GString *out = g_string_new (NULL);
  gboolean expected = FALSE;

  for (const char *p = sql; *p != '\0';)
    {
      const char *start = p;
      Token token = scan (sql, &p, rules);
      g_autofree char *name = NULL;
      const char *other = NULL;

      if (expected && *start == '"')
        {
          while (p[0] == '.' && p[1] == '"')
            p = skip_quoted (p + 1, FALSE);
          name = g_strndup (start, (gsize) (p - start));
          other = g_hash_table_lookup (tables, name);
        }
      g_string_append_len (out, other != NULL ? other : start, other != NULL ? -1 : p - start);
      if (token != TOKEN_BLANK)
        expected = token == TOKEN_WORD && leads_to_table (start);
    }
  return g_string_free (out, FALSE);
}
