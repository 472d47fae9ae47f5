/* XML or JSON documents to typed rows, for any number of datastores in one pass. */
#pragma once

#include "base/mr-batch.h"
#include "drivers/document/mr-document.h"
#include "model/mr-datastore.h"

typedef struct _MrShredder MrShredder;

/* A shredder serves one thread at a time, and is meant to be used for many documents.
 * @schema (nullable): what each XML document is validated against; see mr_xsd_open().
 * @zone (nullable): that of the times which name none. */
MrShredder *mr_shredder_new (MrDocumentFormat format, MrXsd *schema, GTimeZone *zone);
void mr_shredder_free (MrShredder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrShredder, mr_shredder_free)

/* Before the first document: asks for the @columns (MrColumn) of the rows of @table. Neither is
 * kept, and after a failure the shredder can only be freed. With @tagged, the first of @columns is
 * not the table's, and gets the document's tag. Those for which a batch has no room are only
 * checked. */
gboolean mr_shredder_add_table (MrShredder *self, const MrDatastore *table,
                                const GPtrArray *columns, gboolean tagged, GError **error);

/* Takes a row that is left out. @columns (MrColumn) are those of @values, which are text where they
 * do not fit. @reason is not translated. */
typedef gboolean (*MrBadRowFunc) (gint64 line, const char *reason, const GPtrArray *columns,
                                  const MrValue *values, gpointer data, GError **error);
/* After the tables are added: a row with a value that does not fit, or without a required one, goes
 * to @func instead of failing its document. */
void mr_shredder_divert (MrShredder *self, MrBadRowFunc func, gpointer data);

/* Adds the rows of one message to @batches, of which there is one for each table, in the order in
 * which those were added. The generated keys are made of @name, so it must be the same whenever
 * this document is read, and differ from that of any other.
 *
 * If the document is malformed (MR_ERROR_DAMAGED), invalid or ill-typed (MR_ERROR_MISFIT), of
 * another shape (MR_ERROR_DRIFT) or past a limit (MR_ERROR_LIMIT), none of its rows stay, the
 * message starts with "line N: ", and the shredder is ready for the next. */
gboolean mr_shredder_shred (MrShredder *self, const char *name, gint64 tag, const char *bytes,
                            gsize length, MrBatch *const *batches, GError **error);

/* The same piece by piece, for a file of any size. Between pieces the caller may take the rows
 * away, so after a failure it has some that it must not use. */
void mr_shredder_begin (MrShredder *self, const char *name, gint64 tag, MrParseFlags flags);
gboolean mr_shredder_feed (MrShredder *self, const char *bytes, gsize length, gboolean last,
                           MrBatch *const *batches, GError **error);
