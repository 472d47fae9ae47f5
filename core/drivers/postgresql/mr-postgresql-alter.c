/* Changing a table that Millrace owns, and telling that it is one. */
#include "drivers/mr-resource.h"
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-session.h"

typedef struct
{
  MrPostgresql *session;
  const MrDatastore *wanted;
  const MrDatastore *existing;
  const char *name; /* in SQL */
} Change;

/* Drops the indexes that meet @condition, in which :table and :name are bound. */
static gboolean
drop_indexes (MrPostgresql *self, const char *condition, const char *table, const char *name,
              GError **error)
{
  g_autofree char *sql = g_strconcat (
      "SELECT CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)"
      " ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END"
      " FROM pg_index JOIN pg_class x ON x.oid = indexrelid"
      " LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u') WHERE ",
      condition, NULL);
  g_autoptr (PGresult) rows =
      mr_postgresql_fetch (self, error, sql, "table", table, "name", name, NULL);

  for (int i = 0; rows != NULL && i < PQntuples (rows); i++)
    if (!mr_postgresql_execute (&self->session, PQgetvalue (rows, i, 0), NULL, error))
      return FALSE;
  return rows != NULL;
}

/* Only the key that Millrace made goes, with the NOT NULL that came with it. */
static gboolean
drop_key (const Change *change, GError **error)
{
  g_autofree char *index =
      mr_postgresql_name_after (MR_POSTGRESQL_KEY_PREFIX, change->wanted, MR_TABLE_USER);
  g_autoptr (PGresult) rows =
      mr_postgresql_fetch (change->session, error,
                           "SELECT attname, quote_ident(attname) FROM pg_constraint"
                           " JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)"
                           " WHERE conrelid = to_regclass(:table) AND conname = :name",
                           "table", change->name, "name", index, NULL);
  g_auto (GStrv) key = mr_datastore_dup_key (change->wanted);

  if (rows == NULL
      || !drop_indexes (change->session, "indrelid = to_regclass(:table) AND relname = :name",
                        change->name, index, error))
    return FALSE;
  for (int i = 0; i < PQntuples (rows); i++)
    {
      const MrColumn *column = mr_datastore_find_column (change->wanted, PQgetvalue (rows, i, 0));

      if ((column == NULL || !column->required
           || !g_strv_contains ((const char *const *) key, column->name))
          && !mr_postgresql_run (change->session, error, "ALTER TABLE %s ALTER %s DROP NOT NULL",
                                 change->name, PQgetvalue (rows, i, 1)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_retyped (const MrColumn *column, const MrColumn *held)
{
  return held != NULL
         && !(mr_postgresql_same_storage (column->type, held)
              && mr_postgresql_same_native (column, held));
}

/* Millrace's indexes of expressions suit one type only. The load makes them again. */
static gboolean
drop_typed_indexes (const Change *change, const char *column, GError **error)
{
  return drop_indexes (change->session,
                       "indrelid = to_regclass(:table) AND indexprs IS NOT NULL"
                       " AND relname ~ '^(" MR_POSTGRESQL_KEY_PREFIX "|" MR_POSTGRESQL_INDEX_PREFIX
                       ")'"
                       " AND EXISTS (SELECT FROM pg_depend JOIN pg_attribute"
                       "  ON attrelid = refobjid AND attnum = refobjsubid"
                       "  WHERE objid = indexrelid AND attrelid = indrelid AND attname = :name)",
                       change->name, column, error);
}

static gboolean
change_column (const Change *change, const MrColumn *column, GError **error)
{
  const MrColumn *held = mr_datastore_find_column (change->existing, column->name);
  g_autofree char *name =
      mr_dialect_quote_name (mr_dialect_postgresql (), held != NULL ? held->name : column->name);
  g_autofree char *type = mr_postgresql_format_column_type (change->wanted, column, MR_TABLE_USER);
  g_autoptr (GString) types = g_string_new (NULL);
  g_autofree char *value = NULL;

  /* Here a name in another letter case is another name. */
  if (held != NULL && !g_str_equal (held->name, column->name))
    {
      g_autofree char *old = g_steal_pointer (&name);

      name = mr_dialect_quote_name (mr_dialect_postgresql (), column->name);
      if (!mr_postgresql_run (change->session, error, "ALTER TABLE %s RENAME %s TO %s",
                              change->name, old, name))
        return FALSE;
    }
  if (held != NULL && !is_retyped (column, held))
    return TRUE;
  mr_postgresql_append_types (column, types);
  if (held == NULL)
    return mr_postgresql_run (change->session, error, "%sALTER TABLE %s ADD %s %s", types->str,
                              change->name, name, type);
  value = mr_postgresql_convert_column (change->wanted, column, held, name);
  return drop_typed_indexes (change, column->name, error)
         && mr_postgresql_run (change->session, error, "%sALTER TABLE %s ALTER %s TYPE %s USING %s",
                               types->str, change->name, name, type, value);
}

/* Old rows may clash under a new key until the load has replaced them. The index then waits. */
static gboolean
add_key (const Change *change, GError **error)
{
  g_autofree char *sql = mr_postgresql_create_key (change->wanted, MR_TABLE_USER);
  g_autoptr (GError) failure = NULL;

  if (sql == NULL || mr_postgresql_execute (&change->session->session, sql, NULL, &failure)
      || failure->code == MR_ERROR_DUPLICATE)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
apply (const Change *change, GError **error)
{
  gboolean rekeys = !mr_datastore_has_key_of (change->existing, change->wanted);
  g_auto (GStrv) key = mr_datastore_dup_key (change->wanted);

  if (rekeys && !drop_key (change, error))
    return FALSE;
  for (guint i = 0; i < change->wanted->columns->len; i++)
    {
      const MrColumn *column = change->wanted->columns->pdata[i];

      if (!change_column (change, column, error))
        return FALSE;
      rekeys |= g_strv_contains ((const char *const *) key, column->name)
                && is_retyped (column, mr_datastore_find_column (change->existing, column->name));
    }
  return !rekeys || add_key (change, error);
}

gboolean
mr_postgresql_alter (MrSession *session, const MrDatastore *wanted, GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  g_autoptr (MrDatastore) probe = mr_object_copy (wanted);
  g_autoptr (MrDatastore) existing = NULL;
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (wanted), MR_TABLE_USER);

  g_ptr_array_set_size (probe->columns, 0);
  existing = mr_postgresql_describe (session, probe, FALSE, error);
  if (existing == NULL || !mr_postgresql_run (self, error, "SAVEPOINT mr_alter"))
    return FALSE;
  if (apply (&(Change){ self, wanted, existing, name }, error)
      && mr_postgresql_run (self, error, "RELEASE mr_alter"))
    return TRUE;
  mr_postgresql_tidy (self, "ROLLBACK TO mr_alter; RELEASE mr_alter");
  g_prefix_error (error, _ ("Cannot change the table of “%s” and keep what it holds. "),
                  wanted->object.name);
  return FALSE;
}

/* A table that is renamed takes its indexes along, under names that the next one needs. */
static gboolean
drop_strays (MrPostgresql *self, const MrDatastore *table, const char *name, GError **error)
{
  static const char *const prefixes[] = { MR_POSTGRESQL_KEY_PREFIX,
                                          MR_POSTGRESQL_INDEX_PREFIX "________"
                                                                     "_" };

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    {
      g_autofree char *index = mr_postgresql_name_after (prefixes[i], table, MR_TABLE_USER);

      if (!drop_indexes (
              self,
              "relnamespace = coalesce((SELECT relnamespace FROM pg_class WHERE oid = "
              "to_regclass(:table)),"
              "  to_regnamespace(quote_ident(CASE WHEN cardinality(parse_ident(:table)) > 1"
              "    THEN (parse_ident(:table))[1] ELSE current_schema() END)))"
              " AND indrelid IS DISTINCT FROM to_regclass(:table)"
              " AND regexp_replace(relname, '^(" MR_POSTGRESQL_INDEX_PREFIX
              ")[0-9a-f]{8}', '\\1________') = :name",
              name, index, error))
        return FALSE;
    }
  return TRUE;
}

/* Owners and positions are recorded under a table's resource. So one resource must not stand for
 * two tables, as it would for two users or contexts with different search paths. */
gboolean
mr_postgresql_recognize (MrSession *session, const MrDatastore *table, gboolean *out_marked,
                         GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *name = mr_postgresql_table_name (resource, MR_TABLE_USER);
  g_autofree char *unqualified = mr_resource_split (resource, NULL);
  g_autofree char *mark = mr_postgresql_make_name (MR_POSTGRESQL_MARK_PREFIX, resource);
  g_autoptr (PGresult) rows = mr_postgresql_fetch (
      self, error,
      "SELECT stxrelid = to_regclass(:table), relname = :bare AND stxnamespace = relnamespace, "
      "stxrelid::regclass,"
      " format('DROP STATISTICS %s.%I', stxnamespace::regnamespace, stxname)"
      " FROM pg_statistic_ext JOIN pg_class c ON c.oid = stxrelid WHERE stxname = :mark"
      " ORDER BY 1 DESC NULLS LAST",
      "table", name, "bare", unqualified, "mark", mark, NULL);

  if (rows == NULL)
    return FALSE;
  *out_marked = PQntuples (rows) > 0 && *PQgetvalue (rows, 0, 0) == 't';
  for (int i = 0; !*out_marked && i < PQntuples (rows); i++)
    {
      if (*PQgetvalue (rows, i, 1) == 't')
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("In database “%s”, Millrace knows the table %s as “%s” already. Give "
                           "the target its schema, as in %s.SCHEMA.%s. If that other table is no "
                           "longer loaded, run: %s;"),
                        PQdb (self->conn), PQgetvalue (rows, i, 2), resource,
                        session->location->connection, unqualified, PQgetvalue (rows, i, 3));
      if (!mr_postgresql_execute (session, PQgetvalue (rows, i, 3), NULL, error))
        return FALSE;
    }
  return *out_marked || drop_strays (self, table, name, error);
}
