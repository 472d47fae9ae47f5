/* Editing a CREATE TABLE statement in place, so that all else that it says is kept. */
#pragma once

#include <glib.h>

/* Gives the column at @index the declared @type. FALSE if @sql has no such column. */
gboolean mr_sqlite_ddl_set_type (GString *sql, guint index, const char *type);
