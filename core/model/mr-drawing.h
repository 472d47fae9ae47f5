/* Graphs as SVG, for pages with the style of base/mr-html.h. They are laid out from left to right,
 * and the same graph always gives the same text. */
#pragma once

#include "model/mr-analysis.h"

typedef enum
{
  MR_MARK_NONE,
  MR_MARK_ADDED,
  MR_MARK_REMOVED,
  MR_MARK_CHANGED,
} MrMark;

/* The texts are copied, and all but the name may be NULL. */
typedef struct
{
  const char *name;
  const char *subtitle;
  const char *summary; /* a line or two below those, such as a condition */
  const char *href;
  const char *look; /* some of the classes source, target, focus and faulty */
  MrMark mark;
} MrDrawingBox;

typedef struct
{
  const char *name;
  const char *note; /* to the right, such as a type */
  const char *tip;  /* shown under the pointer */
  gboolean key;
  MrMark mark;
} MrDrawingRow;

typedef struct _MrDrawing MrDrawing;

MrDrawing *mr_drawing_new (void);
void mr_drawing_free (MrDrawing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrDrawing, mr_drawing_free)

/* Returns: the number of the box, from 0. */
guint mr_drawing_add_box (MrDrawing *self, MrDrawingBox box);
void mr_drawing_add_row (MrDrawing *self, guint box, MrDrawingRow row);
/* Links may form cycles. @label may be NULL. */
void mr_drawing_add_link (MrDrawing *self, guint from, guint to, const char *label, MrMark mark);
/* Returns: (transfer full): an svg element. @title names it for those who cannot see it. */
char *mr_drawing_to_svg (const MrDrawing *self, const char *title);

/* mr-mapping-drawing.c */

/* Returns: (transfer full) (nullable): where a click on the node leads. */
typedef char *(*MrNodeLinkFunc) (const MrNode *node, gpointer data);

/* Returns: (transfer full): the graph of a mapping, with its columns. @link may be NULL. */
char *mr_mapping_to_svg (MrAnalysis *analysis, MrNodeLinkFunc link, gpointer data);
/* Returns: (transfer full): two versions in one graph, with the components, columns and links that
 * were added, removed or changed marked so. Either may be NULL. Positions are no change. */
char *mr_mapping_change_to_svg (MrAnalysis *before, MrAnalysis *after);
