/* What is dragged onto a canvas, as a GValue of MR_TYPE_DRAG. */
#pragma once

#include "model/mr-mapping.h"

#include <gtk/gtk.h>

/* The arguments of mr_edit_add_component(). A datastore travels as a source, and a reusable mapping
 * as a reuse. */
typedef struct
{
  MrComponentKind kind;
  char *subject; /* (nullable): the datastore or mapping */
} MrDrag;

#define MR_TYPE_DRAG (mr_drag_get_type ())
GType mr_drag_get_type (void);

MrDrag *mr_drag_new (MrComponentKind kind, const char *subject);
MrDrag *mr_drag_copy (const MrDrag *self);
void mr_drag_free (MrDrag *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrDrag, mr_drag_free)

/* Returns: (transfer full): the content for a GtkDragSource, whose action is GDK_ACTION_COPY. */
GdkContentProvider *mr_drag_new_content (MrComponentKind kind, const char *subject);
