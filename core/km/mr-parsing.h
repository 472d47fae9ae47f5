/* Reads the XML of a module strictly, and keeps the first fault with its line. Private to this
 * folder. */
#pragma once

#include "km/mr-module-private.h"

#include <libxml/tree.h>

typedef struct
{
  MrModule *module;
  const char *step;
  guint n_slots;
  MrFault fault;
} MrParsing;

typedef gboolean (*MrRootFunc) (MrParsing *parser, const xmlNode *root);
typedef gboolean (*MrChildFunc) (MrParsing *parser, const xmlNode *child, int index, gpointer data);

/* Sets the fault, at the line of @node. Returns FALSE. */
gboolean mr_parsing_complain (MrParsing *parser, const xmlNode *node, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Returns: the index of @name, which is a @what, in @names; or -1 after a complaint. */
int mr_parsing_choose (MrParsing *parser, const xmlNode *node, const char *what, const char *name,
                       const char *const *names);

/* Takes @strings. Returns: them, for as long as the module lives. */
const char *const *mr_parsing_keep_all (MrParsing *parser, GStrv strings);

const char *mr_parsing_keep (MrParsing *parser, const char *text);

/* Returns: (nullable): the attribute, for as long as the module lives. */
const char *mr_parsing_get_attribute (MrParsing *parser, const xmlNode *node, const char *name);

const char *mr_parsing_require_attribute (MrParsing *parser, const xmlNode *node, const char *name);

/* Returns: the index of the attribute's value in @names, 0 without it, or -1. */
int mr_parsing_choose_attribute (MrParsing *parser, const xmlNode *node, const char *name,
                                 const char *const *names);

gboolean mr_parsing_check_attributes (MrParsing *parser, const xmlNode *node,
                                      const char *const *names);

/* Returns: (transfer full) (nullable): the text of an element that may hold nothing else. */
char *mr_parsing_dup_text (MrParsing *parser, const xmlNode *node);

/* Returns: (transfer full): the parts of @text between any of @separators, none of them empty. */
GStrv mr_split_words (const char *text, const char *separators);

/* The same as mr_parsing_dup_text(), as one line. */
char *mr_parsing_dup_prose (MrParsing *parser, const xmlNode *node);

/* Calls @func on each child element, which must have one of @names. Those of @once (1 << index)
 * may not repeat. */
gboolean mr_parsing_visit_children (MrParsing *parser, const xmlNode *node,
                                    const char *const *names, guint once, MrChildFunc func,
                                    gpointer data);

/* Calls @func on the root element of @source. */
gboolean mr_parsing_read (MrParsing *parser, const char *source, MrRootFunc func);
