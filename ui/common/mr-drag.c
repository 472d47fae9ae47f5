#include "common/mr-drag.h"

G_DEFINE_BOXED_TYPE (MrDrag, mr_drag, mr_drag_copy, mr_drag_free)

MrDrag *
mr_drag_new (MrComponentKind kind, const char *subject)
{
  MrDrag *self = g_new0 (MrDrag, 1);

  self->kind = kind;
  self->subject = g_strdup (subject);
  return self;
}

MrDrag *
mr_drag_copy (const MrDrag *self)
{
  return mr_drag_new (self->kind, self->subject);
}

void
mr_drag_free (MrDrag *self)
{
  g_free (self->subject);
  g_free (self);
}

GdkContentProvider *
mr_drag_new_content (MrComponentKind kind, const char *subject)
{
  g_autoptr (MrDrag) drag = mr_drag_new (kind, subject);

  return gdk_content_provider_new_typed (MR_TYPE_DRAG, drag);
}
