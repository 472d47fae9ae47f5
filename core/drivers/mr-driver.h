/* What a technology can do, and the calls that do it. A driver knows nothing of mappings. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"
#include "drivers/mr-reject.h"
#include "drivers/mr-sql-scan.h"
#include "model/mr-datastore.h"
#include "sql/mr-dialect.h"

typedef struct _MrAddressForm MrAddressForm;
typedef struct _MrClusterDriver MrClusterDriver;
typedef struct _MrDriver MrDriver;
typedef struct _MrEventDriver MrEventDriver;
typedef struct _MrLogDriver MrLogDriver;
typedef struct _MrStatistics MrStatistics;

/* Where a connection leads in one context. */
typedef struct
{
  const MrDriver *driver;
  char *connection; /* its name, for messages */
  char *address;    /* expanded, and absolute if it is a path; NULL for a scratch database */
  GTimeZone *zone;  /* the context's */
  char *password;   /* (nullable): unescaped. It is never left in @address. */
  char *home;       /* (nullable): the repository's folder, from which relative paths count */
  /* (nullable): a UUID that each session to a server carries, for evict() to know it by. */
  char *tag;
} MrLocation;

typedef enum
{
  MR_ACCESS_READ,  /* it must exist, and only work tables can be written */
  MR_ACCESS_WRITE, /* made if it is missing, and removed again if nothing is ever committed */
} MrAccess;

/* An open connection. Calls block; one thread at a time makes them, and each gives up with
 * MR_ERROR_CANCELLED soon after @cancellable fires. A driver embeds this as its first member. */
typedef struct
{
  const MrDriver *driver;
  MrLocation *location;
  GCancellable *cancellable;
  /* (nullable): name -> MrValue, bound wherever a statement says :name. The caller owns it. */
  GHashTable *parameters;
  /* (nullable): describe() adds a string here for each doubt that does not stop it, such as dates
   * that read two ways. The caller owns the array, which frees them with g_free(). */
  GPtrArray *warnings;
  gint64 patience; /* microseconds to wait for a lock, if that is less than usual; 0: as usual */
  gboolean sees_latest; /* begin() keeps to no snapshot: each statement sees all commits so far */
  /* Set before begin(), for a database that does not give these in any transaction. */
  gboolean reads_sources; /* sources are read in it too, and from one snapshot */
  gboolean rehearses;     /* it will be rolled back, and not even its DDL may last */
  /* Only with a driver that @spreads: the transaction makes one new table and reads no source. It
   * then keeps to no snapshot, and write() may fill that table over further connections. */
  gboolean spreads;
  MrRejectSink *rejects; /* (nullable): without one, unreadable rows are only passed over */
  /* (nullable): hears how far a statement has come, where a server tells. @fraction may be
   * negative. */
  void (*progress) (gint64 rows, double fraction, gpointer data);
  gpointer progress_data;
} MrSession;

typedef enum
{
  MR_TABLE_USER,  /* a source or target, with values in the stored form */
  MR_TABLE_WORK,  /* private to the session, in the working form */
  MR_TABLE_STATE, /* kept between runs, in the working form */
} MrTableRole;

/* The SQL that differs by technology beyond expressions. None of it does I/O, and each function
 * returns (transfer full). */
typedef struct
{
  const MrDialect *(*get_dialect) (void);
  /* The quoted name under which statements reach a table. */
  char *(*table_name) (const char *name, MrTableRole role);
  gboolean bare_in_views; /* a view must name its tables without their schema */
  /* Creates @table if it is missing, with whatever part of its key is best there from the start. */
  char *(*create_table) (const MrDatastore *table, MrTableRole role);
  /* (nullable): creates the rest of the key, if it is missing, once the first rows are in. */
  char *(*create_key) (const MrDatastore *table, MrTableRole role);
  /* The working form of @column of a user's table, given the SQL that names it. That stays a plain
   * column wherever it can, so that indexes serve; @out_plain says so. */
  char *(*read_column) (const MrDatastore *table, const MrColumn *column, const char *sql,
                        gboolean *out_plain);
  /* (nullable): a condition that is true of each row of @table as @alias, but fails, naming the
   * place, on a value in @columns (MrColumn) that is not of its type. */
  char *(*check_columns) (const MrDatastore *table, const GPtrArray *columns, const char *alias);
  /* The stored form for @column of @sql, which has the column's type. It fails, naming the column,
   * on a value that the table would change or make up. */
  char *(*store_column) (const MrDatastore *table, const MrColumn *column, const char *sql);
  /* Whether @existing, as described, stores the values of @wanted with no need of an alter. */
  gboolean (*same_storage) (MrType wanted, const MrColumn *existing);
  /* (nullable): the same for the native types that targets keep, which either may have. */
  gboolean (*same_native) (const MrColumn *wanted, const MrColumn *existing);
  /* Creates a plain index on @columns, a list in SQL, if it is missing. */
  char *(*create_index) (const MrDatastore *table, MrTableRole role, const char *columns);
  /* (transfer none): a value for @column that no other row has, if only for a moment… */
  const char *(*unlike_any) (const MrColumn *column);
  /* …and statements that run @sql without the table's CHECK constraints, which it may not meet. */
  char *(*without_checks) (const char *sql);
  /* Goes after a state table's alias, so that the index that create_index() made is used. */
  char *(*use_index) (const MrDatastore *table, const char *columns);
  /* Statements after which any change to the rows of a user's table sets `disturbed` in the row
   * of the state table mr_group whose `id` is @group, unless its session holds @pass… */
  char *(*watch) (const MrDatastore *table, const char *name, const char *group, const char *pass);
  /* …those that end that, and a query that gives a row if it has ended. */
  char *(*unwatch) (const MrDatastore *table, const char *name);
  char *(*is_unwatched) (const MrDatastore *table, const char *name);
  /* Gives a user's table a mark that goes when the table does, unless it has it. */
  char *(*mark) (const MrDatastore *table);
  /* Starts an INSERT whose failure ends the transaction, so that it need not be undoable alone. */
  const char *final_insert;
  /* (nullable), where a rollback gives no numbers back to a sequence. A query for each column that
   * one fills: its name, and SQL for the number that it would give to row :mr_row, from 1… */
  char *(*foresee_numbers) (const MrDatastore *table);
  /* …and what goes before VALUES to let an INSERT give those. */
  const char *overriding;
  /* An inner join that reads its left side first. */
  const char *driven_join;
  /* The hidden column that finds a row of any table that has no key. */
  const char *row_id;
  /* Goes before a value that is looked up in a column, so that the column's index can serve. */
  const char *probe_prefix;
  /* (nullable): a query for one row that the database takes for many. A correlated subquery starts
   * from it, so that the table it searches gets an index for the while instead of many scans. */
  const char *repeated_row;
  /* The operator that takes NULL to equal NULL. */
  const char *same_operator;
  /* The most columns that an index can have. */
  guint max_index_terms;

  /* The rest may be left out. It is for databases whose indexes and plans need more help. */

  /* Returns: (nullable): an expression to index and to look up in the place of @sql, where an index
   * cannot hold or find each value of @type. Equal values, NULLs too, must give equal ones. */
  char *(*search_form) (const char *sql, MrType type, gboolean nullable);
  /* Returns: (nullable): the start of @sql, where an index cannot hold each value of @type. */
  char *(*order_form) (const char *sql, MrType type);
  /* The value @sql, as it is best looked up in the index of a user's @column. */
  char *(*probe_column) (const MrDatastore *table, const MrColumn *column, const char *sql);
  /* @sql as exactly the working form of @type, where the arms of a recursion must agree on that. */
  char *(*pin_type) (const char *sql, MrType type);
  /* A condition that holds unless create_key() has succeeded for a user's table. It saves a search
   * for keys that repeat. */
  char *(*lacks_key) (const MrDatastore *table);
  /* An index must say where its NULLs go, to serve an order. */
  gboolean indexes_null_order;
  /* Ends a LATERAL subquery so that it is run for each row. Lookups are then written that way. */
  const char *lateral_fence;
  /* Whether @value is among the rows of @query, which is run first. */
  char *(*among) (const char *value, const char *query);
  /* The hidden column that tells apart the parts of a table, in each of which row ids repeat. */
  const char *row_space;
  /* Names that no column of a table can have, up to a NULL. */
  const char *const *reserved_columns;
  /* Statements that tell the database how many rows @table, a quoted name, has just been given… */
  char *(*analyze) (const char *table);
  /* …and that empty a work table and free the room that its deleted rows still take. */
  char *(*compact) (const char *table);
  /* A statement after which this session holds just @passes, hexadecimal words between commas. */
  char *(*exempt) (const char *passes);
  /* An integer from 0 to 2^60 that stands for @values, which is the SQL of @columns (MrColumn)… */
  char *(*hash_row) (const GPtrArray *columns, const GPtrArray *values);
  /* …and with it, a query for the integers that :mr_list holds between commas. */
  const char *listed;
  /* The database is a server, so rows that stay within it should not pass through Millrace. */
  gboolean is_remote;
  /* Returns: (nullable): @sql, a user's @column as it is read, in the form that expressions need,
   * where it can only be compared as it stands. */
  char *(*widen_column) (const MrColumn *column, const char *sql);
  /* (nullable). Whether a user's @column is text that is not ordered bytewise, and where ORDER BY
   * and a comparison with a text agree on its order as it stands. */
  gboolean (*has_own_order) (const MrDatastore *table, const MrColumn *column);
  /* An index serves (a, b) > (x, y), and not the same spelled out with OR. */
  gboolean seeks_rows;
  /* Only a join finds rows quickly without an index, and only by =. */
  gboolean hashes_only_joins;
  const char *quick_hash; /* with that: a function from text or bytes to an integer */
  /* Ends a subquery so that its rows are computed first, where there is no MATERIALIZED. */
  const char *materializer;
  /* UPDATE and DELETE name all their tables first, and use an index only for a join. */
  gboolean joins_to_change;
  /* A subquery that is run for each row can be cut to one row, but not to several. */
  gboolean first_row_only;
  /* OFFSET goes before LIMIT. */
  gboolean offset_first;
  /* A statement can read the tables of several connections, as mr-cluster.h has it. */
  gboolean spans_catalogs;
  /* A join tries every pair of rows, unless a plain = compares columns or their search forms. */
  gboolean hashes_only_columns;
  /* HAVING cannot repeat an expression of GROUP BY. */
  gboolean avoids_having;
  /* An index has its NULLs before all values, and serves no other order. */
  gboolean indexes_nulls_low;
  /* A statement that writes locks what it reads, and sees past the snapshot. */
  gboolean writes_read_latest;
  /* TRUNCATE sets off no watch. */
  gboolean misses_truncation;
  /* Only where DDL commits the open transaction: whether @statement is DDL from this syntax, which
   * can as well run before all other steps. */
  gboolean (*is_definition) (const char *statement);
  /* With it: whether a user's @statement is one that commits. */
  gboolean (*commits) (const char *statement);
  MrSqlRules script_rules; /* by which its statements are told apart */
} MrSyntax;

/* What capturing the changes of a table must know of it. */
typedef struct
{
  GPtrArray *identity; /* the MrColumn that tell its rows apart, hidden or not; empty for a view */
  GVariant *details;   /* (nullable): a{sv}, for the capture modules of its technology */
  gboolean renumbers;  /* the upkeep of the database may give its rows other identities */
  gboolean logged;     /* the run has found that its log can be read, and @identity is the log's */
  char *unlogged;      /* (nullable): or why not */
  GPtrArray *cascades; /* (nullable): each MrCascade that changes its rows */
  gboolean empties;    /* it can be emptied without any trigger firing */
} MrSourceFacts;

void mr_source_facts_free (MrSourceFacts *self);

/* Numbers that differ from what they were in the same session, once others have changed things. */
typedef struct
{
  gint64 schema; /* also once the database was replaced */
  gint64 data;
} MrVersions;

struct _MrDriver
{
  const char *technology; /* the URL scheme */
  const char *alias;      /* (nullable): another scheme that is in common use for it */
  const char *title;
  gboolean is_path;             /* the address is a path */
  gboolean takes_file;          /* that of one file will do, though it runs no SQL */
  const MrAddressForm *address; /* (nullable): or else, its fields */
  /* It takes only plain SELECT, CREATE TABLE and changes to single rows, and so is no engine. Of
   * @syntax it has just the dialect, table_name(), create_table() and what reads columns. */
  gboolean is_plain;
  gboolean spreads;               /* it fills a new table sooner over several connections */
  gboolean infers_types;          /* types come from the data, so they may widen */
  const MrSyntax *syntax;         /* NULL: it runs no SQL, and has only the calls marked "all" */
  const MrLogDriver *log;         /* (nullable): reads changes from its log */
  const MrEventDriver *events;    /* (nullable): it holds events, which read() cannot give */
  const MrClusterDriver *cluster; /* (nullable): each of its statements commits by itself */

  /* All. */
  MrSession *(*open) (const MrLocation *location, MrAccess access, GCancellable *cancellable,
                      GError **error);
  /* (nullable), without I/O. Returns: (transfer full) (nullable): text that is the same for two
   * locations only if one session can serve both, however their URLs are spelled. */
  char *(*identify) (const MrLocation *location);
  /* (nullable), without I/O. Returns: (nullable): @spec as an editor should offer it for
   * @datastore, or NULL if it means nothing there. Without this, all but those for files do. */
  const MrPropertySpec *(*adapt_property) (const MrDatastore *datastore,
                                           const MrPropertySpec *spec);
  /* All. Rolls back open work. */
  void (*close) (MrSession *self);

  /* All. Returns: (transfer full): an MrDatastore, without columns, for each table, view or file
   * that the glob @pattern (NULL: any) matches, Millrace's own aside. */
  GPtrArray *(*list) (MrSession *self, const char *pattern, GError **error);
  /* All. Returns: (transfer full): a copy of @known with the columns, key and references that its
   * resource has now, or MR_ERROR_NOT_FOUND. If @examine, all the data is read to settle the types.
   * Otherwise the call is quick, and a file's columns keep the types of @known, or are text. */
  MrDatastore *(*describe) (MrSession *self, const MrDatastore *known, gboolean examine,
                            GError **error);
  /* (nullable), where describe() cannot tell what a target holds without the columns of @known, as
   * in a document. Returns: (transfer full): a copy with all that writing it again must keep. */
  MrDatastore *(*describe_target) (MrSession *self, const MrDatastore *known, GError **error);
  /* (nullable), where one resource makes several datastores, as an XML file does. Examines it for
   * @known. Those of @others (MrDatastore) that belong with @known keep their names.
   * Returns: (transfer full): all those datastores, each as describe() would give it. */
  GPtrArray *(*describe_family) (MrSession *self, const MrDatastore *known, const GPtrArray *others,
                                 GError **error);
  /* (nullable). Far quicker than describe(). Whether @table surely has all @columns (MrColumn). */
  gboolean (*has_columns) (MrSession *self, const MrDatastore *table, const GPtrArray *columns);
  /* (nullable). Far quicker than describe(). Returns: (transfer full) (nullable): a text that
   * changes with the columns and keys of @table. */
  char *(*fingerprint) (MrSession *self, const MrDatastore *table);
  /* (nullable). Fills in what is quickly known of each of @tables (MrStatistics). */
  gboolean (*measure) (MrSession *self, const GPtrArray *tables, GError **error);
  /* Only with @infers_types, for use after a read gave MR_ERROR_MISFIT. Examines the data again.
   * Returns: (transfer full) (nullable): a copy of @known in which undeclared columns are widened
   * where nothing is lost, or NULL without an error if none can be. */
  MrDatastore *(*widen) (MrSession *self, const MrDatastore *known, GError **error);
  /* All. Streams the @columns (MrColumn) of every row of a user's table. A value that is not of its
   * column's type, or NULL in a required column, is MR_ERROR_MISFIT. */
  MrReader *(*read) (MrSession *self, const MrDatastore *table, const GPtrArray *columns,
                     GError **error);
  /* All. Takes values of the types of @columns (MrColumn). A table gains the rows; a file is
   * replaced by them, whole, at commit. A key met twice is MR_ERROR_DUPLICATE and is named. */
  MrWriter *(*write) (MrSession *self, const MrDatastore *table, MrTableRole role,
                      const GPtrArray *columns, GError **error);
  /* Only with @is_plain. Takes values for @columns and then for @match (MrColumn). It sets the
   * first in the rows that have the second, or with no @columns deletes those rows. NULL matches
   * NULL, and so may more: the database compares in its own way, and not every type. */
  MrWriter *(*change) (MrSession *self, const MrDatastore *table, const GPtrArray *columns,
                       const GPtrArray *match, GError **error);
  /* Only with @is_plain. Sets @out_mark to the name of what tells @table from a later table of its
   * name, or to NULL. With @make, outside a transaction, a table that can take one gets it. */
  gboolean (*find_mark) (MrSession *self, const MrDatastore *table, gboolean make, char **out_mark,
                         GError **error);
  /* All. Starts the one transaction that writes, waiting some seconds for other writers. */
  gboolean (*begin) (MrSession *self, GError **error);
  /* All. Each ends a transaction or a snapshot. */
  gboolean (*commit) (MrSession *self, GError **error);
  void (*rollback) (MrSession *self);

  /* Starts reading from one consistent state, without holding up the writers of the database for
   * long. Only @tables (MrDatastore) are read, or anything if that is NULL. With none, the caller
   * reads what it likes, and is quick about it. */
  gboolean (*snapshot) (MrSession *self, const GPtrArray *tables, GError **error);
  /* (nullable). Whether writers must wait while it is read, so that snapshot() would copy. */
  gboolean (*blocks_writers) (MrSession *self);
  /* Runs the statements of @sql. @out_rows, which may be NULL, counts the rows that the last of
   * them changed. One that fails changes nothing, and leaves the transaction open if it can. */
  gboolean (*execute) (MrSession *self, const char *sql, gint64 *out_rows, GError **error);
  /* Streams a query, as @fields (MrField); with NULL, as whatever kinds the values have. Several
   * can be open at once. */
  MrReader *(*query) (MrSession *self, const char *sql, const GArray *fields, GError **error);
  /* (nullable). Takes @rows, and streams them with one more column, a text that is mostly NULL.
   * @sql reads them once, in order, as the work table @table. That has their columns and then a
   * place, which is negative for some rows. It gives the place and the text for those, and for each
   * row whose text is not NULL. Nothing is stored, and only values that @sql uses are converted. */
  MrReader *(*annotate) (MrSession *self, MrReader *rows, const MrDatastore *table, const char *sql,
                         GError **error);
  /* Within the transaction, gives an existing table the columns, types and key of @wanted. Its rows
   * stay, as do all other columns, and whatever users built on it. */
  gboolean (*alter) (MrSession *self, const MrDatastore *wanted, GError **error);
  /* Returns: (transfer full): the columns of @table that are under a unique index. */
  GStrv (*list_unique_columns) (MrSession *self, const MrDatastore *table, GError **error);
  /* Returns: (transfer full). A column of the identity is that of @table where it has one. */
  MrSourceFacts *(*describe_source) (MrSession *self, const MrDatastore *table, GError **error);
  /* Within the transaction: says whether @table, which need not exist, has its mark. If not,
   * removes what Millrace had built on an earlier table of that name. */
  gboolean (*recognize) (MrSession *self, const MrDatastore *table, gboolean *out_marked,
                         GError **error);
  /* (nullable). Quick enough to poll. */
  gboolean (*get_versions) (MrSession *self, MrVersions *out_versions, GError **error);
  /* (nullable), where a server can tell of changes. Returns: the descriptor that it writes to. */
  int (*get_descriptor) (MrSession *self);
  /* With get_descriptor(). Takes what has arrived there, without waiting. Returns: whether a change
   * was told of since the last call, or the connection is lost. */
  gboolean (*take_news) (MrSession *self);
  /* (nullable). Suits a new database, before its first transaction, to scattered changes rather
   * than to bulk; or with @now, this session. */
  gboolean (*expect_changes) (MrSession *self, gboolean now, GError **error);
  /* (nullable). Returns: (transfer full) (nullable): text that is the same later, in any session,
   * only if no table has changed. NULL where that cannot be told. Called outside a snapshot. */
  char *(*dup_mark) (MrSession *self);
  /* (nullable), where a datastore is made of parts, such as files. Streams an integer that names
   * each part, and text that is the same later only if the part is. */
  MrReader *(*list_parts) (MrSession *self, const MrDatastore *table, GError **error);
  /* Like read(), for the parts just listed whose numbers are the first column of @parts (NULL:
   * all). The first of @columns is not the table's, and gets that number. */
  MrReader *(*read_parts) (MrSession *self, const MrDatastore *table, const GPtrArray *columns,
                           const MrBatch *parts, GError **error);
  /* (nullable). Lets later commits return before they are durable. A crash may then undo the
   * latest, each of them whole… */
  gboolean (*commit_lazily) (MrSession *self, GError **error);
  /* …unless this has been called since, outside a transaction. */
  gboolean (*flush) (MrSession *self, GError **error);
  /* Takes the lock @name until the session closes or its process dies, waiting as begin() does. */
  gboolean (*lock) (MrSession *self, const char *name, GError **error);
  /* (nullable). Frees what it caches, for a session that may be idle for long. */
  void (*rest) (MrSession *self);
  /* (nullable), both or neither, for a server. Whether any session holds that lock… */
  gboolean (*is_locked) (MrSession *self, const char *name, gboolean *out_locked, GError **error);
  /* …and ends all other sessions that have the tag of this one, whatever their clients are doing.
   */
  gboolean (*evict) (MrSession *self, GError **error);
};

/* Returns: (transfer none): all drivers, up to a NULL. */
const MrDriver *const *mr_drivers_get (void);
/* Lets a test wrap them, in the same order, while nothing runs. NULL brings the real ones back. */
void mr_drivers_replace (const MrDriver *const *others);
/* Returns: (nullable): the driver of @url. The error does not repeat the URL. */
const MrDriver *mr_driver_for_url (const char *url, GError **error);
/* The driver that runs SQL for technologies that have none. */
const MrDriver *mr_driver_get_embedded (void);

/* Whether modules and delta rules can run there. */
static inline gboolean
mr_driver_is_engine (const MrDriver *self)
{
  return self->syntax != NULL && !self->is_plain;
}

static inline void
mr_session_close (MrSession *self)
{
  self->driver->close (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSession, mr_session_close)
