#include "run/review/mr-page.h"

#include "base/mr-html.h"

/* Longer listings start folded in HTML. */
#define MAX_OPEN_BYTES 3000
#define WORD_JOINER "&#8288;"

/* A terminal would act on control characters, and a line break would end the item. */
static void
append_plain (GString *out, const char *text, gssize length)
{
  g_autofree char *valid = g_utf8_make_valid (text, length);

  for (const char *p = valid; *p != '\0'; p = g_utf8_next_char (p))
    if (*p == '\n')
      g_string_append_c (out, ' ');
    else if (*p != '\t' && g_unichar_iscntrl (g_utf8_get_char (p)))
      g_string_append_printf (out, "\\x%02x", g_utf8_get_char (p));
    else
      g_string_append_len (out, p, g_utf8_next_char (p) - p);
}

static void
append_markdown (GString *out, const char *text)
{
  g_autoptr (GString) plain = g_string_new (NULL);

  append_plain (plain, text, -1);
  for (const char *p = plain->str; *p != '\0'; p++)
    {
      gboolean within_word =
          *p == '_' && p > plain->str && g_ascii_isalnum (p[-1]) && g_ascii_isalnum (p[1]);

      if (*p == '<' || *p == '>' || *p == '&')
        g_string_append (out, *p == '<' ? "&lt;" : *p == '>' ? "&gt;" : "&amp;");
      else if (strchr ("\\`*_[]|~#$", *p) != NULL && !within_word)
        g_string_append_printf (out, "\\%c", *p);
      else
        g_string_append_c (out, *p);
      /* Forges make mentions and links of these, even where they are escaped. */
      if (*p == '@' || (*p == '#' && g_ascii_isdigit (p[1])) || g_str_has_prefix (p, "://")
          || (*p == 'w' && g_str_has_prefix (p, "www.")))
        g_string_append (out, WORD_JOINER);
    }
}

/* Appends the markup of the page's format, with @text in place of its %s. */
static void
put (MrPage *self, const char *text, const char *plain, const char *markdown, const char *html)
{
  const char *markup = self->format == MR_PAGE_TEXT   ? plain
                       : self->format == MR_PAGE_HTML ? html
                                                      : markdown;
  const char *hole = strstr (markup, "%s");

  g_string_append_len (self->out, markup, hole != NULL ? hole - markup : -1);
  if (hole == NULL)
    return;
  if (self->format == MR_PAGE_TEXT)
    append_plain (self->out, text, -1);
  else if (self->format == MR_PAGE_HTML)
    mr_html_append_text (self->out, text);
  else
    append_markdown (self->out, text);
  g_string_append (self->out, hole + 2);
}

MrPage
mr_page_begin (MrPageFormat format, const char *title)
{
  MrPage self = { format,
                  format == MR_PAGE_HTML ? mr_html_begin (title, NULL) : g_string_new (NULL) };

  put (&self, title, "%s\n", "# %s\n", "<h1>%s</h1>\n");
  return self;
}

char *
mr_page_end (MrPage *self)
{
  GString *out = g_steal_pointer (&self->out);

  return self->format == MR_PAGE_HTML ? mr_html_end (out) : g_string_free (out, FALSE);
}

void
mr_page_add_heading (MrPage *self, int level, const char *text)
{
  if (level == 2)
    put (self, text, "\n== %s ==\n", "\n## %s\n\n", "<h2>%s</h2>\n");
  else
    put (self, text, "\n-- %s --\n", "\n### %s\n\n", "<h3>%s</h3>\n");
}

void
mr_page_add_paragraph (MrPage *self, gboolean warns, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (warns)
    put (self, text, "%s\n", "\n> **%s**\n", "<p class=\"notice\">%s</p>\n");
  else
    put (self, text, "%s\n", "\n%s\n", "<p>%s</p>\n");
}

/* No run of backticks within the lines may be as long as their fence. */
static char *
dup_fence (const char *lines)
{
  gsize longest = 2;

  for (const char *p = lines; (p = strchr (p, '`')) != NULL; p += strspn (p, "`"))
    longest = MAX (longest, strspn (p, "`"));
  return g_strnfill (longest + 1, '`');
}

static void
add_lines (MrPage *self, const char *lines, const char *indent)
{
  g_autofree char *fence = self->format == MR_PAGE_MARKDOWN ? dup_fence (lines) : NULL;

  if (fence != NULL)
    g_string_append_printf (self->out, "%s%sdiff\n", indent, fence);
  put (self, NULL, "", "", "<pre>");
  for (const char *end; (end = strchr (lines, '\n')) != NULL; lines = end + 1)
    {
      g_autofree char *line =
          *lines == '@' ? g_strdup ("  …")
                        : g_strdup_printf ("%c %.*s", *lines, (int) (end - lines - 1), lines + 1);

      if (self->format == MR_PAGE_HTML)
        mr_html_append (self->out, "<span class=\"%s\">%s</span>",
                        *lines == '+'   ? "added"
                        : *lines == '-' ? "removed"
                                        : "quiet",
                        line);
      else
        append_plain (g_string_append (self->out, fence != NULL ? indent : "    "), line, -1);
      g_string_append_c (self->out, '\n');
    }
  put (self, NULL, "", "", "</pre>\n");
  if (fence != NULL)
    g_string_append_printf (self->out, "%s%s\n", indent, fence);
}

void
mr_page_add_item (MrPage *self, MrFate fate, const char *subject, const char *text,
                  const char *lines)
{
  static const char *const tags[] = { "", N_ ("added"), N_ ("removed"), N_ ("renamed"),
                                      N_ ("changed") };

  put (self, NULL, "", "", "<p>");
  if (self->format == MR_PAGE_HTML && fate != MR_FATE_SAME)
    mr_html_append (self->out, "<span class=\"tag %s\">%s</span> ",
                    mr_fate_get_name (fate == MR_FATE_RENAMED ? MR_FATE_CHANGED : fate),
                    _ (tags[fate]));
  put (self, subject, "%s: ", "- **%s**: ", "<b>%s</b>: ");
  put (self, text, "%s\n", "%s\n", "%s</p>\n");
  if (lines != NULL)
    add_lines (self, lines, "  ");
}

void
mr_page_add_lines (MrPage *self, const char *caption, const char *lines)
{
  put (self, caption, "%s:\n", "\n<details><summary>%s</summary>\n\n",
       strlen (lines) > MAX_OPEN_BYTES ? "<details><summary>%s</summary>\n"
                                       : "<details open><summary>%s</summary>\n");
  add_lines (self, lines, "");
  put (self, NULL, "", "\n</details>\n", "</details>\n");
}

static const char *
get_cell (const GPtrArray *row, guint column)
{
  return row->pdata[column] != NULL ? row->pdata[column] : "NULL";
}

static void
add_row (MrPage *self, const GPtrArray *row, gboolean is_header, const glong *widths)
{
  const char *first = get_cell (row, 0);

  put (self, NULL, "  ", "|",
       g_str_equal (first, "added") || g_str_equal (first, "after")      ? "<tr class=\"added\">"
       : g_str_equal (first, "removed") || g_str_equal (first, "before") ? "<tr class=\"removed\">"
                                                                         : "<tr>");
  for (guint c = 0; c < row->len; c++)
    {
      put (self, get_cell (row, c), "  %s", row->pdata[c] == NULL ? " *%s* |" : " %s |",
           is_header               ? "<th>%s</th>"
           : row->pdata[c] == NULL ? "<td><i>%s</i></td>"
                                   : "<td>%s</td>");
      if (self->format == MR_PAGE_TEXT && c + 1 < row->len)
        g_string_append_printf (self->out, "%*s",
                                (int) (widths[c] - g_utf8_strlen (get_cell (row, c), -1)), "");
    }
  put (self, NULL, "\n", "\n", "</tr>\n");
}

void
mr_page_add_table (MrPage *self, const GPtrArray *header, const GPtrArray *rows)
{
  g_autofree glong *widths = g_new0 (glong, header->len);

  for (guint r = 0; r <= rows->len; r++)
    for (guint c = 0; c < header->len; c++)
      widths[c] = MAX (widths[c],
                       g_utf8_strlen (get_cell (r < rows->len ? rows->pdata[r] : header, c), -1));
  put (self, NULL, "", "\n", "<div class=\"scroll\"><table>\n");
  add_row (self, header, TRUE, widths);
  for (guint c = 0; c <= header->len; c++)
    put (self, NULL, "", c < header->len ? "| --- " : "|\n", "");
  for (guint r = 0; r < rows->len; r++)
    add_row (self, rows->pdata[r], FALSE, widths);
  put (self, NULL, "", "\n", "</table></div>\n");
}
