#include "drivers/document/mr-xml-parser.h"

#include "drivers/document/mr-shape.h"
#include "drivers/document/mr-xsd.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>

#define PIECE 65536
/* libxml2 compares each attribute of a tag with every other. */
#define MAX_ATTRIBUTES 10000
/* A context remembers each name that it meets. */
#define MAX_KEPT_NAMES 20000

typedef struct
{
  gsize start; /* of its text */
  MrPathStep step;
  gboolean has_children;
  gboolean is_nil;
} Element;

typedef struct
{
  MrDocumentParser parser;
  MrDocumentSink *sink;
  xmlParserCtxt *context;
  MrParseFlags flags;
  gboolean started, ended;
  GError *failure;

  MrXsd *schema;
  xmlSchemaValidCtxt *validator;
  xmlSchemaSAXPlugStruct *plug; /* while a document is being validated */
  xmlSAXHandler *checks;
  void *checks_data;
  MrShape *shape; /* (nullable) */

  GString *text;   /* of all open elements, outermost first */
  gsize unchecked; /* where the text since the last tag starts */
  guint depth;
  Element open[MR_DOCUMENT_MAX_DEPTH + 1];
} XmlParser;

/* Returns: whether all is well. Otherwise the parser stops, and the failure gets its line. */
static gboolean
settle (XmlParser *self, gboolean well)
{
  if (G_LIKELY (well))
    return TRUE;
  g_prefix_error (&self->failure, _ ("line %lld: "),
                  (long long) xmlSAX2GetLineNumber (self->context));
  /* xmlStopParser() would free the input, which the caller of a handler may still be reading. */
  self->context->disableSAX = 1;
  return FALSE;
}

static void
on_error (void *data, xmlError *cause)
{
  XmlParser *self = data;
  g_autofree char *message = NULL;

  /* A namespace is only a name, whether or not it is a proper URI. */
  if (self->failure != NULL || cause->code == XML_WAR_NS_URI
      || (cause->level < XML_ERR_ERROR && cause->code != XML_WAR_UNDECLARED_ENTITY))
    return;
  message = g_utf8_make_valid (cause->message, (gssize) MIN (strlen (cause->message), 600));
  g_strdelimit (g_strchomp (message), "\n", ' ');
  if (g_str_has_suffix (message, "."))
    message[strlen (message) - 1] = '\0';

  if (cause->domain == XML_FROM_SCHEMASV)
    mr_fail (
        &self->failure, MR_ERROR_MISFIT,
        _ ("it is not valid against the schema: %s. Mend the document, or set another schema."),
        message);
  else if (strstr (message, "Huge input lookup") != NULL)
    mr_document_fail_long (&self->failure);
  else if (cause->code == XML_ERR_DOCUMENT_END && !self->ended)
    mr_fail (&self->failure, MR_ERROR_DAMAGED,
             _ ("the XML is cut off before its last end tag. Copy or export it again."));
  else
    mr_fail (&self->failure, MR_ERROR_DAMAGED, _ ("the XML is malformed: %s. Mend the document."),
             message);
  settle (self, FALSE);
}

/* libxml2 wrongly rejects white space around the values of some types, such as xs:int. */
static MrToken
trim_unless_text (XmlParser *self, MrToken value)
{
  MrShape *shape;

  if (self->shape == NULL)
    self->shape = mr_shape_new (self->schema);
  shape = self->shape;
  for (guint i = 1; shape != NULL && i <= self->depth; i++)
    if ((shape = mr_shape_find_child (shape, &self->open[i].step)) != NULL)
      shape = mr_shape_resolve (shape);
  return shape != NULL && shape->type.kind != MR_KIND_NULL && shape->type.kind != MR_KIND_TEXT
                 && mr_token_trim (value).length > 0
             ? mr_token_trim (value)
             : value;
}

/* The validator gets text in one piece, since it copies all that it has for each further one. */
static inline void
end_text (XmlParser *self, gboolean among_children)
{
  MrToken piece = { MR_TOKEN_TEXT, self->text->str + self->unchecked,
                    self->text->len - self->unchecked };

  if (piece.length == 0)
    return;
  if (self->plug != NULL && !among_children
      && (g_ascii_isspace (*piece.text) || g_ascii_isspace (piece.text[piece.length - 1])))
    piece = trim_unless_text (self, piece);
  if (self->plug != NULL)
    self->checks->characters (self->checks_data, BAD_CAST piece.text, (int) piece.length);
  if (among_children && mr_token_trim (piece).length == 0)
    self->text->len = self->unchecked;
}

static gboolean
give_attribute (XmlParser *self, const xmlChar **fields, Element *element)
{
  MrNodeName name = { (const char *) fields[0], fields[2] != NULL ? (const char *) fields[2] : "",
                      TRUE };
  MrToken value = { MR_TOKEN_TEXT, (const char *) fields[3], (gsize) (fields[4] - fields[3]) };

  if (value.length > MR_DOCUMENT_MAX_VALUE)
    return mr_document_fail_long (&self->failure);
  if (*name.space != '\0' && g_str_equal (name.space, MR_XSI_NAMESPACE))
    {
      const char *colon;

      value = mr_token_trim (value);
      if (g_str_equal (name.local, "nil"))
        element->is_nil = value.length > 0 && (*value.text == 't' || *value.text == '1');
      if (!g_str_equal (name.local, "type"))
        return TRUE;
      /* A prefix means nothing outside its document. */
      if ((colon = memchr (value.text, ':', value.length)) != NULL)
        value =
            (MrToken){ MR_TOKEN_TEXT, colon + 1, value.length - (gsize) (colon + 1 - value.text) };
      name = (MrNodeName){ MR_DOCUMENT_XSI_TYPE, "", TRUE };
    }
  return self->sink->open (self->sink, &name, &self->failure)
         && self->sink->close (self->sink, &value, &self->failure);
}

static void
on_start (void *data, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
          int n_namespaces, const xmlChar **namespaces, int n_attributes, int n_defaulted,
          const xmlChar **attributes)
{
  XmlParser *self = data;
  MrNodeName name = { (const char *) local, uri != NULL ? (const char *) uri : "" };
  gboolean well;

  if (self->failure != NULL
      || !settle (self,
                  self->depth < MR_DOCUMENT_MAX_DEPTH || mr_document_fail_deep (&self->failure)))
    return;
  end_text (self, TRUE);
  if (self->plug != NULL)
    self->checks->startElementNs (self->checks_data, local, prefix, uri, n_namespaces, namespaces,
                                  n_attributes, n_defaulted, attributes);
  if (self->failure != NULL)
    return;

  self->open[self->depth++].has_children = TRUE;
  self->open[self->depth] =
      (Element){ self->unchecked = self->text->len, { (char *) name.local, (char *) name.space } };
  well = self->sink->open (self->sink, &name, &self->failure);
  for (int i = 0; well && i < n_attributes; i++)
    well = give_attribute (self, attributes + (gsize) i * 5, &self->open[self->depth]);
  settle (self, well);
}

static void
on_end (void *data, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri)
{
  XmlParser *self = data;
  const Element *element = &self->open[self->depth];
  MrToken value;

  if (self->failure != NULL)
    return;
  end_text (self, element->has_children);
  if (self->plug != NULL)
    self->checks->endElementNs (self->checks_data, local, prefix, uri);
  if (self->failure != NULL)
    return;

  value = (MrToken){ MR_TOKEN_TEXT, self->text->str + element->start,
                     self->text->len - element->start };
  if (element->is_nil && mr_token_trim (value).length == 0)
    value.kind = MR_TOKEN_NULL;
  settle (self,
          self->sink->close (self->sink, element->has_children && value.length == 0 ? NULL : &value,
                             &self->failure));
  self->text->len = self->unchecked = element->start;
  self->ended = --self->depth == 0;
}

static void
on_text (void *data, const xmlChar *text, int length)
{
  XmlParser *self = data;
  gsize held = self->text->len - self->open[self->depth].start + (gsize) length;

  if (self->failure == NULL
      && settle (self, (held <= MR_DOCUMENT_MAX_VALUE && self->text->len <= MR_DOCUMENT_MAX_ROW)
                           || mr_document_fail_long (&self->failure)))
    g_string_append_len (self->text, (const char *) text, length);
}

/* The push parser leaves the line ends of these sections as they are. */
static void
on_cdata (void *data, const xmlChar *text, int length)
{
  XmlParser *self = data;
  const xmlChar *end = text + length;
  const xmlChar *stop;

  while ((stop = memchr (text, '\r', (gsize) (end - text))) != NULL)
    {
      /* A line feed that starts the next piece is already in the parser's input. */
      gboolean paired = stop[1] == '\n';

      on_text (self, text, (int) (stop - text));
      if (!paired)
        on_text (self, BAD_CAST "\n", 1);
      text = stop + 1;
    }
  on_text (self, text, (int) (end - text));
}

static void
on_entity (void *data, const xmlChar *name, int type, const xmlChar *public_id,
           const xmlChar *system_id, xmlChar *content)
{
  XmlParser *self = data;

  if (self->failure != NULL)
    return;
  settle (self, mr_fail (&self->failure, MR_ERROR_LIMIT,
                         _ ("the document declares the entity “%s”, and no entity is expanded or "
                            "fetched. Write its text in place."),
                         (const char *) name));
  xmlStopParser (self->context);
}

static void
stop_validating (XmlParser *self)
{
  if (self->plug != NULL)
    xmlSchemaSAXUnplug (g_steal_pointer (&self->plug));
}

static void
drop_context (XmlParser *self)
{
  if (self->context == NULL)
    return;
  xmlFreeDoc (g_steal_pointer (&self->context->myDoc));
  g_clear_pointer (&self->context, xmlFreeParserCtxt);
}

/* A context is reused only after a plain document, of which it keeps nothing but names. */
static gboolean
is_reusable (const XmlParser *self)
{
  return self->context != NULL && self->ended && self->failure == NULL
         && self->context->intSubName == NULL && xmlDictSize (self->context->dict) < MAX_KEPT_NAMES;
}

static void
start_document (XmlParser *self, const char *head, int length)
{
  static xmlSAXHandler handlers = {
    .initialized = XML_SAX2_MAGIC,
    .startElementNs = on_start,
    .endElementNs = on_end,
    .characters = on_text,
    .ignorableWhitespace = on_text,
    .cdataBlock = on_cdata,
    .entityDecl = on_entity,
    .serror = on_error,
  };

  if (self->context != NULL)
    xmlCtxtResetPush (self->context, head, length, NULL, NULL);
  else
    self->context = xmlCreatePushParserCtxt (&handlers, self, head, length, NULL);
  self->context->userData = self;
  /* With declarations refused, NOENT only keeps “&amp;” in an attribute from becoming “&#38;”. */
  self->context->options = 0;
  xmlCtxtUseOptions (self->context,
                     XML_PARSE_NONET | XML_PARSE_NOENT
                         | ((self->flags & MR_PARSE_DECODED) != 0 ? XML_PARSE_IGNORE_ENC : 0));

  if (self->validator != NULL && (self->flags & MR_PARSE_VALIDATED) == 0)
    {
      self->checks = NULL;
      self->plug = xmlSchemaSAXPlug (self->validator, &self->checks, &self->checks_data);
    }
  self->started = TRUE;
  settle (self, self->sink->open (self->sink, NULL, &self->failure));
}

static void
xml_parser_begin (MrDocumentParser *parser, MrParseFlags flags)
{
  XmlParser *self = (XmlParser *) parser;

  stop_validating (self);
  if (self->started && !is_reusable (self))
    {
      drop_context (self);
      g_clear_pointer (&self->validator, xmlSchemaFreeValidCtxt);
    }
  if (self->schema != NULL && self->validator == NULL)
    {
      self->validator = xmlSchemaNewValidCtxt (mr_xsd_get_compiled (self->schema));
      xmlSchemaSetValidStructuredErrors (self->validator, on_error, self);
    }
  g_clear_error (&self->failure);
  self->flags = flags;
  self->started = self->ended = FALSE;
  self->text->len = self->unchecked = 0;
  self->depth = 0;
}

/* Looks at what the parser holds back until it has seen the end of it. */
static gboolean
check_pending (XmlParser *self)
{
  const xmlParserInput *input = self->context->input;
  guint n_attributes = 0;

  if (input == NULL || input->end - input->cur <= PIECE)
    return TRUE;
  if (input->end - input->cur > MR_DOCUMENT_MAX_VALUE + PIECE)
    return mr_document_fail_long (&self->failure);
  if (self->context->instate != XML_PARSER_START_TAG)
    return TRUE;
  for (const xmlChar *p = input->cur; p < input->end; p++)
    n_attributes += *p == '"' || *p == '\'';
  return n_attributes / 2 <= MAX_ATTRIBUTES
         || mr_fail (&self->failure, MR_ERROR_LIMIT,
                     _ ("an element has more than the limit of %d attributes."), MAX_ATTRIBUTES);
}

static gboolean
xml_parser_feed (MrDocumentParser *parser, const char *bytes, gsize length, gboolean last,
                 GError **error)
{
  XmlParser *self = (XmlParser *) parser;
  xmlStructuredErrorFunc other_func = xmlStructuredError;
  void *other_data = xmlStructuredErrorContext;

  /* Faults of encoding are reported without a context. */
  xmlSetStructuredErrorFunc (self, on_error);
  if (!self->started)
    {
      /* The first four bytes show the encoding. */
      gsize n = MIN (length, 4);

      start_document (self, bytes, (int) n);
      bytes += n;
      length -= n;
    }
  do
    {
      gsize n = MIN (length, PIECE);

      if (self->failure == NULL)
        xmlParseChunk (self->context, bytes, (int) n, last && n == length);
      if (self->failure == NULL)
        settle (self, check_pending (self));
      bytes += n;
      length -= n;
    }
  while (length > 0 && self->failure == NULL);
  xmlSetStructuredErrorFunc (other_data, other_func);

  if (last && self->failure == NULL)
    settle (self, self->ended ? self->sink->close (self->sink, NULL, &self->failure)
                              : mr_fail (&self->failure, MR_ERROR_DAMAGED,
                                         _ ("the XML is cut off before its last end tag. Copy or "
                                            "export it again.")));
  if (self->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (self->failure));
  return FALSE;
}

static gint64
xml_parser_get_line (MrDocumentParser *parser)
{
  return xmlSAX2GetLineNumber (((XmlParser *) parser)->context);
}

static void
xml_parser_free (MrDocumentParser *parser)
{
  XmlParser *self = (XmlParser *) parser;

  stop_validating (self);
  drop_context (self);
  g_clear_pointer (&self->validator, xmlSchemaFreeValidCtxt);
  g_clear_pointer (&self->shape, mr_shape_free);
  g_clear_pointer (&self->schema, mr_xsd_unref);
  g_clear_error (&self->failure);
  g_string_free (self->text, TRUE);
  g_free (self);
}

MrDocumentParser *
mr_xml_parser_new (MrXsd *schema, MrDocumentSink *sink)
{
  XmlParser *self = g_new0 (XmlParser, 1);

  mr_xml_library_init ();
  self->parser =
      (MrDocumentParser){ xml_parser_begin, xml_parser_feed, xml_parser_free, xml_parser_get_line };
  self->sink = sink;
  self->schema = schema != NULL ? mr_xsd_ref (schema) : NULL;
  self->text = g_string_sized_new (1024);
  return &self->parser;
}
