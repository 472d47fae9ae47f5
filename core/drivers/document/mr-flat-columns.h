/* The columns of one datastore, from the shape of its rows. */
#pragma once

#include "drivers/document/mr-shape.h"

/* Adds to @table a column for each of @values (MrShape), which lie within @row. Those that @known
 * (nullable) has keep their names. */
gboolean mr_flat_columns_add (MrDatastore *table, const MrShape *row, const GPtrArray *values,
                              MrDocumentFormat format, const MrDatastore *known, GError **error);
/* Returns: (nullable): the column of @table (nullable) at @path, whatever its default. */
const MrColumn *mr_flat_columns_find (const MrDatastore *table, const char *path);

/* What PostgreSQL and MariaDB allow, less room for a number. */
#define MR_WORDS_MAX_NAME 60

/* Returns: (transfer full): @words, which end in a NULL, as one name. As many are removed from the
 * middle as it takes to fit in @room bytes. */
char *mr_words_join (GPtrArray *words, int room);
/* Returns: (transfer full): what stands for @shape in the name of a column or datastore. */
char *mr_shape_dup_word (const MrShape *shape, MrDocumentFormat format);

/* Returns: (transfer full): a copy of @known with columns for all that its rows hold in @top, for
 * writing the document again. It fails if they cannot hold all of the document. */
MrDatastore *mr_flat_columns_for_target (MrShape *top, MrDocumentFormat format,
                                         const MrDatastore *known, GError **error);

/* Returns: (transfer full) (nullable): a copy of @known whose columns are widened to the values in
 * @top, or NULL if none can be. */
MrDatastore *mr_flat_columns_widen (MrShape *top, MrDocumentFormat format,
                                    const MrDatastore *known);
