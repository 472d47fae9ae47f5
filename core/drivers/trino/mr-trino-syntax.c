/* Names, types and the SQL that differs beyond expressions. */
#include "drivers/mr-resource.h"
#include "drivers/trino/mr-trino-session.h"

#define MICROSECOND_PLACES 6

char *
mr_trino_name_schema (const MrTrinoSettings *settings, const char *schema)
{
  GString *sql = g_string_new (NULL);

  mr_dialect_append_name (mr_dialect_trino (), settings->catalog, sql);
  mr_dialect_append_name (mr_dialect_trino (), schema != NULL ? schema : settings->schema,
                          g_string_append_c (sql, '.'));
  return g_string_free (sql, FALSE);
}

char *
mr_trino_name_table (const MrTrinoSettings *settings, const char *resource)
{
  g_autofree char *schema = NULL;
  g_autofree char *table = mr_resource_split (resource, &schema);
  g_autofree char *prefix = mr_trino_name_schema (settings, schema);
  g_autofree char *quoted = mr_dialect_quote_name (mr_dialect_trino (), table);

  return g_strconcat (prefix, ".", quoted, NULL);
}

char *
mr_trino_name_note (const MrDatastore *table)
{
  g_autofree char *folded = g_utf8_strdown (mr_datastore_get_resource (table), -1);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, folded, -1);

  return g_strdup_printf (MR_TRINO_NOTE "%.16s", hash);
}

static gboolean
is_nested (const char *native)
{
  return g_str_has_prefix (native, "array(") || g_str_has_prefix (native, "map(")
         || g_str_has_prefix (native, "row(");
}

/* What has no equal, such as a time in nanoseconds, is read as its text. */
MrType
mr_trino_parse_type (const char *native)
{
  static const struct
  {
    const char *name;
    MrKind kind;
  } kinds[] = {
    { "boolean", MR_KIND_BOOLEAN },     { "tinyint", MR_KIND_INTEGER },
    { "smallint", MR_KIND_INTEGER },    { "integer", MR_KIND_INTEGER },
    { "bigint", MR_KIND_INTEGER },      { "real", MR_KIND_FLOAT },
    { "double", MR_KIND_FLOAT },        { "decimal", MR_KIND_DECIMAL },
    { "varbinary", MR_KIND_BYTES },     { "date", MR_KIND_DATE },
    { "timestamp", MR_KIND_TIMESTAMP }, { "time", MR_KIND_TIME },
    { "uuid", MR_KIND_UUID },           { "json", MR_KIND_JSON },
  };
  gsize length = strcspn (native, "( ");
  MrKind kind = is_nested (native) ? MR_KIND_JSON : MR_KIND_TEXT;
  char *end = (char *) native + length;
  gint64 size = *end == '(' ? g_ascii_strtoll (end + 1, &end, 10) : 0;
  gint64 scale = *end == ',' ? g_ascii_strtoll (end + 1, NULL, 10) : 0;

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (strlen (kinds[i].name) == length && g_str_has_prefix (native, kinds[i].name))
      kind = kinds[i].kind;
  if (kind == MR_KIND_DECIMAL && size > 0 && size <= MR_DECIMAL_MAX_DIGITS && scale >= 0
      && scale <= size && (size < MR_DECIMAL_MAX_DIGITS || scale != MR_TRINO_FREE_SCALE))
    return mr_type_decimal ((int) size, (int) scale);
  if ((kind == MR_KIND_TIME || kind == MR_KIND_TIMESTAMP) && size > MICROSECOND_PLACES)
    kind = MR_KIND_TEXT;
  else if (g_str_has_suffix (native, " with time zone"))
    kind = kind == MR_KIND_TIMESTAMP ? MR_KIND_TIMESTAMPTZ : MR_KIND_TEXT;
  return mr_type_of (kind);
}

static int
count_places (MrType type)
{
  return type.scale != MR_SCALE_ANY ? type.scale : MR_TRINO_FREE_SCALE;
}

/* Trino's casts round, and so are used only to widen. */
gboolean
mr_trino_reads (const MrColumn *wanted, const MrColumn *found)
{
  MrKind to = wanted->type.kind, from = found->type.kind;

  if ((to == MR_KIND_INTEGER || to == MR_KIND_DECIMAL)
      && (from == MR_KIND_INTEGER || from == MR_KIND_DECIMAL))
    return count_places (found->type) <= count_places (wanted->type);
  return to == from || (from == MR_KIND_TEXT && (to == MR_KIND_JSON || to == MR_KIND_UUID))
         || (from == MR_KIND_DATE && to == MR_KIND_TIMESTAMP);
}

static char *
table_name (const char *name, MrTableRole role)
{
  g_autofree char *word = NULL;

  if (role == MR_TABLE_USER)
    return mr_resource_quote (mr_dialect_trino (), name);
  if (role == MR_TABLE_STATE)
    return mr_dialect_quote_name (mr_dialect_trino (), name);
  word = g_strdup (g_str_has_prefix (name, "mr_") ? name + strlen ("mr_") : name);
  return g_strconcat (":" MR_TRINO_WORK,
                      g_strcanon (word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'), NULL);
}

static char *
create_table (const MrDatastore *table, MrTableRole role)
{
  g_autofree char *name = table_name (mr_datastore_get_resource (table), role);
  GString *sql = g_string_new (NULL);

  g_string_printf (sql, "CREATE TABLE IF NOT EXISTS %s (", name);
  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *type = mr_trino_name_type (column->type);

      mr_dialect_append_name (mr_dialect_trino (), column->name,
                              g_string_append (sql, i > 0 ? ",\n  " : "\n  "));
      g_string_append_printf (sql, " %s", type);
    }
  return g_string_free (g_string_append (sql, "\n)"), FALSE);
}

static char *
create_key (const MrDatastore *table, MrTableRole role)
{
  return NULL;
}

static char *
create_index (const MrDatastore *table, MrTableRole role, const char *columns)
{
  return g_strdup ("");
}

static char *
use_index (const MrDatastore *table, const char *columns)
{
  return g_strdup ("");
}

/* The design may have been read from another technology, so nothing counts on the native type.
 * Trino drops a cast that changes nothing, and sees through one that widens. */
static char *
read_column (const MrDatastore *table, const MrColumn *column, const char *sql, gboolean *out_plain)
{
  g_autofree char *type = mr_trino_name_type (column->type);

  *out_plain = TRUE;
  if (column->type.kind == MR_KIND_JSON)
    return g_strdup_printf ("if(typeof(%s) LIKE 'varchar%%', json_extract_scalar(CAST(%s AS json), "
                            "'$'), json_format(CAST(%s AS json)))",
                            sql, sql, sql);
  if (column->type.kind == MR_KIND_TIMESTAMPTZ)
    return g_strdup_printf ("at_timezone(CAST(%s AS %s), 'UTC')", sql, type);
  if (column->type.kind == MR_KIND_BOOLEAN || column->type.kind == MR_KIND_DATE
      || column->type.kind == MR_KIND_BYTES)
    return g_strdup (sql);
  return g_strdup_printf ("CAST(%s AS %s)", sql, type);
}

static char *
check_columns (const MrDatastore *table, const GPtrArray *columns, const char *alias)
{
  return NULL;
}

/* Only a column of an adopted table has a native type. */
static char *
store_column (const MrDatastore *table, const MrColumn *column, const char *sql)
{
  g_autofree char *type = mr_trino_name_type (column->type);
  g_autofree char *message = NULL;
  g_autofree char *literal = NULL;

  if (column->native != NULL && is_nested (column->native))
    return g_strdup_printf ("CAST(json_parse(%s) AS %s)", sql, column->native);
  if (g_strcmp0 (column->native, "real") != 0)
    return g_strdup_printf (
        "CAST(%s AS %s)", sql,
        column->native != NULL && column->type.kind == MR_KIND_INTEGER ? column->native : type);
  message = g_strdup_printf (_ ("%s.%s: A value has more digits than the type real holds."),
                             table->object.name, column->name);
  literal = mr_dialect_quote_text (mr_dialect_trino (), message);
  return g_strdup_printf ("if(CAST(%s AS real) IS DISTINCT FROM %s, fail(%s), CAST(%s AS real))",
                          sql, sql, literal, sql);
}

static gboolean
same_storage (MrType wanted, const MrColumn *existing)
{
  g_autofree char *a = mr_trino_name_type (wanted);
  g_autofree char *b = mr_trino_name_type (existing->type);

  return g_str_equal (a, b);
}

/* The clause by which CREATE TABLE writes the note. */
static char *
mark (const MrDatastore *table)
{
  g_autofree char *parameter = mr_trino_name_note (table);

  return g_strconcat ("COMMENT :", parameter, NULL);
}

/* Trino hashes only by =, to which a NULL and a NaN equal nothing. */
static char *
search_form (const char *sql, MrType type, gboolean nullable)
{
  static const char *const stand_ins[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "FALSE",
    [MR_KIND_INTEGER] = "0",
    [MR_KIND_DECIMAL] = "TINYINT '0'",
    [MR_KIND_BYTES] = "X''",
    [MR_KIND_DATE] = "DATE '1970-01-01'",
    [MR_KIND_TIME] = "TIME '00:00:00'",
    [MR_KIND_TIMESTAMP] = "TIMESTAMP '1970-01-01 00:00:00'",
    [MR_KIND_TIMESTAMPTZ] = "TIMESTAMP '1970-01-01 00:00:00 UTC'",
    [MR_KIND_UUID] = "UUID '00000000-0000-0000-0000-000000000000'",
  };

  if (type.kind == MR_KIND_FLOAT)
    return g_strdup_printf ("coalesce(nullif(CAST(%s AS varchar), '-0E0'), '0E0')", sql);
  if (!nullable)
    return NULL;
  return g_strdup_printf ("coalesce(%s, %s)", sql,
                          stand_ins[type.kind] != NULL ? stand_ins[type.kind] : "''");
}

const MrSyntax mr_trino_syntax = {
  .get_dialect = mr_dialect_trino,
  .table_name = table_name,
  .create_table = create_table,
  .create_key = create_key,
  .read_column = read_column,
  .check_columns = check_columns,
  .store_column = store_column,
  .same_storage = same_storage,
  .create_index = create_index,
  .use_index = use_index,
  .mark = mark,
  .driven_join = "JOIN",
  .probe_prefix = "",
  .same_operator = "IS NOT DISTINCT FROM",
  .search_form = search_form,
  .is_remote = TRUE,
  .materializer = "",
  .offset_first = TRUE,
  .spans_catalogs = TRUE,
  .hashes_only_columns = TRUE,
};
