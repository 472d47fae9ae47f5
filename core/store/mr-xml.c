#include "store/mr-xml.h"

#include <libxml/parserInternals.h>

#define ESCAPE "␛"
#define ESCAPE_LENGTH (sizeof ESCAPE - 1)
#define MAX_DEPTH 8

/* Built from SAX events, which takes a third of the time of libxml2's own tree. */
struct _MrXmlTree
{
  GStringChunk *strings;
  GPtrArray *blocks;
  MrElement *root;
};

typedef struct
{
  MrXmlTree *document;
  const char *origin;
  xmlParserCtxt *context;
  GString *text; /* of all open elements, the innermost last */
  struct
  {
    MrElement *element;
    MrElement **tail;
    gsize text_start;
  } open[MAX_DEPTH + 1];
  int depth;
  GError *error;
} Parser;

static gboolean
fail_at (GError **error, const char *origin, int line, const char *message)
{
  return mr_fail (error, MR_ERROR_DAMAGED, _ ("%s, line %d: %s"), origin, line, message);
}

static void
stop (Parser *parser, const char *message)
{
  if (parser->error == NULL)
    fail_at (&parser->error, parser->origin, parser->context->input->line, message);
  xmlStopParser (parser->context);
}

static const char *
keep_text (Parser *parser, const char *text, gsize length)
{
  char *kept = g_string_chunk_insert_len (parser->document->strings, text, (gssize) length);
  char *out = strstr (kept, ESCAPE);

  if (out == NULL)
    return kept;
  for (const char *p = out; *p != '\0';)
    {
      const char *hex = g_str_has_prefix (p, ESCAPE) ? p + ESCAPE_LENGTH : "";
      int byte = g_ascii_isxdigit (hex[0]) && g_ascii_isxdigit (hex[1])
                     ? g_ascii_xdigit_value (hex[0]) * 16 + g_ascii_xdigit_value (hex[1])
                     : 0;

      *out++ = byte != 0 ? (char) byte : *p;
      p = byte != 0 ? hex + 2 : p + 1;
    }
  *out = '\0';
  return kept;
}

static const char *
keep_name (Parser *parser, const xmlChar *prefix, const xmlChar *name)
{
  g_autofree char *full = prefix != NULL ? g_strdup_printf ("%s:%s", prefix, name) : NULL;

  return g_string_chunk_insert (parser->document->strings,
                                full != NULL ? full : (const char *) name);
}

static void
on_start (void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
          int n_namespaces, const xmlChar **namespaces, int n_attributes, int n_defaulted,
          const xmlChar **attributes)
{
  Parser *parser = data;
  MrElement *element;

  if (parser->depth == MAX_DEPTH)
    {
      stop (parser, _ ("Elements are nested more deeply than in any design object."));
      return;
    }

  element = g_malloc0 (sizeof *element + (2 * (gsize) n_attributes + 1) * sizeof (char *));
  g_ptr_array_add (parser->document->blocks, element);
  element->origin = parser->origin;
  element->line = parser->context->input->line;
  element->name = keep_name (parser, prefix, name);
  element->attributes = (const char **) (element + 1);
  /* Each attribute is five pointers: name, prefix, URI, and the two ends of the value. */
  for (int i = 0; i < n_attributes; i++, attributes += 5)
    {
      element->attributes[2 * i] = keep_name (parser, attributes[1], attributes[0]);
      element->attributes[2 * i + 1] =
          keep_text (parser, (const char *) attributes[3], (gsize) (attributes[4] - attributes[3]));
    }

  *parser->open[parser->depth].tail = element;
  parser->open[parser->depth].tail = &element->next;
  parser->depth++;
  parser->open[parser->depth].element = element;
  parser->open[parser->depth].tail = &element->children;
  parser->open[parser->depth].text_start = parser->text->len;
}

static void
on_end (void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
  Parser *parser = data;
  gsize start = parser->open[parser->depth].text_start;

  parser->open[parser->depth--].element->text =
      keep_text (parser, parser->text->str + start, parser->text->len - start);
  g_string_truncate (parser->text, start);
}

static void
on_text (void *data, const xmlChar *text, int length)
{
  g_string_append_len (((Parser *) data)->text, (const char *) text, length);
}

static void
on_doctype (void *data, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
  stop (data, _ ("A DOCTYPE is not allowed. Remove it."));
}

static void
on_error (void *data, xmlError *problem)
{
  Parser *parser = data;
  g_autofree char *cause = NULL;
  g_autofree char *message = NULL;

  if (problem->level == XML_ERR_WARNING || parser->error != NULL)
    return;
  cause = g_utf8_make_valid (problem->message != NULL ? problem->message : "", -1);
  message = g_strdup_printf (_ ("The XML is damaged (%s). Mend it, or restore an earlier version."),
                             g_strdelimit (g_strchomp (cause), "\n", ' '));
  fail_at (&parser->error, parser->origin, problem->line, message);
}

gboolean
mr_xml_check_conflict (const char *origin, const char *text, GError **error)
{
  for (int line = 1; text != NULL; line++)
    {
      if (g_str_has_prefix (text, "<<<<<<<"))
        return fail_at (error, origin, line,
                        _ ("A merge left conflict markers here. Resolve the conflict first."));
      text = strchr (text, '\n');
      if (text != NULL)
        text++;
    }
  return TRUE;
}

MrXmlTree *
mr_xml_tree_parse (const char *origin, const char *text, gsize length, GError **error)
{
  g_autoptr (MrXmlTree) self = g_new0 (MrXmlTree, 1);
  g_autoptr (GString) pending = g_string_sized_new (256);
  Parser parser = { .document = self, .text = pending, .open[0].tail = &self->root };

  self->strings = g_string_chunk_new (4096);
  self->blocks = g_ptr_array_new_full (32, g_free);
  if (length > MR_XML_MAX_SIZE)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("%s: One object can take up to %d MiB of XML. Split it."), origin,
                         MR_XML_MAX_SIZE >> 20);

  parser.origin = g_string_chunk_insert (self->strings, origin);
  parser.context = xmlCreateMemoryParserCtxt (text, (int) length);
  if (parser.context != NULL)
    {
      /* With no way to define an entity, NOENT only decodes &amp; in attributes. */
      xmlCtxtUseOptions (parser.context, XML_PARSE_NONET | XML_PARSE_NOENT);
      *parser.context->sax = (xmlSAXHandler){ .initialized = XML_SAX2_MAGIC,
                                              .startElementNs = on_start,
                                              .endElementNs = on_end,
                                              .characters = on_text,
                                              .ignorableWhitespace = on_text,
                                              .cdataBlock = on_text,
                                              .internalSubset = on_doctype,
                                              .serror = on_error };
      parser.context->userData = &parser;
      xmlParseDocument (parser.context);
      xmlFreeParserCtxt (parser.context);
    }

  if (parser.error == NULL && (self->root == NULL || parser.depth != 0))
    fail_at (&parser.error, origin, 1, _ ("It is empty or cut short. Restore an earlier version."));
  if (parser.error == NULL)
    return g_steal_pointer (&self);
  if (mr_xml_check_conflict (origin, text, error))
    g_propagate_error (error, g_steal_pointer (&parser.error));
  g_clear_error (&parser.error);
  return NULL;
}

void
mr_xml_tree_free (MrXmlTree *self)
{
  g_string_chunk_free (self->strings);
  g_ptr_array_unref (self->blocks);
  g_free (self);
}

const MrElement *
mr_xml_tree_get_root (const MrXmlTree *self, const char *name, GError **error)
{
  if (mr_element_is (self->root, name))
    return self->root;
  mr_element_fail (self->root, error, _ ("There is <%s> where <%s> belongs. Move it elsewhere."),
                   self->root->name, name);
  return NULL;
}

gboolean
mr_element_is (const MrElement *self, const char *name)
{
  return strcmp (self->name, name) == 0;
}

const char *
mr_element_get (const MrElement *self, const char *attribute)
{
  for (const char **pair = self->attributes; *pair != NULL; pair += 2)
    if (strcmp (pair[0], attribute) == 0)
      return pair[1];
  return NULL;
}

const char *
mr_element_require (const MrElement *self, const char *attribute, GError **error)
{
  const char *value = mr_element_get (self, attribute);

  if (value == NULL)
    mr_element_fail (self, error, _ ("<%s> lacks the attribute “%s”. Add it."), self->name,
                     attribute);
  return value;
}

gboolean
mr_element_get_boolean (const MrElement *self, const char *attribute, gboolean *out_value,
                        GError **error)
{
  const char *value = mr_element_get (self, attribute);

  *out_value = g_strcmp0 (value, "true") == 0;
  return *out_value || value == NULL || g_str_equal (value, "false")
         || mr_element_fail (self, error, _ ("“%s” must be true or false."), attribute);
}

gboolean
mr_element_check (const MrElement *self, MrContent content, const char *const *attributes,
                  GError **error)
{
  if (content != MR_HOLDS_ELEMENTS && self->children != NULL)
    return mr_element_fail_unknown (self->children, error);
  if (content != MR_HOLDS_TEXT && self->text[strspn (self->text, " \t\r\n")] != '\0')
    return mr_element_fail (self, error, _ ("<%s> holds stray text. Remove it."), self->name);
  for (const char **pair = self->attributes; attributes != NULL && *pair != NULL; pair += 2)
    if (!g_strv_contains (attributes, pair[0]))
      return mr_element_fail_attribute (self, pair[0], error);
  return TRUE;
}

gboolean
mr_element_fail (const MrElement *self, GError **error, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);
  return fail_at (error, self->origin, self->line, message);
}

gboolean
mr_element_fail_unknown (const MrElement *self, GError **error)
{
  return mr_element_fail (
      self, error, _ ("The element <%s> does not belong here. Mend or remove it."), self->name);
}

gboolean
mr_element_fail_attribute (const MrElement *self, const char *attribute, GError **error)
{
  return mr_element_fail (self, error, _ ("<%s> takes no attribute “%s”. Mend or remove it."),
                          self->name, attribute);
}

/* Only what must be escaped is, so that expressions read as they were typed. */
static const char *
find_entity (const GString *xml, char c, gboolean in_attribute)
{
  switch (c)
    {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return xml->str[xml->len - 1] == ']' ? "&gt;" : NULL;
    case '\r':
      return "&#13;";
    case '"':
      return in_attribute ? "&quot;" : NULL;
    case '\n':
      return in_attribute ? "&#10;" : "\n";
    case '\t':
      return in_attribute ? "&#9;" : "\t";
    default:
      return NULL;
    }
}

static void
append_escaped (GString *xml, const char *text, gboolean in_attribute)
{
  while (*text != '\0')
    {
      const char *entity = find_entity (xml, *text, in_attribute);
      gunichar c = (guchar) *text < 0x80 ? (gunichar) *text : g_utf8_get_char_validated (text, -1);

      if (entity != NULL)
        g_string_append (xml, entity);
      else if (c < ' ' || c > 0x10FFFF || c == 0xFFFE || c == 0xFFFF
               || c == g_utf8_get_char (ESCAPE))
        g_string_append_printf (xml, ESCAPE "%02X", (guchar) *text);
      else if (c < 0x80)
        g_string_append_c (xml, *text);
      else
        {
          g_string_append_unichar (xml, c);
          text = g_utf8_next_char (text) - 1;
        }
      text++;
    }
}

GString *
mr_xml_new (void)
{
  return g_string_new ("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
}

static void
indent (GString *xml, int depth)
{
  for (int i = 0; i < depth; i++)
    g_string_append (xml, "  ");
}

void
mr_xml_open (GString *xml, int depth, const char *name)
{
  indent (xml, depth);
  g_string_append_c (xml, '<');
  g_string_append (xml, name);
}

void
mr_xml_attribute (GString *xml, const char *name, const char *value)
{
  if (value == NULL)
    return;
  g_string_append_c (xml, ' ');
  g_string_append (xml, name);
  g_string_append (xml, "=\"");
  append_escaped (xml, value, TRUE);
  g_string_append_c (xml, '"');
}

void
mr_xml_flag (GString *xml, const char *name, gboolean value)
{
  mr_xml_attribute (xml, name, value ? "true" : NULL);
}

void
mr_xml_close_text (GString *xml, const char *name, const char *text)
{
  if (text == NULL || *text == '\0')
    {
      g_string_append (xml, "/>\n");
      return;
    }
  g_string_append_c (xml, '>');
  append_escaped (xml, text, FALSE);
  g_string_append_printf (xml, "</%s>\n", name);
}

gsize
mr_xml_enter (GString *xml)
{
  return g_string_append (xml, ">\n")->len;
}

void
mr_xml_leave (GString *xml, int depth, const char *name, gsize mark)
{
  if (xml->len == mark)
    {
      mr_xml_close_text (g_string_truncate (xml, mark - strlen (">\n")), name, NULL);
      return;
    }
  indent (xml, depth);
  g_string_append_printf (xml, "</%s>\n", name);
}
