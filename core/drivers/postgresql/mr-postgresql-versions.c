/* Telling that tables have changed their shape. PostgreSQL counts no such changes, so a session
 * keeps a fingerprint of each table that it has described. */
#include "drivers/postgresql/mr-postgresql-session.h"

/* Each lookup is by index, so the cost follows the tables asked about and not the catalog. */
static const char fingerprints_sql[] =
    "SELECT name, (SELECT sum(hashtextextended(concat(t, ' ',"
    "   ARRAY(SELECT (attnum, attname, atttypid, atttypmod, attnotnull, attcollation) FROM "
    "pg_attribute"
    "     WHERE attrelid = t AND attnum > 0 ORDER BY attnum),"
    "   ARRAY(SELECT (oid, tgenabled) FROM pg_trigger WHERE tgrelid = t ORDER BY tgname),"
    "   (SELECT sum(indexrelid::bigint) FROM pg_index WHERE indrelid = t AND indisunique),"
    "   (SELECT relreplident FROM pg_class WHERE oid = t),"
    "   ARRAY(SELECT xmin FROM pg_rewrite WHERE ev_class = t ORDER BY rulename)), 0))"
    "  FROM (WITH RECURSIVE tree (t) AS (SELECT to_regclass(name)::oid"
    "    UNION ALL SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = t)) FROM "
    "tree)"
    "   TABLE tree) tree)"
    " FROM unnest((SELECT CAST(:names AS text[]))) AS name";

static void
append_element (GString *array, const char *text)
{
  g_string_append (array, array->len > 1 ? ",\"" : "\"");
  for (; *text != '\0'; text++)
    {
      if (*text == '"' || *text == '\\')
        g_string_append_c (array, '\\');
      g_string_append_c (array, *text);
    }
  g_string_append_c (array, '"');
}

static gboolean
take_fingerprints (MrPostgresql *self, const char *const *names, GError **error)
{
  g_autoptr (GString) array = g_string_new ("{");
  g_autoptr (PGresult) rows = NULL;

  for (; *names != NULL; names++)
    append_element (array, *names);
  g_string_append_c (array, '}');
  rows = mr_postgresql_fetch (self, error, fingerprints_sql, "names", array->str, NULL);
  for (int i = 0; rows != NULL && i < PQntuples (rows); i++)
    {
      const char *before = g_hash_table_lookup (self->fingerprints, PQgetvalue (rows, i, 0));

      if (g_strcmp0 (before, PQgetvalue (rows, i, 1)) == 0)
        continue;
      self->versions.schema += before != NULL;
      g_hash_table_insert (self->fingerprints, g_strdup (PQgetvalue (rows, i, 0)),
                           g_strdup (PQgetvalue (rows, i, 1)));
    }
  return rows != NULL;
}

gboolean
mr_postgresql_notice_table (MrPostgresql *self, const char *name, GError **error)
{
  return g_hash_table_contains (self->fingerprints, name)
         || take_fingerprints (self, (const char *const[]){ name, NULL }, error);
}

/* Nothing quick says that no row has changed, so the data always counts as new. */
gboolean
mr_postgresql_get_versions (MrSession *session, MrVersions *out_versions, GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  g_autofree gpointer *names = g_hash_table_get_keys_as_array (self->fingerprints, NULL);

  if (names[0] != NULL && !take_fingerprints (self, (const char *const *) names, error))
    return FALSE;
  self->versions.data++;
  *out_versions = self->versions;
  return TRUE;
}
