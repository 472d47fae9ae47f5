/* The small part of XML that design objects use. Any text survives a trip through it: a byte that
 * XML cannot hold is written as ␛ and two hex digits. */
#pragma once

#include "base/mr-error.h"

/* The most bytes in the XML of one object. */
#define MR_XML_MAX_SIZE (8 << 20)

typedef struct _MrElement MrElement;

struct _MrElement
{
  const char *origin; /* the file, for messages */
  int line;
  const char *name;
  const char **attributes; /* name, value, name, value… up to a NULL */
  const char *text;        /* all text directly within it, or "" */
  MrElement *children;
  MrElement *next;
};

typedef struct _MrXmlTree MrXmlTree;

/* Refuses a DTD, so no entity is defined and nothing else is ever opened. */
MrXmlTree *mr_xml_tree_parse (const char *origin, const char *text, gsize length, GError **error);
void mr_xml_tree_free (MrXmlTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXmlTree, mr_xml_tree_free)
/* Returns: (nullable): the root element, if it is a @name. */
const MrElement *mr_xml_tree_get_root (const MrXmlTree *self, const char *name, GError **error);
gboolean mr_xml_check_conflict (const char *origin, const char *text, GError **error);

gboolean mr_element_is (const MrElement *self, const char *name);
const char *mr_element_get (const MrElement *self, const char *attribute);
const char *mr_element_require (const MrElement *self, const char *attribute, GError **error);
/* An absent attribute is false. */
gboolean mr_element_get_boolean (const MrElement *self, const char *attribute, gboolean *out_value,
                                 GError **error);

typedef enum
{
  MR_HOLDS_NOTHING,
  MR_HOLDS_TEXT,
  MR_HOLDS_ELEMENTS,
} MrContent;

/* Fails on other content, and on an attribute not in @attributes, unless that is NULL. */
gboolean mr_element_check (const MrElement *self, MrContent content, const char *const *attributes,
                           GError **error);
#define MR_ATTRIBUTES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Each sets MR_ERROR_DAMAGED with the file and line, and returns FALSE. */
gboolean mr_element_fail (const MrElement *self, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
gboolean mr_element_fail_unknown (const MrElement *self, GError **error);
gboolean mr_element_fail_attribute (const MrElement *self, const char *attribute, GError **error);

/* Returns: (transfer full): a document that holds only its declaration. */
GString *mr_xml_new (void);
void mr_xml_open (GString *xml, int depth, const char *name);
/* Writes nothing for a NULL @value. */
void mr_xml_attribute (GString *xml, const char *name, const char *value);
void mr_xml_flag (GString *xml, const char *name, gboolean value);
/* Ends the open element, with @text (nullable) as its content. */
void mr_xml_close_text (GString *xml, const char *name, const char *text);
/* Children go between these two. Returns: the @mark, by which an element without any is known. */
gsize mr_xml_enter (GString *xml);
void mr_xml_leave (GString *xml, int depth, const char *name, gsize mark);
