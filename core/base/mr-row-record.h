/* Rows as compact records, whose keys are equal exactly if their values are. */
#pragma once

#include "base/mr-row-bag.h"
#include "base/mr-value.h"

/* Room for one record at a time. It starts as zeros, and g_free() frees @record. */
typedef struct
{
  MrRecord *record;
  gsize room;
} MrRecordBuffer;

/* Returns: @row as a sealed record in @buffer, with its first @n_key values as the key and no
 * count. Values from @n_given on are not looked at, and are NULL. */
MrRecord *mr_row_encode (MrRecordBuffer *buffer, const MrValue *row, guint n_key, guint n_given,
                         guint width);
/* Fills @out_row from the @bytes of such a record, which its text borrows. */
void mr_row_decode (const guint8 *bytes, guint width, MrValue *out_row);

/* Whether the rows have equal keys. NULL equals NULL. */
gboolean mr_rows_equal (const MrValue *a, const MrValue *b, guint width);
