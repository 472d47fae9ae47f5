#include "drivers/postgresql/mr-postgresql-spread.h"

#include "drivers/postgresql/mr-postgresql-value.h"

/* Three server processes take rows about as quickly as Millrace can give them. */
#define MOST_STREAMS 3
/* The connections that the streams must leave to others. */
#define SPARE "10"
/* The id of the table follows. Its transaction holds a lock on that for as long as it lives. */
#define TWIN "mr_unfinished_"
#define WITNESS_PATIENCE (250 * G_TIME_SPAN_MILLISECOND)
#define WITNESS_PAUSE (5 * G_TIME_SPAN_MILLISECOND)

struct _MrPostgresqlSpread
{
  MrPostgresql *session;
  GPtrArray *streams; /* MrPostgresql */
  guint n_sent;
  gboolean binary;
  char *table, *twin; /* in SQL */
  char *bare_name;    /* of the table, without its schema */
};

enum
{
  TWIN_NAME,
  TWIN_BARE_NAME,
  TWIN_COLUMNS,
};

/* Gives a row if the table is empty, nothing is attached to it, and nobody would hear of a twin:
 * no standby, publication or event trigger. A pooler may have no further connections to give, and
 * with a minimal log, one stream writes none. */
static const char design_twin[] =
    "SELECT format('%I." TWIN "%s', nspname, c.oid), quote_ident(relname),"
    " (SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),"
    "   ' COLLATE ' || nullif(attcollation, 0)::regcollation,"
    "   CASE WHEN attnotnull THEN ' NOT NULL' END), ', ' ORDER BY attnum)"
    "  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)"
    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " WHERE c.oid = to_regclass(:table) AND pg_relation_size(c.oid) = 0"
    " AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass"
    "   AND refobjid = c.oid AND deptype <> 'i')"
    " AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)"
    " AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = c.oid)"
    " AND NOT EXISTS (SELECT FROM pg_seclabel WHERE objoid = c.oid)"
    " AND NOT EXISTS (SELECT FROM pg_event_trigger)"
    " AND NOT EXISTS (SELECT FROM pg_publication WHERE puballtables)"
    " AND NOT EXISTS (SELECT FROM pg_publication_namespace WHERE pnnspid = n.oid)"
    " AND NOT EXISTS (SELECT FROM pg_stat_get_wal_senders() s, pg_stat_get_activity(s.pid) a"
    "   WHERE a.datid IS NULL)"
    " AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database())"
    " AND current_setting('wal_level') <> 'minimal'"
    " AND current_setting('transaction_isolation') = 'read committed'"
    " AND pg_backend_pid()::text = :process"
    " AND (SELECT rolconnlimit FROM pg_roles WHERE rolname = session_user) < 0"
    " AND (SELECT datconnlimit FROM pg_database WHERE datname = current_database()) < 0"
    " AND (SELECT count(*) FROM pg_stat_get_activity(NULL) WHERE datid IS NOT NULL)"
    "  + " G_STRINGIFY (MOST_STREAMS) " + " SPARE " <= current_setting('max_connections')::int"
                                      "  - current_setting('superuser_reserved_connections')::int";

/* A module may have given the table more than its columns. Only those options of a column count
 * that users set, as a server may add others that differ from table to table. */
static const char compare_twin[] =
    "SELECT FROM (SELECT concat((relkind, relpersistence, relowner, relacl, reloptions, relam,"
    "   reltablespace, relreplident, relrowsecurity, relforcerowsecurity, reloftype), ARRAY("
    "  SELECT (attname, atttypid, atttypmod, attcollation, attnotnull, attstorage, attcompression,"
    "   attacl, attstattarget, ARRAY(SELECT o FROM unnest(attoptions) o WHERE o ^@ 'n_distinct'))"
    "  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)) AS design"
    " FROM pg_class c WHERE oid IN (to_regclass(:table), to_regclass(:twin))) d"
    " GROUP BY design HAVING count(*) = 2";

/* The transactions of other users that have a snapshot. */
static const char list_snapshots[] =
    "SELECT pg_stat_clear_snapshot();"
    " SELECT coalesce(array_agg(virtualxid), '{}') FROM pg_locks l"
    " WHERE locktype = 'virtualxid' AND granted AND pid <> pg_backend_pid()"
    " AND virtualxid <> ALL (CAST(:except AS text[]))"
    " AND (CAST(:among AS text[]) IS NULL OR virtualxid = ANY (CAST(:among AS text[])))"
    " AND (SELECT backend_xmin IS NOT NULL AND usesysid IS NOT NULL AND datid ="
    "   (SELECT oid FROM pg_database WHERE datname = current_database())"
    "  FROM pg_stat_get_activity(l.pid))";

/* A twin is dropped by the name that was listed, which it loses if its load commits meanwhile. */
void
mr_postgresql_sweep (MrPostgresql *session)
{
  mr_postgresql_tidy (
      session,
      "DO $$ DECLARE twin text; BEGIN FOR twin IN SELECT format('%I.%I', nspname, relname)"
      " FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
      " WHERE relname ~ '^" TWIN "[0-9]+$' AND relkind = 'r' AND pg_has_role(relowner, 'USAGE')"
      " AND NOT EXISTS (SELECT FROM pg_locks WHERE '" TWIN "' || relation = relname"
      "  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"
      " LOOP EXECUTE 'DROP TABLE IF EXISTS ' || twin; END LOOP; END $$");
}

static void
close_stream (gpointer data)
{
  MrPostgresql *stream = data;

  if (PQtransactionStatus (stream->conn) == PQTRANS_ACTIVE)
    PQclear (mr_postgresql_settle (stream, NULL, -1));
  mr_session_close (&stream->session);
}

void
mr_postgresql_spread_free (MrPostgresqlSpread *self)
{
  g_ptr_array_unref (self->streams);
  g_free (self->table);
  g_free (self->twin);
  g_free (self->bare_name);
  g_free (self);
}

static gboolean
connect_streams (MrPostgresqlSpread *self)
{
  const MrSession *own = &self->session->session;

  while (self->streams->len < MOST_STREAMS)
    {
      MrSession *stream =
          own->driver->open (own->location, MR_ACCESS_WRITE, own->cancellable, NULL);

      if (stream == NULL)
        break;
      g_ptr_array_add (self->streams, stream);
    }
  return self->streams->len > 1;
}

/* A table that others can see is not new, and may have readers. */
static gboolean
create_twin (MrPostgresqlSpread *self, const char *columns)
{
  MrPostgresql *first = self->streams->pdata[0];
  g_autoptr (PGresult) unseen = mr_postgresql_fetch (
      first, NULL, "SELECT WHERE to_regclass(:table) IS NULL", "table", self->table, NULL);
  g_autoptr (PGresult) same = NULL;

  if (PQntuples (unseen) == 0)
    return FALSE;
  self->session->has_twins = TRUE;
  if (!mr_postgresql_run (first, NULL, "SET synchronous_commit = off; CREATE TABLE %s (%s)",
                          self->twin, columns))
    return FALSE;
  same = mr_postgresql_fetch (self->session, NULL, compare_twin, "table", self->table, "twin",
                              self->twin, NULL);
  return PQntuples (same) > 0;
}

/* The load's own commit comes later in the log, and so makes those of the streams durable. */
static gboolean
start_streams (MrPostgresqlSpread *self, const char *clause)
{
  static const char header[MR_POSTGRESQL_COPY_HEADER_SIZE] = MR_POSTGRESQL_COPY_SIGNATURE;
  g_autofree char *sql =
      g_strdup_printf ("SET LOCAL synchronous_commit = off; COPY %s %s", self->twin, clause);

  for (guint i = 0; i < self->streams->len; i++)
    {
      MrPostgresql *stream = self->streams->pdata[i];

      if (!mr_postgresql_start_copy (stream, sql, NULL)
          || (self->binary && PQputCopyData (stream->conn, header, sizeof header) <= 0))
        return FALSE;
    }
  return TRUE;
}

MrPostgresqlSpread *
mr_postgresql_spread_new (MrPostgresql *session, const char *table, const char *clause,
                          gboolean binary)
{
  g_autofree char *process = g_strdup_printf ("%d", PQbackendPID (session->conn));
  g_autoptr (PGresult) design =
      mr_postgresql_fetch (session, NULL, design_twin, "table", table, "process", process, NULL);
  MrPostgresqlSpread *self;

  if (PQntuples (design) == 0)
    return NULL;
  self = g_new (MrPostgresqlSpread, 1);
  *self = (MrPostgresqlSpread){
    .session = session,
    .streams = g_ptr_array_new_with_free_func (close_stream),
    .binary = binary,
    .table = g_strdup (table),
    .twin = g_strdup (PQgetvalue (design, 0, TWIN_NAME)),
    .bare_name = g_strdup (PQgetvalue (design, 0, TWIN_BARE_NAME)),
  };
  if (!connect_streams (self) || !create_twin (self, PQgetvalue (design, 0, TWIN_COLUMNS))
      || !start_streams (self, clause))
    g_clear_pointer (&self, mr_postgresql_spread_free);
  return self;
}

static gboolean
settle_stream (MrPostgresql *stream, GError **error)
{
  g_autoptr (PGresult) result = mr_postgresql_settle (stream, NULL, -1);

  return !mr_postgresql_has_failed (result) || mr_postgresql_explain (stream, result, error);
}

gboolean
mr_postgresql_spread_send (MrPostgresqlSpread *self, const GString *rows, GError **error)
{
  MrPostgresql *stream = self->streams->pdata[self->n_sent++ % self->streams->len];

  return (PQputCopyData (stream->conn, rows->str, (int) rows->len) > 0
          && mr_postgresql_flush (stream))
         || (settle_stream (stream, error) && mr_postgresql_explain (stream, NULL, error));
}

/* Failures to send show when the stream is settled. */
static gboolean
commit_streams (MrPostgresqlSpread *self, GError **error)
{
  for (guint i = 0; i < self->streams->len; i++)
    {
      MrPostgresql *stream = self->streams->pdata[i];

      if (self->binary)
        PQputCopyData (stream->conn, "\xff\xff", 2);
      PQputCopyEnd (stream->conn, NULL);
    }
  for (guint i = 0; i < self->streams->len; i++)
    if (!settle_stream (self->streams->pdata[i], error))
      return FALSE;
  return TRUE;
}

/* Returns: (transfer full): an array in SQL. So are @except, and @among, which may be NULL. */
static char *
find_snapshots (MrPostgresqlSpread *self, const char *except, const char *among, GError **error)
{
  g_autoptr (PGresult) found = mr_postgresql_fetch (self->session, error, list_snapshots, "except",
                                                    except, "among", among, NULL);

  return found != NULL ? g_strdup (PQgetvalue (found, 0, 0)) : NULL;
}

/* A snapshot that was taken between the streams' commits would show a part of the twin's rows. Any
 * that is not among the @earlier ones may be such. Returns: (transfer full): those that stay. */
static char *
outwait_witnesses (MrPostgresqlSpread *self, const char *earlier, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + WITNESS_PATIENCE;
  char *left = find_snapshots (self, earlier, NULL, error);

  while (left != NULL && !g_str_equal (left, "{}") && g_get_monotonic_time () < deadline)
    {
      g_autofree char *among = left;

      g_usleep (WITNESS_PAUSE);
      left = find_snapshots (self, earlier, among, error);
    }
  return left;
}

gboolean
mr_postgresql_spread_finish (MrPostgresqlSpread *self, GError **error)
{
  g_autofree char *earlier = find_snapshots (self, "{}", NULL, error);
  g_autofree char *witnesses = NULL;

  if (earlier == NULL || !commit_streams (self, error)
      || (witnesses = outwait_witnesses (self, earlier, error)) == NULL)
    return FALSE;
  if (!g_str_equal (witnesses, "{}"))
    return mr_postgresql_run (self->session, error, "INSERT INTO %s TABLE %s; DROP TABLE %s",
                              self->table, self->twin, self->twin);
  return mr_postgresql_run (self->session, error, "DROP TABLE %s; ALTER TABLE %s RENAME TO %s",
                            self->table, self->twin, self->bare_name);
}
