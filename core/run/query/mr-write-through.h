/* Changes to a virtual mapping, passed to the one source table that its columns come from. Each is
 * one transaction, and touches only rows that the mapping shows. Calls block. */
#pragma once

#include "run/query/mr-query-engine.h"
#include "sql/mr-change.h"

/* The rows of one change are held in memory. */
#define MR_WRITE_MAX_ROWS 100000

/* A change that has been checked against the design. It borrows its engine. */
typedef struct _MrWrite MrWrite;

/* Whether @sql is an INSERT, UPDATE or DELETE. */
gboolean mr_write_is_statement (const char *sql);

/* Does no I/O. What is not enabled, or is ambiguous, is MR_ERROR_REFUSED with the reason. */
MrWrite *mr_write_new (MrQueryEngine *engine, const char *sql, GError **error);
void mr_write_free (MrWrite *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWrite, mr_write_free)

MrChangeKind mr_write_get_kind (const MrWrite *self);
const MrDatastore *mr_write_get_table (const MrWrite *self);
/* The SELECT that finds its rows and their values. It has the statement's parameters. */
const char *mr_write_get_query (const MrWrite *self);

/* @parameters (MrField) and @request are as for that query, and may be NULL. A dry run is
 * rolled back. Returns: how many rows were changed, or -1 with none changed. */
gint64 mr_write_execute (MrWrite *self, const GArray *parameters, const MrQueryRequest *request,
                         GCancellable *cancellable, GError **error);

/* A change without SQL. Names are the mapping's, up to a NULL. Text is read as the column's type.
 */
typedef struct
{
  MrChangeKind kind;
  const char *mapping;        /* or its target */
  const char *const *columns; /* not for a delete */
  const MrValue *values;
  const char *const *key; /* not for an insert: the rows that have @key_values there are changed */
  const MrValue *key_values;
} MrRowChange;

/* Returns: as mr_write_execute(). */
gint64 mr_write_row (MrQueryEngine *engine, const MrRowChange *change, GCancellable *cancellable,
                     GError **error);
