/* Scrolling, zooming, and where the nodes go. */
#include "canvas/mr-canvas-private.h"

#include <math.h>

#define MIN_ZOOM 0.1
#define MAX_ZOOM 2.5
/* A mapping opens no smaller than this, even if it then does not fit. */
#define LEGIBLE_ZOOM 0.55
#define WHEEL_ZOOM 1.12
#define MARGIN 32
/* What the tools cover, at the foot of the view. */
#define TOOLS_HEIGHT 28

graphene_point_t
mr_canvas_to_model (MrCanvas *self, graphene_point_t point)
{
  return GRAPHENE_POINT_INIT ((point.x + round (self->left)) / self->zoom,
                              (point.y + round (self->top)) / self->zoom);
}

graphene_point_t
mr_canvas_from_model (MrCanvas *self, graphene_point_t point)
{
  return GRAPHENE_POINT_INIT (point.x * self->zoom - round (self->left),
                              point.y * self->zoom - round (self->top));
}

/* A request for allocation alone can be lost on its way up, which leaves the canvas undrawn. One
 * for a resize marks every ancestor. */
void
mr_canvas_queue_layout (MrCanvas *self)
{
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

int
mr_canvas_snap (double coordinate)
{
  return (int) round (coordinate / MR_CANVAS_GRID) * MR_CANVAS_GRID;
}

static GdkRectangle
get_extent (MrCanvas *self)
{
  GdkRectangle extent = { 0 };

  for (guint i = 0; i < self->nodes->len; i++)
    {
      GdkRectangle area = mr_canvas_node_get_area (self->nodes->pdata[i]);

      gdk_rectangle_union (&area, i > 0 ? &extent : &area, &extent);
    }
  return extent;
}

static void
set_zoom (MrCanvas *self, double zoom)
{
  zoom = CLAMP (zoom, MIN_ZOOM, MAX_ZOOM);
  if (zoom == self->zoom)
    return;
  self->zoom = zoom;
  g_object_notify (G_OBJECT (self), "zoom");
}

static double
get_fitting_zoom (GdkRectangle extent, int width, int height)
{
  return MIN ((width - 2.0 * MARGIN) / extent.width, (height - 2.0 * MARGIN) / extent.height);
}

static void
centre (MrCanvas *self, GdkRectangle extent, double zoom, int width, int height)
{
  set_zoom (self, zoom);
  self->left = extent.x * self->zoom - MAX ((width - extent.width * self->zoom) / 2, MARGIN);
  self->top = extent.y * self->zoom - MAX ((height - extent.height * self->zoom) / 2, MARGIN);
}

static void
fit (MrCanvas *self, GdkRectangle extent, int width, int height)
{
  double least = self->fit == MR_FIT_LEGIBLY ? LEGIBLE_ZOOM : MIN_ZOOM;

  centre (self, extent, CLAMP (get_fitting_zoom (extent, width, height), least, 1), width, height);
}

/* Returns: how far to scroll to see @start to @start + @size, or its start if it is too long. */
static double
get_shortfall (double start, double size, int view)
{
  return start < MARGIN / 2.0 ? start - MARGIN
                              : CLAMP (start + size + MARGIN - view, 0, MAX (start - MARGIN, 0));
}

/* A drawing that outgrows the view shrinks, for as long as all of it can then be read. */
static void
keep_in_view (MrCanvas *self, GdkRectangle extent, int width, int height)
{
  graphene_point_t start = mr_canvas_from_model (self, GRAPHENE_POINT_INIT (extent.x, extent.y));
  double zoom = MIN (self->zoom, get_fitting_zoom (extent, width, height));

  if (zoom >= LEGIBLE_ZOOM
      && (start.x < 0 || start.x + extent.width * self->zoom > width || start.y < 0
          || start.y + extent.height * self->zoom > height))
    centre (self, extent, zoom, width, height);
}

static void
scroll_to_revealed (MrCanvas *self, int width, int height)
{
  graphene_rect_t bounds;

  if (!gtk_widget_compute_bounds (self->revealed, GTK_WIDGET (self), &bounds))
    return;
  self->left += get_shortfall (bounds.origin.x, bounds.size.width, width);
  self->top += get_shortfall (bounds.origin.y, bounds.size.height, height);
}

static void
allocate_nodes (MrCanvas *self)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      GdkRectangle area = mr_canvas_node_get_area (self->nodes->pdata[i]);
      graphene_point_t at = mr_canvas_from_model (self, GRAPHENE_POINT_INIT (area.x, area.y));
      GskTransform *transform =
          gsk_transform_translate (NULL, &GRAPHENE_POINT_INIT (roundf (at.x), roundf (at.y)));

      gtk_widget_allocate (self->nodes->pdata[i], area.width, area.height, -1,
                           gsk_transform_scale (transform, (float) self->zoom, (float) self->zoom));
    }
}

static void
follow_adjustments (MrCanvas *self)
{
  self->left = gtk_adjustment_get_value (self->adjustments[GTK_ORIENTATION_HORIZONTAL]);
  self->top = gtk_adjustment_get_value (self->adjustments[GTK_ORIENTATION_VERTICAL]);
  mr_canvas_scroll_by (self, 0, 0);
}

/* There is always half a view of free space around the drawing, to go on drawing in. */
static void
configure (MrCanvas *self, GtkOrientation orientation, double value, int start, int size, int view)
{
  GtkAdjustment *adjustment = self->adjustments[orientation];

  if (adjustment == NULL)
    return;
  g_signal_handlers_block_by_func (adjustment, follow_adjustments, self);
  gtk_adjustment_configure (adjustment, value, MIN (start * self->zoom - view / 2.0, value),
                            MAX ((start + size) * self->zoom + view / 2.0, value + view),
                            view * 0.1, view * 0.9, view);
  g_signal_handlers_unblock_by_func (adjustment, follow_adjustments, self);
}

void
mr_canvas_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  MrCanvas *self = MR_CANVAS (widget);
  int clear_height = self->document != NULL ? height - TOOLS_HEIGHT : height;
  GdkRectangle extent;

  mr_canvas_place_nodes (self);
  extent = get_extent (self);
  if (self->fit != MR_FIT_NONE && self->nodes->len > 0)
    fit (self, extent, width, clear_height);
  else if (self->grown && self->nodes->len > 0)
    keep_in_view (self, extent, width, clear_height);
  self->grown = FALSE;
  allocate_nodes (self);
  if (self->revealed != NULL)
    {
      scroll_to_revealed (self, width, clear_height);
      g_clear_weak_pointer (&self->revealed);
      self->fit = MR_FIT_NONE;
      allocate_nodes (self);
    }
  configure (self, GTK_ORIENTATION_HORIZONTAL, self->left, extent.x, extent.width, width);
  configure (self, GTK_ORIENTATION_VERTICAL, self->top, extent.y, extent.height, height);
  if (self->menu != NULL)
    gtk_popover_present (GTK_POPOVER (self->menu));
  gtk_widget_queue_draw (widget);
}

void
mr_canvas_set_adjustment (MrCanvas *self, GtkOrientation orientation, GtkAdjustment *adjustment)
{
  if (self->adjustments[orientation] != NULL)
    g_signal_handlers_disconnect_by_data (self->adjustments[orientation], self);
  g_set_object (&self->adjustments[orientation], adjustment);
  if (adjustment != NULL)
    g_signal_connect_swapped (adjustment, "value-changed", G_CALLBACK (follow_adjustments), self);
}

void
mr_canvas_scroll_by (MrCanvas *self, double dx, double dy)
{
  self->left += dx;
  self->top += dy;
  self->fit = MR_FIT_NONE;
  mr_canvas_queue_layout (self);
}

void
mr_canvas_zoom_to (MrCanvas *self, double zoom, const graphene_point_t *about)
{
  double x = about != NULL ? about->x : gtk_widget_get_width (GTK_WIDGET (self)) / 2.0;
  double y = about != NULL ? about->y : gtk_widget_get_height (GTK_WIDGET (self)) / 2.0;
  double before = self->zoom;

  set_zoom (self, zoom);
  mr_canvas_scroll_by (self, (self->left + x) * (self->zoom / before - 1),
                       (self->top + y) * (self->zoom / before - 1));
}

void
mr_canvas_fit (MrCanvas *self)
{
  self->fit = MR_FIT_ALL;
  mr_canvas_queue_layout (self);
}

void
mr_canvas_scroll_to (MrCanvas *self, gpointer part)
{
  g_set_weak_pointer (&self->revealed, part);
  mr_canvas_queue_layout (self);
}

GtkWidget *
mr_canvas_pick (MrCanvas *self, graphene_point_t point)
{
  GtkWidget *part = gtk_widget_pick (GTK_WIDGET (self), point.x, point.y, GTK_PICK_DEFAULT);

  while (part != NULL && !MR_IS_CANVAS_PORT (part) && !MR_IS_CANVAS_ROW (part)
         && !GTK_IS_BUTTON (part) && !MR_IS_CANVAS_NODE (part))
    part = gtk_widget_get_parent (part);
  return part;
}

static gboolean
zoom_by_wheel (GtkEventController *controller, double dx, double dy, MrCanvas *self)
{
  gboolean by_pixels =
      gtk_event_controller_scroll_get_unit (GTK_EVENT_CONTROLLER_SCROLL (controller))
      == GDK_SCROLL_UNIT_SURFACE;

  if ((gtk_event_controller_get_current_event_state (controller) & GDK_CONTROL_MASK) == 0)
    return GDK_EVENT_PROPAGATE;
  mr_canvas_zoom_to (self, self->zoom * pow (WHEEL_ZOOM, by_pixels ? -dy / 20 : -dy),
                     self->has_pointer ? &self->pointer : NULL);
  return GDK_EVENT_STOP;
}

static void
begin_pinch (GtkGesture *gesture, GdkEventSequence *sequence, MrCanvas *self)
{
  g_object_set_data_full (G_OBJECT (gesture), "zoom", g_memdup2 (&self->zoom, sizeof self->zoom),
                          g_free);
}

static void
zoom_by_pinch (GtkGesture *gesture, double scale, MrCanvas *self)
{
  const double *start = g_object_get_data (G_OBJECT (gesture), "zoom");
  double x, y;

  if (start != NULL && gtk_gesture_get_bounding_box_center (gesture, &x, &y))
    mr_canvas_zoom_to (self, *start * scale, &GRAPHENE_POINT_INIT (x, y));
}

static void
track_pointer (MrCanvas *self, double x, double y)
{
  self->pointer = GRAPHENE_POINT_INIT (x, y);
  self->has_pointer = TRUE;
}

static void
lose_pointer (MrCanvas *self)
{
  self->has_pointer = FALSE;
}

void
mr_canvas_view_init (MrCanvas *self)
{
  GtkEventController *wheel =
      gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL);
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkGesture *pinch = gtk_gesture_zoom_new ();

  self->zoom = 1;
  self->fit = MR_FIT_LEGIBLY;
  g_signal_connect (wheel, "scroll", G_CALLBACK (zoom_by_wheel), self);
  g_signal_connect (pinch, "begin", G_CALLBACK (begin_pinch), self);
  g_signal_connect (pinch, "scale-changed", G_CALLBACK (zoom_by_pinch), self);
  g_signal_connect_swapped (motion, "enter", G_CALLBACK (track_pointer), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (track_pointer), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (lose_pointer), self);
  gtk_widget_add_controller (GTK_WIDGET (self), wheel);
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (pinch));
}
