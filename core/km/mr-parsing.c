#include "km/mr-parsing.h"

#include <libxml/parser.h>

gboolean
mr_parsing_complain (MrParsing *parser, const xmlNode *node, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  parser->fault = (MrFault){ MR_ERROR_SYNTAX, (guint) MAX (xmlGetLineNo (node), 1),
                             g_strdup_vprintf (format, arguments) };
  va_end (arguments);
  return FALSE;
}

int
mr_parsing_choose (MrParsing *parser, const xmlNode *node, const char *what, const char *name,
                   const char *const *names)
{
  g_autofree char *allowed = NULL;

  for (int i = 0; names[i] != NULL; i++)
    if (g_str_equal (names[i], name))
      return i;

  allowed = g_strjoinv (", ", (char **) names);
  mr_parsing_complain (parser, node, _ ("Unknown %s “%s”. Use one of: %s."), what, name, allowed);
  return -1;
}

const char *const *
mr_parsing_keep_all (MrParsing *parser, GStrv strings)
{
  g_ptr_array_add (parser->module->code->strings, strings);
  return (const char *const *) strings;
}

const char *
mr_parsing_keep (MrParsing *parser, const char *text)
{
  return mr_parsing_keep_all (parser, g_strdupv ((char *[]){ (char *) text, NULL }))[0];
}

const char *
mr_parsing_get_attribute (MrParsing *parser, const xmlNode *node, const char *name)
{
  xmlChar *value = xmlGetNoNsProp (node, (const xmlChar *) name);
  const char *kept = mr_parsing_keep (parser, (const char *) value);

  xmlFree (value);
  return kept;
}

const char *
mr_parsing_require_attribute (MrParsing *parser, const xmlNode *node, const char *name)
{
  const char *value = mr_parsing_get_attribute (parser, node, name);

  if (value != NULL && *value != '\0')
    return value;
  mr_parsing_complain (parser, node, _ ("<%s> needs the attribute “%s”."),
                       (const char *) node->name, name);
  return NULL;
}

int
mr_parsing_choose_attribute (MrParsing *parser, const xmlNode *node, const char *name,
                             const char *const *names)
{
  const char *value = mr_parsing_get_attribute (parser, node, name);

  return value != NULL ? mr_parsing_choose (parser, node, _ ("value"), value, names) : 0;
}

gboolean
mr_parsing_check_attributes (MrParsing *parser, const xmlNode *node, const char *const *names)
{
  if (names[0] == NULL && node->properties != NULL)
    return mr_parsing_complain (parser, node, _ ("<%s> takes no attributes."),
                                (const char *) node->name);

  for (const xmlAttr *attribute = node->properties; attribute != NULL; attribute = attribute->next)
    if (mr_parsing_choose (parser, node, _ ("attribute"), (const char *) attribute->name, names)
        < 0)
      return FALSE;
  return TRUE;
}

char *
mr_parsing_dup_text (MrParsing *parser, const xmlNode *node)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const xmlNode *child = node->children; child != NULL; child = child->next)
    {
      if (child->type != XML_TEXT_NODE && child->type != XML_CDATA_SECTION_NODE)
        {
          mr_parsing_complain (parser, child,
                               _ ("<%s> holds only text. Wrap it in <![CDATA[ and ]]>."),
                               (const char *) node->name);
          return NULL;
        }
      g_string_append (text, (const char *) child->content);
    }
  return g_string_free (g_steal_pointer (&text), FALSE);
}

GStrv
mr_split_words (const char *text, const char *separators)
{
  g_auto (GStrv) parts = g_strsplit_set (text != NULL ? text : "", separators, -1);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  for (guint i = 0; parts[i] != NULL; i++)
    if (*parts[i] != '\0')
      g_strv_builder_add (words, parts[i]);
  return g_strv_builder_end (words);
}

char *
mr_parsing_dup_prose (MrParsing *parser, const xmlNode *node)
{
  g_autofree char *text = mr_parsing_dup_text (parser, node);
  g_auto (GStrv) words = mr_split_words (text, " \t\n");

  return text != NULL ? g_strjoinv (" ", words) : NULL;
}

gboolean
mr_parsing_visit_children (MrParsing *parser, const xmlNode *node, const char *const *names,
                           guint once, MrChildFunc func, gpointer data)
{
  guint seen = 0;

  for (const xmlNode *child = node->children; child != NULL; child = child->next)
    {
      int index;

      if (child->type == XML_COMMENT_NODE || xmlIsBlankNode (child))
        continue;
      if (child->type != XML_ELEMENT_NODE)
        return mr_parsing_complain (parser, node, _ ("<%s> holds text outside its elements."),
                                    (const char *) node->name);

      index = mr_parsing_choose (parser, child, _ ("element"), (const char *) child->name, names);
      if (index < 0)
        return FALSE;
      if (seen & once & (1U << index))
        return mr_parsing_complain (parser, child, _ ("<%s> is given twice. Keep one."),
                                    names[index]);
      seen |= 1U << index;
      if (!func (parser, child, index, data))
        return FALSE;
    }
  return TRUE;
}

static void
note_first_error (void *data, xmlError *error)
{
  MrParsing *parser = ((xmlParserCtxt *) data)->_private;

  if (parser->fault.message == NULL && error->level >= XML_ERR_ERROR)
    parser->fault = (MrFault){ MR_ERROR_SYNTAX, (guint) MAX (error->line, 1),
                               g_strchomp (g_utf8_make_valid (error->message, -1)) };
}

/* Without a DTD there are no entities to expand or to fetch. */
static void
refuse_doctype (void *data, const xmlChar *name, const xmlChar *public, const xmlChar *system)
{
  xmlParserCtxt *context = data;
  MrParsing *parser = context->_private;

  if (parser->fault.message == NULL)
    parser->fault = (MrFault){ MR_ERROR_SYNTAX, (guint) context->input->line,
                               g_strdup (_ ("A module has no DOCTYPE. Remove it.")) };
  xmlStopParser (context);
}

gboolean
mr_parsing_read (MrParsing *parser, const char *source, MrRootFunc func)
{
  static gsize ready;
  xmlParserCtxt *context;
  xmlDoc *document;
  gboolean parsed;

  if (g_once_init_enter (&ready))
    {
      xmlInitParser ();
      g_once_init_leave (&ready, 1);
    }

  context = xmlNewParserCtxt ();
  context->_private = parser;
  context->sax->serror = note_first_error;
  context->sax->internalSubset = refuse_doctype;
  document = xmlCtxtReadMemory (context, source, (int) strlen (source), NULL, "UTF-8",
                                XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
  if (document == NULL && parser->fault.message == NULL)
    parser->fault = (MrFault){ MR_ERROR_SYNTAX, 1, g_strdup (_ ("The text is not XML.")) };

  parsed = parser->fault.message == NULL && func (parser, xmlDocGetRootElement (document));
  xmlFreeDoc (document);
  xmlFreeParserCtxt (context);
  return parsed;
}
