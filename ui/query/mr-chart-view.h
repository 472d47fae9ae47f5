/* A chart of a result, with the choice of its kind and axes. */
#pragma once

#include "common/mr-ui.h"
#include "run/mr-run.h"

#define MR_TYPE_CHART_VIEW (mr_chart_view_get_type ())
G_DECLARE_FINAL_TYPE (MrChartView, mr_chart_view, MR, CHART_VIEW, GtkBox)

/* Borrows @rows (nullable) until the next call. The choices stay while the columns do. */
void mr_chart_view_show (MrChartView *self, const MrRows *rows);
