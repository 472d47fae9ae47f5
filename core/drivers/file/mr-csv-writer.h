/* Rows as delimited text that reads back the same. */
#pragma once

#include "base/mr-batch.h"
#include "drivers/file/mr-file-options.h"
#include "drivers/file/mr-output.h"

/* Writes a header and rows of @columns (MrColumn) to @output, which stands for @path, and does not
 * finish it. All arguments but @path must outlive the result. */
MrWriter *mr_csv_writer_new (MrOutput *output, const char *path, const GPtrArray *columns,
                             const MrFileOptions *options, GError **error);
