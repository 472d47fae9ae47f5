/* A small table whose rows an analyst supplies. It is an ordinary table in its database, so
 * mappings and rules read it, and capture follows it, like any other source. Calls block. */
#pragma once

#include "run/mr-run.h"

/* Returns: (transfer full): the datastore CONN.TABLE, for mr_edit_add(). @columns is a list such as
 * "code text, id integer". A NULL @key is the first column. */
MrDatastore *mr_cross_reference_new (const MrProject *project, const char *name,
                                     const char *columns, const char *key, GError **error);

typedef struct
{
  /* COLUMN=VALUE, up to a NULL, with the whole key. An empty value is NULL. */
  const char *const *cells;
  gboolean removes; /* otherwise it adds the row, or changes those cells of it */
  gboolean is_new;  /* a row with that key is MR_ERROR_EXISTS */
} MrRowEdit;

/* Applies all @edits, which may be none, or none of them. It makes the table if that is missing. */
gboolean mr_cross_reference_edit (const MrProject *project, const char *datastore,
                                  const MrRowEdit *edits, guint n_edits,
                                  const MrRunOptions *options, GCancellable *cancellable,
                                  GError **error);

/* Returns: (transfer full): in the order of the key, @limit rows after the first @offset of those
 * in which a value holds @text, in any letter case. A table that is not made yet has none. */
MrRows *mr_cross_reference_list (const MrProject *project, const char *datastore, const char *text,
                                 guint offset, guint limit, const MrRunOptions *options,
                                 GCancellable *cancellable, GError **error);
