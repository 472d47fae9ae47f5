#include "run/query/mr-plot.h"

#include <math.h>

#define WISHED_STEPS 5
/* Between these, a scale can be worked out without overflow. */
#define LARGEST 1e300
#define SMALLEST 1e-300

static MrKind
get_kind (const MrRows *rows, guint column)
{
  return g_array_index (rows->fields, MrField, column).type.kind;
}

static gboolean
is_moment (MrKind kind)
{
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

gboolean
mr_plot_propose (const MrRows *rows, MrPlotAxes *out_axes)
{
  int x = -1, y = -1;

  for (guint i = 0; i < rows->fields->len; i++)
    if (mr_kind_is_number (get_kind (rows, i)))
      y = (int) i;
    else if (x < 0)
      x = (int) i;
  if (y < 0)
    return FALSE;
  x = MAX (x, 0);
  *out_axes = (MrPlotAxes){ is_moment (get_kind (rows, x)) || rows->rows->n_rows > MR_PLOT_MAX_BARS
                                ? MR_PLOT_LINE
                                : MR_PLOT_BARS,
                            x, y };
  return TRUE;
}

/* Returns: NAN for what has no place on a scale. */
static double
measure (const MrValue *value)
{
  g_autofree char *text = mr_value_to_string (value);
  double number = mr_kind_is_number (value->kind) ? g_ascii_strtod (text, NULL) : NAN;

  if (is_moment (value->kind))
    {
      g_autofree char *whole = g_strconcat (text, value->kind == MR_KIND_DATE ? " 00:00:00" : "",
                                            value->kind == MR_KIND_TIMESTAMPTZ ? "" : "Z", NULL);
      g_autoptr (GDateTime) moment = g_date_time_new_from_iso8601 (whole, NULL);

      if (moment != NULL)
        number = (double) g_date_time_to_unix (moment) + g_date_time_get_microsecond (moment) / 1e6;
    }
  return fabs (number) <= LARGEST ? number : NAN;
}

static int
compare_points (gconstpointer a, gconstpointer b)
{
  double left = ((const MrPlotPoint *) a)->x, right = ((const MrPlotPoint *) b)->x;

  return (left > right) - (left < right);
}

static void
spread (GArray *points, MrPlotKind kind)
{
  /* A bar needs room on both its sides. */
  double margin = kind == MR_PLOT_BARS ? 0.5 : 0;
  double first = g_array_index (points, MrPlotPoint, 0).x - margin;
  double span = g_array_index (points, MrPlotPoint, points->len - 1).x + margin - first;

  for (guint i = 0; i < points->len; i++)
    {
      MrPlotPoint *point = &g_array_index (points, MrPlotPoint, i);

      point->x = span > 0 ? (point->x - first) / span : 0.5;
    }
}

static void
choose_scale (MrPlot *self, double least, double most)
{
  double rough = most - least > SMALLEST ? (most - least) / WISHED_STEPS : 1;
  double power = pow (10, floor (log10 (rough)));

  self->step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
  self->low = floor (least / self->step) * self->step;
  self->n_steps = (guint) MAX (1, ceil ((most - self->low) / self->step));
}

MrPlot *
mr_plot_new (const MrRows *rows, MrPlotAxes axes)
{
  MrKind kind = get_kind (rows, axes.x);
  gboolean by_value = axes.kind == MR_PLOT_LINE && (mr_kind_is_number (kind) || is_moment (kind));
  guint n_rows = MIN (rows->rows->n_rows, axes.kind == MR_PLOT_BARS ? MR_PLOT_MAX_BARS : G_MAXUINT);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  MrPlot *self = g_new0 (MrPlot, 1);
  double least = 0, most = 0;

  self->points = g_array_new (FALSE, FALSE, sizeof (MrPlotPoint));
  for (guint i = 0; i < n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows->rows, i);
      MrPlotPoint point = { i, by_value ? measure (&row[axes.x]) : i, measure (&row[axes.y]) };

      if (isnan (point.x))
        continue;
      if (row[axes.x].kind != MR_KIND_NULL)
        self->repeats |= !g_hash_table_add (seen, mr_value_to_string (&row[axes.x]));
      least = fmin (least, point.y);
      most = fmax (most, point.y);
      g_array_append_val (self->points, point);
    }
  g_array_sort (self->points, compare_points);
  if (self->points->len > 0)
    spread (self->points, axes.kind);
  choose_scale (self, least, most);
  return self;
}

void
mr_plot_free (MrPlot *self)
{
  g_array_unref (self->points);
  g_free (self);
}
