#include "drivers/postgresql/mr-postgresql-ddl.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/mr-resource.h"

#define HASH_LENGTH 12

static char *
quote_name (const char *name)
{
  return mr_dialect_quote_name (mr_dialect_postgresql (), name);
}

char *
mr_postgresql_quote_text (const char *text)
{
  return mr_dialect_quote_text (mr_dialect_postgresql (), text);
}

char *
mr_postgresql_make_name (const char *prefix, const char *name)
{
  g_autofree char *whole = g_strconcat (prefix, name, NULL);
  g_autofree char *hash = NULL;
  int length = MR_POSTGRESQL_LONGEST_NAME - HASH_LENGTH - 1;

  if (strlen (whole) <= MR_POSTGRESQL_LONGEST_NAME)
    return g_steal_pointer (&whole);
  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, whole, -1);
  while (length > 0 && (whole[length] & 0xc0) == 0x80)
    length--;
  return g_strdup_printf ("%.*s_%.*s", length, whole, HASH_LENGTH, hash);
}

char *
mr_postgresql_name_after (const char *prefix, const MrDatastore *table, MrTableRole role)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *name =
      role == MR_TABLE_USER ? mr_resource_split (resource, NULL) : g_strdup (resource);

  return mr_postgresql_make_name (prefix, name);
}

char *
mr_postgresql_table_name (const char *name, MrTableRole role)
{
  g_autofree char *shortened = NULL;
  g_autofree char *quoted = NULL;

  if (role == MR_TABLE_USER)
    return mr_resource_quote (mr_dialect_postgresql (), name);
  shortened = mr_postgresql_make_name ("", name);
  quoted = quote_name (shortened);
  return g_strconcat (role == MR_TABLE_WORK ? "pg_temp." : "millrace.", quoted, NULL);
}

char *
mr_postgresql_format_block (const char *body)
{
  g_autoptr (GString) tag = g_string_new ("$mr$");

  while (strstr (body, tag->str) != NULL)
    g_string_insert_c (tag, 1, '_');
  return g_strdup_printf ("DO %s BEGIN\n%s\nEND %s", tag->str, body, tag->str);
}

/* A type of the server's own spelling, which only such a column is sure to have. */
static MrPostgresqlNative *
choose_type (const MrDatastore *table, const MrColumn *column)
{
  MrColumn plain = *column;

  if (!mr_postgresql_is_kept (column))
    plain.native = NULL;
  return mr_postgresql_native_new (table, &plain);
}

char *
mr_postgresql_format_column_type (const MrDatastore *table, const MrColumn *column,
                                  MrTableRole role)
{
  const char *working = mr_postgresql_get_working_type (column->type.kind);
  g_autoptr (MrPostgresqlNative) native = NULL;

  if (role != MR_TABLE_USER)
    return g_strconcat (working, g_str_equal (working, "text") ? MR_POSTGRESQL_BYTEWISE : "", NULL);
  native = choose_type (table, column);
  return g_strconcat (native->type, native->bytewise ? MR_POSTGRESQL_BYTEWISE : "", NULL);
}

/* Makes @type, or what it is an array of, with the statement CREATE @kind … AS @definition. */
static void
append_type (GString *sql, const char *kind, const char *type, const char *definition)
{
  g_autofree char *name = g_strndup (type, strlen (type) - (g_str_has_suffix (type, "[]") ? 2 : 0));
  g_autofree char *literal = mr_postgresql_quote_text (name);
  g_autofree char *schema = NULL;
  g_autofree char *unqualified = mr_resource_split (name, &schema);
  g_autofree char *body =
      g_strdup_printf ("IF to_regtype(%s) IS NULL THEN CREATE %s %s AS %s; END IF;", literal, kind,
                       name, definition);
  g_autofree char *block = mr_postgresql_format_block (body);
  g_autofree char *quoted = schema != NULL ? quote_name (schema) : NULL;

  if (strstr (sql->str, block) != NULL)
    return;
  if (schema != NULL)
    g_string_append_printf (sql, "CREATE SCHEMA IF NOT EXISTS %s;\n", quoted);
  g_string_append_printf (sql, "%s;\n", block);
}

void
mr_postgresql_append_types (const MrColumn *column, GString *sql)
{
  g_autoptr (MrPostgresqlNative) native = choose_type (NULL, column);
  g_autofree char *labels =
      g_strdup_printf ("ENUM (%s)", native->labels != NULL ? native->labels : "");
  gboolean is_domain = !g_str_equal (native->type, native->base);

  if (native->labels != NULL)
    append_type (sql, "TYPE", native->base, labels);
  if (is_domain && g_str_has_suffix (native->type, "[]") && g_str_has_suffix (native->base, "[]"))
    native->base[strlen (native->base) - 2] = '\0';
  if (is_domain)
    append_type (sql, "DOMAIN", native->type, native->base);
}

char *
mr_postgresql_create_table (const MrDatastore *table, MrTableRole role)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *name = mr_postgresql_table_name (resource, role);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  g_autofree char *schema = NULL;
  g_autofree char *unqualified = mr_resource_split (resource, &schema);
  g_autofree char *quoted = schema != NULL ? quote_name (schema) : NULL;
  GString *sql = g_string_new (NULL);

  if (role == MR_TABLE_STATE || (role == MR_TABLE_USER && schema != NULL))
    g_string_printf (sql, "CREATE SCHEMA IF NOT EXISTS %s;\n",
                     role == MR_TABLE_STATE ? "millrace" : quoted);
  for (guint i = 0; role == MR_TABLE_USER && i < table->columns->len; i++)
    mr_postgresql_append_types (table->columns->pdata[i], sql);
  g_string_append_printf (sql, "CREATE %sTABLE IF NOT EXISTS %s (",
                          role == MR_TABLE_WORK ? "TEMP " : "", name);
  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *type = mr_postgresql_format_column_type (table, column, role);
      gboolean keyed = role == MR_TABLE_USER && column->required
                       && g_strv_contains ((const char *const *) key, column->name);

      g_string_append (sql, i > 0 ? ",\n  " : "\n  ");
      mr_dialect_append_name (mr_dialect_postgresql (), column->name, sql);
      g_string_append_printf (sql, " %s%s", type, keyed ? " NOT NULL" : "");
    }
  g_string_append (sql, "\n)");
  return g_string_free (sql, FALSE);
}

static char *
format_unindexed (const char *table, const char *index)
{
  g_autofree char *table_text = mr_postgresql_quote_text (table);
  g_autofree char *index_text = mr_postgresql_quote_text (index);

  return g_strdup_printf ("NOT EXISTS (SELECT FROM pg_index JOIN pg_class c ON c.oid = indexrelid\n"
                          "    WHERE indrelid = %s::regclass AND relname = %s)",
                          table_text, index_text);
}

/* Runs @statements unless @table has @index. IF NOT EXISTS would lock the table first. */
static char *
unless_indexed (const char *table, const char *index, const char *statements)
{
  g_autofree char *condition = format_unindexed (table, index);
  g_autofree char *body = g_strdup_printf ("IF %s THEN\n  %s;\nEND IF;", condition, statements);

  return mr_postgresql_format_block (body);
}

/* A primary key where the table can take one, since replication and many tools look for that. */
char *
mr_postgresql_create_key (const MrDatastore *table, MrTableRole role)
{
  g_autofree char *name = mr_postgresql_table_name (mr_datastore_get_resource (table), role);
  g_autofree char *literal = mr_postgresql_quote_text (name);
  g_autofree char *index = mr_postgresql_name_after (MR_POSTGRESQL_KEY_PREFIX, table, role);
  g_autofree char *quoted = quote_name (index);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  g_autofree char *list = mr_quote_names ((const char *const *) key);
  g_autofree char *unique =
      g_strdup_printf ("CREATE UNIQUE INDEX %s ON %s (%s) NULLS NOT DISTINCT", quoted, name, list);
  g_autoptr (GString) texts = g_string_new (NULL);
  g_autofree char *choice = NULL;

  if (key[0] == NULL)
    return NULL;
  if (role != MR_TABLE_USER)
    return unless_indexed (name, index, unique);
  for (guint i = 0; key[i] != NULL; i++)
    {
      g_autofree char *text = mr_postgresql_quote_text (key[i]);

      g_string_append_printf (texts, "%s%s", i > 0 ? ", " : "", text);
    }
  choice = g_strdup_printf (
      "IF EXISTS (SELECT FROM pg_index WHERE indrelid = %s::regclass AND indisprimary)\n"
      "    OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = %s::regclass\n"
      "      AND attname IN (%s) AND NOT attnotnull)\n"
      "  THEN %s;\n  ELSE ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s);\n  END IF",
      literal, literal, texts->str, unique, name, quoted, list);
  return unless_indexed (name, index, choice);
}

char *
mr_postgresql_lacks_key (const MrDatastore *table)
{
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autofree char *index =
      mr_postgresql_name_after (MR_POSTGRESQL_KEY_PREFIX, table, MR_TABLE_USER);

  return format_unindexed (name, index);
}

char *
mr_postgresql_create_index (const MrDatastore *table, MrTableRole role, const char *columns)
{
  g_autofree char *name = mr_postgresql_table_name (mr_datastore_get_resource (table), role);
  g_autofree char *prefix =
      g_strdup_printf (MR_POSTGRESQL_INDEX_PREFIX "%08x_", g_str_hash (columns));
  g_autofree char *index = mr_postgresql_name_after (prefix, table, role);
  g_autofree char *quoted = quote_name (index);
  g_autofree char *create = g_strdup_printf ("CREATE INDEX %s ON %s (%s)", quoted, name, columns);

  return unless_indexed (name, index, create);
}

/* Statistics on a constant go with their table, as an index would, but cost no pass over its rows.
 */
char *
mr_postgresql_mark (const MrDatastore *table)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *name = mr_postgresql_table_name (resource, MR_TABLE_USER);
  g_autofree char *mark = mr_postgresql_make_name (MR_POSTGRESQL_MARK_PREFIX, resource);
  g_autofree char *schema = NULL;
  g_autofree char *unqualified = mr_resource_split (resource, &schema);
  g_autofree char *joined = mr_resource_join (schema, mark);
  g_autofree char *quoted = mr_postgresql_table_name (joined, MR_TABLE_USER);
  g_autofree char *name_text = mr_postgresql_quote_text (name);
  g_autofree char *mark_text = mr_postgresql_quote_text (mark);
  g_autofree char *body = g_strdup_printf ("IF NOT EXISTS (SELECT FROM pg_statistic_ext WHERE "
                                           "stxrelid = %s::regclass AND stxname = %s) THEN\n"
                                           "  CREATE STATISTICS %s ON (0) FROM %s;\nEND IF;",
                                           name_text, mark_text, quoted, name);

  return mr_postgresql_format_block (body);
}
