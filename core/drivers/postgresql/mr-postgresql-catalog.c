/* What a database says of its tables. */
#include "base/mr-names.h"
#include "drivers/mr-resource.h"
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-session.h"
#include "drivers/postgresql/mr-postgresql-value.h"

static gboolean
is_true (const PGresult *rows, int row, int column)
{
  return *PQgetvalue (rows, row, column) == 't';
}

/* From three cells: the schema, the table, and whether the search path finds it without the former.
 */
static char *
dup_resource (const PGresult *rows, int row, int column)
{
  return mr_resource_join (is_true (rows, row, column + 2) ? NULL : PQgetvalue (rows, row, column),
                           PQgetvalue (rows, row, column + 1));
}

/* A partition is part of its table, and is listed only when it is asked for by name. */
GPtrArray *
mr_postgresql_list (MrSession *session, const char *pattern, GError **error)
{
  g_autoptr (PGresult) rows = mr_postgresql_fetch (
      (MrPostgresql *) session, error,
      "SELECT nspname, relname, pg_table_is_visible(c.oid), relkind IN ('v', 'm'), relispartition"
      " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
      " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND relname !~ '^mr_'"
      " AND nspname NOT IN ('information_schema', 'millrace') AND has_schema_privilege(n.oid, "
      "'USAGE')"
      " AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass"
      "   AND objid = c.oid AND deptype = 'e')"
      " ORDER BY 3 DESC, 1, 2",
      NULL);
  gboolean by_name = pattern != NULL && strpbrk (pattern, "*?") == NULL;
  GPtrArray *tables;

  if (rows == NULL)
    return NULL;
  tables = g_ptr_array_new_with_free_func (mr_object_unref);
  for (int i = 0; i < PQntuples (rows); i++)
    {
      g_autofree char *resource = NULL;
      MrDatastore *table;

      if ((is_true (rows, i, 4) && !by_name)
          || !mr_resource_matches (pattern, PQgetvalue (rows, i, 0), is_true (rows, i, 2),
                                   PQgetvalue (rows, i, 1)))
        continue;
      resource = dup_resource (rows, i, 0);
      table = mr_datastore_new (session->location->connection, resource);
      if (is_true (rows, i, 3))
        mr_properties_set (table->object.properties, "view", "true");
      g_ptr_array_add (tables, table);
    }
  return tables;
}

enum
{
  COLUMN_NAME,
  COLUMN_REQUIRED,
  COLUMN_TYPE,
  COLUMN_BASE,
  COLUMN_OID,
  COLUMN_TYPMOD,
  COLUMN_LABELS,
  COLUMN_COLLATION, /* unless it is the default */
  TABLE_IS_VIEW,
  TABLE_COMMENT,
  COLUMN_COMMENT,
};

/* A row of the catalog that is changed has the id of another transaction. */
static const char versions_sql[] =
    "SELECT concat(t, ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = t AND attnum > 0),"
    " ARRAY(SELECT (indexrelid, xmin) FROM pg_index WHERE indrelid = t))"
    " FROM CAST(to_regclass(:table) AS oid) AS t";

/* A table without columns gives one row, of NULLs. Domains may be built on domains. One that
 * forbids NULL passes for its base type, as a target's column may have to hold NULL. */
static const char columns_sql[] =
    "SELECT attname, attnotnull AND relkind <> 'f', "
    " CASE WHEN (SELECT typnotnull FROM pg_type WHERE oid = atttypid)"
    "   THEN format_type(b.oid, b.typmod) ELSE format_type(atttypid, atttypmod) END,"
    " CASE WHEN e.typtype = 'd' AND b.oid = atttypid THEN format_type(e.typbasetype, e.typtypmod) "
    "|| '[]'"
    "   ELSE format_type(b.oid, b.typmod) END,"
    " b.oid, b.typmod,"
    " (SELECT string_agg('''' || replace(enumlabel, '''', '''''') || '''', ', ' ORDER BY "
    "enumsortorder)"
    "   FROM pg_enum WHERE enumtypid IN (b.oid, b.typelem, e.typbasetype)),"
    " nullif(nullif(attcollation, 0), 100)::regcollation, relkind IN ('v', 'm'),"
    " obj_description(c.oid, 'pg_class'), col_description(c.oid, attnum)"
    " FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT "
    "attisdropped"
    " LEFT JOIN LATERAL (WITH RECURSIVE b AS ("
    "     SELECT oid, atttypmod AS typmod, typbasetype, typtypmod, typelem FROM pg_type WHERE oid "
    "= atttypid"
    "     UNION ALL SELECT t.oid, b.typtypmod, t.typbasetype, t.typtypmod, t.typelem"
    "     FROM b, LATERAL (SELECT * FROM pg_type WHERE oid = b.typbasetype OFFSET 0) t)"
    "   SELECT * FROM b WHERE typbasetype = 0) b ON true"
    " LEFT JOIN LATERAL (SELECT * FROM pg_type WHERE oid = b.typelem OFFSET 0) e ON true"
    " WHERE c.oid = to_regclass(:table) AND relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY attnum";

/* A target does as well with bigint for any integer, and with the usual spelling of the rest. */
static gboolean
is_worth_keeping (Oid oid, gboolean is_domain)
{
  return is_domain || mr_postgresql_get_kind (oid) == MR_KIND_NULL || oid == MR_OID_JSONB
         || oid == MR_OID_BPCHAR || oid == MR_OID_INTERVAL;
}

/* Returns: (transfer full) (nullable): without the control characters that XML cannot hold. */
static char *
dup_comment (const PGresult *rows, int row, int column)
{
  char *text = PQgetisnull (rows, row, column) ? NULL : g_strdup (PQgetvalue (rows, row, column));

  for (char *c = text; c != NULL && *c != '\0'; c++)
    if (g_ascii_iscntrl (*c) && *c != '\n' && *c != '\t')
      *c = ' ';
  return text;
}

static MrColumn *
read_column (const PGresult *rows, int row, const MrDatastore *known)
{
  Oid oid = (Oid) g_ascii_strtoull (PQgetvalue (rows, row, COLUMN_OID), NULL, 10);
  int typmod = (int) g_ascii_strtoll (PQgetvalue (rows, row, COLUMN_TYPMOD), NULL, 10);
  MrColumn *column =
      mr_column_new (PQgetvalue (rows, row, COLUMN_NAME), mr_postgresql_get_type (oid, typmod));
  const MrColumn *before = mr_datastore_find_column (known, column->name);
  const char *type = PQgetvalue (rows, row, COLUMN_TYPE);
  const char *base = PQgetvalue (rows, row, COLUMN_BASE);
  gboolean is_domain = !g_str_equal (type, base);
  GString *native = g_string_new (type);

  column->required = is_true (rows, row, COLUMN_REQUIRED);
  column->description = dup_comment (rows, row, COLUMN_COMMENT);
  column->declared = before != NULL && before->declared;
  if (column->declared)
    column->type = before->type;
  if (is_worth_keeping (oid, is_domain))
    g_string_prepend (native, MR_POSTGRESQL_KEPT);
  if (is_domain)
    g_string_append_printf (native, " DOMAIN OF %s", base);
  if (!PQgetisnull (rows, row, COLUMN_LABELS))
    g_string_append_printf (native, " ENUM (%s)", PQgetvalue (rows, row, COLUMN_LABELS));
  if (!PQgetisnull (rows, row, COLUMN_COLLATION))
    g_string_append_printf (native, " COLLATE %s", PQgetvalue (rows, row, COLUMN_COLLATION));
  column->native = g_string_free (native, FALSE);
  return column;
}

/* Returns: (transfer full): cell @column of the rows from @start on that have the same first cell.
 */
static GStrv
dup_group (const PGresult *rows, int start, int column)
{
  g_autoptr (GStrvBuilder) cells = g_strv_builder_new ();

  for (int i = start;
       i < PQntuples (rows) && g_str_equal (PQgetvalue (rows, i, 0), PQgetvalue (rows, start, 0));
       i++)
    g_strv_builder_add (cells, PQgetvalue (rows, i, column));
  return g_strv_builder_end (cells);
}

/* Millrace's own index comes first, then the primary key, then a unique index that admits no two
 * NULLs. No index covers the tables that inherit from this one, whose rows it shows too. One with
 * a collation of its own may admit values that their column takes for equal. */
static gboolean
read_key (MrPostgresql *self, const char *name, MrDatastore *table, GError **error)
{
  g_autoptr (PGresult) rows = mr_postgresql_fetch (
      self, error,
      "SELECT indexrelid, attname FROM pg_index JOIN pg_class x ON x.oid = indexrelid"
      " JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])"
      " WHERE indrelid = to_regclass(:table) AND indisunique AND indisvalid"
      " AND indpred IS NULL AND indexprs IS NULL"
      " AND (indnullsnotdistinct OR NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid"
      "   AND attnum = ANY (indkey[0:indnkeyatts - 1]) AND NOT attnotnull))"
      " AND (x.relkind = 'I' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = indrelid))"
      " AND (x.relname ~ '^" MR_POSTGRESQL_KEY_PREFIX "' OR NOT EXISTS ("
      "   SELECT FROM unnest(indkey::int2[], indcollation::oid[]) AS u (number, used)"
      "   JOIN pg_attribute a ON a.attrelid = indrelid AND a.attnum = number"
      "   JOIN pg_collation l ON l.oid = a.attcollation AND l.oid <> used"
      "   WHERE NOT collisdeterministic))"
      " ORDER BY x.relname !~ '^" MR_POSTGRESQL_KEY_PREFIX
      "', NOT indisprimary, indnkeyatts, x.relname,"
      " array_position(indkey, attnum)",
      "table", name, NULL);
  g_auto (GStrv) key = rows != NULL ? dup_group (rows, 0, 1) : NULL;
  g_autofree char *list = NULL;

  if (rows == NULL)
    return FALSE;
  list = mr_name_list_format ((const char *const *) key);
  mr_properties_set (table->object.properties, "key", key[0] != NULL ? list : NULL);
  return TRUE;
}

/* A key into a partitioned table comes with one more for each partition. */
static gboolean
read_references (MrPostgresql *self, const char *name, MrDatastore *table, GError **error)
{
  g_autoptr (PGresult) rows = mr_postgresql_fetch (
      self, error,
      "SELECT k.oid, a.attname, r.attname, nspname, relname, pg_table_is_visible(c.oid),"
      " confdeltype NOT IN ('a', 'r')"
      " FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid"
      " JOIN pg_namespace n ON n.oid = relnamespace"
      " CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS p (own, other, place)"
      " JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = own"
      " JOIN pg_attribute r ON r.attrelid = confrelid AND r.attnum = other"
      " WHERE conrelid = to_regclass(:table) AND contype = 'f' AND NOT (conparentid <> 0 AND "
      "relispartition)"
      " ORDER BY conname, k.oid, place",
      "table", name, NULL);
  g_autofree char *connection = mr_datastore_dup_connection (table);

  g_ptr_array_set_size (table->references, 0);
  for (int start = 0; rows != NULL && start < PQntuples (rows);)
    {
      g_auto (GStrv) columns = dup_group (rows, start, 1);
      g_auto (GStrv) referenced = dup_group (rows, start, 2);
      g_autofree char *resource = dup_resource (rows, start, 3);
      g_autofree char *parent = g_strconcat (connection, ".", resource, NULL);
      MrReference *reference = mr_reference_new ((const char *const *) columns, parent,
                                                 (const char *const *) referenced);

      reference->acts = *PQgetvalue (rows, start, 6) == 't';
      g_ptr_array_add (table->references, reference);
      start += (int) g_strv_length (columns);
    }
  return rows != NULL;
}

/* The server would look up a long name by its first bytes. */
static char *
quote_table (const MrDatastore *table, GError **error)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *schema = NULL;
  g_autofree char *name = mr_resource_split (resource, &schema);

  if (MAX (strlen (name), schema != NULL ? strlen (schema) : 0) > MR_POSTGRESQL_LONGEST_NAME)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("The name of “%s” is longer than the %d bytes that PostgreSQL allows. "
                            "Give it a shorter one."),
                         table->object.name, MR_POSTGRESQL_LONGEST_NAME);
  return mr_postgresql_table_name (resource, MR_TABLE_USER);
}

char *
mr_postgresql_fingerprint (MrSession *session, const MrDatastore *table)
{
  g_autofree char *name = quote_table (table, NULL);
  g_autoptr (PGresult) rows = name != NULL ? mr_postgresql_fetch ((MrPostgresql *) session, NULL,
                                                                  versions_sql, "table", name, NULL)
                                           : NULL;

  return rows != NULL && PQntuples (rows) > 0 ? g_strdup (PQgetvalue (rows, 0, 0)) : NULL;
}

MrDatastore *
mr_postgresql_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                        GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  g_autofree char *name = quote_table (known, error);
  g_autoptr (PGresult) rows =
      name != NULL && mr_postgresql_notice_table (self, name, error)
          ? mr_postgresql_fetch (self, error, columns_sql, "table", name, NULL)
          : NULL;
  g_autoptr (MrDatastore) table = NULL;
  g_autofree char *comment = NULL;

  if (rows == NULL || (PQntuples (rows) == 0 && !mr_postgresql_fail_no_table (self, known, error)))
    return NULL;
  table = mr_object_copy (known);
  mr_properties_set (table->object.properties, "view",
                     is_true (rows, 0, TABLE_IS_VIEW) ? "true" : NULL);
  comment = dup_comment (rows, 0, TABLE_COMMENT);
  if (mr_object_get (table, "description") == NULL)
    mr_properties_set (table->object.properties, "description", comment);
  g_ptr_array_set_size (table->columns, 0);
  for (int i = 0; i < PQntuples (rows) && !PQgetisnull (rows, i, COLUMN_NAME); i++)
    g_ptr_array_add (table->columns, read_column (rows, i, known));
  return read_key (self, name, table, error) && read_references (self, name, table, error)
             ? g_steal_pointer (&table)
             : NULL;
}

/* An index on an expression, or with a WHERE clause, may depend on any column. */
GStrv
mr_postgresql_list_unique_columns (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autoptr (PGresult) rows = mr_postgresql_fetch (
      (MrPostgresql *) session, error,
      "SELECT '', attname FROM pg_attribute WHERE attrelid = to_regclass(:table) AND attnum > 0"
      " AND NOT attisdropped AND EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid"
      "   AND (indisunique OR indisexclusion) AND (attnum = ANY (indkey[0:indnkeyatts - 1])"
      "     OR indpred IS NOT NULL OR indexprs IS NOT NULL)) ORDER BY attnum",
      "table", name, NULL);

  return rows != NULL ? dup_group (rows, 0, 1) : NULL;
}
