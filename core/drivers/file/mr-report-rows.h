/* Tells the rows of a sheet that are no data: repeats of its header, and totals. */
#pragma once

#include "drivers/file/mr-sheet.h"

typedef struct _MrReportRows MrReportRows;

/* @sheet and @options must outlive the result. */
MrReportRows *mr_report_rows_new (const MrSheet *sheet, const MrFileOptions *options);
void mr_report_rows_free (MrReportRows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReportRows, mr_report_rows_free)

/* Takes each row of the sheet in turn. Fails with MR_ERROR_REFUSED on one that the user must
 * decide on, and can then go on. */
gboolean mr_report_rows_judge (MrReportRows *self, const MrCell *cells, gboolean *out_is_data,
                               GError **error);
