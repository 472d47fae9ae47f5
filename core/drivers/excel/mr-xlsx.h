/* Excel workbooks, as a format of the file driver. A datastore's "path" names its sheet. */
#pragma once

#include "base/mr-batch.h"
#include "drivers/file/mr-output.h"
#include "drivers/file/mr-sheet.h"

/* For MrFileFormat. Sheets without a value are not listed. */
GStrv mr_xlsx_list_sheets (const char *path, GError **error);
MrSheet *mr_xlsx_sheet_open (const char *path, const MrFileOptions *options, GError **error);
MrWriter *mr_xlsx_writer_new (MrOutput *output, const char *path, const GPtrArray *columns,
                              const MrFileOptions *options, GError **error);
