/* What nodes, ports and rows have in common. */
#pragma once

#include "common/mr-ui.h"
#include "model/mr-drawing.h"

void mr_canvas_part_set_class (gpointer widget, const char *name, gboolean on);
/* Sets the description that screen readers give after the name. */
void mr_canvas_part_describe (gpointer widget, const char *description);
/* Puts @news in the place of the description, until it is called with NULL. */
void mr_canvas_part_announce (gpointer widget, const char *news);

/* Returns: (transfer full) */
char *mr_component_kind_dup_icon (MrComponentKind kind);
/* The style class that gives a kind its colour. */
const char *mr_component_kind_get_family (MrComponentKind kind);
/* Kinds in the order in which they are offered, the everyday ones first. */
MrComponentKind mr_component_kind_get_nth (guint position);

/* How a comparison marks a node or a row: by a word and an icon, beside the style's colour. */
typedef struct
{
  const char *word; /* untranslated */
  const char *icon;
  const char *style;
} MrMarkLook;

/* Returns: NULL for MR_MARK_NONE. */
const MrMarkLook *mr_mark_get_look (MrMark mark);
