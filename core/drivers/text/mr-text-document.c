#include "drivers/text/mr-text-document.h"

#include "drivers/collection/mr-html-text.h"
#include "drivers/file/mr-folder.h"
#include "drivers/file/mr-input.h"

#define CHUNK (64 << 10)
/* How far into a file its front matter is looked for. */
#define HEAD 8192
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct
{
  const char *extension, *format;
} formats[] = {
  { ".txt", "text" }, { ".text", "text" },   { ".rst", "text" },          { ".adoc", "text" },
  { ".log", "text" }, { ".md", "markdown" }, { ".markdown", "markdown" }, { ".html", "html" },
  { ".htm", "html" }, { ".xhtml", "html" },
};

const char *
mr_text_find_format (const char *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (mr_path_has_extension (path, formats[i].extension))
      return formats[i].format;
  return NULL;
}

static gboolean
read_text (const char *path, const MrFileOptions *options, GString *out, GError **error)
{
  MrInput *input = mr_input_open (path, options, error);
  char buffer[CHUNK];
  gssize got = 0;

  if (input == NULL)
    return FALSE;
  while (out->len <= MR_TEXT_MAX_BYTES && (got = mr_input_read (input, buffer, CHUNK, error)) > 0)
    g_string_append_len (out, buffer, got);
  mr_input_free (input);
  if (got < 0)
    g_prefix_error (error, "%s: ", path);
  if (got > 0)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The document “%s” has more than %d MB. Move it, or narrow the datastore’s "
                       "resource."),
                    path, MR_TEXT_MAX_BYTES >> 20);
  return got == 0;
}

/* Returns: (transfer full) (nullable): the first group of @pattern in the head of @text. */
static char *
search_head (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match_full (regex, text, (gssize) strnlen (text, HEAD), 0, 0, &match, NULL)
             ? g_match_info_fetch (match, 1)
             : NULL;
}

/* Returns: (transfer full): the line at *@rest, trimmed. Moves *@rest past it. */
static char *
take_line (const char **rest)
{
  const char *start = *rest, *end = strchrnul (start, '\n');

  *rest = end + (*end != '\0');
  return g_strstrip (g_strndup (start, (gsize) (end - start)));
}

static char *
dup_first_line (const char *text)
{
  while (*text != '\0')
    {
      g_autofree char *line = take_line (&text);

      /* A title may have a rule above it. */
      if (line[strspn (line, "=-*#~_")] != '\0')
        return g_utf8_strlen (line, -1) <= MR_TEXT_MAX_TITLE ? g_steal_pointer (&line) : NULL;
    }
  return NULL;
}

/* Moves *@text past its front matter. Returns: (transfer full) (nullable): the title in that. */
static char *
take_front_matter (const char **text)
{
  const char *end = g_str_has_prefix (*text, "---\n") ? strstr (*text + 3, "\n---") : NULL;
  g_autofree char *matter = end != NULL ? g_strndup (*text, (gsize) (end - *text)) : NULL;

  if (matter == NULL)
    return NULL;
  *text = end + strlen ("\n---");
  return search_head ("\ntitle:[ \t]*(?|\"([^\n]+)\"|'([^\n]+)'|([^ \t\n][^\n]*?))[ \t]*(?:\n|$)",
                      matter);
}

/* Returns: (transfer full) (nullable): the heading that @line is, as in "## Name ##". */
static char *
dup_marked_heading (const char *line)
{
  gsize level = strspn (line, "#"), end = strlen (line);

  if (level == 0 || level > 6 || !g_ascii_isspace (line[level]))
    return NULL;
  while (line[end - 1] == '#')
    end--;
  return g_strstrip (g_ascii_isspace (line[end - 1]) ? g_strndup (line + level, end - level)
                                                     : g_strdup (line + level));
}

static gboolean
is_underline (const char *line)
{
  return *line != '\0' && (line[strspn (line, "=")] == '\0' || line[strspn (line, "-")] == '\0');
}

static char *
dup_markdown_title (const char *text)
{
  char *title = take_front_matter (&text);
  g_autofree char *previous = NULL;
  gboolean in_code = FALSE;

  for (const char *rest = text; title == NULL && *rest != '\0';)
    {
      gboolean indented = g_str_has_prefix (rest, "    ") || *rest == '\t';
      g_autofree char *line = take_line (&rest);
      gboolean fence = g_str_has_prefix (line, "```") || g_str_has_prefix (line, "~~~");
      gboolean prose = !fence && !in_code && !indented && *line != '\0';

      in_code ^= fence;
      if (prose)
        title = is_underline (line) ? g_steal_pointer (&previous) : dup_marked_heading (line);
      g_free (previous);
      previous = prose && !is_underline (line) ? g_steal_pointer (&line) : NULL;
    }
  return title != NULL ? title : dup_first_line (text);
}

gboolean
mr_text_document_read (MrTextDocument *self, const MrDatastore *table, const char *path,
                       gint64 size, GError **error)
{
  const char *format = mr_text_find_format (path);
  gboolean is_html = g_strcmp0 (format, "html") == 0;
  g_autoptr (GString) bytes = g_string_new (NULL);
  g_autofree char *text = NULL;
  MrFileOptions options;

  if (!mr_file_options_init (&options, table, error)
      || (size > 0 && !read_text (path, &options, bytes, error)))
    return FALSE;
  if (strlen (bytes->str) < bytes->len)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("The document “%s” is not text: it holds a NUL byte. Move it, or set the "
                       "“encoding” property of datastore “%s”."),
                    path, table->object.name);
  text = g_strdup (
      bytes->str + (g_str_has_prefix (bytes->str, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0));
  mr_text_unify_line_ends (text);
  if (is_html)
    {
      self->text = mr_html_to_text (text, &self->title);
      return TRUE;
    }
  self->title =
      g_strcmp0 (format, "markdown") == 0 ? dup_markdown_title (text) : dup_first_line (text);
  self->text = g_steal_pointer (&text);
  return TRUE;
}

void
mr_text_document_clear (MrTextDocument *self)
{
  g_clear_pointer (&self->title, g_free);
  g_clear_pointer (&self->text, g_free);
}
