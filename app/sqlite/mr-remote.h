/* A data service as a virtual table of SQLite. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

typedef struct
{
  char *name;
  MrType type;
  gboolean identifies; /* it is in the key, or there is none */
} MrRemoteColumn;

/* After its columns it has a hidden one, which tells rows apart: the filters that find the row. */
typedef struct
{
  sqlite3_vtab base;
  sqlite3 *db;
  char *name, *url, *token;
  char *certificate; /* (nullable) */
  GArray *columns;   /* MrRemoteColumn */
  gboolean has_key, writes;
  gboolean immediate; /* it may be written within a transaction */
  guint max_rows, timeout;
  guint n_written; /* rows, in this transaction */
} MrRemote;

static inline const MrRemoteColumn *
mr_remote_get_column (const MrRemote *self, guint index)
{
  return &g_array_index (self->columns, MrRemoteColumn, index);
}

/* mr-remote.c */

/* Takes the arguments of CREATE VIRTUAL TABLE, up to a NULL, and asks the service for its columns.
 * @typed: the user has just given them, rather than a database file. */
MrRemote *mr_remote_new (const char *const *arguments, gboolean typed, GError **error);
void mr_remote_free (MrRemote *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrRemote, mr_remote_free)

/* @rest follows the service's URL. Any status but success is an error, with the service's words. */
gboolean mr_remote_send (const MrRemote *self, const char *method, const char *rest,
                         const char *json, GString *answer, GError **error);
/* Leaves @error for SQLite to report. Returns: its result code. */
int mr_remote_report (MrRemote *self, const GError *error);

/* mr-remote-value.c */

const char *mr_remote_column_get_declared_type (const MrRemoteColumn *self);
/* @value is NULL or text, from JSON. */
void mr_remote_column_give (const MrRemoteColumn *self, const MrValue *value,
                            sqlite3_context *context);
/* Returns: (transfer full): @value, which is not NULL, as the service reads it. */
GString *mr_remote_column_spell (const MrRemoteColumn *self, sqlite3_value *value);
/* Returns: (transfer full) (nullable): the same, if the service compares it as SQLite would. */
GString *mr_remote_column_spell_operand (const MrRemoteColumn *self, sqlite3_value *value);
/* Appends "&NAME.@filter=@text" to the arguments of a URL. */
void mr_remote_column_append_filter (const MrRemoteColumn *self, const char *filter,
                                     const char *text, gsize length, GString *out);

/* mr-remote-scan.c */

/* Sets the methods that read. */
void mr_remote_fill_module (sqlite3_module *module);
