/* The SQL for tables and columns. */
#include "drivers/sqlite/mr-sqlite-column.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/sqlite/mr-sqlite-session.h"

/* The description follows the columns, and SQLite keeps the parsed form of only the first 32
 * arguments from row to row. */
#define COLUMNS_PER_CHECK 31

static const char *
get_schema (MrTableRole role)
{
  return role == MR_TABLE_WORK ? "temp" : "main";
}

static char *
table_name (const char *name, MrTableRole role)
{
  return mr_sqlite_format ("\"%w\".\"%w\"", get_schema (role), name);
}

/* Returns: (nullable): the key's column, if it has just one. */
static const MrColumn *
find_sole_key (const MrDatastore *table)
{
  g_auto (GStrv) key = mr_datastore_dup_key (table);

  return g_strv_length (key) == 1 ? mr_datastore_find_column (table, key[0]) : NULL;
}

const MrColumn *
mr_sqlite_find_integer_key (const MrDatastore *table)
{
  const MrColumn *column = find_sole_key (table);

  return column != NULL && column->required && column->type.kind == MR_KIND_INTEGER ? column : NULL;
}

/* A decimal has no affinity, as its working form may be any of three storage classes. */
static const char *
get_working_type (MrKind kind)
{
  switch (kind)
    {
    case MR_KIND_BOOLEAN:
    case MR_KIND_INTEGER:
      return "INTEGER";
    case MR_KIND_FLOAT:
      return "REAL";
    case MR_KIND_BYTES:
      return "BLOB";
    case MR_KIND_NULL:
    case MR_KIND_DECIMAL:
      return "";
    default:
      return "TEXT";
    }
}

static char *
create_table (const MrDatastore *table, MrTableRole role)
{
  g_autofree char *name = table_name (mr_datastore_get_resource (table), role);
  const MrColumn *rowid = mr_sqlite_find_integer_key (table);
  GString *sql = g_string_new (NULL);

  g_string_printf (sql, "CREATE TABLE IF NOT EXISTS %s (", name);
  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *type = role == MR_TABLE_USER
                                  ? mr_sqlite_spell_type (column->type)
                                  : g_strdup (get_working_type (column->type.kind));
      g_autofree char *line = mr_sqlite_format ("%s\n  \"%w\" %s%s", i > 0 ? "," : "", column->name,
                                                type, column == rowid ? MR_SQLITE_OWN_ROWID : "");

      g_string_append (sql, g_strchomp (line));
    }
  /* Rows without columns can still be counted, but SQLite has no such table. */
  g_string_append (sql, table->columns->len > 0 ? "\n)" : "\"mr_none\")");
  return g_string_free (sql, FALSE);
}

char *
mr_sqlite_format_key_index (const MrDatastore *table, const char *schema)
{
  const char *name = mr_datastore_get_resource (table);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  g_autofree char *list = mr_quote_names ((const char *const *) key);

  if (key[0] == NULL)
    return NULL;
  return mr_sqlite_format ("CREATE UNIQUE INDEX IF NOT EXISTS \"%w\".\"" MR_SQLITE_KEY_PREFIX
                           "%w\" ON \"%w\" (%s)",
                           schema, name, name, list);
}

static char *
create_key (const MrDatastore *table, MrTableRole role)
{
  return mr_sqlite_find_integer_key (table) != NULL
             ? NULL
             : mr_sqlite_format_key_index (table, get_schema (role));
}

gboolean
mr_sqlite_is_plain (const MrDatastore *table, const MrColumn *column)
{
  MrAffinity affinity = mr_sqlite_get_affinity (column);

  switch (column->type.kind)
    {
    case MR_KIND_INTEGER:
      return affinity == MR_AFFINITY_NUMERIC;
    case MR_KIND_FLOAT:
      return affinity == MR_AFFINITY_REAL;
    case MR_KIND_TEXT:
      return affinity == MR_AFFINITY_TEXT && column->type.length == 0;
    case MR_KIND_BYTES: /* Programs often put text in a BLOB column, but hardly in a key. */
      return column->native == NULL || find_sole_key (table) == column;
    case MR_KIND_DATE:
      return column->native == NULL || mr_sqlite_parse_native (column->native).kind == MR_KIND_DATE;
    default:
      return FALSE;
    }
}

static char *
read_column (const MrDatastore *table, const MrColumn *column, const char *sql, gboolean *out_plain)
{
  gboolean plain = mr_sqlite_is_plain (table, column);
  MrSqliteGuard guard;

  if (out_plain != NULL)
    *out_plain = plain;
  if (!plain)
    {
      guard = mr_sqlite_guard_for (table, column);
      return mr_sqlite_format_guard_call ("mr_read", &guard, 1, sql);
    }
  /* SQLite does not tell the collation of a view's column. */
  if (column->type.kind == MR_KIND_TEXT
      && (mr_properties_get_boolean (table->object.properties, "view")
          || (column->native != NULL && strstr (column->native, MR_SQLITE_COLLATE) != NULL)))
    return g_strconcat (sql, " COLLATE BINARY", NULL);
  return g_strdup (sql);
}

static char *
check_columns (const MrDatastore *table, const GPtrArray *columns, const char *alias)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  g_autofree char *prefix = alias[0] == '"' ? g_strdup (alias) : mr_sqlite_format ("\"%w\"", alias);
  guint next = 0;

  while (next < columns->len)
    {
      g_autoptr (GString) arguments = g_string_new (NULL);
      g_autofree char *call = NULL;
      MrSqliteGuard guards[COLUMNS_PER_CHECK];
      guint count = 0;

      for (; next < columns->len && count < COLUMNS_PER_CHECK; next++)
        {
          const MrColumn *column = columns->pdata[next];
          g_autofree char *argument = NULL;

          if (!mr_sqlite_is_plain (table, column) || mr_sqlite_is_rowid (column))
            continue;
          argument = mr_sqlite_format ("%s%s.\"%w\"", count > 0 ? ", " : "", prefix, column->name);
          g_string_append (arguments, argument);
          guards[count++] = mr_sqlite_guard_for (table, column);
        }
      if (count == 0)
        break;
      call = mr_sqlite_format_guard_call ("mr_check", guards, count, arguments->str);
      g_string_append_printf (sql, "%s%s", sql->len > 0 ? " AND " : "", call);
    }
  return sql->len > 0 ? g_strdup (sql->str) : NULL;
}

static char *
store_column (const MrDatastore *table, const MrColumn *column, const char *sql)
{
  MrSqliteGuard guard = mr_sqlite_guard_for (table, column);

  return mr_sqlite_guard_is_open (&guard)
             ? g_strdup (sql)
             : mr_sqlite_format_guard_call ("mr_store", &guard, 1, sql);
}

static char *
create_index (const MrDatastore *table, MrTableRole role, const char *columns)
{
  const char *name = mr_datastore_get_resource (table);

  return mr_sqlite_format ("CREATE INDEX IF NOT EXISTS \"%w\".\"mr_index_%w_%08x\" ON \"%w\" (%s)",
                           get_schema (role), name, g_str_hash (columns), name, columns);
}

static char *
use_index (const MrDatastore *table, const char *columns)
{
  return mr_sqlite_format (" INDEXED BY \"mr_index_%w_%08x\"", mr_datastore_get_resource (table),
                           g_str_hash (columns));
}

/* An index that no row is ever in. */
static char *
mark (const MrDatastore *table)
{
  const char *name = mr_datastore_get_resource (table);

  return mr_sqlite_format ("CREATE INDEX IF NOT EXISTS \"main\".\"" MR_SQLITE_MARK_PREFIX
                           "%w\" ON \"%w\" (0) WHERE 0",
                           name, name);
}

static const char *const events[] = { "INSERT", "UPDATE", "DELETE" };

static char *
watch (const MrDatastore *table, const char *name, const char *group, const char *pass)
{
  g_autofree char *columns = mr_quote_columns (table->columns);
  GString *sql = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (events); i++)
    {
      gboolean update = g_str_equal (events[i], "UPDATE");
      g_autofree char *trigger = mr_sqlite_format (
          "%sCREATE TRIGGER \"main\".\"%w_%s\" AFTER %s%s%s ON \"%w\"\n"
          "BEGIN UPDATE mr_group SET disturbed = true WHERE id = %Q AND NOT disturbed; END",
          i > 0 ? ";\n" : "", name, events[i], events[i], update ? " OF " : "",
          update ? columns : "", mr_datastore_get_resource (table), group);

      g_string_append (sql, trigger);
    }
  return g_string_free (sql, FALSE);
}

static char *
unwatch (const MrDatastore *table, const char *name)
{
  GString *sql = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (events); i++)
    {
      g_autofree char *drop = mr_sqlite_format ("%sDROP TRIGGER IF EXISTS \"main\".\"%w_%s\"",
                                                i > 0 ? ";\n" : "", name, events[i]);

      g_string_append (sql, drop);
    }
  return g_string_free (sql, FALSE);
}

static char *
is_unwatched (const MrDatastore *table, const char *name)
{
  return mr_sqlite_format (
      "SELECT 1 WHERE (SELECT count(*) FROM main.sqlite_schema WHERE tbl_name = %Q COLLATE NOCASE\n"
      "  AND rowid IN (mr_schema_row('trigger', '%q_%s'), mr_schema_row('trigger', '%q_%s'),\n"
      "    mr_schema_row('trigger', '%q_%s'))) <> 3",
      mr_datastore_get_resource (table), name, events[0], name, events[1], name, events[2]);
}

/* A STRICT table takes only the storage class that it declares. */
static const char *
unlike_any (const MrColumn *column)
{
  if (column->type.kind == MR_KIND_BYTES)
    return "randomblob(16)";
  return mr_sqlite_get_affinity (column) == MR_AFFINITY_TEXT ? "hex(randomblob(16))" : "random()";
}

static char *
without_checks (const char *sql)
{
  return g_strdup_printf ("PRAGMA ignore_check_constraints = ON;\n%s;\n"
                          "PRAGMA ignore_check_constraints = OFF",
                          sql);
}

const MrSyntax mr_sqlite_syntax = {
  .get_dialect = mr_dialect_sqlite,
  .table_name = table_name,
  /* A file with a view that says “main” cannot be attached. */
  .bare_in_views = TRUE,
  .create_table = create_table,
  .create_key = create_key,
  .read_column = read_column,
  .check_columns = check_columns,
  .store_column = store_column,
  .same_storage = mr_sqlite_same_storage,
  .create_index = create_index,
  .use_index = use_index,
  .mark = mark,
  .watch = watch,
  .unwatch = unwatch,
  .is_unwatched = is_unwatched,
  .final_insert = "INSERT OR FAIL INTO",
  .driven_join = "CROSS JOIN",
  .unlike_any = unlike_any,
  .without_checks = without_checks,
  .same_operator = "IS NOT DISTINCT FROM",
  .max_index_terms = 2000,
  .row_id = "_rowid_",
  /* It takes the affinity off a value, which would otherwise have to suit the index. */
  .probe_prefix = "+",
  /* SQLite plans a subquery as if it ran once, but expects many rows of any recursion. */
  .repeated_row = "WITH RECURSIVE once AS (SELECT 1 UNION ALL SELECT 1 FROM once WHERE 0)"
                  " SELECT 1 FROM once",
};
