/* What the files of the SQLite driver share. */
#pragma once

#include "drivers/sqlite/mr-sqlite-value.h"
#include "drivers/sqlite/mr-sqlite.h"

/* A connection with its idle statements. Readers hold a reference, as they may outlive a snapshot.
 */
typedef struct
{
  sqlite3 *db;
  GHashTable *idle; /* SQL -> MrSqliteStatement */
  GHashTable *seen; /* the hashes of the SQL that it has lately compiled */
} MrSqliteLink;

typedef struct _MrSqliteClaim MrSqliteClaim;

typedef struct
{
  MrSession session;
  MrAccess access;
  MrSqliteLink *link;   /* where statements run */
  MrSqliteLink *origin; /* (nullable): the source itself, while @link leads to a copy of it */
  MrSqliteClaim *claim; /* (nullable) */
  gboolean is_new;      /* the file was empty, and is not yet in WAL mode */
  gboolean writing;     /* between begin() and its end */
  gint64 lock_wait;     /* microseconds */
  gint64 waiting_since;
  guint n_spills;
  gint64 has_references, searched_at; /* as of that version of the schema, or -1 */
  char *lock_path; /* (nullable): the file of the lock that it holds, open as @lock_fd */
  int lock_fd;
} MrSqlite;

typedef struct
{
  sqlite3_stmt *handle; /* NULL where the SQL holds no statement */
  MrSqliteLink *link;
  char *key;    /* (nullable): the SQL, if the statement is worth keeping */
  gsize length; /* of the part of the SQL that it covers */
} MrSqliteStatement;

/* mr-sqlite-link.c. An empty @path gives a private database that no crash can leave behind. */
MrSqliteLink *mr_sqlite_link_open (MrSqlite *self, const char *path, int flags, GError **error);
void mr_sqlite_link_unref (MrSqliteLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSqliteLink, mr_sqlite_link_unref)
gboolean mr_sqlite_has_open_readers (MrSqlite *self);

/* Prepares the first statement of @sql, and binds each :name. */
MrSqliteStatement *mr_sqlite_prepare (MrSqlite *self, const char *sql, GError **error);
/* Refuses ?, @name and $name, which SQLite would take for NULL. */
gboolean mr_sqlite_check_parameters (const MrSqliteStatement *statement, GError **error);
void mr_sqlite_statement_release (MrSqliteStatement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSqliteStatement, mr_sqlite_statement_release)
gboolean mr_sqlite_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error);
/* These take the formats of sqlite3_mprintf(): %Q for a literal, "%w" for a name. */
char *mr_sqlite_format (const char *format, ...);
/* Runs @sql with :schema and :table bound, so that it is compiled once for all tables. */
GPtrArray *mr_sqlite_fetch_about (MrSqlite *self, const char *schema, const char *table,
                                  const char *sql, GError **error);
gboolean mr_sqlite_run (MrSqlite *self, GError **error, const char *format, ...);
/* Returns: (transfer full): a GStrv for each row, with NULL as "". */
GPtrArray *mr_sqlite_fetch (MrSqlite *self, GError **error, const char *format, ...);
/* The number that a query gives first, or 0 without a row. */
gboolean mr_sqlite_fetch_number (MrSqlite *self, gint64 *out, GError **error, const char *format,
                                 ...);
/* Runs @sql to clean up, even after a request to stop. */
void mr_sqlite_tidy (MrSqlite *self, const char *sql);

/* mr-sqlite-error.c. Turns the last failure on @db into @error. Returns: FALSE. */
gboolean mr_sqlite_explain (MrSqlite *self, sqlite3 *db, GError **error);
const char *mr_sqlite_get_place (MrSqlite *self);
gboolean mr_sqlite_fail_no_table (MrSqlite *self, const char *table, GError **error);

/* mr-sqlite-claim.c. Makes the folders above @path, and marks the file as in use by a writer. */
MrSqliteClaim *mr_sqlite_claim_new (const char *path, GError **error);
/* Removes the file if it was made under this claim, is still empty, and nobody else wants it. */
void mr_sqlite_claim_release (MrSqliteClaim *claim, sqlite3 *db);

/* mr-sqlite-catalog.c */
GPtrArray *mr_sqlite_list (MrSession *session, const char *pattern, GError **error);
MrDatastore *mr_sqlite_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                                 GError **error);
gboolean mr_sqlite_recognize (MrSession *session, const MrDatastore *table, gboolean *out_marked,
                              GError **error);
gboolean mr_sqlite_has_columns (MrSession *session, const MrDatastore *table,
                                const GPtrArray *columns);
GStrv mr_sqlite_list_unique_columns (MrSession *session, const MrDatastore *table, GError **error);
/* Returns: (transfer full): MrColumn, typed as declared; MR_KIND_NULL where that says nothing. */
GPtrArray *mr_sqlite_list_columns (MrSqlite *self, const char *schema, const char *table,
                                   GError **error);
/* Matches as SQLite does, which folds ASCII letters only. */
MrColumn *mr_sqlite_find_column (const GPtrArray *columns, const char *name);

/* mr-sqlite-examine.c. Widens the types of @table until they hold its data. */
gboolean mr_sqlite_examine (MrSqlite *self, MrDatastore *table, GError **error);

/* mr-sqlite-snapshot.c, -reader.c, -writer.c and -alter.c */
gboolean mr_sqlite_snapshot (MrSession *session, const GPtrArray *tables, GError **error);
void mr_sqlite_drop_copy (MrSqlite *self);
MrReader *mr_sqlite_query (MrSession *session, const char *sql, const GArray *fields,
                           GError **error);
MrReader *mr_sqlite_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                          GError **error);
MrWriter *mr_sqlite_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                           const GPtrArray *columns, GError **error);
gboolean mr_sqlite_alter (MrSession *session, const MrDatastore *wanted, GError **error);

/* mr-sqlite-annotate.c */
MrReader *mr_sqlite_annotate (MrSession *session, MrReader *rows, const MrDatastore *table,
                              const char *sql, GError **error);

/* mr-sqlite-source.c */
MrSourceFacts *mr_sqlite_describe_source (MrSession *session, const MrDatastore *table,
                                          GError **error);
gboolean mr_sqlite_get_versions (MrSession *session, MrVersions *out_versions, GError **error);

/* mr-sqlite-clash.c. Adds "clashes", "clash_columns" and "pinned" to @details. @has_key says
 * whether the table's primary key is its identity. */
gboolean mr_sqlite_describe_clashes (MrSqlite *session, const char *name, const char *definition,
                                     gboolean has_key, GVariantBuilder *details, GError **error);

/* mr-sqlite-write-back.c. Holds for the whole process. */
void mr_sqlite_write_back_early (void);

/* mr-sqlite-mark.c */
char *mr_sqlite_dup_mark (MrSession *session);

/* mr-sqlite-lock.c */
gboolean mr_sqlite_lock (MrSession *session, const char *name, GError **error);
void mr_sqlite_unlock (MrSqlite *self);
