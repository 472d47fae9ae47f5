/* Bars or a line, in the colours of the theme. */
#pragma once

#include "common/mr-ui.h"
#include "run/query/mr-plot.h"

#define MR_TYPE_CHART (mr_chart_get_type ())
G_DECLARE_FINAL_TYPE (MrChart, mr_chart, MR, CHART, GtkWidget)

/* Borrows @rows (nullable) until the next call. Returns: (transfer none) (nullable): what it draws.
 */
const MrPlot *mr_chart_show (MrChart *self, const MrRows *rows, MrPlotAxes axes);
