#include "drivers/postgresql/mr-postgresql-survey.h"

#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-publication.h"
#include "drivers/postgresql/mr-postgresql-value.h"

enum
{
  SURVEY_SLOT,
  SURVEY_CONFIRMED,
  SURVEY_APPLIED,
  SURVEY_REACHED,
  SURVEY_SHAPE,
  SURVEY_IS_PUBLISHED,
  SURVEY_LEAVES,
  SURVEY_TYPES,
  SURVEY_DOMAINS,
  SURVEY_MONEY_SCALE,
};

/* The transaction that last wrote a column's entry shows a rewrite of its values, even to the same
 * type. Entries that were removed and made again have other ids. */
static const char survey[] =
    "WITH wanted (n, id, name, kind) AS (SELECT n, to_regclass(t)::oid, name, kind"
    "  FROM (VALUES %s) v (n, t, name, kind)),"
    " part AS (SELECT w.n, c.oid, c.relkind, h.xmin::text AS attached, ("
    "   SELECT min(r.oid) FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid"
    "   WHERE p.pubname = '" MR_POSTGRESQL_PUBLICATION "' AND r.prrelid IN (c.oid, w.id)"
    "   AND r.prqual IS NULL AND r.prattrs IS NULL) AS published"
    "  FROM (SELECT DISTINCT n, id FROM wanted) w, unnest(ARRAY(SELECT relid::oid"
    "   FROM pg_partition_tree(w.id) WHERE relid <> w.id) || w.id) m (id)"
    "  JOIN pg_class c ON c.oid = m.id LEFT JOIN pg_inherits h ON m.id IN (h.inhrelid, h.inhparent)"
    "  WHERE c.relkind <> 'p'),"
    " used AS (SELECT w.*, a.attnum, a.xmin::text AS written, a.atttypid, (SELECT "
    "string_agg(enumlabel,"
    "   ' ' ORDER BY e.oid) FROM pg_enum e WHERE enumtypid IN (t.oid, t.typelem, t.typbasetype))"
    "  FROM wanted w LEFT JOIN pg_attribute a ON a.attrelid = w.id AND a.attname = w.name::name"
    "  LEFT JOIN pg_type t ON t.oid = a.atttypid)"
    " SELECT r.slot_name, r.confirmed_flush_lsn, s.applied, s.reached,"
    " left(encode(sha256(convert_to(concat((SELECT string_agg(p::text, '' ORDER BY p) FROM part p),"
    "  (SELECT string_agg(u::text, '' ORDER BY u.n, u.attnum) FROM used u),"
    "  (SELECT xmin FROM pg_publication WHERE pubname = '" MR_POSTGRESQL_PUBLICATION "')),"
    "  'UTF8')), 'hex'), 16),"
    " NOT EXISTS (SELECT FROM part WHERE published IS NULL),"
    " (SELECT string_agg(oid || ' ' || n, ' ') FROM part),"
    " (SELECT string_agg(DISTINCT atttypid || ' ' || kind, ' ') FROM used),"
    " (SELECT string_agg(oid || ' ' || typbasetype, ' ') FROM pg_type WHERE typtype = 'd'"
    "  AND EXISTS (SELECT FROM used WHERE atttypid > 10000)),"
    " scale(0::money::numeric)"
    " FROM (SELECT) one LEFT JOIN " MR_POSTGRESQL_SUBSCRIBERS " s ON s.id = %s"
    " LEFT JOIN pg_replication_slots r ON r.slot_name = " MR_POSTGRESQL_SLOT
    " AND r.wal_status <> 'lost'";

char *
mr_postgresql_survey_write (const MrLogRequest *request)
{
  g_autoptr (GString) wanted = g_string_new (NULL);
  g_autofree char *subscriber = mr_postgresql_quote_text (request->subscriber);

  for (guint t = 0; t < request->n_tables; t++)
    {
      const GPtrArray *columns = request->tables[t].columns;
      g_autofree char *name = mr_postgresql_dup_table_name (request->tables[t].datastore);
      g_autofree char *table = mr_postgresql_quote_text (name);

      for (guint i = 0; i < columns->len; i++)
        {
          const MrColumn *column = columns->pdata[i];
          g_autofree char *title = mr_postgresql_quote_text (column->name);

          g_string_append_printf (wanted, "%s(%u, %s, %s, %u)", wanted->len > 0 ? ", " : "", t,
                                  table, title, column->type.kind);
        }
    }
  return g_strdup_printf (survey, wanted->str, subscriber);
}

/* Takes two numbers from *@text. */
static gboolean
take_pair (char **text, guint *out_first, guint *out_second)
{
  if (**text == '\0')
    return FALSE;
  *out_first = (guint) g_ascii_strtoull (*text, text, 10);
  *out_second = (guint) g_ascii_strtoull (*text, text, 10);
  return TRUE;
}

static void
read_pairs (char *text, GHashTable *table)
{
  g_hash_table_remove_all (table);
  for (guint key, value; take_pair (&text, &key, &value);)
    g_hash_table_insert (table, GUINT_TO_POINTER (key), GUINT_TO_POINTER (value));
}

static gboolean
are_binary (char *types)
{
  for (guint type, kind; take_pair (&types, &type, &kind);)
    if (mr_postgresql_get_kind (type) != kind)
      return FALSE;
  return TRUE;
}

gboolean
mr_postgresql_survey_read (const PGresult *result, MrPostgresqlChanges *changes,
                           MrPostgresqlSurvey *out_survey, GError **error)
{
  const char *shape = changes->position.shape;

  *out_survey = (MrPostgresqlSurvey){
    PQgetvalue (result, 0, SURVEY_SLOT),
    mr_postgresql_parse_lsn (PQgetvalue (result, 0, SURVEY_CONFIRMED)),
    PQgetvalue (result, 0, SURVEY_APPLIED),
    mr_postgresql_parse_lsn (PQgetvalue (result, 0, SURVEY_REACHED)),
    PQgetvalue (result, 0, SURVEY_SHAPE),
    are_binary (PQgetvalue (result, 0, SURVEY_TYPES)),
  };
  if (out_survey->confirmed == 0 || out_survey->reached < out_survey->confirmed)
    return mr_fail (error, MR_ERROR_GAP,
                    _ ("the replication slot of “%s”, or its place there, was lost"),
                    changes->connection);
  if (!mr_postgresql_is (result, 0, SURVEY_IS_PUBLISHED)
      || (shape != NULL && !g_str_equal (shape, out_survey->shape)))
    return mr_fail (error, MR_ERROR_GAP,
                    _ ("a table of “%s” was altered, or its partitions or its publication were"),
                    changes->connection);
  read_pairs (PQgetvalue (result, 0, SURVEY_LEAVES), changes->leaves);
  read_pairs (PQgetvalue (result, 0, SURVEY_DOMAINS), changes->domains);
  changes->money_scale =
      (guint) g_ascii_strtoull (PQgetvalue (result, 0, SURVEY_MONEY_SCALE), NULL, 10);
  return TRUE;
}
