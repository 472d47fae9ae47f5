/* The rows of one table while they are being filled. */
#pragma once

#include "drivers/document/mr-shred-tree.h"
#include "drivers/document/mr-shredder.h"

typedef struct _MrShredRows MrShredRows;

/* @table must outlive the result. */
MrShredRows *mr_shred_rows_new (const MrShredTable *table);
void mr_shred_rows_free (MrShredRows *self);
/* See mr_shredder_divert(). @parser tells the line. */
void mr_shred_rows_divert (MrShredRows *self, MrDocumentParser *parser, MrBadRowFunc func,
                           gpointer data);
/* Forgets what an earlier document left. */
void mr_shred_rows_reset (MrShredRows *self);

/* Rows nest. A field is filled in the innermost, or if it has an owner, in all the rows of that. */
void mr_shred_rows_open (MrShredRows *self);
gboolean mr_shred_rows_fill (MrShredRows *self, const MrShredField *field, const MrToken *token,
                             GError **error);
gboolean mr_shred_rows_put (MrShredRows *self, const MrShredField *field, const MrValue *value,
                            GError **error);
gboolean mr_shred_rows_is_filled (const MrShredRows *self, const MrShredField *field);
/* The row goes to @batch, once no value from around it can still come. */
gboolean mr_shred_rows_close (MrShredRows *self, MrBatch *batch, GError **error);
gboolean mr_shred_rows_close_owner (MrShredRows *self, const MrShredNode *owner, MrBatch *batch,
                                    GError **error);

/* Sets MR_ERROR_DRIFT. Returns: FALSE. */
gboolean mr_shred_fail_repeated (const char *name, GError **error);
