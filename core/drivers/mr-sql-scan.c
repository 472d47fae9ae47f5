#include "drivers/mr-sql-scan.h"

#include "sql/mr-sql-skip.h"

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

static MrCommentRules
get_comment_rules (MrSqlRules rules)
{
  return MR_COMMENTS_END_AT_RETURN | (rules & MR_SQL_NESTED_COMMENTS ? MR_COMMENTS_NEST : 0)
         | (rules & MR_SQL_HASH_COMMENTS ? MR_COMMENTS_HASH : 0);
}

/* Moves *@place, which lies within @sql, past one token. */
static Token
scan (const char *sql, const char **place, MrSqlRules rules)
{
  const char *p = *place, *end;

  *place = mr_sql_skip_blanks (p, get_comment_rules (rules));
  if (*place != p)
    return TOKEN_BLANK;
  *place = p + 1;
  if ((rules & MR_SQL_ESCAPE_STRINGS) && g_ascii_toupper (*p) == 'E' && p[1] == '\'')
    *place = mr_sql_skip_quoted (p + 1, TRUE);
  else if (*p == '\'' || *p == '"' || (*p == '`' && (rules & MR_SQL_BACKTICKS)))
    *place = mr_sql_skip_quoted (p, FALSE);
  else if (*p == '$' && (rules & MR_SQL_DOLLAR_QUOTES)
           && (end = mr_sql_skip_dollar_quoted (p)) != p)
    *place = end;
  else if (continues_word (*p))
    {
      *place = mr_sql_skip_word (p);
      return TOKEN_WORD;
    }
  else if (*p == ':' && p[1] == ':')
    *place = p + 2;
  else if (*p == ':' && starts_word (p[1])
           && (p == sql || !(continues_word (p[-1]) || strchr ("\"])", p[-1]) != NULL)))
    {
      *place = mr_sql_skip_word (p + 1);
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
    *place = mr_sql_skip_word (next);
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
            p = mr_sql_skip_quoted (p + 1, FALSE);
          name = g_strndup (start, (gsize) (p - start));
          other = g_hash_table_lookup (tables, name);
        }
      g_string_append_len (out, other != NULL ? other : start, other != NULL ? -1 : p - start);
      if (token != TOKEN_BLANK)
        expected = token == TOKEN_WORD && leads_to_table (start);
    }
  return g_string_free (out, FALSE);
}
