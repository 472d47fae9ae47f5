/* A driver that is not listed here works too, with what it tells of itself. */
#include "drivers/odbc/mr-odbc-session.h"
#include "drivers/sqlite/mr-sqlite-column.h"

/* What psqlODBC reports of a column that is declared without any. */
#define ASSUMED_LENGTH 255
#define ASSUMED_PRECISION 28
#define ASSUMED_SCALE 6

static MrType
correct_postgresql (const char *native, MrType type)
{
  static const struct
  {
    const char *native;
    MrKind kind;
  } kinds[] = {
    { "timestamptz", MR_KIND_TIMESTAMPTZ },
    { "json", MR_KIND_JSON },
    { "jsonb", MR_KIND_JSON },
    { "money", MR_KIND_TEXT },
    { "timetz", MR_KIND_TEXT },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_str_equal (native, kinds[i].native))
      return mr_type_of (kinds[i].kind);
  if (type.length == ASSUMED_LENGTH
      || (type.kind == MR_KIND_TEXT && !g_str_equal (native, "varchar")
          && !g_str_equal (native, "bpchar"))
      || (type.precision == ASSUMED_PRECISION && type.scale == ASSUMED_SCALE))
    return mr_type_of (type.kind);
  return type;
}

static MrType
correct_sqlite (const char *native, MrType type)
{
  MrType declared = mr_sqlite_parse_native (native);

  return declared.kind != MR_KIND_NULL ? declared : mr_type_of (MR_KIND_TEXT);
}

static const char *const postgresql_incomparable[] = {
  "json", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle", NULL,
};

/* Left alone, psqlODBC holds a whole result in memory, drops a time's zone, makes dates of
 * infinity, and spells numbers as the locale does. */
#define POSTGRESQL                                                                                 \
  .options = "UseDeclareFetch=1;Fetch=2000;BoolsAsChar=0;ByteaAsLongVarBinary=1;LFConversion=0",   \
  .to_verify = "SSLmode=verify-full",                                                              \
  .set_up = "SET TIME ZONE 'UTC'; SET client_encoding TO 'UTF8'; SET extra_float_digits TO 3",     \
  .stop = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity"                                    \
          " WHERE strpos(query, '$') > 0 AND pid <> pg_backend_pid()",                             \
  .isolation = SQL_TXN_REPEATABLE_READ, .takes_text = TRUE, .indexes_long = TRUE,                  \
  .compares_long = TRUE, .revisits = TRUE, .indexes_partly = TRUE,                                 \
  .incomparable = postgresql_incomparable,                                                         \
  .exact = { [MR_KIND_DECIMAL] = "$::text",     [MR_KIND_FLOAT] = "$::text",                       \
             [MR_KIND_TEXT] = "$::text",        [MR_KIND_DATE] = "$::text",                        \
             [MR_KIND_TIME] = "$::text",        [MR_KIND_TIMESTAMP] = "$::text",                   \
             [MR_KIND_TIMESTAMPTZ] = "$::text", [MR_KIND_UUID] = "$::text" },                      \
  .types = { [MR_KIND_BOOLEAN] = "boolean",     [MR_KIND_DECIMAL] = "numeric",                     \
             [MR_KIND_TEXT] = "text",           [MR_KIND_BYTES] = "bytea",                         \
             [MR_KIND_TIMESTAMP] = "timestamp", [MR_KIND_TIMESTAMPTZ] = "timestamptz",             \
             [MR_KIND_UUID] = "uuid",           [MR_KIND_JSON] = "json" },                         \
  .correct_type = correct_postgresql

#define MYSQL                                                                                      \
  .set_up =                                                                                        \
      "SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES', innodb_lock_wait_timeout = 10",   \
  .isolation = SQL_TXN_REPEATABLE_READ, .compares_long = TRUE,                                     \
  .types = { [MR_KIND_BOOLEAN] = "BOOLEAN",                                                        \
             [MR_KIND_FLOAT] = "DOUBLE",                                                           \
             [MR_KIND_TEXT] = "LONGTEXT CHARACTER SET utf8mb4",                                    \
             [MR_KIND_BYTES] = "LONGBLOB",                                                         \
             [MR_KIND_TIME] = "TIME(6)",                                                           \
             [MR_KIND_TIMESTAMP] = "DATETIME(6)" }

/* Its REPEATABLE READ would lock the application out of the rows that were read. */
#define SQL_SERVER                                                                                 \
  .ask_schema = "SELECT SCHEMA_NAME()", .types = { [MR_KIND_TEXT] = "nvarchar(max)",               \
                                                   [MR_KIND_BYTES] = "varbinary(max)",             \
                                                   [MR_KIND_DATE] = "date",                        \
                                                   [MR_KIND_TIME] = "time(6)",                     \
                                                   [MR_KIND_TIMESTAMP] = "datetime2(6)",           \
                                                   [MR_KIND_TIMESTAMPTZ] = "datetimeoffset(6)" }

static const MrOdbcProduct products[] = {
  { "psqlodbcw", POSTGRESQL },
  { "psqlodbca", POSTGRESQL, .narrow = TRUE },
  {
      "sqlite3odbc",
      .options = "StepAPI=1;BigInt=1;FKSupport=1",
      .to_read = "NoCreat=1",
      .wait_option = "Timeout",
      .narrow = TRUE,
      .takes_text = TRUE,
      .begins_by_sql = TRUE,
      .bytes_singly = TRUE,
      .untyped = TRUE,
      .indexes_partly = TRUE,
      .indexes_long = TRUE,
      .compares_long = TRUE,
      /* Its driver gives 15 digits of a float, and text only up to a NUL. A text's bytes are of use
       * only where the database is in UTF-8. */
      .exact = { [MR_KIND_FLOAT] = "CASE typeof($) WHEN 'real' THEN quote($) ELSE $ END",
                 [MR_KIND_TEXT] =
                     "CASE CAST('a' AS BLOB) WHEN x'61' THEN CAST($ AS BLOB) ELSE $ END",
                 [MR_KIND_BYTES] = "CAST($ AS BLOB)" },
      .correct_type = correct_sqlite,
      .spell_type = mr_sqlite_spell_type,
  },
  { "maodbc", MYSQL, .options = "CHARSET=utf8mb4", .to_verify = "SSLVERIFY=1", .narrow = TRUE },
  { "myodbc", MYSQL, .options = "CHARSET=utf8mb4;NO_CACHE=1",
    .to_verify = "SSLMODE=VERIFY_IDENTITY" },
  { "msodbcsql", SQL_SERVER },
  { "tdsodbc", SQL_SERVER, .options = "ClientCharset=UTF-8" },
  {
      "libsqora",
      .set_up = "ALTER SESSION SET TIME_ZONE = 'UTC' NLS_NUMERIC_CHARACTERS = '.,'",
      .ask_schema = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual",
      .isolation = SQL_TXN_SERIALIZABLE,
      .types = { [MR_KIND_BOOLEAN] = "NUMBER(1)",
                 [MR_KIND_INTEGER] = "NUMBER(19)",
                 [MR_KIND_DECIMAL] = "NUMBER",
                 [MR_KIND_FLOAT] = "BINARY_DOUBLE",
                 [MR_KIND_TEXT] = "NCLOB",
                 [MR_KIND_BYTES] = "BLOB",
                 [MR_KIND_DATE] = "DATE",
                 [MR_KIND_TIMESTAMP] = "TIMESTAMP(6)" },
  },
};

const MrOdbcProduct *
mr_odbc_find_product (const char *library)
{
  static const MrOdbcProduct unknown = { 0 };
  g_autofree char *name = g_path_get_basename (library);

  for (gsize i = 0; i < G_N_ELEMENTS (products); i++)
    if (strstr (name, products[i].library) != NULL)
      return &products[i];
  return &unknown;
}
