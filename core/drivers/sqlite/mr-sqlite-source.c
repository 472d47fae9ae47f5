/* What following the changes of a database must know of it. */
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

/* Prefers the design's own column, whose type the mapping was checked with. */
static void
add_identity (MrSourceFacts *facts, const MrDatastore *table, const MrColumn *found)
{
  const MrColumn *known = mr_sqlite_find_column (table->columns, found->name);
  MrColumn *column = mr_column_copy (known != NULL ? known : found);

  column->required = TRUE;
  g_ptr_array_add (facts->identity, column);
}

/* A rowid tells rows apart whatever their key holds, NULLs and other spellings included.
 * Returns: whether a column is the rowid, which keeps it from being renumbered. */
static gboolean
add_rowid (MrSourceFacts *facts, const MrDatastore *table, const MrDatastore *found)
{
  MrColumn hidden = { (char *) mr_sqlite_syntax.row_id, mr_type_of (MR_KIND_INTEGER), TRUE };
  const MrColumn *alias = NULL, *known = NULL;

  for (guint i = 0; i < found->columns->len; i++)
    if (mr_sqlite_is_rowid (found->columns->pdata[i]))
      {
        alias = found->columns->pdata[i];
        known = mr_sqlite_find_column (table->columns, alias->name);
      }
  if (alias != NULL && (known == NULL || known->type.kind == MR_KIND_INTEGER))
    add_identity (facts, table, alias);
  else if (mr_sqlite_find_column (found->columns, hidden.name) == NULL)
    add_identity (facts, table, &hidden);
  return alias != NULL;
}

static void
take_detail (GVariantBuilder *builder, const char *key, char *text)
{
  g_variant_builder_add (builder, "{sv}", key, g_variant_new_take_string (text));
}

/* A journal holds part @place of an identity, as it is stored, in its column key_N. */
static GVariant *
describe_key_part (const MrDatastore *table, const MrColumn *column, guint place,
                   const char *collation)
{
  GVariantBuilder part = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  MrSqliteGuard guard = mr_sqlite_guard_for (table, column);
  g_autofree char *held = g_strdup_printf ("j.key_%u", place + 1);
  g_autofree char *fits = mr_sqlite_format_guard_call ("mr_fits", &guard, 1, held);
  g_autofree char *working = mr_sqlite_format_guard_call ("mr_read", &guard, 1, held);
  gboolean plain;

  take_detail (&part, "slot", g_strdup (strchr (held, '.') + 1));
  take_detail (&part, "name", mr_sqlite_format ("\"%w\"", column->name));
  take_detail (&part, "read", mr_sqlite_syntax.read_column (table, column, held, &plain));
  g_variant_builder_add (&part, "{sv}", "plain", g_variant_new_boolean (plain));
  if (collation != NULL)
    take_detail (&part, "fits",
                 plain ? g_strdup_printf ("iif(%s, %s IS %s, false)", fits, working, held)
                       : g_steal_pointer (&fits));
  if (collation != NULL && g_ascii_strcasecmp (collation, "BINARY") != 0)
    take_detail (&part, "collation", mr_sqlite_format ("\"%w\"", collation));
  return g_variant_builder_end (&part);
}

/* @key has the name and collation of each column of a key that stands in for the rowid. */
static GVariant *
describe_key (const MrSourceFacts *facts, const MrDatastore *table, const MrDatastore *found,
              const GPtrArray *key)
{
  GVariantBuilder parts = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; i < facts->identity->len; i++)
    {
      MrColumn column = *(MrColumn *) facts->identity->pdata[i];
      GStrv part = key->len > 0 ? key->pdata[i] : NULL;

      /* All subscribers must arrive at the same triggers, whatever their designs say. */
      if (part != NULL)
        column.name = part[0];
      else if (mr_sqlite_find_column (found->columns, mr_sqlite_syntax.row_id) == NULL)
        column.name = (char *) mr_sqlite_syntax.row_id;
      g_variant_builder_add_value (
          &parts, describe_key_part (table, &column, i, part != NULL ? part[1] : NULL));
    }
  return g_variant_builder_end (&parts);
}

/* Dropping, adding and renaming columns can change what a name holds, and fires no trigger. */
static gboolean
describe_shapes (MrSqlite *self, const char *name, GVariantBuilder *details, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch_about (
      self, "main", name,
      "SELECT lower(name), cid || ' ' || type || ' ' || quote(dflt_value) || hidden"
      " FROM pragma_table_xinfo(:table, :schema)",
      error);
  GVariantBuilder shapes = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  if (rows == NULL)
    return FALSE;
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, row[1], -1);

      take_detail (&shapes, row[0], g_strndup (hash, 8));
    }
  g_variant_builder_add (details, "{sv}", "shapes", g_variant_builder_end (&shapes));
  return TRUE;
}

static gboolean
describe_table (MrSqlite *self, MrSourceFacts *facts, const MrDatastore *table,
                const MrDatastore *found, GStrv entry, GError **error)
{
  g_auto (GVariantBuilder) details = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  const char *name = entry[0];
  /* Only a table without a rowid is an index as well. */
  g_autoptr (GPtrArray) key = mr_sqlite_fetch_about (
      self, "main", name, "SELECT name, coll FROM pragma_index_xinfo(:table, :schema) WHERE key",
      error);
  gboolean hidden;

  if (key == NULL)
    return FALSE;
  for (guint i = 0; i < key->len; i++)
    add_identity (facts, table, mr_sqlite_find_column (found->columns, ((GStrv) key->pdata[i])[0]));
  hidden = key->len == 0 && !add_rowid (facts, table, found);
  take_detail (&details, "name", g_strdup (name));
  g_variant_builder_add (&details, "{sv}", "renumbers", g_variant_new_boolean (hidden));
  g_variant_builder_add (&details, "{sv}", "key", describe_key (facts, table, found, key));
  if (!describe_shapes (self, name, &details, error)
      || !mr_sqlite_describe_clashes (self, name, entry[1], !hidden, &details, error))
    return FALSE;
  facts->details = g_variant_ref_sink (g_variant_builder_end (&details));
  return TRUE;
}

/* VACUUM numbers the rows of a table anew unless an index refers to them. */
static gboolean
may_renumber (MrSqlite *self, const char *table, const MrSourceFacts *facts)
{
  gint64 n_indexes = 0;

  if (facts->identity->len != 1
      || !g_str_equal (mr_column_get_name (facts->identity->pdata[0]), mr_sqlite_syntax.row_id))
    return FALSE;
  mr_sqlite_fetch_number (self, &n_indexes, NULL,
                          "SELECT count(*) FROM pragma_index_list(%Q, 'main')", table);
  return n_indexes == 0;
}

/* Returns: the name and the SQL of an ordinary table, or else no row. The pragma passes all tables,
 * so it is asked only of one that may be a shadow of another, whose name it then starts with. */
static GPtrArray *
fetch_entry (MrSqlite *self, const char *name, GError **error)
{
  return mr_sqlite_fetch_about (
      self, "main", name,
      "SELECT name, sql FROM main.sqlite_schema"
      " WHERE rowid = mr_schema_row('table', :table) AND rootpage > 0"
      " AND (mr_schema_row('table', substr(:table, 1, length(rtrim(:table, replace(:table, '_', "
      "''))) - 1)) IS NULL OR name IN"
      " (SELECT name FROM pragma_table_list(:table) WHERE type = 'table'))",
      error);
}

MrSourceFacts *
mr_sqlite_describe_source (MrSession *session, const MrDatastore *table, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  g_autoptr (MrDatastore) found = mr_sqlite_describe (session, table, FALSE, error);
  g_autoptr (GPtrArray) entries = NULL;
  MrSourceFacts *facts;

  if (found == NULL
      || (entries = fetch_entry (self, mr_datastore_get_resource (table), error)) == NULL)
    return NULL;
  facts = g_new0 (MrSourceFacts, 1);
  facts->identity = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  if (entries->len > 0 && !describe_table (self, facts, table, found, entries->pdata[0], error))
    g_clear_pointer (&facts, mr_source_facts_free);
  else
    facts->renumbers = may_renumber (self, mr_datastore_get_resource (table), facts);
  return facts;
}

static gboolean
read_pragma (MrSqlite *self, const char *sql, gint64 *out, GError **error)
{
  g_autoptr (MrSqliteStatement) statement = mr_sqlite_prepare (self, sql, error);

  if (statement == NULL)
    return FALSE;
  if (sqlite3_step (statement->handle) != SQLITE_ROW)
    return mr_sqlite_explain (self, self->link->db, error);
  *out = sqlite3_column_int64 (statement->handle, 0);
  return TRUE;
}

gboolean
mr_sqlite_get_versions (MrSession *session, MrVersions *out_versions, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  int moved = 0;

  sqlite3_file_control (self->link->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0)
    {
      *out_versions = (MrVersions){ -1, -1 };
      return TRUE;
    }
  return read_pragma (self, "PRAGMA main.data_version", &out_versions->data, error)
         && read_pragma (self, "PRAGMA main.schema_version", &out_versions->schema, error);
}
