/* Results that are kept for a while. For any number of threads and processes. Private to
 * core/run/query. It never fails: what cannot be kept or read is not there. */
#pragma once

#include "base/mr-batch.h"

typedef struct _MrResultCache MrResultCache;

/* It keeps them in @folder, which only its owner can open, or with NULL in memory. */
MrResultCache *mr_result_cache_new (const char *folder);
void mr_result_cache_free (MrResultCache *self);

/* @key is hexadecimal digits, and @as_of the time of the data. */
void mr_result_cache_put (MrResultCache *self, const char *key, const MrBatch *rows, gint64 as_of);
/* Returns: (transfer full) (nullable): the rows, if they are at most @max_age old. */
MrBatch *mr_result_cache_get (MrResultCache *self, const char *key, guint n_columns, gint64 max_age,
                              gint64 *out_as_of);
