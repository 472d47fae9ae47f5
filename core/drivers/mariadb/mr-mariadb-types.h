/* MariaDB's column types, and the SQL that takes values out of them and puts values in. */
#pragma once

#include "drivers/mr-driver.h"

/* It tells apart all texts that differ, in letter case or trailing spaces too. */
#define MR_MARIADB_BYTEWISE "utf8mb4_nopad_bin"
/* A comment that starts so gives a column a type that MariaDB has only in a narrower form. */
#define MR_MARIADB_UTC_COMMENT "UTC"
#define MR_MARIADB_UUID_COMMENT "UUID"
/* The warning about a text that starts so is an error that an expression has raised. */
#define MR_MARIADB_RAISED "millrace: "

typedef enum
{
  MR_MARIADB_UNKNOWN,
  MR_MARIADB_INTEGER,
  MR_MARIADB_YEAR,
  MR_MARIADB_BIT,
  MR_MARIADB_DECIMAL,
  MR_MARIADB_FLOAT,
  MR_MARIADB_DOUBLE,
  MR_MARIADB_CHAR,
  MR_MARIADB_TEXT, /* VARCHAR and JSON too */
  MR_MARIADB_ENUM,
  MR_MARIADB_SET,
  MR_MARIADB_BINARY,
  MR_MARIADB_BLOB, /* VARBINARY too */
  MR_MARIADB_GEOMETRY,
  MR_MARIADB_DATE,
  MR_MARIADB_TIME,
  MR_MARIADB_DATETIME,
  MR_MARIADB_TIMESTAMP,
  MR_MARIADB_PACKED, /* UUID, INET4 and INET6: text that is stored as bytes */
} MrMariadbFamily;

/* What MrColumn.native says. That is the type as the catalog has it, followed by those of
 * " COLLATE name", " auto_increment" and " as TYPE" that apply. */
typedef struct
{
  MrMariadbFamily family;
  MrType type;      /* of its values, unless the user declares another */
  const char *name; /* without its brackets */
  guint size;       /* characters, bytes or bits, or 0 for any number */
  int fraction;     /* digits after the point, or -1 where they are not fixed */
  gboolean is_unsigned;
  gboolean zerofill; /* it prints with zeros in front */
  gboolean counts;   /* AUTO_INCREMENT */
  char collation[64];
} MrMariadbNative;

MrMariadbNative mr_mariadb_parse_native (const char *native);
/* A column without a native type has the one that Millrace would give it. */
MrMariadbNative mr_mariadb_get_native (const MrColumn *column);
/* Returns: (transfer full): the members of an ENUM or a SET. */
GStrv mr_mariadb_list_members (const char *native);

/* Returns: (transfer full): the type of a new column, with its comment if it needs one. */
char *mr_mariadb_spell_type (MrType type, MrTableRole role);
gboolean mr_mariadb_same_storage (MrType wanted, const MrColumn *existing);
/* Returns: (transfer full): @sql converted to the working form of @type, rounded if need be. */
char *mr_mariadb_cast (const char *sql, MrType type);

/* mr-mariadb-column.c: the members of MrSyntax of these names. */
char *mr_mariadb_read_column (const MrDatastore *table, const MrColumn *column, const char *sql,
                              gboolean *out_plain);
gboolean mr_mariadb_has_own_order (const MrDatastore *table, const MrColumn *column);
char *mr_mariadb_widen_column (const MrColumn *column, const char *sql);
char *mr_mariadb_check_columns (const MrDatastore *table, const GPtrArray *columns,
                                const char *alias);
char *mr_mariadb_store_column (const MrDatastore *table, const MrColumn *column, const char *sql);

static inline char *
mr_mariadb_quote_name (const char *name)
{
  return mr_dialect_quote_name (mr_dialect_mariadb (), name);
}

static inline char *
mr_mariadb_quote_text (const char *text)
{
  return mr_dialect_quote_text (mr_dialect_mariadb (), text);
}
