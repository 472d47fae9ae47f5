/* The transaction that changes single rows of a source table, each found by its key. */
#pragma once

#include "run/mr-run.h"
#include "run/query/mr-write-route.h"

typedef struct _MrRowWriter MrRowWriter;

/* Begins, and borrows @route. A row that others change from now on is not overwritten: they wait,
 * or this fails. One that @rehearses will not commit, and spares the table's sequences if it can.
 */
MrRowWriter *mr_row_writer_new (const MrProject *project, const MrRunOptions *options,
                                const MrWriteRoute *route, gboolean rehearses,
                                GCancellable *cancellable, GError **error);
/* Rolls back what was not committed. */
void mr_row_writer_free (MrRowWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrRowWriter, mr_row_writer_free)

/* @key is for the route's key and @values for its columns. The row as the table held it is added to
 * @before (nullable), and as it now holds it to @after. */
gboolean mr_row_writer_change (MrRowWriter *self, MrChangeKind kind, const MrValue *key,
                               const MrValue *values, MrBatch *before, MrBatch *after,
                               GError **error);
gboolean mr_row_writer_commit (MrRowWriter *self, GError **error);

/* Like mr_value_fit(), but it reads text as a value of @type. */
gboolean mr_write_convert (const MrValue *value, MrType type, GTimeZone *zone, MrScratch *scratch,
                           MrValue *out_value, GError **error);
