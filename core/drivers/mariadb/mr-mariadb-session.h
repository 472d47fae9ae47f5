/* What the files of the MariaDB driver share. */
#pragma once

#include "drivers/mariadb/mr-mariadb.h"
#include "mr-libmariadb.h"

#define MR_MARIADB_SORT_MEGABYTES 32

typedef struct _MrMariadbReader MrMariadbReader;

typedef struct
{
  MrSession session;
  MrAccess access;
  MYSQL *handle;
  int socket;         /* a copy of its descriptor, for another thread to shut down… */
  gboolean cut;       /* …which says so here */
  char *database;     /* the one that the URL names */
  gint64 lock_wait;   /* microseconds */
  gint64 server_wait; /* the seconds that the server has been told to wait for a lock */
  gsize max_packet;   /* the longest statement that the server takes */
  gboolean no_infile; /* the server refuses LOAD DATA LOCAL */

  MrMariadbReader *streaming; /* (nullable): the reader whose rows are on the wire */
  const GString *infile;      /* (nullable): all that the server gets when it asks for a file */
  gsize infile_sent;
  GHashTable *answers; /* (nullable), while it remembers: a query -> its rows */

  gboolean repeatable; /* its transactions read from a snapshot */
  gboolean in_snapshot;
  gboolean writing;    /* between begin() and its end */
  gboolean marked;     /* the transaction is logged under another server_id */
  gboolean loaded;     /* the transaction has changed rows of a user's table */
  GError *broken;      /* (nullable): why the transaction is gone, until rollback() */
  GPtrArray *targets;  /* the users' tables, in SQL, that the transaction has asked for… */
  GPtrArray *created;  /* …and those of them that it has made */
  GPtrArray *deferred; /* statements that would commit, and so follow the commit */
  GPtrArray *unkeyed;  /* the MrDatastore that get their keys after the commit */
  GHashTable *stages;  /* a new table -> the one that is loaded in its place, both in SQL */
  gboolean shadowed;   /* temporary tables under their own names take the rows of the stages */
  gboolean recovered;  /* it has looked for renamings that a crash left undone */

  GHashTable *watches; /* those that it made or checked -> a hash of what their parents need… */
  gint64 n_rekeyings;  /* …and how often one of those has changed */
} MrMariadb;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MYSQL, mysql_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MYSQL_RES, mysql_free_result)

extern const MrSyntax mr_mariadb_syntax;

/* mr-mariadb-connect.c */

/* Returns: (transfer full): a connection with the URL's options, and none of a session's settings.
 * It hands the server no file. */
MYSQL *mr_mariadb_connect (const MrLocation *location, GCancellable *cancellable, GError **error);
char *mr_mariadb_identify (const MrLocation *location);
/* Makes LOAD DATA LOCAL read @infile of the session, and nothing else. */
void mr_mariadb_serve_infile (MrMariadb *self);
/* Calls on the handle between these two return soon after the session is cancelled, which then ends
 * its connection. The second returns FALSE if that happened. */
gulong mr_mariadb_enter (MrMariadb *self);
gboolean mr_mariadb_leave (MrMariadb *self, gulong entry, GError **error);
/* Asks the server, over another connection, to give up the session's statement. */
void mr_mariadb_interrupt (MrMariadb *self);

/* mr-mariadb-error.c. The first two set @error and return FALSE. */

/* For the last call on @handle. */
gboolean mr_mariadb_explain (const MrLocation *location, MYSQL *handle, GError **error);
/* For the server's error or warning @code. */
gboolean mr_mariadb_explain_code (const MrLocation *location, guint code, const char *message,
                                  GError **error);
/* Fails if the last statement warned that a value was changed, made up or left out. */
gboolean mr_mariadb_check_warnings (MrMariadb *self, GError **error);

/* mr-mariadb-statement.c */

/* Sends one statement as it is, and leaves its rows for the caller to take from the handle. */
gboolean mr_mariadb_send (MrMariadb *self, const char *sql, GError **error);
/* Explains the last call on the session's handle, and notes if it cost the transaction. */
gboolean mr_mariadb_fail (MrMariadb *self, GError **error);
/* Runs one statement of the driver's own, without parameters or a look at its warnings. */
gboolean mr_mariadb_run (MrMariadb *self, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
/* The same. Returns: (transfer full): a GStrv for each row, with "" for NULL. */
GPtrArray *mr_mariadb_fetch (MrMariadb *self, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
/* As in MrLogDriver, for those rows. */
void mr_mariadb_remember (MrSession *session, gboolean on);
/* As mr_mariadb_fetch(), for @sql, in which :schema and :table are those of @resource. */
GPtrArray *mr_mariadb_fetch_about (MrMariadb *self, const char *resource, const char *sql,
                                   GError **error);
/* Returns: (transfer full): @sql with the values of the session's parameters in their places. */
char *mr_mariadb_bind (MrMariadb *self, const char *sql, GError **error);
/* Returns: (transfer full): @statement with the settings that it needs beyond the session's. */
char *mr_mariadb_tune (const char *statement);
void mr_mariadb_append_literal (const MrValue *value, GString *out);
gboolean mr_mariadb_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error);

/* mr-mariadb-ddl.c */

/* Whether the server commits before it runs @statement. */
gboolean mr_mariadb_commits (const char *statement);
/* Whether it is one of those that MrSyntax writes, which can as well run at the start. */
gboolean mr_mariadb_is_definition (const char *statement);
/* Runs such a statement, so that it never commits a part of a load. */
gboolean mr_mariadb_define (MrMariadb *self, const char *statement, GError **error);
/* Whether @statement, which changed rows, may have changed those of a user's table. */
gboolean mr_mariadb_writes_users_table (const char *statement);
/* Whether @table, in SQL, was made for a load that has not committed. */
gboolean mr_mariadb_is_unloaded (MrMariadb *self, const char *table);
/* Ends that for the tables of the transaction, just before its commit. */
void mr_mariadb_note_loaded (MrMariadb *self);
/* Each settles what the transaction that has just ended had defined, as far as it can. */
gboolean mr_mariadb_finish_definitions (MrMariadb *self, GError **error);
void mr_mariadb_undo_definitions (MrMariadb *self);

/* mr-mariadb-stage.c. Tables are in SQL. */

/* Whether the new @table, which @statement makes, can be loaded out of sight. */
gboolean mr_mariadb_may_stage (MrMariadb *self, const char *table, const char *statement);
/* Leads the session's statements about @table to a stage. Returns: (transfer full): the statements
 * that must run before that is made. */
char *mr_mariadb_stage (MrMariadb *self, const char *table);
/* Returns: (transfer full): @resource, or that of its stage. */
char *mr_mariadb_locate (MrMariadb *self, const char *resource);
/* Returns: (transfer full): @sql about the stages instead, or NULL without any. */
char *mr_mariadb_redirect (MrMariadb *self, const char *sql);
/* Makes the shadow of @table once its stage is there, if it needs one. */
gboolean mr_mariadb_cast_shadow (MrMariadb *self, const char *table, GError **error);
/* Returns: (transfer full) (nullable): a table with a shadow that @statement seems to name. */
char *mr_mariadb_find_shadow (MrMariadb *self, const char *statement);
/* Forgets the stage of such a table. Returns: (transfer full): the statements that give it its
 * name. */
char *mr_mariadb_unstage (MrMariadb *self, const char *table);
/* Drops all shadows, and with @keep first moves their rows to the stages. */
gboolean mr_mariadb_lift_shadows (MrMariadb *self, gboolean keep, GError **error);
/* Just before the commit, and just after it. */
gboolean mr_mariadb_note_stages (MrMariadb *self, GError **error);
gboolean mr_mariadb_unveil (MrMariadb *self, GError **error);
/* Outside a transaction: does that for loads that were killed in between. */
void mr_mariadb_unveil_due (MrMariadb *self);

/* mr-mariadb-reader.c */

/* Frees the wire for another statement: what is left of an open query goes to a temporary file. */
void mr_mariadb_set_aside (MrMariadb *session);
MrReader *mr_mariadb_query (MrSession *session, const char *sql, const GArray *fields,
                            GError **error);
MrReader *mr_mariadb_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                           GError **error);

/* mr-mariadb-writer.c */

MrWriter *mr_mariadb_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                            const GPtrArray *columns, GError **error);

/* mr-mariadb-catalog.c */

/* Returns: (transfer full): the MrColumn of a table or view, or MR_ERROR_NOT_FOUND. */
GPtrArray *mr_mariadb_list_columns (MrMariadb *self, const char *resource, GError **error);
GPtrArray *mr_mariadb_list (MrSession *session, const char *pattern, GError **error);
char *mr_mariadb_fingerprint (MrSession *session, const MrDatastore *table);
MrDatastore *mr_mariadb_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                                  GError **error);
GStrv mr_mariadb_list_unique_columns (MrSession *session, const MrDatastore *table, GError **error);
/* Whether the table, named in SQL, has the constraint @name, which is in quotes. */
gboolean mr_mariadb_has_constraint (MrMariadb *self, const char *table, const char *name,
                                    gboolean *out_has, GError **error);
gboolean mr_mariadb_recognize (MrSession *session, const MrDatastore *table, gboolean *out_marked,
                               GError **error);

/* mr-mariadb-alter.c */

gboolean mr_mariadb_alter (MrSession *session, const MrDatastore *wanted, GError **error);
