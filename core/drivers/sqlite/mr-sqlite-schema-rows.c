/* A scan for each of a load's tables would take time by the square of their number. So one scan
 * serves until the schema's version changes. */
#include "drivers/sqlite/mr-sqlite-schema-rows.h"

#include <glib.h>

typedef struct
{
  GHashTable *rows; /* "type name" in lower case -> its rowid */
  gint64 version;   /* of the schema that they are from, or -1 */
} Index;

static char *
dup_key (const unsigned char *type, const unsigned char *name)
{
  g_autofree char *key = g_strconcat ((const char *) type, " ", name, NULL);

  return g_ascii_strdown (key != NULL ? key : "", -1);
}

static int
read_rows (Index *self, sqlite3 *db)
{
  sqlite3_stmt *scan = NULL;
  int code =
      sqlite3_prepare_v2 (db, "SELECT type, name, rowid FROM main.sqlite_schema", -1, &scan, NULL);

  g_hash_table_remove_all (self->rows);
  while (code == SQLITE_OK && sqlite3_step (scan) == SQLITE_ROW)
    g_hash_table_insert (self->rows,
                         dup_key (sqlite3_column_text (scan, 0), sqlite3_column_text (scan, 1)),
                         GSIZE_TO_POINTER (sqlite3_column_int64 (scan, 2)));
  return code == SQLITE_OK ? sqlite3_finalize (scan) : code;
}

static int
refresh (Index *self, sqlite3 *db)
{
  sqlite3_stmt *pragma = NULL;
  int code = sqlite3_prepare_v2 (db, "PRAGMA main.schema_version", -1, &pragma, NULL);
  gint64 version;

  if (code != SQLITE_OK)
    return code;
  version = sqlite3_step (pragma) == SQLITE_ROW ? sqlite3_column_int64 (pragma, 0) : -1;
  if ((code = sqlite3_finalize (pragma)) != SQLITE_OK || version == self->version)
    return code;
  code = read_rows (self, db);
  self->version = code == SQLITE_OK ? version : -1;
  return code;
}

static void
find_row (sqlite3_context *context, int n_arguments, sqlite3_value **arguments)
{
  Index *self = sqlite3_user_data (context);
  g_autofree char *key =
      dup_key (sqlite3_value_text (arguments[0]), sqlite3_value_text (arguments[1]));
  int code = refresh (self, sqlite3_context_db_handle (context));
  gpointer row;

  if (code != SQLITE_OK)
    sqlite3_result_error_code (context, code);
  else if (g_hash_table_lookup_extended (self->rows, key, NULL, &row))
    sqlite3_result_int64 (context, (gint64) GPOINTER_TO_SIZE (row));
}

/* Another change may take the version that was rolled back. */
static void
forget (void *data)
{
  ((Index *) data)->version = -1;
}

static void
index_free (void *data)
{
  g_hash_table_unref (((Index *) data)->rows);
  g_free (data);
}

void
mr_sqlite_register_schema_rows (sqlite3 *db)
{
  Index *self = g_new (Index, 1);

  *self = (Index){ g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL), -1 };
  if (sqlite3_create_function_v2 (db, "mr_schema_row", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, self,
                                  find_row, NULL, NULL, index_free)
      == SQLITE_OK)
    sqlite3_rollback_hook (db, forget, self);
}
