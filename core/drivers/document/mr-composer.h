/* Rows to one XML or JSON document. It reads all that it writes, and fails unless that is valid and
 * gives the same rows. */
#pragma once

#include "base/mr-batch.h"
#include "drivers/document/mr-document.h"
#include "model/mr-datastore.h"

typedef struct _MrComposer MrComposer;

/* @schema is (nullable). It and @columns (MrColumn) must outlive the result. Here and below, a
 * message is to follow the datastore's name. */
MrComposer *mr_composer_new (MrDocumentFormat format, MrXsd *schema, const MrDatastore *table,
                             const GPtrArray *columns, GError **error);
void mr_composer_free (MrComposer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrComposer, mr_composer_free)

/* Returns: the depth of the node that has the value of column @index. Consecutive rows that agree
 * in all columns down to some depth share the node there. */
guint mr_composer_get_level (const MrComposer *self, guint index);
/* Returns: the least depth at which @row has other values than @previous; at most that of rows. */
guint mr_composer_compare (const MrComposer *self, const MrValue *previous, const MrValue *row);

/* Takes @batch, or with NULL, ends the document.
 * Returns: (transfer none): the next piece of the text. */
const GString *mr_composer_write (MrComposer *self, const MrBatch *batch, GError **error);
