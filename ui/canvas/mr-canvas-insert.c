/* New components: dropped on the canvas, or asked for from the palette or a menu. */
#include "base/mr-names.h"
#include "canvas/mr-canvas-private.h"
#include "canvas/mr-subject-dialog.h"
#include "canvas/mr-target-dialog.h"

#define LINK_REACH 18
/* Where the pointer holds a new node. */
#define GRIP_X 30
#define GRIP_Y 20

void
mr_canvas_clear_request (MrCanvas *self)
{
  g_free (self->request.subject);
  g_strfreev (self->request.after);
  g_free (self->request.before);
  self->request = (MrRequest){ 0 };
}

static void
place_request (MrCanvas *self, graphene_point_t point)
{
  graphene_point_t at = mr_canvas_to_model (self, point);

  self->request.spot.placed = TRUE;
  self->request.spot.x = mr_canvas_snap (at.x - GRIP_X);
  self->request.spot.y = mr_canvas_snap (at.y - GRIP_Y);
}

static void
add_outputs (GStrvBuilder *after, MrCanvas *self)
{
  GtkWidget *focused = mr_canvas_get_focused (self);

  for (guint i = 0; i < self->selection->len; i++)
    {
      const GPtrArray *outputs = mr_canvas_node_get_ports (self->selection->pdata[i], TRUE);

      if (outputs->len > 0)
        g_strv_builder_add (
            after, mr_canvas_get_output (g_ptr_array_find ((GPtrArray *) outputs, focused, NULL)
                                             ? focused
                                             : outputs->pdata[0]));
    }
}

void
mr_canvas_prepare_request (MrCanvas *self, MrCanvasPort *port, const graphene_point_t *point)
{
  g_autoptr (GStrvBuilder) after = g_strv_builder_new ();
  const MrCanvasLink *link =
      port != NULL && !mr_canvas_port_is_output (port) ? mr_canvas_find_link (self, port) : NULL;

  mr_canvas_clear_request (self);
  if (link != NULL)
    {
      self->request.before = g_strdup (mr_canvas_node_get_name (mr_canvas_node_of (port)));
      self->request.spot.port = mr_canvas_port_get_index (port);
    }
  if (port != NULL)
    g_strv_builder_add (after, mr_canvas_get_output (link != NULL ? link->from : port));
  else if (point == NULL)
    add_outputs (after, self);

  self->request.after = g_strv_builder_end (after);
  self->request.spot.after = (const char *const *) self->request.after;
  self->request.spot.before = self->request.before;
  self->request.spot.forks = port != NULL && link == NULL;
  if (point != NULL)
    place_request (self, *point);
}

static MrEdit *
begin_adding (MrCanvas *self, MrComponentKind kind)
{
  g_autofree char *label =
      g_strdup_printf (_ ("Add %s"), _ (mr_component_kind_get_spec (kind)->title));

  return mr_canvas_begin (self, label);
}

static void
insert (MrCanvas *self, const char *subject)
{
  g_autoptr (MrEdit) edit = begin_adding (self, self->request.kind);
  g_autoptr (GError) error = NULL;
  g_autofree char *name = mr_edit_insert (edit, self->mapping, self->request.kind, subject,
                                          &self->request.spot, &error);

  if (mr_canvas_commit (self, edit, error))
    mr_canvas_reveal (self, name);
}

void
mr_canvas_fulfil_request (MrCanvas *self, MrComponentKind kind)
{
  GtkWindow *dialog = NULL;

  self->request.kind = kind;
  if (self->request.subject == NULL && kind == MR_COMPONENT_TARGET)
    dialog = mr_target_dialog_new (self->document, self->mapping);
  if (self->request.subject == NULL && (kind == MR_COMPONENT_SOURCE || kind == MR_COMPONENT_REUSE))
    dialog = mr_subject_dialog_new (
        self->document, kind == MR_COMPONENT_SOURCE ? MR_OBJECT_DATASTORE : MR_OBJECT_MAPPING);
  if (dialog == NULL)
    {
      insert (self, self->request.subject);
      return;
    }
  g_signal_connect_object (dialog, "chosen", G_CALLBACK (insert), self, G_CONNECT_SWAPPED);
  gtk_window_set_transient_for (dialog, GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))));
  gtk_window_present (dialog);
}

void
mr_canvas_add (MrCanvas *self, const MrDrag *what)
{
  mr_canvas_prepare_request (self, self->link, NULL);
  mr_set_string (&self->request.subject, what->subject);
  mr_canvas_fulfil_request (self, what->kind);
}

/* Adds the datastore as a source, and joins it to the output that it was dropped on. */
static void
join_datastore (MrCanvas *self, MrComponentKind kind)
{
  g_autoptr (MrEdit) edit = begin_adding (self, kind);
  g_autoptr (GError) error = NULL;
  g_autofree char *source = mr_edit_insert (edit, self->mapping, MR_COMPONENT_SOURCE,
                                            self->request.subject, &(MrSpot){ 0 }, &error);
  MrSpot spot = { .after = (const char *[]){ self->request.after[0], source, NULL },
                  .before = self->request.before,
                  .port = self->request.spot.port };
  g_autofree char *join =
      source != NULL ? mr_edit_insert (edit, self->mapping, kind, NULL, &spot, &error) : NULL;

  if (mr_canvas_commit (self, edit, error))
    mr_canvas_reveal (self, join);
}

void
mr_canvas_use_datastore (MrCanvas *self, MrComponentKind kind)
{
  if (self->request.subject == NULL)
    return;
  if (kind == MR_COMPONENT_JOIN || kind == MR_COMPONENT_LOOKUP)
    join_datastore (self, kind);
  else
    mr_canvas_fulfil_request (self, kind);
}

/* Returns: (nullable): the output of the node at @point, or the end of the link there. */
static MrCanvasPort *
find_landing (MrCanvas *self, graphene_point_t point)
{
  GtkWidget *part = mr_canvas_pick (self, point);
  const GPtrArray *outputs =
      part != NULL ? mr_canvas_node_get_ports (mr_canvas_node_of (part), TRUE) : NULL;

  if (outputs == NULL)
    return mr_canvas_pick_link (self, point, LINK_REACH);
  if (g_ptr_array_find ((GPtrArray *) outputs, part, NULL))
    return MR_CANVAS_PORT (part);
  return outputs->len > 0 ? outputs->pdata[0] : NULL;
}

static void
aim_at (MrCanvas *self, MrCanvasPort *port)
{
  g_autofree char *hint = NULL;

  if (port == self->aim)
    return;
  if (self->aim != NULL)
    mr_canvas_part_set_class (mr_canvas_node_of (self->aim), "aimed", FALSE);
  g_set_weak_pointer (&self->aim, port);
  if (port != NULL && mr_canvas_port_is_output (port))
    {
      mr_canvas_part_set_class (mr_canvas_node_of (port), "aimed", TRUE);
      hint = g_strdup_printf (_ ("Add after “%s”"), mr_canvas_get_output (port));
    }
  else if (port != NULL)
    hint = g_strdup_printf (_ ("Insert before “%s”"),
                            mr_canvas_node_get_name (mr_canvas_node_of (port)));
  mr_canvas_set_hint (self, hint);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static GdkDragAction
follow_drag (MrCanvas *self, double x, double y)
{
  aim_at (self, find_landing (self, GRAPHENE_POINT_INIT (x, y)));
  return GDK_ACTION_COPY;
}

static void
lose_drag (MrCanvas *self)
{
  aim_at (self, NULL);
}

static gboolean
take_drop (MrCanvas *self, const GValue *value, double x, double y)
{
  const MrDrag *drag = g_value_get_boxed (value);
  graphene_point_t point = GRAPHENE_POINT_INIT (x, y);
  MrCanvasPort *port = find_landing (self, point);

  aim_at (self, NULL);
  if (self->document == NULL)
    return FALSE;
  mr_canvas_prepare_request (self, port, port == NULL ? &point : NULL);
  self->request.spot.forks = FALSE;
  mr_set_string (&self->request.subject, drag->subject);
  if (port != NULL && drag->kind == MR_COMPONENT_SOURCE && drag->subject != NULL)
    mr_canvas_pop_up_datastore (self, point);
  else
    mr_canvas_fulfil_request (self, drag->kind);
  return TRUE;
}

void
mr_canvas_insert_init (MrCanvas *self)
{
  GtkDropTarget *target = gtk_drop_target_new (MR_TYPE_DRAG, GDK_ACTION_COPY);

  g_signal_connect_swapped (target, "motion", G_CALLBACK (follow_drag), self);
  g_signal_connect_swapped (target, "leave", G_CALLBACK (lose_drag), self);
  g_signal_connect_swapped (target, "drop", G_CALLBACK (take_drop), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (target));
}
