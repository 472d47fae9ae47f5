/* A table on a server that is kept equal to one in the witness, where changes are made. */
#pragma once

#include <sqlite3.h>

#include "mr-case.h"
#include "mr-test-database.h"

typedef struct _MrTwin MrTwin;

MrTwin *mr_twin_new (const MrCaseTable *table, MrTestDatabase *database, GString *log);
void mr_twin_free (MrTwin *self);
/* Adds to @script the inserts, updates and deletes after which it has the rows in @witness. */
void mr_twin_follow (MrTwin *self, sqlite3 *witness, GString *script);
