/* How SQLite declares and stores a column, and the guards on values that enter or leave one. */
#pragma once

#include "drivers/sqlite/mr-sqlite-value.h"
#include "model/mr-datastore.h"

/* A column's `native` is its declared type or MR_SQLITE_UNTYPED, and then perhaps one of the rest.
 */
#define MR_SQLITE_UNTYPED "(none)"
#define MR_SQLITE_ROWID " PRIMARY KEY"
#define MR_SQLITE_COLLATE " COLLATE "

/* These tell the keys that Millrace made, and so may change, from those of users. */
#define MR_SQLITE_MARK_PREFIX "mr_owned_"
#define MR_SQLITE_KEY_PREFIX "mr_key_"
#define MR_SQLITE_OWN_ROWID " PRIMARY KEY /* mr_key */"

typedef enum
{
  MR_AFFINITY_NONE,
  MR_AFFINITY_TEXT,
  MR_AFFINITY_NUMERIC, /* SQLite's INTEGER affinity stores the same */
  MR_AFFINITY_REAL,
} MrAffinity;

/* mr-sqlite-types.c. Returns: (transfer full): the declaration from which @type reads back. */
char *mr_sqlite_spell_type (MrType type);
/* Returns: MR_KIND_NULL where only the data can tell. */
MrType mr_sqlite_parse_native (const char *native);
/* A column without `native` is taken to be as Millrace would declare it. */
MrAffinity mr_sqlite_get_affinity (const MrColumn *column);
/* Whether the stored values are in the working form, provided that their storage class is right. */
gboolean mr_sqlite_is_plain (const MrDatastore *table, const MrColumn *column);
gboolean mr_sqlite_is_rowid (const MrColumn *column);
gboolean mr_sqlite_same_storage (MrType wanted, const MrColumn *existing);

/* One column of a user's table, with all that a message about one of its values needs. */
typedef struct
{
  const char *datastore;
  const char *resource;
  const char *key; /* a list of names */
  const char *name;
  MrType type;
  MrAffinity affinity;
  gboolean is_rowid;
} MrSqliteGuard;

/* mr-sqlite-guard.c. The guard borrows from @table and @column. */
MrSqliteGuard mr_sqlite_guard_for (const MrDatastore *table, const MrColumn *column);
/* Whether each value of the type is stored as it stands. */
gboolean mr_sqlite_guard_is_open (const MrSqliteGuard *guard);
/* Gives the stored form of @value, or fails where the column would change it. */
gboolean mr_sqlite_guard_store (const MrSqliteGuard *guard, const MrValue *value,
                                MrScratch *scratch, MrValue *out_raw, GError **error);
/* Fails over @raw, found in the column, and names the row that holds it. */
gboolean mr_sqlite_guard_fail_read (const MrSqliteGuard *guard, sqlite3 *db, const MrValue *raw,
                                    GError **error);
/* Returns: (transfer full): "a = 1, b = 'x'". */
char *mr_sqlite_describe_cells (const char *const *names, const MrValue *values);

/* mr-sqlite-guard-sql.c. Registers mr_read(), mr_fits(), mr_check() and mr_store(). */
void mr_sqlite_register_guards (sqlite3 *db, GTimeZone *zone);
/* Returns: (transfer full): a call of one of them on @arguments, which has a value for each guard.
 */
char *mr_sqlite_format_guard_call (const char *function, const MrSqliteGuard *guards,
                                   guint n_guards, const char *arguments);

/* mr-sqlite-syntax.c. Returns: (transfer full): the statement that makes the index of a key. */
char *mr_sqlite_format_key_index (const MrDatastore *table, const char *schema);
/* Returns: (nullable): the column that a new table would have as INTEGER PRIMARY KEY. */
const MrColumn *mr_sqlite_find_integer_key (const MrDatastore *table);
