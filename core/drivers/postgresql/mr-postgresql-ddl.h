/* Names, types and the statements that make tables. None of this does I/O, and each function that
 * returns text returns (transfer full). */
#pragma once

#include "drivers/postgresql/mr-postgresql.h"

#define MR_POSTGRESQL_LONGEST_NAME 63
#define MR_POSTGRESQL_KEY_PREFIX "mr_key_"
#define MR_POSTGRESQL_MARK_PREFIX "mr_mark_"
#define MR_POSTGRESQL_INDEX_PREFIX "mr_index_"

/* MrColumn.native is the type as the server prints it, and then whichever apply of:
 *   DOMAIN OF base      the type is a domain, or an array of one
 *   ENUM ('a', 'b')     it or its base is an enum, or an array of one
 *   COLLATE name        it has a collation other than the default
 * This goes before a type that a target should keep, as the column's MrType does not imply it. */
#define MR_POSTGRESQL_KEPT "postgresql:"
#define MR_POSTGRESQL_BYTEWISE " COLLATE \"C\""

typedef struct
{
  char *type;                  /* safe to put in SQL */
  char *base;                  /* the same, unless that is a domain */
  char *labels;                /* (nullable): 'a', 'b' */
  gboolean bytewise, collated; /* it has the collation "C"; it has any but the default */
} MrPostgresqlNative;

char *mr_postgresql_quote_text (const char *text);

/* Returns: (nullable): how @column of @table (nullable) is stored: as its native type says, or else
 * as create_table() would have it. */
MrPostgresqlNative *mr_postgresql_native_new (const MrDatastore *table, const MrColumn *column);
void mr_postgresql_native_free (MrPostgresqlNative *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPostgresqlNative, mr_postgresql_native_free)

gboolean mr_postgresql_is_kept (const MrColumn *column);
/* "bigint", "numeric" or "text": the working form of @kind, without its collation. */
const char *mr_postgresql_get_working_type (MrKind kind);
gboolean mr_postgresql_same_storage (MrType wanted, const MrColumn *existing);
gboolean mr_postgresql_same_native (const MrColumn *wanted, const MrColumn *existing);

/* @prefix and @name, which if they are too long end in a hash of the whole. Not quoted. */
char *mr_postgresql_make_name (const char *prefix, const char *name);
/* The same for something that is built on @table, and lives in its schema. */
char *mr_postgresql_name_after (const char *prefix, const MrDatastore *table, MrTableRole role);
char *mr_postgresql_table_name (const char *name, MrTableRole role);
/* A DO statement that runs @body, which is PL/pgSQL. */
char *mr_postgresql_format_block (const char *body);

/* What follows a column's name in CREATE TABLE, NOT NULL aside. */
char *mr_postgresql_format_column_type (const MrDatastore *table, const MrColumn *column,
                                        MrTableRole role);
/* Appends statements, each with its semicolon, that make a missing enum or domain of @column. */
void mr_postgresql_append_types (const MrColumn *column, GString *sql);

/* The USING that turns @held, which is @sql, into @wanted, and fails on a value that would change.
 */
char *mr_postgresql_convert_column (const MrDatastore *table, const MrColumn *wanted,
                                    const MrColumn *held, const char *sql);

/* For MrSyntax. */
char *mr_postgresql_create_table (const MrDatastore *table, MrTableRole role);
char *mr_postgresql_create_key (const MrDatastore *table, MrTableRole role);
char *mr_postgresql_lacks_key (const MrDatastore *table);
char *mr_postgresql_create_index (const MrDatastore *table, MrTableRole role, const char *columns);
char *mr_postgresql_mark (const MrDatastore *table);
char *mr_postgresql_watch (const MrDatastore *table, const char *name, const char *group,
                           const char *pass);
char *mr_postgresql_unwatch (const MrDatastore *table, const char *name);
char *mr_postgresql_is_unwatched (const MrDatastore *table, const char *name);
char *mr_postgresql_exempt (const char *passes);
gboolean mr_postgresql_has_own_order (const MrDatastore *table, const MrColumn *column);
char *mr_postgresql_read_column (const MrDatastore *table, const MrColumn *column, const char *sql,
                                 gboolean *out_plain);
char *mr_postgresql_store_column (const MrDatastore *table, const MrColumn *column,
                                  const char *sql);
