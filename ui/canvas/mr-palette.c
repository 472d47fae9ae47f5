#include "canvas/mr-palette.h"

#include "canvas/mr-canvas-parts.h"
#include "common/mr-drag.h"

#define DRAG_ICON_SIZE 24

struct _MrPalette
{
  AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE (MrPalette, mr_palette, ADW_TYPE_BIN)

static void
add_drag_source (GtkWidget *row, MrComponentKind kind, const char *icon_name)
{
  g_autoptr (GdkContentProvider) content = mr_drag_new_content (kind, NULL);
  g_autoptr (GtkIconPaintable) icon =
      gtk_icon_theme_lookup_icon (gtk_icon_theme_get_for_display (gtk_widget_get_display (row)),
                                  icon_name, NULL, DRAG_ICON_SIZE, 1, GTK_TEXT_DIR_LTR, 0);
  GtkDragSource *source = gtk_drag_source_new ();

  gtk_drag_source_set_content (source, content);
  gtk_drag_source_set_icon (source, GDK_PAINTABLE (icon), 0, 0);
  gtk_widget_add_controller (row, GTK_EVENT_CONTROLLER (source));
}

static GtkWidget *
create_row (MrComponentKind kind)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (kind);
  g_autofree char *icon = mr_component_kind_dup_icon (kind);
  g_autofree char *label = g_strdup_printf (_ ("Add %s"), _ (spec->title));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
  GtkWidget *row =
      g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "tooltip-text", _ (spec->help), NULL);

  gtk_box_append (
      GTK_BOX (box),
      g_object_new (GTK_TYPE_IMAGE, "icon-name", icon, "halign", GTK_ALIGN_CENTER,
                    "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, "css-classes",
                    (const char *[]){ "badge", mr_component_kind_get_family (kind), NULL }, NULL));
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", _ (spec->title), "wrap", TRUE,
                                "max-width-chars", 9, "justify", GTK_JUSTIFY_CENTER, NULL));
  gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "u", kind);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "canvas.add");
  mr_widget_set_label (row, label);
  mr_canvas_part_describe (row, _ (spec->help));
  add_drag_source (row, kind, icon);
  return row;
}

/* Tab passes the whole palette in one stop; the arrow keys move within it. */
static gboolean
mr_palette_focus (GtkWidget *widget, GtkDirectionType direction)
{
  if (gtk_widget_get_focus_child (widget) != NULL
      && (direction == GTK_DIR_TAB_FORWARD || direction == GTK_DIR_TAB_BACKWARD))
    return FALSE;
  return gtk_widget_child_focus (adw_bin_get_child (ADW_BIN (widget)),
                                 direction == GTK_DIR_TAB_BACKWARD ? GTK_DIR_TAB_FORWARD
                                                                   : direction);
}

static void
mr_palette_class_init (MrPaletteClass *klass)
{
  GTK_WIDGET_CLASS (klass)->focus = mr_palette_focus;
}

static void
mr_palette_init (MrPalette *self)
{
  GtkWidget *list =
      g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                    (const char *[]){ "navigation-sidebar", "palette", NULL }, NULL);

  for (guint i = 0; i < MR_N_COMPONENT_KINDS; i++)
    gtk_list_box_append (GTK_LIST_BOX (list), create_row (mr_component_kind_get_nth (i)));
  mr_widget_set_label (list, _ ("Components"));
  adw_bin_set_child (ADW_BIN (self), g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", list,
                                                   "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
  gtk_viewport_set_scroll_to_focus (GTK_VIEWPORT (gtk_widget_get_parent (list)), TRUE);
}
