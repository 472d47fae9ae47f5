/* The types of columns, and the SQL between their stored and working forms. */
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "sql/mr-template.h"

#define NAME "(?:[a-z_][a-z0-9_]*|\"(?:[^\"]|\"\")+\")"
#define WORDS                                                                                      \
  "(?: (?:precision|varying|with|without|time|zone|year|month|day|hour|minute|second|to))*"
#define TYPE "(" NAME "(?:\\." NAME ")?" WORDS "(?:\\([\\w,-]+\\))?" WORDS "(?:\\[\\])?)"
#define LABEL "'(?:[^']|'')*+'"
#define LONGEST_VARCHAR 10485760

const char *
mr_postgresql_get_working_type (MrKind kind)
{
  static const char *const names[] = {
    [MR_KIND_NULL] = "text",
    [MR_KIND_BOOLEAN] = "boolean",
    [MR_KIND_INTEGER] = "bigint",
    [MR_KIND_DECIMAL] = "numeric",
    [MR_KIND_FLOAT] = "double precision",
    [MR_KIND_TEXT] = "text",
    [MR_KIND_BYTES] = "bytea",
    [MR_KIND_DATE] = "date",
    [MR_KIND_TIME] = "time without time zone",
    [MR_KIND_TIMESTAMP] = "timestamp without time zone",
    [MR_KIND_TIMESTAMPTZ] = "timestamp with time zone",
    [MR_KIND_UUID] = "uuid",
    [MR_KIND_JSON] = "text",
    [MR_KIND_INTERVAL] = "interval",
  };

  return names[kind];
}

/* The type of a new column in a user's table, where none is kept. */
static char *
spell_type (MrType type)
{
  if (type.kind == MR_KIND_DECIMAL && type.scale != MR_SCALE_ANY)
    return g_strdup_printf (
        "numeric(%d,%d)", type.precision > 0 ? type.precision : MR_DECIMAL_MAX_DIGITS, type.scale);
  if (type.kind == MR_KIND_TEXT && type.length > 0 && type.length <= LONGEST_VARCHAR)
    return g_strdup_printf ("character varying(%u)", type.length);
  return g_strdup (type.kind == MR_KIND_JSON ? "json" : mr_postgresql_get_working_type (type.kind));
}

static char *
fetch_group (const GMatchInfo *match, int group)
{
  g_autofree char *text = g_match_info_fetch (match, group);

  return text != NULL && *text != '\0' ? g_steal_pointer (&text) : NULL;
}

/* A native type may come from a file that anyone has edited, or from another technology. */
static gboolean
parse_native (const char *text, MrPostgresqlNative *out)
{
  static GRegex *regex;
  g_autoptr (GMatchInfo) match = NULL;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex,
                       g_regex_new ("^(?:" MR_POSTGRESQL_KEPT ")?" TYPE "(?: DOMAIN OF " TYPE ")?"
                                    "(?: ENUM \\((" LABEL "(?:, " LABEL ")*+)\\))?"
                                    "(?: COLLATE (" NAME "(?:\\." NAME ")?))?\\z",
                                    G_REGEX_RAW, 0, NULL));
  if (text == NULL || !g_regex_match (regex, text, 0, &match))
    return FALSE;
  out->type = fetch_group (match, 1);
  out->base = fetch_group (match, 2);
  out->labels = fetch_group (match, 3);
  out->collated = g_match_info_get_match_count (match) > 4;
  out->bytewise = g_str_has_suffix (text, MR_POSTGRESQL_BYTEWISE);
  return TRUE;
}

/* Text in a key sorts bytewise, so that its index serves Millrace's comparisons. */
MrPostgresqlNative *
mr_postgresql_native_new (const MrDatastore *table, const MrColumn *column)
{
  MrPostgresqlNative *self = g_new0 (MrPostgresqlNative, 1);

  if (!parse_native (column->native, self))
    {
      g_auto (GStrv) key = table != NULL ? mr_datastore_dup_key (table) : NULL;

      self->type = spell_type (column->type);
      self->bytewise = column->type.kind == MR_KIND_TEXT && key != NULL
                       && g_strv_contains ((const char *const *) key, column->name);
    }
  if (self->base == NULL)
    self->base = g_strdup (self->type);
  return self;
}

void
mr_postgresql_native_free (MrPostgresqlNative *self)
{
  g_free (self->type);
  g_free (self->base);
  g_free (self->labels);
  g_free (self);
}

gboolean
mr_postgresql_is_kept (const MrColumn *column)
{
  return column->native != NULL && g_str_has_prefix (column->native, MR_POSTGRESQL_KEPT);
}

gboolean
mr_postgresql_same_storage (MrType wanted, const MrColumn *existing)
{
  g_autofree char *type = spell_type (wanted);
  g_autofree char *held = spell_type (existing->type);

  /* The design has text for any interval in a target. */
  if (mr_postgresql_is_kept (existing) && existing->type.kind == MR_KIND_INTERVAL)
    return wanted.kind == MR_KIND_TEXT;
  return mr_postgresql_is_kept (existing) ? wanted.kind == existing->type.kind
                                          : g_str_equal (type, held);
}

/* Whether the server prints a type's schema depends on the search path, so that is left out. */
static char *
dup_kept_type (const MrColumn *column)
{
  g_autoptr (MrPostgresqlNative) native =
      mr_postgresql_is_kept (column) ? mr_postgresql_native_new (NULL, column) : NULL;
  g_autoptr (GRegex) schema =
      native != NULL ? g_regex_new ("^" NAME "\\.", G_REGEX_RAW, 0, NULL) : NULL;

  return native != NULL ? g_regex_replace_literal (schema, native->type, -1, 0, "", 0, NULL) : NULL;
}

gboolean
mr_postgresql_same_native (const MrColumn *wanted, const MrColumn *existing)
{
  g_autofree char *type = dup_kept_type (wanted);
  g_autofree char *held = dup_kept_type (existing);

  return g_strcmp0 (type, held) == 0;
}

/* Whether @type is @name, with or without a modifier. */
static gboolean
is_type (const char *type, const char *name)
{
  gsize start = strcspn (type, "(");
  const char *rest = type[start] != '\0' ? strchr (type, ')') : NULL;

  return strncmp (type, name, start) == 0
         && g_str_equal (name + start, rest != NULL ? rest + 1 : "");
}

/* Whether values of @type behave as the working form of @kind does, collation aside. */
static gboolean
is_working (const char *type, MrKind kind)
{
  return (kind != MR_KIND_JSON && is_type (type, mr_postgresql_get_working_type (kind)))
         || (kind == MR_KIND_TEXT && is_type (type, "character varying"))
         || (kind == MR_KIND_INTEGER && (is_type (type, "integer") || is_type (type, "smallint")));
}

gboolean
mr_postgresql_has_own_order (const MrDatastore *table, const MrColumn *column)
{
  g_autoptr (MrPostgresqlNative) native = mr_postgresql_native_new (table, column);

  return column->type.kind == MR_KIND_TEXT && is_working (native->base, MR_KIND_TEXT)
         && !native->bytewise;
}

char *
mr_postgresql_read_column (const MrDatastore *table, const MrColumn *column, const char *sql,
                           gboolean *out_plain)
{
  g_autoptr (MrPostgresqlNative) native = mr_postgresql_native_new (table, column);
  MrKind kind = column->type.kind;
  const char *working = mr_postgresql_get_working_type (kind);
  gboolean is_text = g_str_equal (working, "text");
  gboolean same = is_working (native->base, kind);
  gboolean plain = same && (!native->collated || native->bytewise);

  if (out_plain != NULL)
    *out_plain = plain;
  if (plain)
    return g_strdup (sql);
  if (same)
    return g_strdup_printf ("(%s" MR_POSTGRESQL_BYTEWISE ")", sql);
  /* A cast adds /32 to an address. */
  if (is_text && g_str_equal (native->base, "inet"))
    return g_strdup_printf ("(nullif(concat(%s), '')" MR_POSTGRESQL_BYTEWISE ")", sql);
  if (is_text)
    return g_strdup_printf ("(%s::text" MR_POSTGRESQL_BYTEWISE ")", sql);
  if (g_str_equal (native->base, "money"))
    return g_strdup_printf ("%s::numeric", sql);
  /* Any other cast might round. By way of text, what does not fit fails, and a real 0.1 stays 0.1.
   */
  return g_strdup_printf ("%s::text::%s", sql, working);
}

/* Whether a cast of any value of @column's working form to @type keeps it, or else fails. */
static gboolean
casts_exactly (const char *type, const MrColumn *column)
{
  if (column->type.kind == MR_KIND_TEXT)
    return g_str_has_suffix (type, "[]")
               ? mr_postgresql_is_kept (column) || strchr (type, '(') == NULL
               : strchr (type, '(') == NULL
                     && !g_strv_contains (
                         (const char *const[]){ "name", "real", "money", "date", NULL }, type);
  if (column->type.kind == MR_KIND_INTEGER)
    return strchr (type, '(') == NULL && !g_str_equal (type, "real")
           && !g_str_equal (type, "double precision");
  return column->type.kind == MR_KIND_JSON
         || g_str_equal (type, mr_postgresql_get_working_type (column->type.kind));
}

/* @end is the SQL that ends the message of a failure. */
static char *
store (const MrDatastore *table, const MrColumn *column, const char *sql, const char *end)
{
  g_autoptr (MrPostgresqlNative) native = mr_postgresql_native_new (table, column);
  const char *working = mr_postgresql_get_working_type (column->type.kind);
  g_autofree char *cast = g_strdup_printf ("CAST(%s AS %s)", sql, native->base);
  g_autofree char *back = NULL;
  g_autofree char *message = NULL;
  g_autofree char *literal = NULL;

  if (g_str_equal (native->base, working))
    return g_strdup (sql);
  if (casts_exactly (native->base, column))
    return g_steal_pointer (&cast);
  back = mr_postgresql_read_column (table, column, cast, NULL);
  message = g_strdup_printf (
      "%sColumn “%s” of “%s” is %s, and would round or cut a value. Widen the column, or change "
      "the value in the mapping. It is: ",
      MR_FAILURE_START, column->name, table->object.name, native->base);
  literal = mr_dialect_quote_text (mr_dialect_postgresql (), message);
  return g_strdup_printf (
      "CASE WHEN CASE WHEN %s <> (%s) THEN CAST(%s || left(CAST(%s AS text), 80)"
      " || %s AS integer) END IS NULL"
      " THEN %s END",
      back, sql, literal, sql, end, cast);
}

/* The subquery keeps the server from working the failure out ahead, where @sql is a constant. */
char *
mr_postgresql_store_column (const MrDatastore *table, const MrColumn *column, const char *sql)
{
  return store (table, column, sql, "(SELECT '" MR_FAILURE_END "')");
}

char *
mr_postgresql_convert_column (const MrDatastore *table, const MrColumn *wanted,
                              const MrColumn *held, const char *sql)
{
  MrColumn before = *held, after = *wanted;
  g_autofree char *working = NULL;

  before.type = wanted->type;
  if (!mr_postgresql_is_kept (wanted))
    after.native = NULL;
  working = mr_postgresql_read_column (table, &before, sql, NULL);
  return store (table, &after, working, "'" MR_FAILURE_END "'");
}
