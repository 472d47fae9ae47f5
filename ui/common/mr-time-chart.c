#include "common/mr-time-chart.h"

#include "base/mr-names.h"
#include "common/mr-format.h"

#include <math.h>

#define GAP 6
#define MOST_DOTS 60

struct _MrTimeChart
{
  GtkWidget parent_instance;

  char *title;
  MrDescribeFunc describe;
  GArray *points;
  gint64 ceiling;
  graphene_rect_t plot; /* as last drawn */
};

G_DEFINE_FINAL_TYPE (MrTimeChart, mr_time_chart, GTK_TYPE_WIDGET)

static const MrPoint *
get_point (MrTimeChart *self, guint index)
{
  return &g_array_index (self->points, MrPoint, index);
}

/* The least of 2, 4, 6, 8, 10, 20… that reaches @value, so that its half is round too. */
static gint64
round_up (gint64 value)
{
  gint64 step = 2;

  while (value > step * 5 && step < G_MAXINT64 / 100)
    step *= 10;
  return MAX (1, value / step + (value % step > 0)) * step;
}

void
mr_time_chart_set_quantity (MrTimeChart *self, const char *title, MrDescribeFunc describe)
{
  mr_set_string (&self->title, title);
  self->describe = describe;
  mr_widget_set_label (self, title);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static char *
describe_point (MrTimeChart *self, const MrPoint *point)
{
  g_autofree char *value = self->describe (point->value);
  g_autofree char *moment = mr_moment_describe (point->time);

  return g_strdup_printf (point->failed ? _ ("%s at %s, failed") : _ ("%s at %s"), value, moment);
}

void
mr_time_chart_set_points (MrTimeChart *self, const MrPoint *points, guint n_points)
{
  g_autofree char *last = n_points > 0 ? describe_point (self, &points[n_points - 1]) : NULL;
  gint64 most = 0;

  g_array_set_size (self->points, 0);
  g_array_append_vals (self->points, points, n_points);
  for (guint i = 0; i < n_points; i++)
    most = MAX (most, points[i].value);
  self->ceiling = round_up (most);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  last != NULL ? last : "", -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static graphene_point_t
locate (MrTimeChart *self, guint index)
{
  const MrPoint *point = get_point (self, index);
  gint64 start = get_point (self, 0)->time;
  gint64 span = get_point (self, self->points->len - 1)->time - start;
  float across = span > 0 ? (float) (point->time - start) / (float) span : 0.5f;
  float down = 1 - (float) point->value / (float) self->ceiling;

  return GRAPHENE_POINT_INIT (self->plot.origin.x + across * self->plot.size.width,
                              self->plot.origin.y + down * self->plot.size.height);
}

static void
use_color (MrTimeChart *self, cairo_t *cr, const char *name, float alpha)
{
  GdkRGBA color = { 0 };

  gtk_style_context_lookup_color (gtk_widget_get_style_context (GTK_WIDGET (self)), name, &color);
  color.alpha *= alpha;
  gdk_cairo_set_source_rgba (cr, &color);
}

/* Takes @text. @align is the share of its width that lies left of @x. Returns: that width. */
static int
draw_text (MrTimeChart *self, cairo_t *cr, char *text, double x, double y, double align)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), text);
  int width;

  pango_layout_get_pixel_size (layout, &width, NULL);
  cairo_move_to (cr, x - align * width, y);
  pango_cairo_show_layout (cr, layout);
  g_free (text);
  return width;
}

static void
draw_axes (MrTimeChart *self, cairo_t *cr, float width, float height)
{
  g_autofree char *widest = self->describe (self->ceiling / 2);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), widest);
  int left, line;

  pango_layout_get_pixel_size (layout, &left, &line);
  left += 4 * GAP;
  self->plot = GRAPHENE_RECT_INIT (left, 2 * line, width - left - GAP, height - 3 * line - GAP);
  use_color (self, cr, "view_fg_color", 1);
  draw_text (self, cr, g_strdup (self->title), left, 0, 0);
  for (int i = 0; i <= 2; i++)
    {
      float y = roundf (self->plot.origin.y + self->plot.size.height * (float) (2 - i) / 2);

      use_color (self, cr, "view_fg_color", 0.15f);
      cairo_rectangle (cr, left, y, self->plot.size.width, 1);
      cairo_fill (cr);
      use_color (self, cr, "view_fg_color", 0.7f);
      draw_text (self, cr, i > 0 ? self->describe (self->ceiling / 2 * i) : g_strdup ("0"),
                 left - GAP, y - line / 2.0, 1);
    }
  if (self->points->len > 0)
    {
      guint last = self->points->len - 1;
      int taken = draw_text (self, cr, mr_moment_describe (get_point (self, last)->time),
                             locate (self, last).x, height - (float) line, last > 0 ? 1 : 0.5);

      if (last > 0 && self->plot.size.width > 2 * taken)
        draw_text (self, cr, mr_moment_describe (get_point (self, 0)->time), left,
                   height - (float) line, 0);
    }
}

static void
draw_line (MrTimeChart *self, cairo_t *cr)
{
  float bottom = self->plot.origin.y + self->plot.size.height;

  cairo_new_path (cr);
  for (guint i = 0; i < self->points->len; i++)
    cairo_line_to (cr, locate (self, i).x, locate (self, i).y);
  use_color (self, cr, "accent_color", 1);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  cairo_stroke_preserve (cr);
  cairo_line_to (cr, locate (self, self->points->len - 1).x, bottom);
  cairo_line_to (cr, locate (self, 0).x, bottom);
  use_color (self, cr, "accent_color", 0.12f);
  cairo_fill (cr);
}

static void
draw_mark (MrTimeChart *self, cairo_t *cr, guint index)
{
  graphene_point_t at = locate (self, index);

  if (get_point (self, index)->failed)
    {
      use_color (self, cr, "error_color", 1);
      for (int side = -4; side <= 4; side += 8)
        {
          cairo_move_to (cr, at.x - 4, at.y + (float) side);
          cairo_line_to (cr, at.x + 4, at.y - (float) side);
        }
      cairo_stroke (cr);
    }
  else if (self->points->len <= MOST_DOTS)
    {
      use_color (self, cr, "accent_color", 1);
      cairo_arc (cr, at.x, at.y, 3, 0, 2 * G_PI);
      cairo_fill (cr);
    }
}

static void
mr_time_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MrTimeChart *self = MR_TIME_CHART (widget);
  float width = (float) gtk_widget_get_width (widget);
  float height = (float) gtk_widget_get_height (widget);
  cairo_t *cr = gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, width, height));

  draw_axes (self, cr, width, height);
  if (self->points->len > 0)
    draw_line (self, cr);
  for (guint i = 0; i < self->points->len; i++)
    draw_mark (self, cr, i);
  cairo_destroy (cr);
}

static gboolean
mr_time_chart_query_tooltip (GtkWidget *widget, int x, int y, gboolean keyboard,
                             GtkTooltip *tooltip)
{
  MrTimeChart *self = MR_TIME_CHART (widget);
  g_autofree char *text = NULL;
  guint nearest = 0;

  if (self->points->len == 0)
    return FALSE;
  for (guint i = 1; i < self->points->len; i++)
    if (fabsf (locate (self, i).x - (float) x) < fabsf (locate (self, nearest).x - (float) x))
      nearest = i;
  text = describe_point (self, get_point (self, nearest));
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

static void
mr_time_chart_finalize (GObject *object)
{
  g_free (MR_TIME_CHART (object)->title);
  g_array_unref (MR_TIME_CHART (object)->points);
  G_OBJECT_CLASS (mr_time_chart_parent_class)->finalize (object);
}

static void
mr_time_chart_class_init (MrTimeChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_time_chart_finalize;
  widget_class->snapshot = mr_time_chart_snapshot;
  widget_class->query_tooltip = mr_time_chart_query_tooltip;
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
mr_time_chart_init (MrTimeChart *self)
{
  self->points = g_array_new (FALSE, FALSE, sizeof (MrPoint));
  self->describe = mr_count_describe;
  self->ceiling = round_up (0);
  gtk_widget_set_size_request (GTK_WIDGET (self), 140, 100);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_widget_add_css_class (GTK_WIDGET (self), "caption");
}
