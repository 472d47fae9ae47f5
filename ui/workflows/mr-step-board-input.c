/* The pointer and the keys on the board, and the edits that they lead to. */
#include "edit/mr-edit-workflow.h"
#include "workflows/mr-step-board-private.h"

#include <math.h>

#define GRID 10
#define ZOOM_STEP 1.2

static const char *
get_name (MrStepBoard *self, int step)
{
  return mr_step_board_get_step (self, step)->name;
}

static gboolean
is_editable (MrStepBoard *self)
{
  return !mr_document_is_read_only (mr_page_get_document (self->page));
}

/* Returns: (transfer full): an edit in which each step has the place where it is shown. */
static MrEdit *
begin (MrStepBoard *self, const char *label)
{
  MrEdit *edit = mr_document_edit (mr_page_get_document (self->page), label);

  mr_edit_lay_out_workflow (edit, mr_page_get_name (self->page), FALSE, NULL);
  return edit;
}

static gboolean
commit (MrStepBoard *self, MrEdit *edit, const GError *error)
{
  return mr_document_commit (mr_page_get_document (self->page), edit, error);
}

static void
set_link (MrStepBoard *self, MrArrow arrow, gboolean linked)
{
  g_autoptr (MrEdit) edit = begin (self, linked ? _ ("Link Steps") : _ ("Remove Link"));
  g_autoptr (GError) error = NULL;

  mr_edit_link_steps (edit, mr_page_get_name (self->page), get_name (self, arrow.from),
                      get_name (self, arrow.to), arrow.link, linked, &error);
  commit (self, edit, error);
}

static void
move_step (MrStepBoard *self, int index, int x, int y, const char *merge_key)
{
  g_autoptr (MrEdit) edit = begin (self, _ ("Move Step"));
  g_autoptr (GError) error = NULL;

  if (merge_key != NULL)
    mr_edit_set_merge_key (edit, merge_key);
  mr_edit_move_step (edit, mr_page_get_name (self->page), get_name (self, index), x, y, &error);
  commit (self, edit, error);
}

void
mr_step_board_add (MrStepBoard *self, MrWorkKind kind)
{
  g_autoptr (MrEdit) edit = begin (self, _ ("Add Step"));
  g_autoptr (GError) error = NULL;
  const char *workflow = mr_page_get_name (self->page),
             *earlier = mr_step_board_get_selected (self);
  const MrWorkflowStep *step =
      mr_edit_add_step (edit, workflow, kind, mr_work_kind_get_spec (kind)->name, &error);
  g_autofree char *name = step != NULL ? g_strdup (step->name) : NULL;

  if (name != NULL
      && (earlier != NULL
              ? mr_edit_link_steps (edit, workflow, earlier, name, MR_LINK_AFTER, TRUE, &error)
              : mr_edit_append_step (edit, workflow, name, &error)))
    mr_edit_lay_out_workflow (edit, workflow, FALSE, &error);
  if (commit (self, edit, error))
    mr_step_board_select (self, name);
}

void
mr_step_board_remove (MrStepBoard *self)
{
  g_autoptr (MrEdit) edit = NULL;
  g_autoptr (GError) error = NULL;

  if (self->chosen.from >= 0)
    set_link (self, self->chosen, FALSE);
  if (self->selected < 0)
    return;
  edit = begin (self, _ ("Remove Step"));
  mr_edit_remove_step (edit, mr_page_get_name (self->page), get_name (self, self->selected),
                       &error);
  if (commit (self, edit, error))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
mr_step_board_arrange (MrStepBoard *self)
{
  g_autoptr (MrEdit) edit = begin (self, _ ("Arrange Steps"));
  g_autoptr (GError) error = NULL;

  mr_edit_lay_out_workflow (edit, mr_page_get_name (self->page), TRUE, &error);
  commit (self, edit, error);
  mr_step_board_fit (self);
}

static void
end_wire (MrStepBoard *self, gboolean linked)
{
  MrArrow wire = self->wire;

  self->wire = MR_NO_ARROW;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (linked && wire.from >= 0 && wire.to >= 0)
    set_link (self, wire, TRUE);
}

static void
aim_wire (MrStepBoard *self, int step)
{
  self->wire.to = step != self->wire.from ? step : -1;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
press (MrStepBoard *self, double x, double y)
{
  GtkWidget *part = gtk_widget_pick (GTK_WIDGET (self), x, y, GTK_PICK_DEFAULT);
  int step = mr_step_board_locate (self, part);

  self->pointer = GRAPHENE_POINT_INIT ((float) x, (float) y);
  gtk_widget_grab_focus (step >= 0 ? self->boxes->pdata[step] : GTK_WIDGET (self));
  mr_step_board_choose (self, step,
                        step >= 0 ? MR_NO_ARROW : mr_step_board_pick_arrow (self, self->pointer));
  self->wire = MR_NO_ARROW;
  /* Choosing saves what was being typed, which may have changed the steps. */
  if (step < 0 || step != self->selected || !is_editable (self))
    return;
  for (MrLink link = MR_LINK_AFTER; link < MR_N_LINKS; link++)
    if (part == mr_step_box_get_port (self->boxes->pdata[step], link))
      self->wire = (MrArrow){ step, -1, link };
  self->moving = self->wire.from < 0 ? step : -1;
  self->start_x = mr_step_board_get_step (self, step)->x;
  self->start_y = mr_step_board_get_step (self, step)->y;
}

static void
put_moving (MrStepBoard *self, double dx, double dy)
{
  MrWorkflowStep *step = mr_step_board_get_step (self, self->moving);

  step->x = MAX (self->left, self->start_x + GRID * (int) round (dx / self->zoom / GRID));
  step->y = MAX (self->top, self->start_y + GRID * (int) round (dy / self->zoom / GRID));
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

static void
drag (MrStepBoard *self, double dx, double dy, GtkGestureDrag *gesture)
{
  double x, y;

  gtk_gesture_drag_get_start_point (gesture, &x, &y);
  self->pointer = GRAPHENE_POINT_INIT ((float) (x + dx), (float) (y + dy));
  if (self->moving >= 0)
    put_moving (self, dx, dy);
  else if (self->wire.from >= 0)
    aim_wire (self, mr_step_board_locate (self, gtk_widget_pick (GTK_WIDGET (self), x + dx, y + dy,
                                                                 GTK_PICK_DEFAULT)));
}

static void
release (MrStepBoard *self)
{
  int index = self->moving;
  const MrWorkflowStep *step = index >= 0 ? mr_step_board_get_step (self, index) : NULL;

  self->moving = -1;
  if (step != NULL && (step->x != self->start_x || step->y != self->start_y))
    move_step (self, index, step->x, step->y, NULL);
  else
    end_wire (self, TRUE);
}

static void
follow_focus (MrStepBoard *self)
{
  int step = mr_step_board_locate (self, gtk_widget_get_focus_child (GTK_WIDGET (self)));

  if (step < 0)
    return;
  if (self->wire.from >= 0)
    aim_wire (self, step);
  mr_step_board_choose (self, step, MR_NO_ARROW);
}

static gboolean
nudge (MrStepBoard *self, guint key)
{
  int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left),
      dy = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
  const MrWorkflowStep *step = mr_step_board_get_step (self, self->selected);

  if (dx == 0 && dy == 0)
    return FALSE;
  move_step (self, self->selected, step->x + GRID * dx, step->y + GRID * dy, "nudge-step");
  return TRUE;
}

static void
wire_by_key (MrStepBoard *self, MrLink link)
{
  graphene_rect_t box;

  if (self->wire.from >= 0)
    end_wire (self, TRUE);
  else if (gtk_widget_compute_bounds (self->boxes->pdata[self->selected], GTK_WIDGET (self), &box))
    {
      self->wire = (MrArrow){ self->selected, -1, link };
      self->pointer = GRAPHENE_POINT_INIT (box.origin.x + box.size.width + 4 * GRID,
                                           box.origin.y + box.size.height / 2);
      aim_wire (self, -1);
    }
}

static void
cancel (MrStepBoard *self)
{
  if (self->moving >= 0)
    put_moving (self, 0, 0);
  else if (self->wire.from < 0)
    {
      gtk_widget_grab_focus (GTK_WIDGET (self));
      mr_step_board_select (self, NULL);
    }
  self->moving = -1;
  end_wire (self, FALSE);
}

static gboolean
press_key (MrStepBoard *self, guint key, guint code, GdkModifierType state)
{
  gboolean control = (state & GDK_CONTROL_MASK) != 0;

  if (key == GDK_KEY_Escape)
    cancel (self);
  else if (control && (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_minus))
    mr_step_board_zoom_by (self, key == GDK_KEY_minus ? 1 / ZOOM_STEP : ZOOM_STEP);
  else if (control && key == GDK_KEY_0)
    mr_step_board_zoom_by (self, 1 / self->zoom);
  else if (control && key == GDK_KEY_9)
    mr_step_board_fit (self);
  else if (!is_editable (self))
    return FALSE;
  else if (control && key == GDK_KEY_l)
    mr_step_board_arrange (self);
  else if (key == GDK_KEY_Delete)
    mr_step_board_remove (self);
  else if (key == GDK_KEY_Return && self->selected >= 0)
    wire_by_key (self, state & GDK_SHIFT_MASK ? MR_LINK_CATCHES : MR_LINK_AFTER);
  else
    return control && self->selected >= 0 && nudge (self, key);
  return TRUE;
}

static gboolean
turn_wheel (MrStepBoard *self, double dx, double dy, GtkEventController *controller)
{
  if (!(gtk_event_controller_get_current_event_state (controller) & GDK_CONTROL_MASK))
    return FALSE;
  mr_step_board_zoom_by (self, pow (ZOOM_STEP, -CLAMP (dy, -1, 1)));
  return TRUE;
}

/* The keys that move the focus are the window's, which has done that by the time of their release.
 */
static void
release_key (MrStepBoard *self, guint key)
{
  if (key == GDK_KEY_Tab || key == GDK_KEY_ISO_Left_Tab
      || (key >= GDK_KEY_Left && key <= GDK_KEY_Down))
    follow_focus (self);
}

void
mr_step_board_input_init (MrStepBoard *self)
{
  GtkGesture *pointer = gtk_gesture_drag_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();
  GtkEventController *wheel =
      gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL);

  g_signal_connect_swapped (pointer, "drag-begin", G_CALLBACK (press), self);
  g_signal_connect_swapped (pointer, "drag-update", G_CALLBACK (drag), self);
  g_signal_connect_swapped (pointer, "drag-end", G_CALLBACK (release), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (press_key), self);
  g_signal_connect_swapped (keys, "key-released", G_CALLBACK (release_key), self);
  g_signal_connect_swapped (wheel, "scroll", G_CALLBACK (turn_wheel), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (pointer));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_add_controller (GTK_WIDGET (self), wheel);
}
