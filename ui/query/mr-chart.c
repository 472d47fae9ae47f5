#include "query/mr-chart.h"

#include <math.h>

#define GAP 8
#define MOST_DOTS 60
#define WIDEST_BAR 90
#define WIDEST_LABEL 160
#define NARROWEST_LABEL 48
#define LABEL_BYTES 120

struct _MrChart
{
  GtkWidget parent_instance;

  const MrRows *rows;
  MrPlotAxes axes;
  MrPlot *plot;         /* (nullable) */
  graphene_rect_t area; /* as last drawn */
};

G_DEFINE_FINAL_TYPE (MrChart, mr_chart, GTK_TYPE_WIDGET)

static const MrPlotPoint *
get_point (MrChart *self, guint index)
{
  return &g_array_index (self->plot->points, MrPlotPoint, index);
}

static const char *
get_name (MrChart *self, guint column)
{
  return g_array_index (self->rows->fields, MrField, column).name;
}

static char *
dup_value (MrChart *self, guint index, guint column)
{
  MrValue value = mr_batch_get_row (self->rows->rows, get_point (self, index)->row)[column];
  g_autofree char *text = NULL;

  value.length = MIN (value.length, LABEL_BYTES);
  text = mr_value_to_string (&value);
  return g_strdelimit (g_utf8_make_valid (text != NULL ? text : "NULL", -1), "\r\n\t", ' ');
}

static double
locate_x (MrChart *self, guint index)
{
  return self->area.origin.x + get_point (self, index)->x * self->area.size.width;
}

static double
locate_y (MrChart *self, double value)
{
  double share = (value - self->plot->low) / (self->plot->step * self->plot->n_steps);

  return round (self->area.origin.y + (1 - share) * self->area.size.height);
}

/* Takes @text. */
static PangoLayout *
layout_new (MrChart *self, char *text, int *out_width)
{
  PangoLayout *layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), text);

  pango_layout_get_pixel_size (layout, out_width, NULL);
  g_free (text);
  return layout;
}

static PangoLayout *
tick_new (MrChart *self, guint index, int *out_width)
{
  double value = (round (self->plot->low / self->plot->step) + index) * self->plot->step;

  return layout_new (self, g_strdup_printf ("%'.12g", value), out_width);
}

static void
draw_scale (MrChart *self, cairo_t *cr, int width, int height)
{
  int left = 0, line, wide;
  g_autoptr (PangoLayout) title =
      layout_new (self, g_strdup (get_name (self, self->axes.y)), &wide);
  g_autoptr (PangoLayout) foot = layout_new (self, g_strdup (get_name (self, self->axes.x)), &wide);

  pango_layout_get_pixel_size (title, NULL, &line);
  mr_cairo_set_theme_color (cr, self, "view_fg_color", 1);
  cairo_move_to (cr, 0, 0);
  pango_cairo_show_layout (cr, title);
  cairo_move_to (cr, (width - wide) / 2.0, height - line);
  pango_cairo_show_layout (cr, foot);
  for (guint i = 0; i <= self->plot->n_steps; i++)
    {
      g_object_unref (tick_new (self, i, &wide));
      left = MAX (left, wide + GAP);
    }
  self->area = GRAPHENE_RECT_INIT (left, 2 * line, MAX (width - left - GAP, 1),
                                   MAX (height - 4 * line - GAP, 1));
  for (guint i = 0; i <= self->plot->n_steps; i++)
    {
      g_autoptr (PangoLayout) tick = tick_new (self, i, &wide);
      double y = locate_y (self, self->plot->low + i * self->plot->step);

      mr_cairo_set_theme_color (cr, self, "view_fg_color", y == locate_y (self, 0) ? 0.5f : 0.15f);
      cairo_rectangle (cr, left, y, self->area.size.width, 1);
      cairo_fill (cr);
      mr_cairo_set_theme_color (cr, self, "view_fg_color", 0.7f);
      cairo_move_to (cr, left - GAP - wide, y - line / 2.0);
      pango_cairo_show_layout (cr, tick);
    }
}

/* Each bar gets its label, shortened, while there is room. Otherwise some are passed over. */
static void
draw_labels (MrChart *self, cairo_t *cr, int width)
{
  double slot = self->area.size.width / (double) self->plot->points->len - GAP;
  gboolean each = self->axes.kind == MR_PLOT_BARS && slot >= NARROWEST_LABEL;
  double taken = -G_MAXINT;
  int wide = 0;

  for (guint i = 0; i < self->plot->points->len; i++)
    {
      g_autoptr (PangoLayout) label = NULL;
      double x = locate_x (self, i);

      if (!each && x < taken + wide / 2.0 + 2 * GAP)
        continue;
      label = layout_new (self, dup_value (self, i, self->axes.x), &wide);
      pango_layout_set_ellipsize (label, PANGO_ELLIPSIZE_END);
      pango_layout_set_width (label, (each ? (int) slot : WIDEST_LABEL) * PANGO_SCALE);
      pango_layout_get_pixel_size (label, &wide, NULL);
      x = MAX (0, MIN (x - wide / 2.0, width - wide));
      if (x < taken + GAP / 2.0)
        continue;
      cairo_move_to (cr, x, self->area.origin.y + self->area.size.height + GAP / 2.0);
      pango_cairo_show_layout (cr, label);
      taken = x + wide;
    }
}

static void
draw_bars (MrChart *self, cairo_t *cr)
{
  double wide = CLAMP (0.75 * self->area.size.width / self->plot->points->len, 1, WIDEST_BAR);
  double zero = locate_y (self, 0);

  for (guint i = 0; i < self->plot->points->len; i++)
    if (!isnan (get_point (self, i)->y))
      cairo_rectangle (cr, round (locate_x (self, i) - wide / 2), zero, round (wide),
                       locate_y (self, get_point (self, i)->y) - zero);
  cairo_fill (cr);
}

static gboolean
has_value (MrChart *self, guint index)
{
  return index < self->plot->points->len && !isnan (get_point (self, index)->y);
}

/* Short strokes, since cairo is slow with one long path that crosses itself. */
static void
draw_line (MrChart *self, cairo_t *cr)
{
  guint n_points = self->plot->points->len;

  cairo_set_line_width (cr, 2);
  for (guint i = 0; i < n_points; i++)
    {
      gboolean joined = i > 0 && has_value (self, i - 1);
      double x = locate_x (self, i), y = locate_y (self, get_point (self, i)->y);

      if (!has_value (self, i))
        continue;
      if (joined)
        {
          cairo_move_to (cr, locate_x (self, i - 1), locate_y (self, get_point (self, i - 1)->y));
          cairo_line_to (cr, x, y);
          cairo_stroke (cr);
        }
      if (n_points <= MOST_DOTS || (!joined && !has_value (self, i + 1)))
        {
          cairo_arc (cr, x, y, 3, 0, 2 * G_PI);
          cairo_fill (cr);
        }
    }
}

static void
mr_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MrChart *self = MR_CHART (widget);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  cairo_t *cr;

  if (self->plot == NULL || self->plot->points->len == 0)
    return;
  cr = gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, width, height));
  draw_scale (self, cr, width, height);
  draw_labels (self, cr, width);
  cairo_new_path (cr);
  mr_cairo_set_theme_color (cr, self, "accent_color", 1);
  if (self->axes.kind == MR_PLOT_BARS)
    draw_bars (self, cr);
  else
    draw_line (self, cr);
  cairo_destroy (cr);
}

static gboolean
mr_chart_query_tooltip (GtkWidget *widget, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
  MrChart *self = MR_CHART (widget);
  g_autofree char *across = NULL, *up = NULL, *text = NULL;
  guint nearest = 0;

  if (self->plot == NULL || self->plot->points->len == 0)
    return FALSE;
  for (guint i = 1; i < self->plot->points->len; i++)
    if (fabs (locate_x (self, i) - x) < fabs (locate_x (self, nearest) - x))
      nearest = i;
  across = dup_value (self, nearest, self->axes.x);
  up = dup_value (self, nearest, self->axes.y);
  text = g_strdup_printf ("%s: %s", across, up);
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

const MrPlot *
mr_chart_show (MrChart *self, const MrRows *rows, MrPlotAxes axes)
{
  g_autofree char *name = NULL;

  g_clear_pointer (&self->plot, mr_plot_free);
  self->rows = rows;
  self->axes = axes;
  if (rows != NULL)
    {
      self->plot = mr_plot_new (rows, axes);
      name = g_strdup_printf (axes.kind == MR_PLOT_BARS ? _ ("Bar chart of %s by %s")
                                                        : _ ("Line chart of %s by %s"),
                              get_name (self, axes.y), get_name (self, axes.x));
    }
  mr_widget_set_label (self, name != NULL ? name : _ ("Empty chart"));
  gtk_widget_queue_draw (GTK_WIDGET (self));
  return self->plot;
}

static void
mr_chart_finalize (GObject *object)
{
  g_clear_pointer (&MR_CHART (object)->plot, mr_plot_free);
  G_OBJECT_CLASS (mr_chart_parent_class)->finalize (object);
}

static void
mr_chart_class_init (MrChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_chart_finalize;
  widget_class->snapshot = mr_chart_snapshot;
  widget_class->query_tooltip = mr_chart_query_tooltip;
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
mr_chart_init (MrChart *self)
{
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}
