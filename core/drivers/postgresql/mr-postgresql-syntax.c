/* The SQL for tables and columns. */
#include "drivers/postgresql/mr-postgresql-ddl.h"

static char *
check_columns (const MrDatastore *table, const GPtrArray *columns, const char *alias)
{
  return NULL;
}

static char *
use_index (const MrDatastore *table, const char *columns)
{
  return g_strdup ("");
}

static char *
hash_row (const GPtrArray *columns, const GPtrArray *values)
{
  GString *sql = g_string_new ("(hashtextextended(CAST(ROW(");

  for (guint i = 0; i < values->len; i++)
    g_string_append_printf (sql, "%s%s", i > 0 ? ", " : "", (char *) values->pdata[i]);
  g_string_append (sql, ") AS text) COLLATE \"C\", 0) & 1152921504606846975)");
  return g_string_free (sql, FALSE);
}

/* A small sample says enough of a table that is only joined. */
static char *
analyze (const char *table)
{
  return g_strdup_printf ("SET LOCAL default_statistics_target = 10; ANALYZE %s", table);
}

/* A table that was never analysed is taken to have ten pages, for which a plan may read all of the
 * table that it is joined to. */
static char *
compact (const char *table)
{
  return g_strdup_printf ("TRUNCATE %s; ANALYZE %s", table, table);
}

static char *
create_table (const MrDatastore *table, MrTableRole role)
{
  g_autofree char *create = mr_postgresql_create_table (table, role);
  g_autofree char *name = mr_postgresql_table_name (mr_datastore_get_resource (table), role);

  return role == MR_TABLE_WORK ? g_strdup_printf ("%s;\nANALYZE %s", create, name)
                               : g_steal_pointer (&create);
}

/* No index finds NULL by IS NOT DISTINCT FROM, so a rare value takes its place. And none holds more
 * than about 2,700 bytes of a row, so long values are hashed. */
static char *
search_form (const char *sql, MrType type, gboolean nullable)
{
  static const char *const rare[] = {
    [MR_KIND_INTEGER] = "-9223372036854775807",
    [MR_KIND_DECIMAL] = "numeric 'NaN'",
    [MR_KIND_FLOAT] = "float8 '-1.234e300'",
    [MR_KIND_DATE] = "date '-infinity'",
    [MR_KIND_TIME] = "time '24:00'",
    [MR_KIND_TIMESTAMP] = "timestamp '-infinity'",
    [MR_KIND_TIMESTAMPTZ] = "timestamptz '-infinity'",
    [MR_KIND_UUID] = "uuid 'ffffffff-ffff-ffff-ffff-fffffffffffe'",
    [MR_KIND_INTERVAL] = "interval '-1234567 years'",
  };

  if (g_str_equal (mr_postgresql_get_working_type (type.kind), "text"))
    return g_strdup_printf ("coalesce(hashtextextended(%s, 0), 0)", sql);
  if (type.kind == MR_KIND_BYTES)
    return g_strdup_printf ("coalesce(sha224(%s), '')", sql);
  if (!nullable)
    return NULL;
  if (type.kind == MR_KIND_BOOLEAN)
    return g_strdup_printf ("coalesce(CAST(%s AS integer), 2)", sql);
  return g_strdup_printf ("coalesce(%s, %s)", sql, rare[type.kind]);
}

static char *
order_form (const char *sql, MrType type)
{
  if (type.kind != MR_KIND_BYTES
      && !g_str_equal (mr_postgresql_get_working_type (type.kind), "text"))
    return NULL;
  return g_strdup_printf ("substr(%s, 1, 200)", sql);
}

/* The round trip sheds the bytewise collation of a work table, which would otherwise win over that
 * of the column's index. */
static char *
probe_column (const MrDatastore *table, const MrColumn *column, const char *sql)
{
  g_autoptr (MrPostgresqlNative) native = mr_postgresql_native_new (table, column);

  return column->type.kind == MR_KIND_TEXT && !native->bytewise
             ? g_strdup_printf ("textin(textout(%s))", sql)
             : g_strdup (sql);
}

static char *
pin_type (const char *sql, MrType type)
{
  const char *working = mr_postgresql_get_working_type (type.kind);

  return g_strdup_printf ("(CAST(%s AS %s)%s)", sql, working,
                          g_str_equal (working, "text") ? MR_POSTGRESQL_BYTEWISE : "");
}

static char *
among (const char *value, const char *query)
{
  return g_strdup_printf ("%s = ANY (ARRAY(\n%s))", value, query);
}

#define ROW_NUMBER "CAST((t.ctid::text::point)[0] * 300 + (t.ctid::text::point)[1] AS integer)"

/* A row's place on disk is its own. */
static const char *
unlike_any (const MrColumn *column)
{
  switch (column->type.kind)
    {
    case MR_KIND_TEXT:
      return "'~' || to_hex(" ROW_NUMBER ")";
    case MR_KIND_BYTES:
      return "tidsend(t.ctid)";
    case MR_KIND_UUID:
      return "gen_random_uuid()";
    case MR_KIND_DATE:
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      return "date '9000-01-01' + " ROW_NUMBER;
    case MR_KIND_INTEGER:
      return "2147483647 - " ROW_NUMBER;
    case MR_KIND_DECIMAL:
    case MR_KIND_FLOAT:
      return column->required ? "-" ROW_NUMBER : "NULL";
    default:
      return "NULL";
    }
}

/* A sequence hides its last number until it has given one, and from users without rights on it. */
static char *
foresee_numbers (const MrDatastore *table)
{
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autofree char *literal = mr_postgresql_quote_text (name);

  return g_strconcat (
      "SELECT attname, format('coalesce((SELECT last_value + increment_by * :mr_row FROM "
      "pg_sequences"
      " WHERE schemaname = %L AND sequencename = %L), (SELECT %s(%I) + %s FROM %s), %s)',"
      " nspname, relname, CASE WHEN seqincrement > 0 THEN 'max' ELSE 'min' END, attname,"
      " seqincrement, attrelid::regclass, seqstart)"
      " FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
      " JOIN pg_sequence ON seqrelid = CASE WHEN attidentity <> ''"
      " THEN pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass"
      " ELSE to_regclass(substring(pg_get_expr(adbin, adrelid) FROM "
      "'^nextval[(]''([^'']*)''::regclass[)]$')) END"
      " JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace"
      " WHERE atttypid = ANY ('{int2,int4,int8,numeric}'::regtype[]) AND attrelid = to_regclass(",
      literal, ")", NULL);
}

static const char *const system_columns[] = { "tableoid", "xmin", "cmin", "xmax",
                                              "cmax",     "ctid", NULL };

const MrSyntax mr_postgresql_syntax = {
  .get_dialect = mr_dialect_postgresql,
  .table_name = mr_postgresql_table_name,
  .create_table = create_table,
  .create_key = mr_postgresql_create_key,
  .lacks_key = mr_postgresql_lacks_key,
  .read_column = mr_postgresql_read_column,
  .check_columns = check_columns,
  .store_column = mr_postgresql_store_column,
  .same_storage = mr_postgresql_same_storage,
  .same_native = mr_postgresql_same_native,
  .create_index = mr_postgresql_create_index,
  .use_index = use_index,
  .mark = mr_postgresql_mark,
  .final_insert = "INSERT INTO",
  .foresee_numbers = foresee_numbers,
  .overriding = " OVERRIDING SYSTEM VALUE",
  .driven_join = "JOIN",
  .row_id = "ctid",
  .probe_prefix = "",
  .same_operator = "IS NOT DISTINCT FROM",
  .max_index_terms = 32,
  .hash_row = hash_row,
  .listed = "SELECT unnest(CAST(string_to_array(:mr_list, ',') AS bigint[]))",

  .watch = mr_postgresql_watch,
  .unwatch = mr_postgresql_unwatch,
  .is_unwatched = mr_postgresql_is_unwatched,
  .exempt = mr_postgresql_exempt,
  .unlike_any = unlike_any,
  .without_checks = g_strdup,
  .search_form = search_form,
  .order_form = order_form,
  .indexes_null_order = TRUE,
  .probe_column = probe_column,
  .pin_type = pin_type,
  .lateral_fence = " OFFSET 0",
  .among = among,
  .row_space = "tableoid",
  .reserved_columns = system_columns,
  .analyze = analyze,
  .compact = compact,
  .is_remote = TRUE,
  .has_own_order = mr_postgresql_has_own_order,
  .seeks_rows = TRUE,
  .script_rules = MR_SQL_POSTGRESQL,
};
