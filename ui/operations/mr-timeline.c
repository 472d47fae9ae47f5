#include "operations/mr-timeline.h"

#include <math.h>

#define LEAST_WIDTH 4.0
#define INSET 4.0
#define REACH 8.0

typedef struct
{
  gint64 run;
  MrStatus status;
  double start, end; /* from 0 to 1 */
} Bar;

struct _MrTimeline
{
  GtkDrawingArea parent_instance;
  GArray *bars;
};

static guint picked;

G_DEFINE_FINAL_TYPE (MrTimeline, mr_timeline, GTK_TYPE_DRAWING_AREA)

void
mr_timeline_show (MrTimeline *self, const GPtrArray *runs, gint64 from, gint64 to)
{
  g_autofree char *label = NULL;
  guint failed = 0;

  g_array_set_size (self->bars, 0);
  for (guint i = runs->len; i-- > 0;)
    {
      const MrReport *run = runs->pdata[i];
      double start = ((double) run->started - (double) from) / (double) (to - from);
      double end = run->status == MR_STATUS_RUNNING
                       ? 1
                       : start + (double) run->duration / (double) (to - from);
      Bar bar = { run->id, run->status, CLAMP (start, 0, 1), CLAMP (end, 0, 1) };

      if (end < 0)
        continue;
      g_array_append_val (self->bars, bar);
      failed += run->status == MR_STATUS_FAILED;
    }
  label = g_strdup_printf (_ ("Timeline (runs: %u, failed: %u)"), self->bars->len, failed);
  mr_widget_set_label (self, label);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
measure_bar (MrTimeline *self, const Bar *bar, double *out_x, double *out_width)
{
  double room = gtk_widget_get_width (GTK_WIDGET (self)) - 2 * INSET - LEAST_WIDTH;

  *out_x = round (INSET + bar->start * room);
  *out_width = MAX (LEAST_WIDTH, round ((bar->end - bar->start) * room) - 1);
}

static void
draw_bar (MrTimeline *self, cairo_t *cr, const Bar *bar, double middle)
{
  static const char *const colors[] = {
    [MR_STATUS_RUNNING] = "accent_color",
    [MR_STATUS_DONE] = "success_color",
    [MR_STATUS_FAILED] = "error_color",
    [MR_STATUS_STOPPED] = "window_fg_color",
  };
  double x, width;

  measure_bar (self, bar, &x, &width);
  mr_cairo_set_theme_color (cr, self, colors[bar->status],
                            bar->status == MR_STATUS_STOPPED ? 0.4F : 1);
  cairo_rectangle (cr, x, middle - 7, width, 14);
  cairo_fill (cr);
  if (bar->status != MR_STATUS_FAILED)
    return;
  for (int side = -3; side <= 3; side += 6)
    {
      cairo_move_to (cr, x + width / 2 - side, middle - 16);
      cairo_rel_line_to (cr, 2 * side, 6);
    }
  cairo_stroke (cr);
}

static void
draw (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer unused)
{
  MrTimeline *self = MR_TIMELINE (area);
  double middle = round (height / 2.0);

  mr_cairo_set_theme_color (cr, self, "window_fg_color", 0.07F);
  cairo_rectangle (cr, INSET, middle - 7, width - 2 * INSET, 14);
  cairo_fill (cr);
  cairo_set_line_width (cr, 1.5);
  /* Failures come last, so that nothing covers them. */
  for (int failures = FALSE; failures <= TRUE; failures++)
    for (guint i = 0; i < self->bars->len; i++)
      if ((g_array_index (self->bars, Bar, i).status == MR_STATUS_FAILED) == failures)
        draw_bar (self, cr, &g_array_index (self->bars, Bar, i), middle);
}

static void
pick (MrTimeline *self, int n_presses, double at)
{
  double nearest = REACH;
  gint64 run = 0;

  for (guint i = 0; i < self->bars->len; i++)
    {
      double x, width, distance;

      measure_bar (self, &g_array_index (self->bars, Bar, i), &x, &width);
      distance = MAX (0, MAX (x - at, at - x - width));
      if (distance <= nearest)
        {
          nearest = distance;
          run = g_array_index (self->bars, Bar, i).run;
        }
    }
  if (run != 0)
    g_signal_emit (self, picked, 0, run);
}

static void
mr_timeline_finalize (GObject *object)
{
  g_array_unref (MR_TIMELINE (object)->bars);
  G_OBJECT_CLASS (mr_timeline_parent_class)->finalize (object);
}

static void
mr_timeline_class_init (MrTimelineClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_timeline_finalize;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
  picked = g_signal_new ("picked", MR_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                         G_TYPE_NONE, 1, G_TYPE_INT64);
}

static void
mr_timeline_init (MrTimeline *self)
{
  GtkGesture *click = gtk_gesture_click_new ();

  self->bars = g_array_new (FALSE, FALSE, sizeof (Bar));
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (self), draw, NULL, NULL);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (pick), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
}
