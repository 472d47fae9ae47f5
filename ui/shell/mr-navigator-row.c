#include "shell/mr-navigator-row.h"

#include "common/mr-drag.h"
#include "panels/mr-running-mark.h"

#define INDENT 14

struct _MrNavigatorRow
{
  GtkBox parent_instance;
  GtkWidget *arrow, *icon, *title, *detail, *add, *mark;
  GtkListItem *cell;
  MrOutlineItem *item; /* (nullable) */
};

G_DEFINE_FINAL_TYPE (MrNavigatorRow, mr_navigator_row, GTK_TYPE_BOX)

static void
show_add_button (MrNavigatorRow *self)
{
  static const struct
  {
    const char *action, *label;
  } adders[MR_N_OBJECT_KINDS] = {
    [MR_OBJECT_CONNECTION] = { "doc.new-connection", N_ ("New Connection") },
    [MR_OBJECT_MAPPING] = { "doc.new-mapping", N_ ("New Mapping") },
    [MR_OBJECT_CONTROL] = { "doc.new-control", N_ ("New Control") },
    [MR_OBJECT_WORKFLOW] = { "doc.new-workflow", N_ ("New Workflow") },
    [MR_OBJECT_CONDITION] = { "doc.new-condition", N_ ("New Condition") },
    [MR_OBJECT_ACTION] = { "doc.new-action", N_ ("New Action") },
    [MR_OBJECT_VARIABLE] = { "doc.new-variable", N_ ("New Variable") },
  };
  MrObjectKind kind = self->item->kind;
  gboolean shown = self->item->role == MR_OUTLINE_SECTION && adders[kind].action != NULL;

  gtk_widget_set_visible (self->add, shown);
  if (!shown)
    return;
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->add), adders[kind].action);
  gtk_widget_set_tooltip_text (self->add, _ (adders[kind].label));
  mr_widget_set_label (self->add, _ (adders[kind].label));
}

static void
show_item (MrNavigatorRow *self)
{
  const MrOutlineItem *item = self->item;
  GtkWidget *cell = gtk_widget_get_parent (GTK_WIDGET (self));
  gboolean section = item->role == MR_OUTLINE_SECTION;
  g_autofree char *count = g_strdup_printf ("%u", item->children);
  const char *arrow = item->expanded ? "pan-down-symbolic" : "pan-end-symbolic";
  const char *detail = item->built_in                          ? _ ("built in")
                       : item->reusable                        ? _ ("reusable")
                       : item->expanded || item->children == 0 ? NULL
                                                               : count;

  gtk_widget_set_margin_start (GTK_WIDGET (self), section ? 0 : (item->depth - 1) * INDENT);
  gtk_widget_set_css_classes (GTK_WIDGET (self),
                              (const char *[]){ "horizontal", section ? "section" : NULL, NULL });
  gtk_image_set_from_icon_name (GTK_IMAGE (self->arrow), item->children > 0 ? arrow : NULL);
  gtk_image_set_from_icon_name (GTK_IMAGE (self->icon), item->role == MR_OUTLINE_GROUP
                                                            ? "folder-symbolic"
                                                            : mr_object_kind_get_icon (item->kind));
  gtk_widget_set_visible (self->icon, !section);
  gtk_label_set_text (GTK_LABEL (self->title), item->title);
  gtk_label_set_text (GTK_LABEL (self->detail), detail != NULL ? detail : "");
  gtk_widget_set_visible (self->detail, detail != NULL);
  mr_running_mark_set_mapping (MR_RUNNING_MARK (self->mark),
                               item->kind == MR_OBJECT_MAPPING && !section ? item->name : NULL);
  show_add_button (self);

  mr_widget_set_label (cell, item->name);
  if (item->children > 0)
    gtk_accessible_update_state (GTK_ACCESSIBLE (cell), GTK_ACCESSIBLE_STATE_EXPANDED,
                                 item->expanded, -1);
  else
    gtk_accessible_reset_state (GTK_ACCESSIBLE (cell), GTK_ACCESSIBLE_STATE_EXPANDED);
}

/* On release, so that the start of a drag opens nothing. */
static void
released (MrNavigatorRow *self, int presses, double x, double y, GtkGestureSingle *click)
{
  GtkWidget *widget = GTK_WIDGET (self);
  guint position = gtk_list_item_get_position (self->cell);
  guint button = gtk_gesture_single_get_current_button (click);

  if (self->item == NULL || (button == GDK_BUTTON_PRIMARY && presses > 1))
    return;
  if (button == GDK_BUTTON_SECONDARY)
    gtk_widget_activate_action (widget, "navigator.menu-at", "u", position);
  else if (button != GDK_BUTTON_PRIMARY)
    return;
  else if (self->item->children > 0 && gtk_widget_pick (widget, x, y, 0) == self->arrow)
    gtk_widget_activate_action (widget, "navigator.toggle", "u", position);
  else
    gtk_widget_activate_action (widget, "list.activate-item", "u", position);
  gtk_gesture_set_state (GTK_GESTURE (click), GTK_EVENT_SEQUENCE_CLAIMED);
}

static GdkContentProvider *
prepare_drag (MrNavigatorRow *self)
{
  if (self->item != NULL && self->item->reusable)
    return mr_drag_new_content (MR_COMPONENT_REUSE, self->item->name);
  if (self->item != NULL && self->item->kind == MR_OBJECT_DATASTORE)
    return mr_drag_new_content (MR_COMPONENT_SOURCE, self->item->name);
  return NULL;
}

static void
begin_drag (MrNavigatorRow *self, GdkDrag *drag)
{
  GtkWidget *label = gtk_label_new (self->item->name);

  gtk_widget_add_css_class (label, "dragged-name");
  gtk_drag_icon_set_child (GTK_DRAG_ICON (gtk_drag_icon_get_for_drag (drag)), label);
}

static void
mr_navigator_row_class_init (MrNavigatorRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/shell/mr-navigator-row.ui");
  gtk_widget_class_bind_template_child (widget_class, MrNavigatorRow, arrow);
  gtk_widget_class_bind_template_child (widget_class, MrNavigatorRow, icon);
  gtk_widget_class_bind_template_child (widget_class, MrNavigatorRow, title);
  gtk_widget_class_bind_template_child (widget_class, MrNavigatorRow, detail);
  gtk_widget_class_bind_template_child (widget_class, MrNavigatorRow, add);
  gtk_widget_class_bind_template_callback (widget_class, released);
  gtk_widget_class_bind_template_callback (widget_class, prepare_drag);
  gtk_widget_class_bind_template_callback (widget_class, begin_drag);
}

static void
mr_navigator_row_init (MrNavigatorRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
set_up (GtkListItemFactory *factory, GtkListItem *cell, MrDocument *document)
{
  MrNavigatorRow *self = g_object_new (MR_TYPE_NAVIGATOR_ROW, NULL);

  self->cell = cell;
  self->mark = mr_running_mark_new (document);
  gtk_box_insert_child_after (GTK_BOX (self), self->mark, self->title);
  gtk_list_item_set_child (cell, GTK_WIDGET (self));
}

static void
bind_row (GtkListItemFactory *factory, GtkListItem *cell)
{
  MrNavigatorRow *self = MR_NAVIGATOR_ROW (gtk_list_item_get_child (cell));

  self->item = g_object_ref (gtk_list_item_get_item (cell));
  g_signal_connect_swapped (self->item, "changed", G_CALLBACK (show_item), self);
  show_item (self);
}

static void
unbind_row (GtkListItemFactory *factory, GtkListItem *cell)
{
  MrNavigatorRow *self = MR_NAVIGATOR_ROW (gtk_list_item_get_child (cell));

  g_signal_handlers_disconnect_by_data (self->item, self);
  g_clear_object (&self->item);
}

GtkListItemFactory *
mr_navigator_row_factory_new (MrDocument *document)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();

  g_signal_connect (factory, "setup", G_CALLBACK (set_up), document);
  g_signal_connect (factory, "bind", G_CALLBACK (bind_row), NULL);
  g_signal_connect (factory, "unbind", G_CALLBACK (unbind_row), NULL);
  return factory;
}
