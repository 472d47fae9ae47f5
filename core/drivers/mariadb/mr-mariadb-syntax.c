/* The SQL for tables and indexes. */
#include "drivers/mariadb/mr-mariadb-syntax.h"

#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mr-resource.h"

#define BYTES_PER_CHARACTER 4
#define MAX_INDEX_BYTES 3072
#define MAX_INDEX_COLUMNS 16
/* No value that is not a string takes more. */
#define MAX_FIXED_BYTES 32
/* The characters by which an index tells long texts apart. */
#define MAX_PREFIX 191
/* Of the 65,535 bytes of a row, those that VARCHAR columns outside the key may take. */
#define VARCHAR_BYTES 48000
#define RANDOM_LENGTH 12
/* A table's name is that of a file, in which a character may take five bytes. */
#define MAX_OWN_NAME 48

static char *
table_name (const char *name, MrTableRole role)
{
  g_autofree char *start = NULL;

  if (role == MR_TABLE_USER)
    return mr_resource_quote (mr_dialect_mariadb (), name);
  /* The start of a name of Millrace's own tells it from all others. */
  start = g_utf8_substring (name, 0, MIN (g_utf8_strlen (name, -1), MAX_OWN_NAME));
  return mr_mariadb_quote_name (g_strchomp (start));
}

char *
mr_mariadb_quote_table (const MrDatastore *table)
{
  return table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
}

/* Returns: (transfer container): those of the key's MrColumn that @table lists. */
static GPtrArray *
list_key (const MrDatastore *table)
{
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  GPtrArray *columns = g_ptr_array_new ();

  for (guint i = 0; key[i] != NULL; i++)
    if (mr_datastore_find_column (table, key[i]) != NULL)
      g_ptr_array_add (columns, mr_datastore_find_column (table, key[i]));
  return columns;
}

static gboolean
takes_prefix (const MrMariadbNative *native)
{
  return native->family == MR_MARIADB_CHAR || native->family == MR_MARIADB_TEXT
         || native->family == MR_MARIADB_BLOB || native->family == MR_MARIADB_GEOMETRY;
}

static gboolean
fits_index (const GPtrArray *columns)
{
  gsize bytes = 0;

  for (guint i = 0; i < columns->len; i++)
    {
      MrMariadbNative native = mr_mariadb_get_native (columns->pdata[i]);

      if (takes_prefix (&native) && native.size == 0)
        return FALSE;
      bytes += takes_prefix (&native) ? (gsize) native.size * BYTES_PER_CHARACTER : MAX_FIXED_BYTES;
    }
  return bytes <= MAX_INDEX_BYTES && columns->len <= MAX_INDEX_COLUMNS;
}

static gboolean
are_required (const GPtrArray *columns)
{
  for (guint i = 0; i < columns->len; i++)
    if (!((MrColumn *) columns->pdata[i])->required)
      return FALSE;
  return TRUE;
}

static gboolean
key_is_primary (const MrDatastore *table)
{
  g_autoptr (GPtrArray) key = list_key (table);

  return key->len > 0 && are_required (key) && fits_index (key);
}

/* Adds as much of @column as an index of @count columns has room for, or with 0 all of it. */
static void
append_part (const MrColumn *column, guint count, GString *list)
{
  MrMariadbNative native = mr_mariadb_get_native (column);
  guint prefix = MIN (MAX_PREFIX, MAX_INDEX_BYTES / MAX (count, 1) / BYTES_PER_CHARACTER);

  g_string_append (list, list->len > 0 ? ", " : "");
  mr_dialect_append_name (mr_dialect_mariadb (), column->name, list);
  if (count > 0 && takes_prefix (&native))
    g_string_append_printf (list, "(%u)", native.size > 0 ? MIN (native.size, prefix) : prefix);
}

static char *
list_parts (const GPtrArray *columns, gboolean shorten)
{
  guint count = shorten ? MIN (columns->len, MAX_INDEX_COLUMNS) : columns->len;
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < count; i++)
    append_part (columns->pdata[i], shorten ? count : 0, list);
  return g_string_free (list, FALSE);
}

char *
mr_mariadb_define_lookup (const MrDatastore *table)
{
  g_autoptr (GPtrArray) key = list_key (table);
  g_autofree char *parts = list_parts (key, TRUE);

  return g_strdup_printf ("KEY " MR_MARIADB_LOOKUP " (%s)", parts);
}

GStrv
mr_mariadb_define_key (const MrDatastore *table, gboolean primary)
{
  g_autoptr (GPtrArray) key = list_key (table);
  g_autofree char *parts = list_parts (key, FALSE);
  GStrv clauses = g_new0 (char *, 3);

  if (primary)
    clauses[0] = g_strdup_printf ("PRIMARY KEY (%s)", parts);
  else if (key->len > 0)
    clauses[0] = g_strdup_printf ("UNIQUE KEY " MR_MARIADB_KEY " (%s)%s", parts,
                                  fits_index (key) ? "" : " USING HASH");
  if (!fits_index (key))
    clauses[1] = mr_mariadb_define_lookup (table);
  return clauses;
}

/* Whether @column and the texts before it leave room for the rest of a row. */
static gboolean
has_room (const MrDatastore *table, const MrColumn *column)
{
  gsize bytes = 0;

  for (guint i = 0; i < table->columns->len && bytes <= VARCHAR_BYTES; i++)
    {
      const MrColumn *other = table->columns->pdata[i];

      if (other->type.length <= MAX_INDEX_BYTES / BYTES_PER_CHARACTER)
        bytes += (gsize) other->type.length * BYTES_PER_CHARACTER;
      if (other == column)
        break;
    }
  return bytes <= VARCHAR_BYTES;
}

char *
mr_mariadb_define_column (const MrDatastore *table, const MrColumn *column, MrTableRole role)
{
  g_autoptr (GPtrArray) key = list_key (table);
  gboolean in_key = g_ptr_array_find (key, column, NULL);
  MrType type = column->type;
  g_autofree char *spelled = NULL;

  if (type.length > 0 && !in_key && !has_room (table, column))
    type.length = 0;
  spelled = mr_mariadb_spell_type (type, role);
  return g_strconcat (spelled, in_key && column->required ? " NOT NULL" : "", NULL);
}

/* A table that is renamed takes its mark along, which then is not that of its new name. */
char *
mr_mariadb_name_mark (const MrDatastore *table)
{
  g_autofree char *name = mr_resource_split (mr_datastore_get_resource (table), NULL);

  return g_strdup_printf ("\"mr_mark_%08x\"", g_str_hash (name));
}

/* An index cannot be added within a transaction, so the whole key is there from the start. */
static char *
create_table (const MrDatastore *table, MrTableRole role)
{
  g_autofree char *name = table_name (mr_datastore_get_resource (table), role);
  g_autofree char *mark = mr_mariadb_name_mark (table);
  gboolean primary = key_is_primary (table);
  g_auto (GStrv) key = mr_mariadb_define_key (table, primary);
  GString *sql = g_string_new (NULL);

  g_string_printf (sql, "CREATE %sTABLE IF NOT EXISTS %s (",
                   role == MR_TABLE_WORK ? "TEMPORARY " : "", name);
  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *quoted = mr_mariadb_quote_name (column->name);
      g_autofree char *type = mr_mariadb_define_column (table, column, role);

      g_string_append_printf (sql, "%s\n  %s %s", i > 0 ? "," : "", quoted, type);
    }
  /* Rows without columns can still be counted, but MariaDB has no such table. */
  if (table->columns->len == 0)
    g_string_append (sql, "\n  \"mr_none\" BIGINT");
  if (!primary)
    g_string_append (sql, ",\n  " MR_MARIADB_ROW_DEFINITION ",\n  UNIQUE KEY " MR_MARIADB_ROW
                          " (" MR_MARIADB_ROW ")");
  for (guint i = 0; key[i] != NULL; i++)
    g_string_append_printf (sql, ",\n  %s", key[i]);
  if (role == MR_TABLE_USER)
    g_string_append_printf (sql, ",\n  CONSTRAINT %s CHECK (TRUE)", mark);
  g_string_append (sql, "\n) ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE = " MR_MARIADB_BYTEWISE);
  return g_string_free (sql, FALSE);
}

static char *
create_key (const MrDatastore *table, MrTableRole role)
{
  return NULL;
}

/* Whether some of @columns is LONGTEXT for want of room, whatever its type. */
static gboolean
has_long_text (const MrDatastore *table, const GPtrArray *columns)
{
  for (guint i = 0; i < columns->len; i++)
    if (((MrColumn *) columns->pdata[i])->type.length > 0 && !has_room (table, columns->pdata[i]))
      return TRUE;
  return FALSE;
}

/* @columns holds quoted names, each perhaps followed by its direction. */
static char *
create_index (const MrDatastore *table, MrTableRole role, const char *columns)
{
  g_autofree char *name = table_name (mr_datastore_get_resource (table), role);
  g_autoptr (GRegex) term = g_regex_new ("\"((?:[^\"]|\"\")*)\"( DESC)?", G_REGEX_RAW, 0, NULL);
  g_autoptr (GString) parts = g_string_new (NULL);
  g_autoptr (GPtrArray) indexed = g_ptr_array_new ();
  g_autoptr (GPtrArray) directions = g_ptr_array_new ();
  gboolean whole;
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (term, columns, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *quoted = g_match_info_fetch (match, 1);
      g_autoptr (GString) plain = g_string_new (quoted);
      MrColumn *column;

      g_string_replace (plain, "\"\"", "\"", 0);
      column = mr_datastore_find_column (table, plain->str);
      if (column == NULL || g_ptr_array_find (indexed, column, NULL))
        continue;
      g_ptr_array_add (indexed, column);
      g_ptr_array_add (directions,
                       (char *) (g_match_info_get_match_count (match) > 2 ? " DESC" : ""));
    }
  /* Only whole values give an order. */
  whole = fits_index (indexed) && !has_long_text (table, indexed);
  for (guint i = 0; i < indexed->len; i++)
    {
      append_part (indexed->pdata[i], whole ? 0 : indexed->len, parts);
      g_string_append (parts, directions->pdata[i]);
    }
  return g_strdup_printf ("CREATE INDEX IF NOT EXISTS \"mr_index_%08x\" ON %s (%s)",
                          g_str_hash (columns), name, parts->str);
}

static char *
use_index (const MrDatastore *table, const char *columns)
{
  return g_strdup_printf (" FORCE INDEX (\"mr_index_%08x\")", g_str_hash (columns));
}

/* A constraint that every row meets. Rows that no key tells apart get their numbers with it. */
static char *
mark (const MrDatastore *table)
{
  g_autofree char *name = mr_mariadb_quote_table (table);
  g_autofree char *constraint = mr_mariadb_name_mark (table);
  g_autoptr (GPtrArray) key = list_key (table);
  gboolean keyed = mr_object_get (table, "key") != NULL && are_required (key);

  return g_strdup_printf (
      "ALTER TABLE %s ADD CONSTRAINT IF NOT EXISTS %s CHECK (TRUE)%s", name, constraint,
      keyed ? ""
            : ",\n  ADD COLUMN IF NOT EXISTS " MR_MARIADB_ROW_DEFINITION
              ",\n  ADD UNIQUE KEY IF NOT EXISTS " MR_MARIADB_ROW " (" MR_MARIADB_ROW ")");
}

static const char *
unlike_any (const MrColumn *column)
{
  MrMariadbNative native = mr_mariadb_get_native (column);

  if (!column->required)
    return "NULL";
  if (native.type.kind == MR_KIND_TEXT || native.type.kind == MR_KIND_BYTES)
    return native.size > 0 && native.size < RANDOM_LENGTH ? "LEFT(MD5(RAND()), 4)"
                                                          : "LEFT(MD5(RAND()), 12)";
  return mr_kind_is_number (native.type.kind)
             ? "1000000000 + FLOOR(RAND() * 1000000000)"
             : "DATE '5000-01-01' + INTERVAL FLOOR(RAND() * 1000000) DAY";
}

static char *
without_checks (const char *sql)
{
  return g_strconcat ("SET STATEMENT check_constraint_checks = FALSE FOR\n", sql, NULL);
}

/* Each long value is hashed by itself, as a string past max_allowed_packet would be NULL. */
static char *
hash_row (const GPtrArray *columns, const GPtrArray *values)
{
  GString *sql = g_string_new ("CAST(CONV(LEFT(MD5(CONCAT_WS(','");

  for (guint i = 0; i < values->len; i++)
    {
      MrKind kind = ((MrColumn *) columns->pdata[i])->type.kind;
      gboolean is_long = kind == MR_KIND_TEXT || kind == MR_KIND_BYTES || kind == MR_KIND_JSON;

      g_string_append_printf (sql,
                              is_long ? ", IFNULL(MD5(%s), '')" : ", IFNULL(CAST(%s AS CHAR), '')",
                              (char *) values->pdata[i]);
    }
  g_string_append (sql, ")), 15), 16, 10) AS SIGNED)");
  return g_string_free (sql, FALSE);
}

/* A recursion keeps to the types of its first rows, and a literal has the narrowest that holds it.
 */
static char *
pin_type (const char *sql, MrType type)
{
  g_autofree char *cast = mr_mariadb_cast (sql, type);

  if (type.kind == MR_KIND_INTEGER)
    return g_strdup_printf ("IF(TRUE, %s, 9223372036854775807)", cast);
  if (type.kind == MR_KIND_TEXT || type.kind == MR_KIND_JSON)
    return g_strdup_printf ("CAST(%s AS CHAR(1000000))", sql);
  if (type.kind == MR_KIND_BYTES)
    return g_strdup_printf ("CAST(CAST(%s AS CHAR(1000000) CHARACTER SET latin1) AS BINARY)", sql);
  return g_steal_pointer (&cast);
}

/* TRUNCATE would commit. */
static char *
compact (const char *table)
{
  return g_strdup_printf ("CREATE OR REPLACE TEMPORARY TABLE mr_spare LIKE %s;\n"
                          "CREATE OR REPLACE TEMPORARY TABLE %s LIKE mr_spare",
                          table, table);
}

static const char *const reserved_columns[] = { MR_MARIADB_ROW, "_rowid", NULL };

const MrSyntax mr_mariadb_syntax = {
  .get_dialect = mr_dialect_mariadb,
  .table_name = table_name,
  .create_table = create_table,
  .create_key = create_key,
  .read_column = mr_mariadb_read_column,
  .check_columns = mr_mariadb_check_columns,
  .store_column = mr_mariadb_store_column,
  .same_storage = mr_mariadb_same_storage,
  .create_index = create_index,
  .use_index = use_index,
  .mark = mark,
  .unlike_any = unlike_any,
  .without_checks = without_checks,
  .final_insert = "INSERT INTO",
  .driven_join = "STRAIGHT_JOIN",
  /* The first unique column that is an integer and never NULL, which every table here has. */
  .row_id = "_rowid",
  .probe_prefix = "",
  .same_operator = "<=>",
  .max_index_terms = MAX_INDEX_COLUMNS,
  .hash_row = hash_row,
  .listed =
      "SELECT n FROM JSON_TABLE(CONCAT('[', :mr_list, ']'), '$[*]' COLUMNS (n BIGINT PATH '$'))"
      " AS listed",
  .is_remote = TRUE,
  .watch = mr_mariadb_watch,
  .unwatch = mr_mariadb_unwatch,
  .is_unwatched = mr_mariadb_is_unwatched,
  .exempt = mr_mariadb_exempt,
  .pin_type = pin_type,
  .compact = compact,
  .reserved_columns = reserved_columns,
  .materializer = " LIMIT 18446744073709551615",
  .has_own_order = mr_mariadb_has_own_order,
  .widen_column = mr_mariadb_widen_column,
  .hashes_only_joins = TRUE,
  .quick_hash = "crc32",
  .joins_to_change = TRUE,
  .first_row_only = TRUE,
  .avoids_having = TRUE,
  .indexes_nulls_low = TRUE,
  .writes_read_latest = TRUE,
  .misses_truncation = TRUE,
  .is_definition = mr_mariadb_is_definition,
  .commits = mr_mariadb_commits,
  .script_rules = MR_SQL_MARIADB,
};
