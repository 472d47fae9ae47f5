/* A copy of a Parquet file in which DuckDB sees the values as they are stored. */
#pragma once

#include "base/mr-error.h"

#include <stdio.h>

/* A stretch of a file. */
typedef struct
{
  gint64 start, length;
} MrParquetRange;

/* Returns: (transfer full): a scratch file that holds only the @ranges of @fd, which are in order.
 * Its columns have no logical types, INT96 is 12 bytes, and the names are c0, c1 and so on. */
FILE *mr_parquet_copy_bare (int fd, const GArray *ranges, GError **error);
