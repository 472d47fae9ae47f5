/* Two columns of a result as the points of a chart. No I/O. */
#pragma once

#include "run/mr-run.h"

#define MR_PLOT_MAX_BARS 200

typedef enum
{
  MR_PLOT_BARS, /* one for each row, in the order of the result */
  MR_PLOT_LINE, /* along numbers, dates and timestamps by their value, and otherwise as bars are */
} MrPlotKind;

typedef struct
{
  MrPlotKind kind;
  guint x, y; /* columns, of which @y has numbers */
} MrPlotAxes;

typedef struct
{
  guint row;
  double x; /* 0 to 1 */
  double y; /* NAN: it has none */
} MrPlotPoint;

typedef struct
{
  GArray *points;   /* MrPlotPoint, from left to right */
  double low, step; /* the scale starts at @low, includes 0, and has round steps */
  guint n_steps;
  gboolean repeats; /* two points have the same value of x */
} MrPlot;

/* Chooses the last column of numbers over the first of anything else, as a line if that is a time.
 * Returns: FALSE if no column has numbers. */
gboolean mr_plot_propose (const MrRows *rows, MrPlotAxes *out_axes);
/* It leaves out bars past the most, and the rows that have no place along a line. */
MrPlot *mr_plot_new (const MrRows *rows, MrPlotAxes axes);
void mr_plot_free (MrPlot *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPlot, mr_plot_free)
