/* One job of an agent: its state, figures and timeline, and the buttons that control it.
 *
 * Signals: control (int MrControl), and picked (gint64 run). */
#pragma once

#include "common/mr-ui.h"
#include "run/agent/mr-agent.h"

#define MR_TYPE_JOB_ROW (mr_job_row_get_type ())
G_DECLARE_FINAL_TYPE (MrJobRow, mr_job_row, MR, JOB_ROW, GtkListBoxRow)

/* Of @runs (MrReport, the newest first) it shows its own, between those moments. */
void mr_job_row_show (MrJobRow *self, const MrJobStatus *job, const GPtrArray *runs, gint64 from,
                      gint64 to);
const char *mr_job_row_get_name (MrJobRow *self);
