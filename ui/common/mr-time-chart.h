/* A quantity over time, from zero up. Pointing at the chart tells the value there. */
#pragma once

#include "common/mr-ui.h"

#define MR_TYPE_TIME_CHART (mr_time_chart_get_type ())
G_DECLARE_FINAL_TYPE (MrTimeChart, mr_time_chart, MR, TIME_CHART, GtkWidget)

typedef struct
{
  gint64 time; /* microseconds since 1970 */
  gint64 value;
  gboolean failed; /* drawn as a cross */
} MrPoint;

/* Returns: (transfer full): @value for people, as mr_duration_describe() and mr_count_describe().
 */
typedef char *(*MrDescribeFunc) (gint64 value);

void mr_time_chart_set_quantity (MrTimeChart *self, const char *title, MrDescribeFunc describe);
/* Copies @points, which come oldest first. */
void mr_time_chart_set_points (MrTimeChart *self, const MrPoint *points, guint n_points);
