/* Names as they are typed, and excerpts of text. Nothing here needs libpg_query. */
#include <stdlib.h>

#include "base/mr-quoting.h"
#include "sql/parse/mr-parser.h"

/* An excerpt shows this many characters before the place, and twice as many from it on. */
#define EXCERPT_REACH 50

/* The keywords that cannot name a column, in order. */
/* clang-format off */
static const char *const reserved_words[] = {
  "all", "analyse", "analyze", "and", "any", "array", "as", "asc", "asymmetric", "authorization",
  "binary", "both", "case", "cast", "check", "collate", "collation", "column", "concurrently",
  "constraint", "create", "cross", "current_catalog", "current_date", "current_role",
  "current_schema", "current_time", "current_timestamp", "current_user", "default", "deferrable",
  "desc", "distinct", "do", "else", "end", "except", "false", "fetch", "for", "foreign", "freeze",
  "from", "full", "grant", "group", "having", "ilike", "in", "initially", "inner", "intersect",
  "into", "is", "isnull", "join", "lateral", "leading", "left", "like", "limit", "localtime",
  "localtimestamp", "natural", "not", "notnull", "null", "offset", "on", "only", "or", "order",
  "outer", "overlaps", "placing", "primary", "references", "returning", "right", "select",
  "session_user", "similar", "some", "symmetric", "table", "tablesample", "then", "to", "trailing",
  "true", "union", "unique", "user", "using", "variadic", "verbose", "when", "where", "window",
  "with",
};
/* clang-format on */

static int
compare_word (const void *word, const void *entry)
{
  return g_ascii_strcasecmp (word, *(const char *const *) entry);
}

static gboolean
is_reserved (const char *text, gsize length)
{
  char word[24];

  if (length >= sizeof word)
    return FALSE;
  memcpy (word, text, length);
  word[length] = '\0';
  return bsearch (word, (const void *) reserved_words, G_N_ELEMENTS (reserved_words),
                  sizeof *reserved_words, compare_word)
         != NULL;
}

static gboolean
is_letter (char c)
{
  return g_ascii_isalpha (c) || c == '_' || (guchar) c >= 0x80;
}

/* Returns: the length of the name without quotes that @text starts with, or 0. */
static gsize
measure_word (const char *text)
{
  gsize length = 0;

  if (!is_letter (text[0]))
    return 0;
  while (is_letter (text[length]) || g_ascii_isdigit (text[length]) || text[length] == '$')
    length++;
  return is_reserved (text, length) ? 0 : length;
}

static gsize
measure_name (const char *text)
{
  if (text[0] != '"')
    return measure_word (text);
  for (gsize i = 1; text[i] != '\0'; i++)
    if (text[i] == '"' && text[++i] != '"')
      return i > 2 ? i : 0;
  return 0;
}

char *
mr_unquote_name (const char *text, gsize length)
{
  GString *name;

  if (length < 2 || text[0] != '"')
    return g_strndup (text, length);
  name = g_string_sized_new (length);
  for (gsize i = 1; i < length - 1; i += text[i] == '"' ? 2 : 1)
    g_string_append_c (name, text[i]);
  return g_string_free (name, FALSE);
}

MrExpr *
mr_read_plain_column (const char *text)
{
  static const char blanks[] = " \t\r\n";
  const char *first = text + strspn (text, blanks);
  gsize first_length = measure_name (first);
  const char *last = first[first_length] == '.' ? first + first_length + 1 : first;
  gsize last_length = last == first ? first_length : measure_name (last);
  const char *end = last + last_length;
  MrExpr *column;

  if (first_length == 0 || last_length == 0 || end[strspn (end, blanks)] != '\0'
      || end - text > MR_PARSE_MAX_BYTES || !g_utf8_validate (text, -1, NULL))
    return NULL;
  column = mr_expr_new (MR_EXPR_COLUMN);
  column->span = (MrSpan){ (int) (first - text), (int) (end - text) };
  column->name = mr_unquote_name (last, last_length);
  column->qualifier = last != first ? mr_unquote_name (first, first_length) : NULL;
  return column;
}

gboolean
mr_text_is_column (const char *text)
{
  g_autoptr (MrExpr) column = mr_read_plain_column (text);

  return column != NULL;
}

char *
mr_format_name (const char *name)
{
  GString *quoted;

  if (name[0] != '\0' && name[measure_word (name)] == '\0')
    return g_strdup (name);
  quoted = g_string_new (NULL);
  mr_append_quoted (quoted, name, strlen (name), '"');
  return g_string_free (quoted, FALSE);
}

char *
mr_format_column (const char *qualifier, const char *name)
{
  g_autofree char *column = mr_format_name (name);
  g_autofree char *table = qualifier != NULL ? mr_format_name (qualifier) : NULL;

  return table != NULL ? g_strconcat (table, ".", column, NULL) : g_steal_pointer (&column);
}

/* Appends up to @most characters of @text to @line, and @mark for each cell that they fill to
 * @marks. Returns: how many more it could have taken, or -1 if some were left out. */
static glong
append_part (GString *line, GString *marks, const char *text, glong most, char mark)
{
  for (; *text != '\0'; text = g_utf8_next_char (text), most--)
    {
      gunichar c = g_utf8_get_char (text);
      int cells = g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);

      if (most <= 0)
        return -1;
      g_string_append_unichar (line, g_unichar_iscntrl (c) ? ' ' : c);
      while (mark != '\0' && cells-- > 0)
        g_string_append_c (marks, mark);
    }
  return most;
}

char *
mr_format_excerpt (const char *text, MrSpan where)
{
  int length = (int) strlen (text);
  int start = CLAMP (where.start, 0, length);
  int line_end = start + (int) strcspn (text + start, "\r\n");
  int end = CLAMP (where.end, start, line_end);
  int line_start = start;
  GString *line = g_string_new ("  ");
  g_autoptr (GString) marks = g_string_new ("\n  ");
  g_autofree char *before = NULL;
  g_autofree char *place = g_utf8_make_valid (text + start, end - start);
  g_autofree char *after = g_utf8_make_valid (text + end, line_end - end);
  glong excess;
  glong room;

  while (line_start > 0 && text[line_start - 1] != '\n')
    line_start--;
  before = g_strchug (g_utf8_make_valid (text + line_start, start - line_start));
  excess = MAX (g_utf8_strlen (before, -1) - EXCERPT_REACH, 0);
  if (excess > 0)
    append_part (line, marks, "…", 1, ' ');
  append_part (line, marks, g_utf8_offset_to_pointer (before, excess), EXCERPT_REACH, ' ');
  room = append_part (line, marks, place, 2L * EXCERPT_REACH, '^');
  if (room < 0 || append_part (line, marks, after, MIN (room, EXCERPT_REACH), '\0') < 0)
    g_string_append (line, "…");
  if (marks->str[marks->len - 1] != '^')
    g_string_append_c (marks, '^');
  g_string_append (line, marks->str);
  return g_string_free (line, FALSE);
}

char *
mr_format_operand (const char *text)
{
  if (mr_text_is_column (text))
    return g_strdup (text);
  /* A comment would swallow the parenthesis. */
  return g_strdup_printf (strstr (text, "--") != NULL ? "(%s\n)" : "(%s)", text);
}
