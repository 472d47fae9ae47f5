#include "canvas/mr-canvas-port.h"

#include "canvas/mr-canvas-parts.h"

/* How far beyond its dot a port still takes the pointer. */
#define REACH 7

struct _MrCanvasPort
{
  GtkWidget parent_instance;

  gboolean is_output;
  guint index;
};

G_DEFINE_FINAL_TYPE (MrCanvasPort, mr_canvas_port, GTK_TYPE_WIDGET)

static gboolean
mr_canvas_port_contains (GtkWidget *widget, double x, double y)
{
  return x >= -REACH && y >= -REACH && x <= gtk_widget_get_width (widget) + REACH
         && y <= gtk_widget_get_height (widget) + REACH;
}

static void
mr_canvas_port_class_init (MrCanvasPortClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->contains = mr_canvas_port_contains;
  gtk_widget_class_set_css_name (widget_class, "canvasport");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_BUTTON);
}

static void
mr_canvas_port_init (MrCanvasPort *self)
{
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "crosshair");
}

GtkWidget *
mr_canvas_port_new (gboolean is_output, guint index)
{
  MrCanvasPort *self = g_object_new (MR_TYPE_CANVAS_PORT, NULL);

  self->is_output = is_output;
  self->index = index;
  return GTK_WIDGET (self);
}

gboolean
mr_canvas_port_is_output (MrCanvasPort *self)
{
  return self->is_output;
}

guint
mr_canvas_port_get_index (MrCanvasPort *self)
{
  return self->index;
}

void
mr_canvas_port_set_linked (MrCanvasPort *self, const char *others)
{
  g_autofree char *description =
      others == NULL
          ? g_strdup (_ ("Not linked"))
          : g_strdup_printf (self->is_output ? _ ("Linked to %s") : _ ("Linked from %s"), others);

  mr_canvas_part_describe (self, description);
  mr_canvas_part_set_class (self, "linked", others != NULL);
}
