/* The parts of a table's definition, which making and altering it share. */
#pragma once

#include "drivers/mariadb/mr-mariadb-types.h"

/* An invisible number for each row of a table that has no primary key of its own. */
#define MR_MARIADB_ROW "mr_serial"
#define MR_MARIADB_ROW_DEFINITION MR_MARIADB_ROW " BIGINT NOT NULL AUTO_INCREMENT INVISIBLE"
/* The unique index on a key that cannot be the primary one… */
#define MR_MARIADB_KEY "mr_key"
/* …and the index that finds rows by it, where the first holds only a hash. */
#define MR_MARIADB_LOOKUP "mr_lookup"

/* The parameter that stands for the name of the connection's own database. */
#define MR_MARIADB_HOME "mr_database"

/* Each returns (transfer full). */

char *mr_mariadb_quote_table (const MrDatastore *table);
/* The type of @column of @table, with NOT NULL if it is a required part of the key. */
char *mr_mariadb_define_column (const MrDatastore *table, const MrColumn *column, MrTableRole role);
/* The clauses for the indexes of the key, each a string. Empty without a key. */
GStrv mr_mariadb_define_key (const MrDatastore *table, gboolean primary);
/* The clause for the index that only finds rows by the key. */
char *mr_mariadb_define_lookup (const MrDatastore *table);
/* The name, in quotes, of the constraint that marks @table. */
char *mr_mariadb_name_mark (const MrDatastore *table);

/* mr-mariadb-watch.c: the members of MrSyntax of these names. */
char *mr_mariadb_watch (const MrDatastore *table, const char *name, const char *group,
                        const char *pass);
char *mr_mariadb_unwatch (const MrDatastore *table, const char *name);
char *mr_mariadb_is_unwatched (const MrDatastore *table, const char *name);
char *mr_mariadb_exempt (const char *passes);
