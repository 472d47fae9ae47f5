/* Steps over the quotes and comments of SQL that is not parsed. Each function returns the end of
 * what starts at @p. What is not closed runs to the end of the text, for the database to complain
 * of. */
#pragma once

#include <glib.h>

typedef enum
{
  MR_COMMENTS_PLAIN = 0,
  MR_COMMENTS_NEST = 1 << 0,
  MR_COMMENTS_END_AT_RETURN = 1 << 1, /* as well as at a line feed */
  MR_COMMENTS_HASH = 1 << 2,          /* # starts one, and -- does only before a space */
} MrCommentRules;

/* Whether @byte can go on with a name that has no quotes. */
static inline gboolean
mr_sql_is_word_byte (char byte)
{
  return g_ascii_isalnum (byte) || byte == '_' || byte == '$' || (guchar) byte >= 0x80;
}

const char *mr_sql_skip_word (const char *p);

/* @p is at a quote of any kind, or at the [ of a [name]. With @escapes, a backslash hides the
 * character after it. */
const char *mr_sql_skip_quoted (const char *p, gboolean escapes);

/* These return @p if there is none. */
const char *mr_sql_skip_dollar_quoted (const char *p);
const char *mr_sql_skip_comment (const char *p, MrCommentRules rules);
/* Spaces and comments. */
const char *mr_sql_skip_blanks (const char *p, MrCommentRules rules);
