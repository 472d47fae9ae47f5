#include "canvas/mr-canvas-pane.h"

#include "canvas/mr-palette.h"

struct _MrCanvasPane
{
  AdwBin parent_instance;

  MrCanvas *canvas;
  GtkWidget *empty;
  GtkLabel *hint;
  GtkWidget *tools;
  GtkButton *zoom;
  GtkPopover *link_popover;
  GtkListBox *links;
};

G_DEFINE_FINAL_TYPE (MrCanvasPane, mr_canvas_pane, ADW_TYPE_BIN)

static void
show_zoom (MrCanvasPane *self)
{
  g_autofree char *text = g_strdup_printf ("%.0f%%", mr_canvas_get_zoom (self->canvas) * 100);

  gtk_button_set_label (self->zoom, text);
}

static gboolean
show_zoom_later (gpointer data)
{
  if (gtk_widget_get_root (data) != NULL)
    show_zoom (data);
  return G_SOURCE_REMOVE;
}

/* Fitting changes the zoom during layout, when no label may change its size. */
static void
follow_zoom (MrCanvasPane *self)
{
  g_idle_add_full (G_PRIORITY_DEFAULT, show_zoom_later, g_object_ref (self), g_object_unref);
}

static void
show_hint (MrCanvasPane *self)
{
  const char *hint = mr_canvas_get_hint (self->canvas);

  gtk_label_set_text (self->hint, hint != NULL ? hint : "");
  gtk_widget_set_visible (GTK_WIDGET (self->hint), hint != NULL);
}

static void
show_state (MrCanvasPane *self)
{
  gtk_widget_set_visible (self->empty, mr_canvas_is_empty (self->canvas));
  gtk_widget_set_visible (self->tools, !mr_canvas_is_empty (self->canvas));
  gtk_popover_popdown (self->link_popover);
}

static void
list_links (MrCanvasPane *self)
{
  while (gtk_list_box_get_row_at_index (self->links, 0) != NULL)
    gtk_list_box_remove (self->links, GTK_WIDGET (gtk_list_box_get_row_at_index (self->links, 0)));
  for (guint i = 0; i < mr_canvas_get_n_links (self->canvas); i++)
    {
      g_autofree char *text = mr_canvas_describe_link (self->canvas, i);
      GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                                       PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 50, NULL);

      gtk_list_box_append (self->links, label);
      mr_widget_set_label (gtk_widget_get_parent (label), text);
    }
}

static void
reveal_link (MrCanvasPane *self, GtkListBoxRow *row)
{
  gtk_popover_popdown (self->link_popover);
  mr_canvas_reveal_link (self->canvas, (guint) gtk_list_box_row_get_index (row));
}

static void
mr_canvas_pane_class_init (MrCanvasPaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (MR_TYPE_CANVAS);
  g_type_ensure (MR_TYPE_PALETTE);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/canvas/mr-canvas-pane.ui");
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, canvas);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, empty);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, hint);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, tools);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, zoom);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, link_popover);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasPane, links);
  gtk_widget_class_bind_template_callback (widget_class, follow_zoom);
  gtk_widget_class_bind_template_callback (widget_class, show_hint);
  gtk_widget_class_bind_template_callback (widget_class, show_state);
  gtk_widget_class_bind_template_callback (widget_class, list_links);
  gtk_widget_class_bind_template_callback (widget_class, reveal_link);
}

static void
mr_canvas_pane_init (MrCanvasPane *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "canvas",
                                  mr_canvas_get_actions (self->canvas));
  show_zoom (self);
}

MrCanvas *
mr_canvas_pane_get_canvas (MrCanvasPane *self)
{
  return self->canvas;
}
