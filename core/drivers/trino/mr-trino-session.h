/* What the files of the Trino driver share. */
#pragma once

#include "drivers/mr-cluster.h"
#include "drivers/trino/mr-trino-protocol.h"
#include "drivers/trino/mr-trino.h"
#include "sql/trino/mr-dialect-trino.h"

/* Statements name a work table, and the note of a new table, as parameters that start so. */
#define MR_TRINO_WORK "mr_work_"
#define MR_TRINO_NOTE "mr_note_"

/* The comment on a target. */
typedef struct
{
  char *table;      /* in SQL */
  char *users;      /* (nullable): what users wrote there */
  char *note;       /* (nullable) */
  gboolean pending; /* @note is yet to be written */
} MrTrinoComment;

typedef struct
{
  MrSession session;
  MrTrinoSettings *settings;
  MrTrinoLink *link;
  GHashTable *work;     /* the name of a parameter -> its work table */
  GHashTable *comments; /* the name of a parameter -> MrTrinoComment */
  GHashTable *locks;    /* a name -> its file descriptor */
  gboolean swept_tables, swept_files;
} MrTrino;

/* mr-trino-statement.c */

/* Returns: (transfer full): @statement with its parameters bound. */
char *mr_trino_bind_parameters (MrTrino *self, const char *statement, GError **error);
/* These run one statement as it is. */
gboolean mr_trino_run (MrTrino *self, gint64 *out_rows, GError **error, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
/* Returns: (transfer full): a GStrv for each row, with "" for NULL. */
GPtrArray *mr_trino_fetch (MrTrino *self, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
/* Runs a CREATE TABLE, after making its @schema, which is SQL, if that is missing. */
gboolean mr_trino_create (MrTrino *self, const char *schema, const char *sql, gint64 *out_rows,
                          GError **error);
gboolean mr_trino_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error);

/* mr-trino-reader.c */

MrReader *mr_trino_query (MrSession *session, const char *sql, const GArray *fields,
                          GError **error);
MrReader *mr_trino_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                         GError **error);

/* mr-trino-staging.c */

/* Rows in a file of the staging folder, and the external table over it. */
typedef struct
{
  char *name;  /* of the folder and the table */
  char *query; /* gives the rows in the working form, under the names of their columns */
  gboolean is_declared;
} MrTrinoStaged;

MrWriter *mr_trino_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                          const GPtrArray *columns, GError **error);
/* Removes the table and the file, and frees @staged. */
void mr_trino_unstage (MrTrino *self, MrTrinoStaged *staged);

/* mr-trino-work.c */

/* Returns: (transfer full): a name for a work table or staged file that tells its age. */
char *mr_trino_dup_work_name (void);
/* Whether @name is such a name, and so old that its run must have been killed. */
gboolean mr_trino_is_abandoned (const char *name);
/* Sees to a @statement that defines, empties or writes a work table. *@out_done says that nothing
 * is left to run, and *@out_own that it changes nothing but a work table. */
gboolean mr_trino_work_prepare (MrTrino *self, const char *statement, gboolean *out_own,
                                gboolean *out_done, GError **error);
/* Appends what a query reads for the work table @parameter. */
gboolean mr_trino_work_append (MrTrino *self, const char *parameter, GString *out, GError **error);
/* Returns: whether the work table @parameter was empty, and has taken @staged as all its rows. */
gboolean mr_trino_work_adopt (MrTrino *self, const char *parameter, MrTrinoStaged *staged);
/* Drops all that work tables hold. They stay defined. */
void mr_trino_work_clear (MrTrino *self);
GHashTable *mr_trino_work_tables_new (void);

/* mr-trino-catalog.c */

GPtrArray *mr_trino_list (MrSession *session, const char *pattern, GError **error);
MrDatastore *mr_trino_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                                GError **error);
gboolean mr_trino_measure (MrSession *session, const GPtrArray *tables, GError **error);
gboolean mr_trino_alter (MrSession *session, const MrDatastore *wanted, GError **error);
/* Returns: (transfer none): the comment on @table, which is blank until that is described. */
MrTrinoComment *mr_trino_get_comment (MrTrino *self, const MrDatastore *table);
/* Returns: (transfer full): all its text, as a literal. */
char *mr_trino_comment_quote (const MrTrinoComment *self);
void mr_trino_comment_free (gpointer data);

/* mr-trino-upkeep.c */

gboolean mr_trino_trace (MrSession *session, const MrDatastore *table, const char *since,
                         MrTrace *out, GError **error);
gboolean mr_trino_compact (MrSession *session, const MrDatastore *table, gint64 keep,
                           GError **error);
gboolean mr_trino_weigh (MrSession *session, const MrDatastore *table, MrTableWeight *out,
                         GError **error);
const MrPropertySpec *mr_trino_adapt_property (const MrDatastore *datastore,
                                               const MrPropertySpec *spec);

/* mr-trino-syntax.c */

/* Returns: (transfer full): "catalog"."schema"; @schema may be NULL, for the connection's. */
char *mr_trino_name_schema (const MrTrinoSettings *settings, const char *schema);
/* Returns: (transfer full): "catalog"."schema"."table". */
char *mr_trino_name_table (const MrTrinoSettings *settings, const char *resource);
/* Returns: (transfer full): the parameter that stands for the note of @table. */
char *mr_trino_name_note (const MrDatastore *table);
/* The type of a column that Trino declares as @native. */
MrType mr_trino_parse_type (const char *native);
gboolean mr_trino_reads (const MrColumn *wanted, const MrColumn *found);
