/* Clicks and drags. A drag only previews; the mapping changes once, when it ends. */
#include "canvas/mr-canvas-private.h"

#define LINK_REACH 7
/* A drag this near an edge scrolls, the faster the further out it is. */
#define EDGE 16
#define EDGE_SPEED 0.35
#define MAX_EDGE_STEP 24

void
mr_canvas_shift_selection (MrCanvas *self, int dx, int dy)
{
  for (guint i = 0; i < self->selection->len; i++)
    {
      GdkRectangle area = mr_canvas_node_get_area (self->selection->pdata[i]);

      mr_canvas_node_move (self->selection->pdata[i], area.x + dx, area.y + dy);
    }
  mr_canvas_scroll_by (self, 0, 0);
}

static void
move_selection (MrCanvas *self)
{
  MrGesture *gesture = &self->gesture;
  graphene_point_t at = mr_canvas_to_model (self, gesture->pointer);
  GdkRectangle held = mr_canvas_node_get_area (mr_canvas_node_of (gesture->part));
  int dx = mr_canvas_snap ((float) (held.x - gesture->dx) + at.x - gesture->anchor.x) - held.x;
  int dy = mr_canvas_snap ((float) (held.y - gesture->dy) + at.y - gesture->anchor.y) - held.y;

  gesture->dx += dx;
  gesture->dy += dy;
  if (dx != 0 || dy != 0)
    mr_canvas_shift_selection (self, dx, dy);
}

static void
select_in_band (MrCanvas *self)
{
  graphene_rect_t band = mr_canvas_get_band (self);
  graphene_rect_t bounds;

  for (guint i = 0; i < self->nodes->len; i++)
    {
      gboolean inside =
          gtk_widget_compute_bounds (self->nodes->pdata[i], GTK_WIDGET (self), &bounds)
          && graphene_rect_intersection (&band, &bounds, NULL);

      if (inside || !self->gesture.extends)
        mr_canvas_set_selected (self, self->nodes->pdata[i], inside);
    }
}

static void
follow_pointer (MrCanvas *self)
{
  MrGesture *gesture = &self->gesture;
  graphene_point_t start = mr_canvas_from_model (self, gesture->anchor);

  if (gesture->kind == MR_GESTURE_MOVE)
    {
      move_selection (self);
      return;
    }
  if (gesture->kind == MR_GESTURE_PAN)
    mr_canvas_scroll_by (self, start.x - gesture->pointer.x, start.y - gesture->pointer.y);
  else if (gesture->kind == MR_GESTURE_BAND)
    select_in_band (self);
  else
    mr_canvas_wire_hover (self, mr_canvas_pick (self, gesture->pointer));
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static double
get_edge_step (double position, int size)
{
  double beyond = position - CLAMP (position, EDGE, MAX (size - EDGE, EDGE));

  return CLAMP (beyond * EDGE_SPEED, -MAX_EDGE_STEP, MAX_EDGE_STEP);
}

static gboolean
scroll_at_edges (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  MrCanvas *self = MR_CANVAS (widget);
  double dx = get_edge_step (self->gesture.pointer.x, gtk_widget_get_width (widget));
  double dy = get_edge_step (self->gesture.pointer.y, gtk_widget_get_height (widget));

  if (dx != 0 || dy != 0)
    {
      mr_canvas_scroll_by (self, dx, dy);
      follow_pointer (self);
    }
  return G_SOURCE_CONTINUE;
}

static void
press_node (MrCanvas *self, GtkWidget *part)
{
  MrCanvasNode *node = mr_canvas_node_of (part);
  gboolean selected = mr_canvas_node_is_selected (node);

  gtk_widget_insert_before (GTK_WIDGET (node), GTK_WIDGET (self), NULL);
  gtk_widget_grab_focus (part);
  if (self->gesture.extends)
    {
      mr_canvas_set_selected (self, node, !selected);
      mr_canvas_selection_changed (self);
      self->gesture.kind = selected ? MR_GESTURE_NONE : MR_GESTURE_MOVE;
    }
  else if (MR_IS_CANVAS_NODE (part))
    {
      if (!selected)
        mr_canvas_select (self, part);
      self->gesture.kind = MR_GESTURE_MOVE;
    }
  else
    self->gesture.kind = MR_GESTURE_WIRE;
}

static void
press_background (MrCanvas *self)
{
  MrCanvasPort *link = mr_canvas_pick_link (self, self->gesture.pointer, LINK_REACH);

  if (link != NULL)
    {
      mr_canvas_select_link (self, link);
      return;
    }
  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (!self->gesture.extends)
    mr_canvas_select (self, NULL);
  self->gesture.kind = MR_GESTURE_BAND;
}

/* The events of the menu reach the canvas too, as it is a child. */
static gboolean
is_for_canvas (MrCanvas *self, gpointer controller)
{
  GdkEvent *event = gtk_event_controller_get_current_event (controller);

  return event != NULL
         && gdk_event_get_surface (event)
                == gtk_native_get_surface (gtk_widget_get_native (GTK_WIDGET (self)));
}

static void
begin_drag (GtkGestureDrag *drag, double x, double y, MrCanvas *self)
{
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (drag));
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (drag));
  graphene_point_t point = GRAPHENE_POINT_INIT (x, y);
  GtkWidget *part = mr_canvas_pick (self, point);

  if (!is_for_canvas (self, drag))
    return;
  mr_canvas_cancel_gesture (self);
  self->fit = MR_FIT_NONE;
  self->gesture = (MrGesture){ .extends = (state & (GDK_SHIFT_MASK | GDK_CONTROL_MASK)) != 0,
                               .anchor = mr_canvas_to_model (self, point),
                               .pointer = point,
                               .part = part };
  if (button == GDK_BUTTON_MIDDLE || (button == GDK_BUTTON_PRIMARY && (state & GDK_ALT_MASK) != 0))
    self->gesture.kind = MR_GESTURE_PAN;
  else if (button == GDK_BUTTON_PRIMARY && self->document == NULL)
    {
      gtk_widget_grab_focus (part != NULL && !GTK_IS_BUTTON (part) ? part : GTK_WIDGET (self));
      mr_canvas_select (self, GTK_IS_BUTTON (part) ? NULL : part);
      self->gesture.kind = MR_GESTURE_PAN;
    }
  else if (button == GDK_BUTTON_PRIMARY && part == NULL)
    press_background (self);
  else if (button == GDK_BUTTON_PRIMARY && !GTK_IS_BUTTON (part))
    press_node (self, part);
}

static void
update_drag (GtkGestureDrag *drag, double dx, double dy, MrCanvas *self)
{
  MrGesture *gesture = &self->gesture;
  double x, y;

  if (gesture->kind == MR_GESTURE_NONE || !gtk_gesture_drag_get_start_point (drag, &x, &y)
      || (!gesture->started
          && !gtk_drag_check_threshold (GTK_WIDGET (self), 0, 0, (int) dx, (int) dy)))
    return;
  if (!gesture->started && gesture->kind == MR_GESTURE_WIRE)
    mr_canvas_wire_begin (self, gesture->part, FALSE);
  if (!gesture->started && gesture->kind != MR_GESTURE_PAN)
    gesture->tick = gtk_widget_add_tick_callback (GTK_WIDGET (self), scroll_at_edges, NULL, NULL);
  if (gesture->kind == MR_GESTURE_PAN || gesture->kind == MR_GESTURE_MOVE)
    gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "grabbing");
  gesture->started = TRUE;
  gesture->pointer = GRAPHENE_POINT_INIT (x + dx, y + dy);
  follow_pointer (self);
}

static MrGesture
take_gesture (MrCanvas *self)
{
  MrGesture gesture = self->gesture;

  if (gesture.tick != 0)
    gtk_widget_remove_tick_callback (GTK_WIDGET (self), gesture.tick);
  self->gesture = (MrGesture){ 0 };
  gtk_widget_set_cursor (GTK_WIDGET (self), NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  return gesture;
}

void
mr_canvas_cancel_gesture (MrCanvas *self)
{
  MrGesture gesture = take_gesture (self);

  if (gesture.kind == MR_GESTURE_MOVE)
    mr_canvas_shift_selection (self, -gesture.dx, -gesture.dy);
  mr_canvas_wire_cancel (self);
}

static void
end_wire (MrCanvas *self, const MrGesture *gesture)
{
  gboolean into_space =
      MR_IS_CANVAS_PORT (gesture->part) && mr_canvas_port_is_output (MR_CANVAS_PORT (gesture->part))
      && gtk_widget_contains (GTK_WIDGET (self), gesture->pointer.x, gesture->pointer.y)
      && mr_canvas_pick (self, gesture->pointer) == NULL;

  mr_canvas_wire_finish (self);
  if (!into_space)
    return;
  mr_canvas_prepare_request (self, MR_CANVAS_PORT (gesture->part), &gesture->pointer);
  mr_canvas_pop_up_components (self, gesture->pointer);
}

static void
end_drag (MrCanvas *self)
{
  MrGesture gesture = take_gesture (self);

  if (gesture.kind == MR_GESTURE_BAND)
    mr_canvas_selection_changed (self);
  else if (gesture.kind == MR_GESTURE_WIRE && gesture.started)
    end_wire (self, &gesture);
  else if (gesture.kind == MR_GESTURE_MOVE && (gesture.dx != 0 || gesture.dy != 0))
    mr_canvas_commit_move (self, NULL);
  else if ((gesture.kind == MR_GESTURE_MOVE || gesture.kind == MR_GESTURE_WIRE) && !gesture.started
           && !gesture.extends)
    mr_canvas_select (self, gesture.part);
}

static void
open_menu (MrCanvas *self, graphene_point_t point, GtkWidget *part)
{
  MrCanvasPort *link = part == NULL ? mr_canvas_pick_link (self, point, LINK_REACH) : NULL;

  if (GTK_IS_BUTTON (part))
    part = GTK_WIDGET (mr_canvas_node_of (part));
  gtk_widget_grab_focus (part != NULL ? part : GTK_WIDGET (self));
  if (link != NULL)
    mr_canvas_select_link (self, link);
  else if (part == NULL || self->selection->len < 2
           || !mr_canvas_node_is_selected (mr_canvas_node_of (part)))
    mr_canvas_select (self, part);
  mr_canvas_pop_up_context (self, point);
}

static void
press (GtkGestureClick *click, int n_presses, double x, double y, MrCanvas *self)
{
  graphene_point_t point = GRAPHENE_POINT_INIT (x, y);

  if (is_for_canvas (self, click)
      && gdk_event_triggers_context_menu (
          gtk_event_controller_get_current_event (GTK_EVENT_CONTROLLER (click))))
    {
      open_menu (self, point, mr_canvas_pick (self, point));
      gtk_gesture_set_state (GTK_GESTURE (click), GTK_EVENT_SEQUENCE_CLAIMED);
      gtk_event_controller_reset (GTK_EVENT_CONTROLLER (click));
    }
}

static void
release (GtkGestureClick *click, int n_presses, double x, double y, MrCanvas *self)
{
  GtkWidget *part = mr_canvas_pick (self, GRAPHENE_POINT_INIT (x, y));

  if (n_presses == 2 && is_for_canvas (self, click)
      && (MR_IS_CANVAS_NODE (part) || MR_IS_CANVAS_ROW (part))
      && gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (click)) == GDK_BUTTON_PRIMARY)
    mr_canvas_activate (self, part);
}

void
mr_canvas_pointer_init (MrCanvas *self)
{
  GtkGesture *drag = gtk_gesture_drag_new ();
  GtkGesture *click = gtk_gesture_click_new ();

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (drag), 0);
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  g_signal_connect (drag, "drag-begin", G_CALLBACK (begin_drag), self);
  g_signal_connect (drag, "drag-update", G_CALLBACK (update_drag), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (end_drag), self);
  g_signal_connect_swapped (drag, "cancel", G_CALLBACK (mr_canvas_cancel_gesture), self);
  g_signal_connect (click, "pressed", G_CALLBACK (press), self);
  g_signal_connect (click, "released", G_CALLBACK (release), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
}
