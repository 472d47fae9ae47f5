/* Does for a file what a unique index does for a table, in bounded memory. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"
#include "model/mr-datastore.h"

typedef struct _MrKeyGuard MrKeyGuard;

/* Returns: (nullable): NULL unless @table has a key that lies within @columns (MrColumn). */
MrKeyGuard *mr_key_guard_new (const MrDatastore *table, const GPtrArray *columns,
                              GCancellable *cancellable);
void mr_key_guard_free (MrKeyGuard *self);

gboolean mr_key_guard_add (MrKeyGuard *self, const MrBatch *batch, GError **error);
/* Fails with MR_ERROR_DUPLICATE if any key came twice. */
gboolean mr_key_guard_finish (MrKeyGuard *self, GError **error);
