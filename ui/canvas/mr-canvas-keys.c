/* The canvas by keyboard. The selection follows the focus, except while a wire is carried or Space
 * has begun a selection of several. */
#include "canvas/mr-canvas-private.h"

#define NUDGE (2 * MR_CANVAS_GRID)
#define PAN_STEP 60

GtkWidget *
mr_canvas_get_focused (MrCanvas *self)
{
  GtkWidget *part = gtk_widget_get_focus_child (GTK_WIDGET (self));

  if (!MR_IS_CANVAS_NODE (part))
    return NULL;
  while (gtk_widget_get_focus_child (part) != NULL)
    part = gtk_widget_get_focus_child (part);
  return part;
}

static void
go_to (MrCanvas *self, gpointer part)
{
  if (part == NULL)
    return;
  gtk_widget_grab_focus (part);
  mr_canvas_scroll_to (self, part);
  if (self->wire.from != NULL)
    mr_canvas_wire_hover (self, part);
  else if (!self->holding)
    mr_canvas_select (self, part);
}

/* Coming back to the canvas finds the selection as it was left. */
static gboolean
enter (MrCanvas *self, gboolean forwards)
{
  GtkWidget *current = GTK_WIDGET (mr_canvas_find_node (self, mr_canvas_get_current (self)));

  if (current != NULL)
    return gtk_widget_grab_focus (current);
  if (self->nodes->len == 0)
    return !gtk_widget_is_focus (GTK_WIDGET (self)) && gtk_widget_grab_focus (GTK_WIDGET (self));
  go_to (self, self->nodes->pdata[forwards ? 0 : self->nodes->len - 1]);
  return TRUE;
}

gboolean
mr_canvas_focus (GtkWidget *widget, GtkDirectionType direction)
{
  MrCanvas *self = MR_CANVAS (widget);
  gboolean forwards =
      direction != GTK_DIR_TAB_BACKWARD && direction != GTK_DIR_UP && direction != GTK_DIR_LEFT;
  guint count = self->nodes->len;
  guint index;

  if (self->menu != NULL && gtk_widget_get_visible (self->menu))
    return gtk_widget_child_focus (self->menu, direction);
  if (!g_ptr_array_find (self->nodes, mr_canvas_node_of (mr_canvas_get_focused (self)), &index))
    return enter (self, forwards);
  /* A wire goes round and round, as leaving the canvas would drop it. */
  if (self->wire.from == NULL && index == (forwards ? count - 1 : 0))
    return FALSE;
  go_to (self, self->nodes->pdata[(index + (forwards ? 1 : count - 1)) % count]);
  return TRUE;
}

/* Returns: (nullable): the next visible one of @parts from @part, which is before them all if it is
 * not among them. */
static gpointer
step (const GPtrArray *parts, gpointer part, int distance)
{
  guint index;
  int at = g_ptr_array_find ((GPtrArray *) parts, part, &index) ? (int) index : -1;

  for (at += distance; at >= 0 && at < (int) parts->len; at += distance)
    if (gtk_widget_get_visible (parts->pdata[at]))
      return parts->pdata[at];
  return NULL;
}

static gpointer
find_vertically (gpointer part, int distance)
{
  MrCanvasNode *node = mr_canvas_node_of (part);
  gpointer row;

  if (MR_IS_CANVAS_PORT (part))
    return step (mr_canvas_node_get_ports (node, mr_canvas_port_is_output (part)), part, distance);
  row = step (mr_canvas_node_get_rows (node), part, distance);
  return row == NULL && distance < 0 ? node : row;
}

/* From a node to its ports, and from a port along its link. */
static gpointer
find_sideways (MrCanvas *self, gpointer part, gboolean rightwards)
{
  const MrCanvasLink *link;

  if (!MR_IS_CANVAS_PORT (part))
    return step (mr_canvas_node_get_ports (mr_canvas_node_of (part), rightwards), NULL, 1);
  if (mr_canvas_port_is_output (part) != rightwards)
    return mr_canvas_node_of (part);
  link = mr_canvas_find_link (self, part);
  if (link == NULL)
    return NULL;
  return rightwards ? link->to : link->from;
}

static void
press_arrow (MrCanvas *self, int dx, int dy, GdkModifierType state)
{
  GtkWidget *part = mr_canvas_get_focused (self);

  if (state == GDK_CONTROL_MASK && self->selection->len > 0 && self->document != NULL)
    {
      g_autofree char *key =
          g_strconcat ("nudge ", self->mapping, " ", mr_canvas_get_current (self), NULL);

      mr_canvas_shift_selection (self, dx * NUDGE, dy * NUDGE);
      mr_canvas_commit_move (self, key);
      mr_canvas_scroll_to (self, self->selection->pdata[0]);
    }
  else if (part == NULL || state != 0)
    mr_canvas_scroll_by (self, dx * PAN_STEP, dy * PAN_STEP);
  else
    go_to (self, dy != 0 ? find_vertically (part, dy) : find_sideways (self, part, dx > 0));
}

static void
press_enter (MrCanvas *self, GtkWidget *part)
{
  if (self->wire.from != NULL)
    mr_canvas_wire_finish (self);
  else if (MR_IS_CANVAS_NODE (part))
    mr_canvas_activate (self, part);
  else if (part != NULL && self->document != NULL)
    mr_canvas_wire_begin (self, part, TRUE);
}

static void
press_space (MrCanvas *self, MrCanvasNode *node)
{
  mr_canvas_set_selected (self, node, !self->holding || !mr_canvas_node_is_selected (node));
  self->holding = self->selection->len > 0;
  mr_canvas_selection_changed (self);
}

static void
press_menu (MrCanvas *self, GtkWidget *part)
{
  graphene_rect_t bounds;

  if (gtk_widget_compute_bounds (part != NULL ? part : GTK_WIDGET (self), GTK_WIDGET (self),
                                 &bounds))
    mr_canvas_pop_up_context (
        self,
        GRAPHENE_POINT_INIT (bounds.origin.x + bounds.size.width / 2,
                             bounds.origin.y + MIN (bounds.size.height, 2 * MR_CANVAS_ROW_HEIGHT)));
}

static gboolean
press_key (MrCanvas *self, guint key, guint code, GdkModifierType state)
{
  GtkWidget *part = mr_canvas_get_focused (self);

  state &= gtk_accelerator_get_default_mod_mask ();
  if ((part == NULL && !gtk_widget_is_focus (GTK_WIDGET (self))) || (state & GDK_ALT_MASK) != 0)
    return GDK_EVENT_PROPAGATE;

  if (key == GDK_KEY_Left || key == GDK_KEY_Right || key == GDK_KEY_Up || key == GDK_KEY_Down)
    press_arrow (self, (key == GDK_KEY_Right) - (key == GDK_KEY_Left),
                 (key == GDK_KEY_Down) - (key == GDK_KEY_Up), state);
  else if ((key == GDK_KEY_Return || key == GDK_KEY_KP_Enter) && state == 0)
    press_enter (self, part);
  else if (key == GDK_KEY_space && part != NULL)
    press_space (self, mr_canvas_node_of (part));
  else if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && state == GDK_SHIFT_MASK))
    press_menu (self, part);
  else if (key == GDK_KEY_Escape
           && (self->wire.from != NULL || self->gesture.kind != MR_GESTURE_NONE))
    mr_canvas_cancel_gesture (self);
  else if (key == GDK_KEY_Escape)
    mr_canvas_select (self, NULL);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
lose_focus (MrCanvas *self)
{
  if (self->wire.by_keyboard)
    mr_canvas_wire_cancel (self);
}

void
mr_canvas_keys_init (MrCanvas *self)
{
  GtkEventController *keys = gtk_event_controller_key_new ();
  GtkEventController *focus = gtk_event_controller_focus_new ();

  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (press_key), self);
  g_signal_connect_swapped (focus, "leave", G_CALLBACK (lose_focus), self);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_add_controller (GTK_WIDGET (self), focus);
}

void
mr_canvas_add_shortcuts (GtkWidgetClass *widget_class)
{
  static const struct
  {
    const char *trigger, *action;
  } shortcuts[] = {
    { "Delete|KP_Delete|BackSpace", "canvas.delete" },
    { "F2", "canvas.edit" },
    { "<Control>a", "canvas.select-all" },
    { "<Control>c", "canvas.copy" },
    { "<Control>x", "canvas.cut" },
    { "<Control>v", "canvas.paste" },
    { "<Control>d", "canvas.duplicate" },
    { "<Control>u", "canvas.fold" },
    { "<Control>l", "canvas.lay-out" },
    { "<Control>plus|<Control>equal|<Control>KP_Add", "canvas.zoom-in" },
    { "<Control>minus|<Control>KP_Subtract", "canvas.zoom-out" },
    { "<Control>0|<Control>KP_0", "canvas.zoom-reset" },
    { "<Control>9", "canvas.zoom-fit" },
  };
  static const struct
  {
    guint key;
    MrComponentKind kind;
  } additions[] = {
    { GDK_KEY_b, MR_COMPONENT_SOURCE },
    { GDK_KEY_t, MR_COMPONENT_TARGET },
    { GDK_KEY_j, MR_COMPONENT_JOIN },
    { GDK_KEY_g, MR_COMPONENT_AGGREGATE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    {
      g_autoptr (GtkShortcut) shortcut =
          gtk_shortcut_new (gtk_shortcut_trigger_parse_string (shortcuts[i].trigger),
                            gtk_named_action_new (shortcuts[i].action));

      gtk_widget_class_add_shortcut (widget_class, shortcut);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (additions); i++)
    gtk_widget_class_add_binding_action (widget_class, additions[i].key, GDK_CONTROL_MASK,
                                         "canvas.add", "u", additions[i].kind);
}
