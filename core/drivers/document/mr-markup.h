/* The text of a document, node by node: what XML and JSON do differently when they are written. */
#pragma once

#include "drivers/document/mr-outline.h"

typedef struct _MrMarkup MrMarkup;

/* @row (nullable) has a value for each of the columns. A node around the rows is started with the
 * first of them, and ended with the last. */
struct _MrMarkup
{
  /* Write what comes before the first @node within its parent, and after the last. */
  void (*start_list) (MrMarkup *self, const MrOutline *node, guint depth);
  void (*end_list) (MrMarkup *self, const MrOutline *node, guint depth);
  /* Writes @node up to its inner child, and from there on. */
  gboolean (*start) (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row,
                     GError **error);
  gboolean (*end) (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row,
                   GError **error);

  GString *out;
  GString *spelled;
  MrDocumentFormat format;
  MrXsd *schema; /* (nullable) */
  const GPtrArray *columns;
  GPtrArray *spaces;       /* XML: the namespaces that have a prefix */
  const char *usual_space; /* XML (nullable): the one that has none */
  gboolean is_first;       /* nothing was written since the last bracket or start tag */
};

/* Each fills in the functions, and names the nodes of @top. */
void mr_markup_init_xml (MrMarkup *self, MrOutline *top);
void mr_markup_init_json (MrMarkup *self, MrOutline *top);

/* Returns: the text of @value, which is not NULL, as both formats spell it; unescaped. */
MrToken mr_markup_spell (MrMarkup *self, const MrOutline *node, const MrValue *value);
/* Sets MR_ERROR_MISFIT, with @column and @value before @cause. Returns: FALSE. */
gboolean mr_markup_fail (const MrColumn *column, const MrValue *value, const char *cause,
                         GError **error);
void mr_markup_break_line (MrMarkup *self, guint indent);
