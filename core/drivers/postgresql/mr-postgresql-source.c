/* What capturing the changes of a table must know of it. */
#include "drivers/mr-resource.h"
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-session.h"

/* With a prefix and a hash, this much of a name fits into PostgreSQL's 63 bytes. */
#define TAG_LETTERS 36

enum
{
  TABLE_SCHEMA,
  TABLE_NAME,
  TABLE_IS_WHOLE,
  TABLE_BY_ROW,
  TABLE_NOTIFIES,
  COLUMN_NAME,
  COLUMN_CAST,
  COLUMN_IS_STYLED,
};

/* Triggers do not see all that happens to foreign tables, to unlogged ones, which a crash empties,
 * or to the rows that a policy shows. Statement triggers do not fire for writes through a parent or
 * by a subscription. And a transaction that has notified cannot be prepared. */
static const char source_sql[] =
    "WITH RECURSIVE tree (id) AS (SELECT to_regclass(:table)::oid"
    "   UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)"
    " SELECT nspname, relname, NOT row_security_active(c.oid) AND NOT EXISTS ("
    "   SELECT FROM tree JOIN pg_class ON oid = id"
    "   WHERE relkind NOT IN ('r', 'p') OR relpersistence <> 'p'),"
    " EXISTS (SELECT FROM tree JOIN pg_inherits ON inhrelid = id WHERE inhparent NOT IN (TABLE "
    "tree))"
    "   OR EXISTS (SELECT FROM tree JOIN pg_subscription_rel ON srrelid = id),"
    " current_setting('max_prepared_transactions') = '0', attname,"
    " CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod)"
    "   ELSE format_type(atttypid, atttypmod) END,"
    " atttypid <> ALL ('{int2,int4,int8,numeric,text,varchar,bpchar,uuid,bool}'::regtype[])"
    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid"
    " WHERE c.oid = to_regclass(:table) ORDER BY attnum";

static gboolean
is_true (const PGresult *rows, int row, int column)
{
  return *PQgetvalue (rows, row, column) == 't';
}

/* Returns: (transfer full): the columns of the key of @found, unless one may be NULL. */
static GPtrArray *
list_identity (const MrDatastore *table, const MrDatastore *found)
{
  GPtrArray *identity = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  g_auto (GStrv) key = mr_datastore_dup_key (found);

  for (guint i = 0; key[i] != NULL; i++)
    {
      const MrColumn *column = mr_datastore_find_column (found, key[i]);
      const MrColumn *known = mr_datastore_find_column (table, key[i]);

      if (!column->required)
        {
          g_ptr_array_set_size (identity, 0);
          break;
        }
      g_ptr_array_add (
          identity,
          mr_column_copy (known != NULL && g_str_equal (known->name, key[i]) ? known : column));
    }
  return identity;
}

/* Returns: (transfer full): a part of names that needs no quotes, and is this table's alone. */
static char *
dup_tag (const char *qualified, const char *name)
{
  g_autofree char *letters = g_ascii_strdown (name, -1);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, qualified, -1);

  return g_strdup_printf ("%.*s_%.10s", TAG_LETTERS,
                          g_strcanon (letters, G_CSET_a_2_z G_CSET_DIGITS, '_'), hash);
}

/* A journal's entry holds the identity, or else the whole row. */
static void
add_cells (GVariantDict *details, const PGresult *rows, const GPtrArray *identity)
{
  GVariantBuilder cells = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  gboolean styled = FALSE;

  for (int i = 0; i < PQntuples (rows); i++)
    {
      const char *title = PQgetvalue (rows, i, COLUMN_NAME);
      gboolean wanted = identity->len == 0;
      g_autofree char *name = NULL;

      for (guint k = 0; k < identity->len; k++)
        wanted |= g_str_equal (mr_column_get_name (identity->pdata[k]), title);
      if (!wanted)
        continue;
      name = mr_dialect_quote_name (mr_dialect_postgresql (), title);
      g_variant_builder_add_parsed (&cells, "{'name': <%s>, 'title': <%s>, 'cast': <%s>}", name,
                                    title, PQgetvalue (rows, i, COLUMN_CAST));
      styled |= is_true (rows, i, COLUMN_IS_STYLED);
    }
  g_variant_dict_insert_value (details, "cells", g_variant_builder_end (&cells));
  g_variant_dict_insert (details, "styled", "b", styled);
}

static GVariant *
dup_details (const PGresult *rows, const GPtrArray *identity)
{
  const char *schema = PQgetvalue (rows, 0, TABLE_SCHEMA);
  const char *name = PQgetvalue (rows, 0, TABLE_NAME);
  g_autofree char *qualified = mr_resource_join (schema, name);
  g_autofree char *bare = mr_resource_join (NULL, name);
  g_autofree char *relation = mr_resource_quote (mr_dialect_postgresql (), qualified);
  g_autofree char *quoted = mr_dialect_quote_name (mr_dialect_postgresql (), name);
  g_autofree char *tag = dup_tag (qualified, name);
  GVariantDict details = G_VARIANT_DICT_INIT (NULL);

  g_variant_dict_insert (&details, "name", "s", qualified);
  g_variant_dict_insert (&details, "short_name", "s", bare);
  g_variant_dict_insert (&details, "relation", "s", relation);
  g_variant_dict_insert (&details, "short_relation", "s", quoted);
  g_variant_dict_insert (&details, "tag", "s", tag);
  g_variant_dict_insert (&details, "by_row", "b", is_true (rows, 0, TABLE_BY_ROW));
  g_variant_dict_insert (&details, "notifies", "b", is_true (rows, 0, TABLE_NOTIFIES));
  add_cells (&details, rows, identity);
  return g_variant_ref_sink (g_variant_dict_end (&details));
}

MrSourceFacts *
mr_postgresql_describe_source (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autoptr (MrDatastore) found = mr_postgresql_describe (session, table, FALSE, error);
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autoptr (PGresult) rows = found != NULL ? mr_postgresql_fetch ((MrPostgresql *) session, error,
                                                                   source_sql, "table", name, NULL)
                                            : NULL;
  MrSourceFacts *facts;

  if (rows == NULL)
    return NULL;
  facts = g_new0 (MrSourceFacts, 1);
  facts->identity = list_identity (table, found);
  if (PQntuples (rows) > 0 && is_true (rows, 0, TABLE_IS_WHOLE))
    facts->details = dup_details (rows, facts->identity);
  return facts;
}
