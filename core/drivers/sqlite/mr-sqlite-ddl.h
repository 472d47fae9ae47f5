/* Reading CREATE statements, and editing one in place, so that all else that it says is kept. */
#pragma once

#include <glib.h>

/* Gives the column at @index the declared @type. FALSE if @sql has no such column. */
gboolean mr_sqlite_ddl_set_type (GString *sql, guint index, const char *type);

/* Returns: (transfer full): the expression at @place in a CREATE INDEX, without its order. */
char *mr_sqlite_ddl_dup_index_term (const char *sql, guint place);
/* Returns: (transfer full) (nullable): the condition of a partial index. */
char *mr_sqlite_ddl_dup_index_filter (const char *sql);
/* How often @sql has the name @name, quoted or not. */
guint mr_sqlite_ddl_count_name (const char *sql, const char *name);
