/* Finding an object in sqlite_schema, which has no index. */
#pragma once

#include <sqlite3.h>

/* Adds mr_schema_row(type, name): the rowid of that object in the main schema, or NULL. Names match
 * in any letter case. */
void mr_sqlite_register_schema_rows (sqlite3 *db);
