#include "drivers/collection/mr-html-text.h"

#include <libxml/HTMLparser.h>
#include <libxml/parserInternals.h>
#include <string.h>

/* Each gap swallows those before it in this list. */
typedef enum
{
  GAP_NONE,
  GAP_SPACE,
  GAP_CELL,
  GAP_LINE,
} Gap;

typedef struct
{
  GString *text;
  Gap gap; /* owed before the next character */
} Flow;

typedef struct
{
  Flow body, title, heading;
  guint n_hidden, n_pre; /* open elements of those kinds */
  gboolean in_title, in_heading;
} Page;

static const char *const hidden[] = { "script", "style", "template", "svg", NULL };
static const char *const blocks[] = {
  "address", "article", "aside",      "blockquote", "br",      "caption", "dd",   "details", "div",
  "dl",      "dt",      "figcaption", "figure",     "footer",  "form",    "h1",   "h2",      "h3",
  "h4",      "h5",      "h6",         "header",     "hr",      "li",      "main", "nav",     "ol",
  "option",  "p",       "pre",        "section",    "summary", "table",   "tr",   "ul",      NULL,
};

static void
flow_add (Flow *self, const char *text, int length, gboolean verbatim)
{
  for (int i = 0; i < length; i++)
    {
      if (!verbatim && g_ascii_isspace (text[i]))
        {
          self->gap = MAX (self->gap, GAP_SPACE);
          continue;
        }
      if (self->gap != GAP_NONE && self->text->len > 0)
        g_string_append_c (self->text, " \t\n"[self->gap - GAP_SPACE]);
      self->gap = GAP_NONE;
      if (text[i] != '\r')
        g_string_append_c (self->text, text[i]);
    }
}

static Page *
get_page (void *context)
{
  return ((htmlParserCtxt *) context)->_private;
}

static void
count (guint *open, gboolean starts)
{
  if (starts)
    ++*open;
  else if (*open > 0)
    --*open;
}

static void
meet_tag (Page *self, const char *name, gboolean starts)
{
  if (g_strv_contains (hidden, name))
    count (&self->n_hidden, starts);
  else if (g_str_equal (name, "title"))
    self->in_title = starts;
  else if (g_str_equal (name, "td") || g_str_equal (name, "th"))
    self->body.gap = MAX (self->body.gap, GAP_CELL);
  else if (g_strv_contains (blocks, name))
    {
      self->body.gap = GAP_LINE;
      self->heading.gap = GAP_SPACE;
    }
  if (g_str_equal (name, "pre"))
    count (&self->n_pre, starts);
  if (g_str_equal (name, "h1"))
    self->in_heading = starts && self->heading.text->len == 0;
}

static void
start_element (void *context, const xmlChar *name, const xmlChar **attributes)
{
  meet_tag (get_page (context), (const char *) name, TRUE);
}

static void
end_element (void *context, const xmlChar *name)
{
  meet_tag (get_page (context), (const char *) name, FALSE);
}

static void
characters (void *context, const xmlChar *text, int length)
{
  Page *self = get_page (context);

  if (self->n_hidden > 0)
    return;
  if (self->in_title)
    flow_add (&self->title, (const char *) text, length, FALSE);
  else
    flow_add (&self->body, (const char *) text, length, self->n_pre > 0);
  if (self->in_heading)
    flow_add (&self->heading, (const char *) text, length, FALSE);
}

static void
parse (Page *page, const char *html)
{
  htmlParserCtxt *parser = htmlCreateMemoryParserCtxt (html, (int) strlen (html));

  if (parser == NULL)
    return;
  htmlCtxtUseOptions (parser, HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING
                                  | HTML_PARSE_NONET | HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
  /* No tree is built, so depth costs nothing. */
  *parser->sax = (htmlSAXHandler){ .startElement = start_element,
                                   .endElement = end_element,
                                   .characters = characters,
                                   .ignorableWhitespace = characters };
  parser->_private = page;
  xmlSwitchEncoding (parser, XML_CHAR_ENCODING_UTF8);
  htmlParseDocument (parser);
  htmlFreeParserCtxt (parser);
}

char *
mr_html_to_text (const char *html, char **out_title)
{
  g_autoptr (GString) body = g_string_new (NULL);
  g_autoptr (GString) title = g_string_new (NULL);
  g_autoptr (GString) heading = g_string_new (NULL);

  parse (&(Page){ { body }, { title }, { heading } }, html);
  if (out_title != NULL)
    *out_title = title->len > 0     ? g_utf8_make_valid (title->str, -1)
                 : heading->len > 0 ? g_utf8_make_valid (heading->str, -1)
                                    : NULL;
  return g_utf8_make_valid (body->str, -1);
}

void
mr_text_unify_line_ends (char *text)
{
  char *out = strchr (text, '\r');

  if (out == NULL)
    return;
  for (const char *in = out; *in != '\0'; in++)
    if (*in != '\r' || in[1] != '\n')
      *out++ = (char) (*in == '\r' ? '\n' : *in);
  *out = '\0';
}
