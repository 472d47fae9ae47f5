/* SQLite itself, as the writer of sources and an independent witness. Any error ends the test. */
#pragma once

#include <sqlite3.h>

#include "edit/mr-edit.h"

/* Opens or makes the database @name in @folder; with NULL, one in memory. */
sqlite3 *mr_test_sqlite_open (const char *folder, const char *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close)

void mr_test_sqlite_run (sqlite3 *db, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Returns: (transfer full): the first value of a query, as text. */
char *mr_test_sqlite_ask (sqlite3 *db, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Returns: (transfer full): a text that is the same for equal bags of rows. Numbers count by their
 * value, even where they are stored as text. */
char *mr_test_sqlite_list (sqlite3 *db, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The parts of that, for other databases. @rows is a GPtrArray that frees with g_free(). */
int mr_test_rows_add (gpointer rows, int n_values, char **values, char **names);
char *mr_test_rows_join (GPtrArray *rows);

/* Adds a connection for the database or folder @name in @folder, with its datastores. */
void mr_test_reverse (MrEdit *edit, const char *folder, const char *name);
