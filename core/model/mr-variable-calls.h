/* var('name') in SQL that Millrace does not parse, such as a procedure. */
#pragma once

#include <glib.h>

/* Returns: (transfer full) (nullable): what to write in place of the whole call. */
typedef char *(*MrVariableCallFunc) (const char *name, gpointer data);

/* Returns: (transfer full): @sql with each call replaced by @func. Within a string the quotes of a
 * call are doubled, so it is none there. */
char *mr_variable_calls_replace (const char *sql, MrVariableCallFunc func, gpointer data);
