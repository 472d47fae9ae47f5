/* The SQL functions behind mr_dialect_sqlite(). They take and give the working form. */
#pragma once

#include <glib.h>
#include <sqlite3.h>

/* @zone is the time zone of the context, or NULL for UTC; @db keeps a reference. */
void mr_sqlite_register_functions (sqlite3 *db, GTimeZone *zone);
