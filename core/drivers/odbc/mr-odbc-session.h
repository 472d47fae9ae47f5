/* The parts of the ODBC driver. Private to it. */
#pragma once

#include "drivers/mr-driver.h"
#include "mr-libodbc.h"

#define MR_ODBC_N_KINDS (MR_KIND_INTERVAL + 1)
/* The characters, or bytes, of a column in a key, where the product cannot index longer ones. */
#define MR_ODBC_KEY_LENGTH 255

/* What ODBC's own calls do not tell of a product and its driver, or tell wrongly. */
typedef struct
{
  const char *library; /* a part of the file name of the driver */
  const char *options; /* for the connection string, unless the URL sets them */
  /* Makes it verify a server on another computer, unless the URL or the DSN sets that key. */
  const char *to_verify;
  const char *to_read;     /* more of those, for a source */
  const char *wait_option; /* takes the milliseconds to wait for a lock */
  const char *set_up;      /* statements that start each session */
  const char *ask_schema;  /* a query for the default schema */
  /* For a driver that cannot cancel a fetch: a statement by which another session stops the one
   * that fetches from the cursor $. Behind a pool, nothing else tells which session that is. */
  const char *stop;
  SQLUINTEGER isolation; /* gives a snapshot without holding up writers; 0: none does */
  gboolean narrow;       /* text travels as UTF-8 rather than as UTF-16 */
  gboolean takes_text;   /* any value can be bound as text, and is then stored most exactly */
  /* A value in a fetched array can be asked for again, whole. More drivers claim this than do it:
   * MariaDB's then ends the result early. */
  gboolean revisits;
  gboolean begins_by_sql;  /* within a transaction that it knows of, it holds whole results */
  gboolean bytes_singly;   /* in an array, bytes would all get the length of the first */
  gboolean untyped;        /* a column holds values of any type and length */
  gboolean indexes_long;   /* text and bytes of any length can be in a key */
  gboolean compares_long;  /* …or at least be compared */
  gboolean indexes_partly; /* an index can have a condition, and so stay empty */
  const char *const *incomparable; /* other types that have no = */
  /* By kind: what to select for a column, $, that its driver would hand over inexactly. */
  const char *exact[MR_ODBC_N_KINDS];
  /* By kind: the type to create, where that is not the first that its driver offers. */
  const char *types[MR_ODBC_N_KINDS];
  /* Corrects @type, which the driver's description of a column suggests. */
  MrType (*correct_type) (const char *native, MrType type);
  char *(*spell_type) (MrType type);
} MrOdbcProduct;

typedef struct
{
  MrSession session;
  SQLHENV environment;
  SQLHDBC link;
  const MrOdbcProduct *product;
  gboolean connected, writes, in_transaction;
  gboolean verifies; /* by Millrace's default, not the user's choice */
  gint64 lock_wait;
  char *quote, *escape;      /* for names, and for _ and % in the catalog's patterns */
  char *catalog, *schema;    /* (nullable): the default ones */
  SQLUSMALLINT transactions; /* SQL_TXN_CAPABLE */
  SQLUSMALLINT gives_more;   /* whether its driver has SQLMoreResults */
  GThreadPool *worker;       /* (nullable): makes the calls that may block, in their order */
  gboolean abandoned;        /* one of those is stuck, so nothing else may touch the handles */
} MrOdbc;

/* A column as the catalog has it. */
typedef struct
{
  char *name, *native;
  SQLSMALLINT sql_type, digits;
  gint64 size;
  gboolean nullable;
} MrOdbcColumn;

/* mr-odbc-product.c */

/* Returns: the product of the driver @library, or one of which nothing is known. */
const MrOdbcProduct *mr_odbc_find_product (const char *library);

/* mr-odbc-connect.c */

gboolean mr_odbc_connect (MrOdbc *self, GError **error);
/* Returns: (transfer full) (nullable): the text that @sql, which may be NULL or fail, gives. */
char *mr_odbc_ask (MrOdbc *self, const char *sql);

/* mr-odbc-error.c */

/* Sets @error from the diagnostics of @handle. Returns: FALSE. */
gboolean mr_odbc_fail (const MrOdbc *self, SQLSMALLINT type, SQLHANDLE handle, GError **error);

/* mr-odbc-call.c */

typedef struct
{
  MrOdbc *session;
  SQLHSTMT handle;
  char cursor[20];       /* its name, if the product's @stop is to find it */
  SQLRETURN result;      /* of its last mr_odbc_call() */
  SQLSMALLINT n_columns; /* once a reader has asked */
} MrOdbcStatement;

typedef SQLRETURN (*MrOdbcFunc) (MrOdbcStatement *statement, gpointer data);

/* Calls @func, which may block, so that it can be cancelled. SQL_NO_DATA is no failure. It may
 * outlast this, so what it uses goes by @free_data (nullable) or by mr_odbc_release(). */
gboolean mr_odbc_call (MrOdbcStatement *statement, MrOdbcFunc func, gpointer data,
                       GDestroyNotify free_data, GError **error);
/* Returns: FALSE if the session was cancelled before @func had ended. It then goes on. */
gboolean mr_odbc_await (MrOdbc *self, GDestroyNotify func, gpointer data);
/* Calls @func once no call is under way. After cancelling, it waits for that only briefly. */
void mr_odbc_release (MrOdbc *self, GDestroyNotify func, gpointer data);
void mr_odbc_release_last (MrOdbc *self, GDestroyNotify free_session);
gboolean mr_odbc_check_usable (const MrOdbc *self, GError **error);

/* mr-odbc-statement.c */

MrOdbcStatement *mr_odbc_statement_new (MrOdbc *self, GError **error);
void mr_odbc_statement_free (MrOdbcStatement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrOdbcStatement, mr_odbc_statement_free)

gboolean mr_odbc_prepare (MrOdbcStatement *statement, const char *text, GError **error);

/* ODBC takes a number where it asks for a pointer. */
#define MR_ODBC_NUMBER(number) GSIZE_TO_POINTER (number)

/* Returns: (transfer full): @sql with the product's quotes and types. */
char *mr_odbc_translate (MrOdbc *self, const char *sql, GError **error);
/* Runs the one statement @sql, translated and with its parameters bound. */
gboolean mr_odbc_run (MrOdbc *self, MrOdbcStatement *statement, const char *sql, GError **error);

/* mr-odbc-parameters.c */

typedef struct
{
  guint index;                /* of its value in a row */
  const MrOdbcColumn *column; /* (nullable): what it is stored in or compared with */
} MrOdbcParameter;

/* Executes a prepared statement for each of @rows (arrays of MrValue), many at a time. */
gboolean mr_odbc_execute_rows (MrOdbc *self, MrOdbcStatement *statement, const GArray *parameters,
                               const GPtrArray *rows, GError **error);

/* mr-odbc-types.c */

gboolean mr_odbc_is_text (SQLSMALLINT sql_type);
gboolean mr_odbc_is_binary (SQLSMALLINT sql_type);
gboolean mr_odbc_is_long (SQLSMALLINT sql_type);
/* The type of @column by ODBC's account, and then with what is known of the product. */
MrType mr_odbc_suggest_type (const MrOdbcColumn *column);
MrType mr_odbc_get_type (const MrOdbc *self, const MrOdbcColumn *column);
/* Returns: (transfer full): the product's type for values of @type, which may be @in_key. */
char *mr_odbc_spell_type (MrOdbc *self, MrType type, gboolean in_key, GError **error);

/* mr-odbc-reader.c */

/* Takes @statement. Returns: (transfer full): its rows, each a GStrv with "" for NULL. */
GPtrArray *mr_odbc_fetch_texts (MrOdbc *self, MrOdbcStatement *statement, GError **error);
MrReader *mr_odbc_query (MrSession *session, const char *sql, const GArray *fields, GError **error);
MrReader *mr_odbc_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                        GError **error);

/* mr-odbc-writer.c */

MrWriter *mr_odbc_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                         const GPtrArray *columns, GError **error);
MrWriter *mr_odbc_change (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                          const GPtrArray *match, GError **error);

/* mr-odbc-catalog.c */

/* Returns: (transfer full): the MrOdbcColumn of a table, or MR_ERROR_NOT_FOUND. */
GPtrArray *mr_odbc_list_columns (MrOdbc *self, const char *resource, GError **error);
const char *mr_odbc_column_get_name (gconstpointer column);
/* Starts the name of the index that marks a table as owned. */
#define MR_ODBC_MARK "mr_mark_"
gboolean mr_odbc_lists_indexes (const MrOdbc *self);
/* Sets @out_mark to the name of that index, or to NULL. */
gboolean mr_odbc_read_mark (MrOdbc *self, const char *resource, char **out_mark, GError **error);
GPtrArray *mr_odbc_list (MrSession *session, const char *pattern, GError **error);
MrDatastore *mr_odbc_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                               GError **error);
MrSourceFacts *mr_odbc_describe_source (MrSession *session, const MrDatastore *table,
                                        GError **error);

/* mr-odbc-syntax.c */

/* Few products know these words, so the driver asks the catalog and leaves them out. */
#define MR_ODBC_CREATE "CREATE TABLE IF NOT EXISTS "
/* A type is written {type decimal(10,2)}, or {key text} in a key, until the product is known. */
#define MR_ODBC_TYPE "{type "
#define MR_ODBC_KEY_TYPE "{key "

extern const MrSyntax mr_odbc_syntax;
