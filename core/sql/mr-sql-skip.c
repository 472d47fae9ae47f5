#include "sql/mr-sql-skip.h"

#include <string.h>

const char *
mr_sql_skip_word (const char *p)
{
  while (mr_sql_is_word_byte (*p))
    p++;
  return p;
}

static const char *
skip_past (const char *p, const char *closing)
{
  const char *end = strstr (p, closing);

  return end != NULL ? end + strlen (closing) : p + strlen (p);
}

const char *
mr_sql_skip_quoted (const char *p, gboolean escapes)
{
  char quote = *p++;

  if (quote == '[')
    return skip_past (p, "]");
  for (; *p != '\0'; p++)
    if ((escapes && *p == '\\' && p[1] != '\0') || (*p == quote && p[1] == quote))
      p++;
    else if (*p == quote)
      return p + 1;
  return p;
}

const char *
mr_sql_skip_dollar_quoted (const char *p)
{
  const char *end = p + 1;
  g_autofree char *tag = NULL;

  if (*p != '$' || g_ascii_isdigit (*end))
    return p;
  while (*end != '$' && mr_sql_is_word_byte (*end))
    end++;
  if (*end != '$')
    return p;
  tag = g_strndup (p, (gsize) (end + 1 - p));
  return skip_past (end + 1, tag);
}

static gboolean
starts_line_comment (const char *p, MrCommentRules rules)
{
  gboolean dashes = p[0] == '-' && p[1] == '-';

  if (rules & MR_COMMENTS_HASH)
    return p[0] == '#' || (dashes && (p[2] == '\0' || g_ascii_isspace (p[2])));
  return dashes;
}

const char *
mr_sql_skip_comment (const char *p, MrCommentRules rules)
{
  guint depth = 1;

  if (starts_line_comment (p, rules))
    return p + strcspn (p, rules & MR_COMMENTS_END_AT_RETURN ? "\r\n" : "\n");
  if (p[0] != '/' || p[1] != '*')
    return p;
  for (p += 2; *p != '\0' && depth > 0; p++)
    if (p[0] == '*' && p[1] == '/')
      {
        depth--;
        p++;
      }
    else if ((rules & MR_COMMENTS_NEST) && p[0] == '/' && p[1] == '*')
      {
        depth++;
        p++;
      }
  return p;
}

const char *
mr_sql_skip_blanks (const char *p, MrCommentRules rules)
{
  for (;;)
    {
      const char *end = g_ascii_isspace (*p) ? p + 1 : mr_sql_skip_comment (p, rules);

      if (end == p)
        return p;
      p = end;
    }
}
