/* The rows of a datastore's files that cannot be read, on their way to the session's rejects. */
#pragma once

#include "drivers/file/mr-sheet.h"
#include "drivers/mr-driver.h"

typedef struct _MrFileRejects MrFileRejects;

/* Borrows @table. @paths, unless it is NULL, are all its files. */
MrFileRejects *mr_file_rejects_new (MrSession *session, const MrDatastore *table,
                                    const GPtrArray *paths);
void mr_file_rejects_free (MrFileRejects *self);
/* Tells the session's rejects that @files (MrListedFile) are all that @table has. */
void mr_file_rejects_list (MrSession *session, const MrDatastore *table, const GArray *files);

/* The file at @path is about to be read. */
void mr_file_rejects_begin (MrFileRejects *self, const char *path);
/* @values are as mr_reject_values_add() makes them. */
gboolean mr_file_rejects_add (const MrFileRejects *self, gint64 line, const char *reason,
                              const char *values, GError **error);

/* That file is @sheet. Borrows its arguments, until the next call. */
void mr_file_rejects_open (MrFileRejects *self, const MrSheet *sheet, const MrFileOptions *options,
                           GTimeZone *zone);
/* Hands over the row unless each column of the datastore can be read. Those that a mapping leaves
 * out count too, so that every reader of the file sees the same rows. */
gboolean mr_file_rejects_test (MrFileRejects *self, const MrCell *cells, gboolean *out_readable,
                               GError **error);
/* After the sheet has failed with *@error: hands over a ragged row, and clears that error. */
gboolean mr_file_rejects_take_ragged (MrFileRejects *self, GError **error);
