/* The difference between two streams of rows, taken as bags. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"

/* Takes both readers, whose columns have the same types. The result has one more column, an
 * integer: how many more times the row occurs in @new_rows than in @old_rows. That is never zero,
 * and each distinct row comes once, in no set order. NULL equals NULL, decimals compare by value,
 * 0.0 equals -0.0 and NaN equals NaN.
 *
 * The first read takes both inputs to their ends and frees them; the progress is that of @new_rows.
 * Streams in nearly the same order cost one comparison a row. Any others spill to temporary files,
 * so that memory stays under about 20 MB. */
MrReader *mr_row_diff_new (MrReader *new_rows, MrReader *old_rows, GCancellable *cancellable);

/* The same, holding at most @budget bytes of rows (up to MR_ROW_BAG_BUDGET) in memory. */
MrReader *mr_row_diff_new_with_budget (MrReader *new_rows, MrReader *old_rows, gsize budget,
                                       GCancellable *cancellable);
