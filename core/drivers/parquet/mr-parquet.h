/* Parquet files, as a format of the file driver. */
#pragma once

#include "base/mr-batch.h"
#include "drivers/file/mr-output.h"
#include "drivers/file/mr-sheet.h"

/* A decimal whose scale is free is stored with 38 digits, this many of them after the point. */
#define MR_PARQUET_FREE_SCALE 24

/* For MrFileFormat. */
MrSheet *mr_parquet_sheet_open (const char *path, const MrFileOptions *options, GError **error);
MrWriter *mr_parquet_writer_new (MrOutput *output, const char *path, const GPtrArray *columns,
                                 const MrFileOptions *options, GError **error);
