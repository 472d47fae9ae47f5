/* One run: its counts and error, and its steps, each of which opens to show its SQL. */
#pragma once

#include "common/mr-document.h"
#include "run/mr-report.h"

#define MR_TYPE_REPORT_VIEW (mr_report_view_get_type ())
G_DECLARE_FINAL_TYPE (MrReportView, mr_report_view, MR, REPORT_VIEW, AdwBin)

/* Shows @report, or else @error. */
void mr_report_view_show (MrReportView *self, MrDocument *document, const MrReport *report,
                          const GError *error);
