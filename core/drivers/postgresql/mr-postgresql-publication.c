#include "drivers/postgresql/mr-postgresql-publication.h"

#include "base/mr-names.h"
#include "drivers/postgresql/mr-postgresql-ask.h"

#define PUBLICATION MR_POSTGRESQL_PUBLICATION
#define SUBSCRIBERS MR_POSTGRESQL_SUBSCRIBERS
/* The tables whose replica identity Millrace made FULL, and what it was. */
#define ALTERED "millrace.mr_log_identity"
#define BOUND_LOG "ALTER SYSTEM SET max_slot_wal_keep_size = '20GB'; SELECT pg_reload_conf();"
#define UNPUBLISHABLE                                                                              \
  _ ("Publishing %s would stop its updates, as its replica identity would hold a generated "       \
     "column.")
#define GUARD "millrace_keep_writable"

/* A lock that is waited for holds up the application's own statements, which queue behind it. */
#define BRIEF_WAIT "SET LOCAL lock_timeout = '1s';\n"
#define LOCK_ATTEMPTS 8
#define LOCK_PAUSE (250 * G_TIME_SPAN_MILLISECOND)

static const char create_records[] =
    "CREATE TABLE IF NOT EXISTS " SUBSCRIBERS " (id text PRIMARY KEY, label text NOT NULL,\n"
    "  tables oid[] NOT NULL, applied text, reached pg_lsn NOT NULL, seen timestamptz NOT NULL);\n"
    "CREATE TABLE IF NOT EXISTS " ALTERED " (relation oid PRIMARY KEY, former text NOT NULL);\n";

/* From version 18 on, the server refuses to update a published table, c, that has a generated
 * column in its replica identity. That is the whole row if @whole holds. */
#define MINDS_GENERATED "current_setting('server_version_num')::int >= 180000"
#define IDENTITY_IS_GENERATED(whole)                                                               \
  "(" MINDS_GENERATED " AND c.relkind = 'r' AND EXISTS (\n"                                        \
  "        SELECT FROM pg_attribute g WHERE g.attrelid = c.oid AND g.attgenerated <> ''\n"         \
  "        AND (" whole " OR EXISTS (SELECT FROM pg_index x WHERE x.indrelid = c.oid\n"            \
  "          AND g.attnum = ANY (x.indkey[0:x.indnkeyatts - 1]) AND CASE c.relreplident\n"         \
  "          WHEN 'd' THEN x.indisprimary ELSE x.indisreplident END))))"
#define IS_SPOILED IDENTITY_IS_GENERATED ("c.relreplident = 'f'")
#define WOULD_BE_SPOILED IDENTITY_IS_GENERATED ("c.relreplident = 'f' OR needs.full_row")

/* It also refuses that once a published table has lost its replica identity. */
static const char create_guard[] =
    "CREATE FUNCTION millrace." GUARD "() RETURNS event_trigger\n"
    "LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$\n"
    "DECLARE member regclass;\n"
    "BEGIN\n"
    "  FOR member IN\n"
    "    SELECT DISTINCT r.prrelid FROM pg_publication p\n"
    "    JOIN pg_publication_rel r ON r.prpubid = p.oid\n"
    "    LEFT JOIN pg_inherits h ON h.inhparent = r.prrelid\n"
    "    JOIN pg_class c ON c.oid IN (r.prrelid, h.inhrelid)\n"
    "    WHERE p.pubname = '" PUBLICATION "' AND (c.oid = r.prrelid OR c.relispartition)\n"
    "      AND (" IS_SPOILED "\n"
    "      OR (c.relreplident <> 'f' OR c.relkind = 'p')\n"
    "      AND NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indimmediate\n"
    "        AND CASE WHEN c.relkind = 'p' OR c.relreplident = 'd' THEN i.indisprimary\n"
    "                 ELSE i.indisreplident END))\n"
    "  LOOP\n"
    "    EXECUTE format('ALTER PUBLICATION " PUBLICATION " DROP TABLE ONLY %s', member);\n"
    "  END LOOP;\n"
    "END $$;\n"
    "CREATE EVENT TRIGGER " GUARD " ON ddl_command_end\n"
    "  WHEN TAG IN ('ALTER TABLE', 'DROP INDEX') EXECUTE FUNCTION millrace." GUARD "();\n";

/* The server, and the user's standing there. */
enum
{
  SERVER_USER,
  SERVER_DATABASE,
  SERVER_IS_PRIMARY,
  SERVER_IS_LOGICAL,
  SERVER_HAS_SLOT,
  SERVER_SLOTS,
  SERVER_IS_UNBOUNDED,
  SERVER_IS_SUPERUSER,
  SERVER_MAY_REPLICATE,
  SERVER_MAY_CREATE,
  SERVER_HAS_SCHEMA,
  SERVER_MAY_RECORD,
  SERVER_HAS_RECORDS,
  SERVER_OWNS_RECORDS,
  SERVER_HAS_PUBLICATION,
  SERVER_OWNS_PUBLICATION,
  SERVER_PUBLISHES_ALL,
  SERVER_HAS_GUARD,
  SERVER_MAY_APPLY,
  SERVER_MINDS_GENERATED,
};

static const char survey_server[] =
    "SELECT quote_ident(current_user), quote_ident(current_database()),"
    " NOT pg_is_in_recovery(),"
    " current_setting('wal_level') = 'logical',"
    " (SELECT count(*) < current_setting('max_replication_slots')::int"
    "    OR bool_or(slot_name = " MR_POSTGRESQL_SLOT ") FROM pg_replication_slots),"
    " current_setting('max_replication_slots')::int + 10,"
    " current_setting('max_slot_wal_keep_size') = '-1',"
    " u.rolsuper, u.rolsuper OR u.rolreplication,"
    " has_database_privilege(current_database(), 'CREATE'), n.oid IS NOT NULL,"
    " CASE WHEN n.oid IS NULL THEN has_database_privilege(current_database(), 'CREATE')"
    "  ELSE has_schema_privilege(n.oid, 'USAGE') AND CASE WHEN s.oid IS NULL"
    "   THEN has_schema_privilege(n.oid, 'CREATE') ELSE has_table_privilege(s.oid, 'UPDATE') END "
    "END,"
    " s.oid IS NOT NULL, pg_has_role(s.relowner, 'USAGE'),"
    " p.oid IS NOT NULL, pg_has_role(p.pubowner, 'USAGE'),"
    " p.oid IS NULL OR (p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate"
    "  AND NOT p.pubviaroot AND NOT p.puballtables),"
    " EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '" GUARD "'),"
    " has_parameter_privilege('session_replication_role', 'SET'), " MINDS_GENERATED
    " FROM pg_roles u LEFT JOIN pg_namespace n ON n.nspname = 'millrace'"
    " LEFT JOIN pg_class s ON s.relnamespace = n.oid AND s.relname = 'mr_log_subscriber'"
    " LEFT JOIN pg_publication p ON p.pubname = '" PUBLICATION "' WHERE u.rolname = current_user";

/* A table, and then its partitions. */
enum
{
  PART_ID,
  PART_NAME,
  PART_SCHEMA,
  PART_KIND,
  PART_IS_LOGGED,
  PART_HAS_HEIRS,
  PART_HIDES_ROWS,
  PART_IS_OWNED,
  PART_REPLICA_IDENTITY,
  PART_NEEDS_FULL,
  PART_NEEDS_PUBLISHING,
  PART_IS_UNPUBLISHABLE,
};

/* The key that tells rows apart at every moment, which a deferrable one does not. */
#define KEY_OF_TABLE                                                                               \
  "SELECT i.indisprimary, ARRAY(SELECT a.attname FROM unnest(i.indkey[0:i.indnkeyatts - 1])"       \
  "  WITH ORDINALITY k (number, place) JOIN pg_attribute a ON a.attrelid = i.indrelid"             \
  "  AND a.attnum = k.number ORDER BY k.place) AS names"                                           \
  " FROM pg_index i WHERE i.indrelid = CAST(:table AS regclass) AND i.indisunique AND "            \
  "i.indimmediate"                                                                                 \
  " AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL AND NOT EXISTS ("                \
  "  SELECT FROM pg_attribute a WHERE a.attrelid = i.indrelid"                                     \
  "  AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])"                                           \
  "  AND (NOT a.attnotnull OR a.attgenerated <> ''))"                                              \
  " ORDER BY i.indisreplident DESC, i.indisprimary DESC, i.indexrelid LIMIT 1"

/* A partition that is added later is published with its parent, and gets no replica identity but
 * from a primary key. So without one, or without the guard for when it is dropped, the
 * partitions are published one by one. */
static const char survey_parts[] =
    "WITH key AS (" KEY_OF_TABLE ")"
    " SELECT c.oid, format('%I.%I', n.nspname, c.relname), quote_ident(n.nspname), c.relkind,"
    " c.relpersistence = 'p' AND c.relkind <> 'f',"
    " c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),"
    " c.oid = CAST(:table AS regclass) AND row_security_active(c.oid), pg_has_role(c.relowner, "
    "'USAGE'),"
    " c.relreplident,"
    " needs.full_row,"
    " CASE WHEN (SELECT indisprimary FROM key) AND NOT CAST(:unguarded AS boolean) THEN c.oid = "
    "CAST(:table AS regclass)"
    "  ELSE c.relkind = 'r' END"
    "  AND NOT EXISTS (SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid"
    "   WHERE r.prrelid = c.oid AND p.pubname = '" PUBLICATION "'), " WOULD_BE_SPOILED
    " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (SELECT"
    " c.relkind = 'r' AND c.relreplident <> 'f' AND (CAST(:whole AS boolean)"
    " OR CAST(:unguarded AS boolean) OR NOT EXISTS ("
    "  SELECT FROM key, pg_index i WHERE i.indrelid = c.oid AND i.indimmediate AND i.indisvalid"
    "  AND CASE c.relreplident WHEN 'd' THEN i.indisprimary ELSE i.indisreplident END"
    "  AND key.names <@ ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid"
    "   AND attnum = ANY (i.indkey[0:i.indnkeyatts - 1]))))) needs (full_row)"
    " WHERE c.oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(CAST(:table AS regclass)))"
    "  || CAST(:table AS regclass)::oid) ORDER BY c.oid <> CAST(:table AS regclass), c.oid";

static const char survey_columns[] =
    "SELECT name, true FROM (" KEY_OF_TABLE ") key, unnest(key.names) name UNION ALL"
    " SELECT attname, false FROM pg_attribute WHERE attrelid = CAST(:table AS regclass) AND "
    "attgenerated <> ''";

static PGresult *
list_parts (MrSession *session, const MrDatastore *table, gboolean whole, gboolean unguarded,
            GError **error)
{
  g_autofree char *name = mr_postgresql_dup_table_name (table);

  return mr_postgresql_fetch ((MrPostgresql *) session, error, survey_parts, "table", name, "whole",
                              whole ? "true" : "false", "unguarded", unguarded ? "true" : "false",
                              NULL);
}

/* Only a superuser can make the guard. Without it, the whole row must be a published table's
 * replica identity, or the server would refuse the application's updates once the key is dropped.
 * So a table that cannot be given that is not published. */
static gboolean
is_unguarded (const PGresult *server)
{
  return !mr_postgresql_is (server, 0, SERVER_IS_SUPERUSER)
         && !mr_postgresql_is (server, 0, SERVER_HAS_GUARD);
}

static gboolean
has_log (const PGresult *parts)
{
  return PQntuples (parts) > 0 && strchr ("rp", *PQgetvalue (parts, 0, PART_KIND)) != NULL;
}

/* Returns: (nullable): the name of one of @parts that could no longer be updated if published. */
static const char *
find_unpublishable (const PGresult *parts)
{
  for (int i = 0; i < PQntuples (parts); i++)
    if (mr_postgresql_is (parts, i, PART_IS_UNPUBLISHABLE))
      return PQgetvalue (parts, i, PART_NAME);
  return NULL;
}

static void
write_publishing (const PGresult *parts, GString *sql)
{
  if (find_unpublishable (parts) != NULL)
    return;
  for (int i = 0; i < PQntuples (parts); i++)
    if (mr_postgresql_is (parts, i, PART_NEEDS_FULL))
      g_string_append_printf (sql, "ALTER TABLE %s REPLICA IDENTITY FULL;\n",
                              PQgetvalue (parts, i, PART_NAME));
  for (int i = 0; i < PQntuples (parts); i++)
    if (mr_postgresql_is (parts, i, PART_NEEDS_PUBLISHING))
      g_string_append_printf (sql, "ALTER PUBLICATION " PUBLICATION " ADD TABLE ONLY %s;\n",
                              PQgetvalue (parts, i, PART_NAME));
}

static void
write_publication (const PGresult *server, gboolean guarded, GString *sql)
{
  if (!mr_postgresql_is (server, 0, SERVER_HAS_SCHEMA))
    g_string_append (sql, "CREATE SCHEMA IF NOT EXISTS millrace;\n");
  if (!mr_postgresql_is (server, 0, SERVER_HAS_RECORDS))
    g_string_append (sql, create_records);
  if (!mr_postgresql_is (server, 0, SERVER_HAS_PUBLICATION))
    g_string_append (sql, "CREATE PUBLICATION " PUBLICATION ";\n");
  if (guarded && !mr_postgresql_is (server, 0, SERVER_HAS_GUARD))
    g_string_append_printf (sql, "DROP FUNCTION IF EXISTS millrace." GUARD ";\n%s", create_guard);
}

/* Obstacles. */

G_GNUC_PRINTF (2, 3)
static void
add_sentence (char **text, const char *format, ...)
{
  g_autofree char *before = *text;
  g_autofree char *sentence = NULL;
  va_list arguments;

  va_start (arguments, format);
  sentence = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  *text = before != NULL ? g_strjoin (" ", before, sentence, NULL) : g_steal_pointer (&sentence);
}

static void
examine_server (const PGresult *server, gboolean whole, MrLogFacts *facts)
{
  const char *user = PQgetvalue (server, 0, SERVER_USER);
  char **text = &facts->obstacle;

  if (!mr_postgresql_is (server, 0, SERVER_IS_PRIMARY))
    add_sentence (text, _ ("The server is a standby. Connect to its primary."));
  if (!mr_postgresql_is (server, 0, SERVER_IS_LOGICAL))
    add_sentence (text, _ ("The server needs a restart after: %s"),
                  "ALTER SYSTEM SET wal_level = logical;");
  if (!mr_postgresql_is (server, 0, SERVER_HAS_SLOT))
    add_sentence (text,
                  _ ("The server has no free slot, and needs a restart after: ALTER SYSTEM SET "
                     "max_replication_slots = %s;"),
                  PQgetvalue (server, 0, SERVER_SLOTS));
  if (!mr_postgresql_is (server, 0, SERVER_MAY_REPLICATE))
    add_sentence (text, _ ("The user needs: ALTER ROLE %s REPLICATION;"), user);
  if (!mr_postgresql_is (server, 0, SERVER_MAY_CREATE)
      && !mr_postgresql_is (server, 0, SERVER_HAS_PUBLICATION))
    add_sentence (text, _ ("The user needs: GRANT CREATE ON DATABASE %s TO %s;"),
                  PQgetvalue (server, 0, SERVER_DATABASE), user);
  else if (!mr_postgresql_is (server, 0, SERVER_MAY_RECORD))
    add_sentence (text,
                  _ ("The user needs: GRANT USAGE, CREATE ON SCHEMA millrace TO %s; GRANT ALL ON "
                     "ALL TABLES IN SCHEMA millrace TO %s;"),
                  user, user);
  if (whole && !mr_postgresql_is (server, 0, SERVER_MAY_APPLY))
    add_sentence (
        text, _ ("The user needs: GRANT SET ON PARAMETER session_replication_role TO %s;"), user);
  if (!mr_postgresql_is (server, 0, SERVER_PUBLISHES_ALL))
    add_sentence (text, _ ("The publication “%s” was altered, and needs: %s"), PUBLICATION,
                  "DROP PUBLICATION " PUBLICATION ";");

  if (mr_postgresql_is (server, 0, SERVER_IS_UNBOUNDED))
    add_sentence (&facts->hazard,
                  _ ("The server would keep its log without limit for a mapping that stops "
                     "running, until its disk is full. Bound that with, for example: %s"),
                  BOUND_LOG);
  if (is_unguarded (server) && mr_postgresql_is (server, 0, SERVER_MINDS_GENERATED))
    add_sentence (&facts->hazard,
                  _ ("A generated column that is added to a captured table would stop its updates, "
                     "unless a superuser first runs the script of “millrace journals --script”."));
  else if (!whole && is_unguarded (server))
    add_sentence (
        &facts->warning,
        _ ("Captured tables get REPLICA IDENTITY FULL, which makes the log larger, unless "
           "a superuser first runs the script of “millrace journals --script”."));
}

static void
examine_parts (const PGresult *server, const PGresult *parts, char **text)
{
  gboolean owns_publication = !mr_postgresql_is (server, 0, SERVER_HAS_PUBLICATION)
                              || mr_postgresql_is (server, 0, SERVER_OWNS_PUBLICATION);
  g_autoptr (GString) sql = g_string_new (NULL);
  gboolean may_publish = TRUE;

  for (int i = 0; i < PQntuples (parts); i++)
    {
      const char *name = PQgetvalue (parts, i, PART_NAME);
      gboolean owned = mr_postgresql_is (parts, i, PART_IS_OWNED);

      if (!mr_postgresql_is (parts, i, PART_IS_LOGGED))
        add_sentence (text, _ ("%s is not logged. It needs: ALTER TABLE %s SET LOGGED;"), name,
                      name);
      if (mr_postgresql_is (parts, i, PART_HAS_HEIRS))
        add_sentence (text, _ ("Other tables inherit from %s."), name);
      if (mr_postgresql_is (parts, i, PART_HIDES_ROWS))
        add_sentence (text,
                      _ ("The log knows nothing of the row security of %s. The user needs: ALTER "
                         "ROLE %s BYPASSRLS;"),
                      name, PQgetvalue (server, 0, SERVER_USER));
      may_publish &= owned || !mr_postgresql_is (parts, i, PART_NEEDS_FULL);
      may_publish &=
          (owned && owns_publication) || !mr_postgresql_is (parts, i, PART_NEEDS_PUBLISHING);
    }
  if (find_unpublishable (parts) != NULL)
    add_sentence (text, UNPUBLISHABLE, find_unpublishable (parts));
  if (may_publish)
    return;
  if (!mr_postgresql_is (server, 0, SERVER_HAS_PUBLICATION))
    g_string_append (sql, "CREATE PUBLICATION " PUBLICATION ";\n");
  write_publishing (parts, sql);
  add_sentence (text,
                _ ("Only an owner can do this, which “millrace journals --script” writes out for "
                   "all tables: %s"),
                g_strchomp (g_strdelimit (sql->str, "\n", ' ')));
}

static gboolean
examine_columns (MrSession *session, const MrDatastore *table, MrLogFacts *facts, GError **error)
{
  g_autofree char *name = mr_postgresql_dup_table_name (table);
  g_autoptr (PGresult) columns =
      mr_postgresql_fetch ((MrPostgresql *) session, error, survey_columns, "table", name, NULL);
  g_autoptr (MrDatastore) now = NULL;

  for (int i = 0; columns != NULL && i < PQntuples (columns); i++)
    {
      const char *title = PQgetvalue (columns, i, 0);
      gboolean in_key = mr_postgresql_is (columns, i, 1);
      const MrColumn *column = mr_datastore_find_column (table, title);

      if (column == NULL && now == NULL
          && (now = session->driver->describe (session, table, FALSE, error)) == NULL)
        return FALSE;
      if (column == NULL && (column = mr_datastore_find_column (now, title)) == NULL)
        return mr_fail (error, MR_ERROR_BUSY, _ ("“%s” is being altered. Run it again."),
                        table->object.name);
      g_ptr_array_add (in_key ? facts->identity : facts->absent, mr_column_copy (column));
    }
  return columns != NULL;
}

MrLogFacts *
mr_postgresql_examine_log (MrSession *session, const MrDatastore *table, gboolean whole,
                           GError **error)
{
  g_autoptr (PGresult) server =
      mr_postgresql_fetch ((MrPostgresql *) session, error, survey_server, NULL);
  g_autoptr (PGresult) parts =
      server != NULL ? list_parts (session, table, whole, is_unguarded (server), error) : NULL;
  g_autoptr (MrLogFacts) facts = mr_log_facts_new ();

  if (parts == NULL || !has_log (parts) || !examine_columns (session, table, facts, error))
    return NULL;
  examine_server (server, whole, facts);
  examine_parts (server, parts, &facts->obstacle);
  return g_steal_pointer (&facts);
}

/* A part of the table that the user does not own. */
static const char survey_triggers[] =
    "WITH RECURSIVE tree (id) AS (SELECT to_regclass($1)::oid"
    "  UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)"
    " SELECT format('GRANT %s TO %I;', relowner::regrole, current_user)"
    " FROM tree JOIN pg_class ON oid = id WHERE NOT pg_has_role(relowner, 'USAGE') LIMIT 1";

char *
mr_postgresql_find_trigger_obstacle (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autofree char *name = mr_postgresql_dup_table_name (table);
  g_autoptr (PGresult) lacking = mr_postgresql_ask (session, error, survey_triggers, name, NULL);

  if (lacking == NULL || PQntuples (lacking) == 0)
    return NULL;
  return g_strdup_printf (
      _ ("Only the owner of a table and its partitions can put triggers on it. The user needs: %s"),
      PQgetvalue (lacking, 0, 0));
}

char *
mr_postgresql_write_log_set_up (MrSession *session, const GPtrArray *tables, gboolean whole,
                                GError **error)
{
  g_autoptr (PGresult) server =
      mr_postgresql_fetch ((MrPostgresql *) session, error, survey_server, NULL);
  g_autoptr (GHashTable) schemas = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) sql = g_string_new (NULL);
  const char *user;

  if (server == NULL)
    return NULL;
  user = PQgetvalue (server, 0, SERVER_USER);
  g_string_append_printf (sql, "-- %s\n", _ ("Run this as a superuser, in the source's database."));
  if (!mr_postgresql_is (server, 0, SERVER_IS_LOGICAL))
    g_string_append_printf (sql, "ALTER SYSTEM SET wal_level = logical; -- %s\n",
                            _ ("then restart the server"));
  if (!mr_postgresql_is (server, 0, SERVER_HAS_SLOT))
    g_string_append_printf (sql, "ALTER SYSTEM SET max_replication_slots = %s; -- %s\n",
                            PQgetvalue (server, 0, SERVER_SLOTS), _ ("then restart the server"));
  if (mr_postgresql_is (server, 0, SERVER_IS_UNBOUNDED))
    g_string_append_printf (sql, BOUND_LOG " -- %s\n", _ ("or what its disk can spare"));
  g_string_append_printf (sql, "BEGIN;\n" BRIEF_WAIT "ALTER ROLE %s REPLICATION;\n", user);
  if (whole)
    g_string_append_printf (sql, "GRANT SET ON PARAMETER session_replication_role TO %s;\n", user);
  write_publication (server, TRUE, sql);
  g_string_append_printf (sql,
                          "GRANT USAGE ON SCHEMA millrace TO %s;\n"
                          "GRANT SELECT, INSERT, UPDATE, DELETE ON " SUBSCRIBERS ", " ALTERED
                          " TO %s;\n",
                          user, user);
  for (guint i = 0; i < tables->len; i++)
    {
      g_autoptr (PGresult) parts = list_parts (session, tables->pdata[i], whole, FALSE, error);

      if (parts == NULL)
        return NULL;
      if (g_hash_table_add (schemas, g_strdup (PQgetvalue (parts, 0, PART_SCHEMA))))
        g_string_append_printf (sql, "GRANT USAGE ON SCHEMA %s TO %s;\n",
                                PQgetvalue (parts, 0, PART_SCHEMA), user);
      g_string_append_printf (sql, "GRANT SELECT ON %s TO %s;\n", PQgetvalue (parts, 0, PART_NAME),
                              user);
      if (has_log (parts))
        write_publishing (parts, sql);
    }
  g_string_append (sql, "COMMIT;\n");
  return g_string_free (g_steal_pointer (&sql), FALSE);
}

/* Changing the source. */

/* Runs @statements as one transaction. */
static gboolean
run_briefly (MrSession *session, const char *statements, GError **error)
{
  g_autofree char *sql = g_strconcat (BRIEF_WAIT, statements, NULL);

  for (guint attempt = 1; *statements != '\0'; attempt++)
    {
      g_autoptr (GError) failure = NULL;

      if (mr_postgresql_tell (session, &failure, sql, NULL))
        break;
      if (failure->code != MR_ERROR_BUSY || attempt == LOCK_ATTEMPTS)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      g_usleep (LOCK_PAUSE);
    }
  return TRUE;
}

gboolean
mr_postgresql_create_publication (MrSession *session, GError **error)
{
  g_autoptr (PGresult) server =
      mr_postgresql_fetch ((MrPostgresql *) session, error, survey_server, NULL);
  g_autoptr (GString) sql = g_string_new (NULL);

  if (server == NULL)
    return FALSE;
  write_publication (server, mr_postgresql_is (server, 0, SERVER_IS_SUPERUSER), sql);
  return run_briefly (session, sql->str, error);
}

gboolean
mr_postgresql_publish (MrSession *session, const MrDatastore *table, gboolean whole, GString *ids,
                       GError **error)
{
  g_autoptr (PGresult) server =
      mr_postgresql_fetch ((MrPostgresql *) session, error, survey_server, NULL);
  g_autoptr (PGresult) parts =
      server != NULL ? list_parts (session, table, whole, is_unguarded (server), error) : NULL;
  g_autoptr (GString) sql = g_string_new (NULL);

  if (parts == NULL)
    return FALSE;
  if (find_unpublishable (parts) != NULL)
    return mr_fail (error, MR_ERROR_REFUSED, UNPUBLISHABLE, find_unpublishable (parts));
  write_publishing (parts, sql);
  for (int i = 0; i < PQntuples (parts); i++)
    {
      g_string_append_printf (ids, ",%s", PQgetvalue (parts, i, PART_ID));
      if (mr_postgresql_is (parts, i, PART_NEEDS_FULL))
        g_string_append_printf (
            sql, "INSERT INTO " ALTERED " VALUES (%s, '%c') ON CONFLICT DO NOTHING;\n",
            PQgetvalue (parts, i, PART_ID), *PQgetvalue (parts, i, PART_REPLICA_IDENTITY));
    }
  return run_briefly (session, sql->str, error);
}

/* A table that is in any publication needs its replica identity. Where an index was that, the
 * table keeps FULL, as the index may be gone. */
static const char list_undoing[] =
    "WITH unread AS (SELECT c.oid, c.relreplident FROM pg_class c"
    "  WHERE c.relkind IN ('r', 'p') AND pg_has_role(c.relowner, 'USAGE')"
    "  AND NOT EXISTS (SELECT FROM " SUBSCRIBERS " WHERE c.oid = ANY (tables))),"
    " leaving AS (SELECT r.oid, r.prrelid FROM pg_publication_rel r JOIN unread u ON u.oid = "
    "r.prrelid"
    "  JOIN pg_publication p ON p.oid = r.prpubid AND p.pubname = '" PUBLICATION "'"
    "  WHERE pg_has_role(p.pubowner, 'USAGE'))"
    " SELECT format('ALTER PUBLICATION " PUBLICATION " DROP TABLE ONLY %s;', prrelid::regclass)"
    " FROM leaving UNION ALL"
    " SELECT format('ALTER TABLE %s REPLICA IDENTITY %s; DELETE FROM " ALTERED
    " WHERE relation = %s;',"
    "  u.oid::regclass, CASE a.former WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END, u.oid)"
    " FROM " ALTERED " a JOIN unread u ON u.oid = a.relation"
    " WHERE u.relreplident = 'f' AND a.former IN ('d', 'n') AND NOT EXISTS ("
    "  SELECT FROM pg_publication p, pg_get_publication_tables(p.pubname) t"
    "  WHERE p.pubname <> '" PUBLICATION "' AND t.relid = ANY ("
    "   ARRAY(SELECT relid::oid FROM pg_partition_ancestors(u.oid)) || u.oid))"
    " AND NOT EXISTS (SELECT FROM pg_publication_rel r WHERE r.oid NOT IN (SELECT oid FROM leaving)"
    "  AND r.prrelid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_ancestors(u.oid)) || u.oid))";

gboolean
mr_postgresql_unpublish (MrSession *session, gboolean all, GError **error)
{
  g_autoptr (PGresult) server =
      mr_postgresql_fetch ((MrPostgresql *) session, error, survey_server, NULL);
  g_autoptr (GString) sql = g_string_new (NULL);
  g_autoptr (PGresult) undoing = NULL;

  if (server == NULL || (undoing = mr_postgresql_ask (session, error, list_undoing, NULL)) == NULL)
    return FALSE;
  for (int i = 0; i < PQntuples (undoing); i++)
    g_string_append (sql, PQgetvalue (undoing, i, 0));
  if (all && mr_postgresql_is (server, 0, SERVER_OWNS_PUBLICATION))
    g_string_append (sql, "DROP PUBLICATION " PUBLICATION ";");
  if (all && mr_postgresql_is (server, 0, SERVER_IS_SUPERUSER))
    g_string_append (sql, "DROP EVENT TRIGGER IF EXISTS " GUARD ";"
                          "DROP FUNCTION IF EXISTS millrace." GUARD ";");
  if (all && mr_postgresql_is (server, 0, SERVER_OWNS_RECORDS))
    g_string_append (sql, "DROP TABLE " SUBSCRIBERS ", " ALTERED ";");
  if (!run_briefly (session, sql->str, error))
    return FALSE;
  /* This fails, as it should, if the schema holds anything else. */
  if (all)
    mr_postgresql_tell (session, NULL, BRIEF_WAIT "DROP SCHEMA millrace", NULL);
  return TRUE;
}
