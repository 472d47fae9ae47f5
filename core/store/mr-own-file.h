/* Statements on a SQLite file that is Millrace's own: a repository, a history, a store of alerts.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>

/* Its owner fills the first four members, and opens @db as suits the file. */
typedef struct MrOwnFile
{
  char *path;
  sqlite3 *db;
  /* Sets @error from the last failure of @db. Returns FALSE. */
  gboolean (*fail) (const struct MrOwnFile *self, GError **error);
  const char *scope;    /* (nullable): the first parameter of every query */
  GHashTable *compiled; /* (nullable): SQL -> sqlite3_stmt, until the transaction ends */
} MrOwnFile;

/* Closes the file, and frees its path. */
void mr_own_file_clear (MrOwnFile *self);

gboolean mr_own_file_execute (MrOwnFile *self, const char *script, GError **error);

/* Commits if all went @well, and otherwise rolls back. Returns: whether it committed. */
gboolean mr_own_file_end (MrOwnFile *self, gboolean well, GError **error);

typedef void (*MrOwnRowFunc) (sqlite3_stmt *row, gpointer data);

/* Runs @sql, a static string, with a parameter for each letter of @types: t for text, i for a
 * gint64, v for a GVariant. @func may be NULL if there are no rows. */
gboolean mr_own_file_query (MrOwnFile *self, GError **error, MrOwnRowFunc func, gpointer data,
                            const char *sql, const char *types, ...);

/* An MrOwnRowFunc that fills an array of gint64, one for each column. */
void mr_own_row_read_integers (sqlite3_stmt *row, gpointer integers);

/* Returns: (transfer none): the text of @column, which is empty for NULL. */
const char *mr_own_row_get_text (sqlite3_stmt *row, int column);
