/* Whether a server, a user and a table allow capture from the binary log, and what is missing. */
#include "drivers/mariadb/binlog/mr-binlog.h"

#include "drivers/mariadb/binlog/mr-binlog-value.h"
#include "drivers/mariadb/mr-mariadb-role.h"
#include "drivers/mariadb/mr-mariadb-source.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-resource.h"

enum
{
  SETTING_LOG,
  SETTING_FORMAT,
  SETTING_IMAGE,
  SETTING_UNLOGGED_REPLICA,
  SETTING_USER,
};

static GPtrArray *
fetch_settings (MrMariadb *self, GError **error)
{
  return mr_mariadb_fetch (
      self, error,
      "SELECT @@log_bin, @@global.binlog_format, @@global.binlog_row_image,"
      " NOT @@log_slave_updates AND EXISTS (SELECT 1 FROM information_schema.GLOBAL_STATUS"
      " WHERE VARIABLE_NAME IN ('SLAVES_RUNNING', 'WSREP_CLUSTER_SIZE') AND VARIABLE_VALUE > 0),"
      " CURRENT_USER()");
}

static const char *
list_rights (gboolean whole)
{
  return whole ? "REPLICATION SLAVE, BINLOG MONITOR, BINLOG REPLAY"
               : "REPLICATION SLAVE, BINLOG MONITOR";
}

static void
add_sentence (GString *text, const char *sentence)
{
  g_string_append (g_string_append (text, text->len > 0 ? " " : ""), sentence);
}

/* @out_granted says whether the user has them all. */
static gboolean
check_rights (MrMariadb *self, const char *user, gboolean whole, GString *obstacle,
              gboolean *out_granted, GError **error)
{
  g_autoptr (GPtrArray) grants = mr_mariadb_fetch (self, error, "SHOW GRANTS");
  g_auto (GStrv) rights = g_strsplit (list_rights (whole), ", ", -1);
  g_autoptr (GString) missing = g_string_new (NULL);
  g_autofree char *quoted = mr_mariadb_quote_user (user);
  g_autofree char *sentence = NULL;

  for (guint i = 0; grants != NULL && rights[i] != NULL; i++)
    if (!mr_mariadb_has_right (grants, rights[i], NULL))
      g_string_append_printf (missing, "%s%s", missing->len > 0 ? ", " : "", rights[i]);
  sentence = g_strdup_printf (_ ("The user may not read the binary log: GRANT %s ON *.* TO %s;"),
                              missing->str, quoted);
  *out_granted = missing->len == 0;
  if (!*out_granted)
    add_sentence (obstacle, sentence);
  return grants != NULL;
}

static gboolean
is_listed (const char *list, const char *name)
{
  g_auto (GStrv) names = g_strsplit (list, ",", -1);

  return g_strv_contains ((const char *const *) names, name);
}

static gboolean
check_filters (MrMariadb *self, const MrDatastore *table, GString *obstacle, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, error, "SHOW MASTER STATUS");
  GStrv row = rows != NULL && rows->len > 0 ? rows->pdata[0] : NULL;
  g_autofree char *schema = NULL;
  g_autofree char *name = mr_resource_split (mr_datastore_get_resource (table), &schema);
  g_autofree char *sentence = NULL;
  const char *database = schema != NULL ? schema : self->database;

  if (row == NULL
      || (*row[2] != '\0' ? is_listed (row[2], database) : !is_listed (row[3], database)))
    return rows != NULL;
  sentence = g_strdup_printf (
      *row[2] != '\0'
          ? _ ("The binary log leaves out its database: restart with binlog_do_db = %s too.")
          : _ ("The binary log leaves out its database: restart without "
               "binlog_ignore_db = %s."),
      database);
  add_sentence (obstacle, sentence);
  return TRUE;
}

static gboolean
check_server (MrMariadb *self, const MrDatastore *table, gboolean whole, GString *obstacle,
              GError **error)
{
  g_autoptr (GPtrArray) rows = fetch_settings (self, error);
  GStrv row = rows != NULL ? rows->pdata[0] : NULL;
  gboolean granted;

  if (row == NULL)
    return FALSE;
  if (*row[SETTING_LOG] == '0')
    add_sentence (obstacle,
                  _ ("The server keeps no binary log: restart it with log_bin = binlog."));
  if (*row[SETTING_UNLOGGED_REPLICA] == '1')
    add_sentence (obstacle, _ ("The server does not log what it replicates: restart it with "
                               "log_slave_updates = ON."));
  if (!g_str_equal (row[SETTING_FORMAT], "ROW"))
    add_sentence (obstacle, _ ("The server logs statements: SET GLOBAL binlog_format = 'ROW';"));
  /* FULL_NODUP, of later versions, leaves out what an update did not change. */
  if (!g_str_equal (row[SETTING_IMAGE], "FULL"))
    add_sentence (obstacle,
                  _ ("The server logs parts of rows: SET GLOBAL binlog_row_image = 'FULL';"));
  return check_rights (self, row[SETTING_USER], whole, obstacle, &granted, error)
         && (!granted || check_filters (self, table, obstacle, error));
}

/* Whether the log gives what the server's CAST gives, for a column whose type the user declared. */
static gboolean
converts_alike (const MrColumn *column)
{
  MrMariadbNative native = mr_mariadb_get_native (column);
  MrKind held = native.type.kind, wanted = column->type.kind;

  if (held == wanted || (held == MR_KIND_TEXT && wanted != MR_KIND_BYTES && wanted >= MR_KIND_UUID))
    return TRUE;
  if (held <= MR_KIND_DECIMAL)
    return wanted <= MR_KIND_DECIMAL || (wanted == MR_KIND_TEXT && !native.zerofill);
  if (held == MR_KIND_TIMESTAMP || held == MR_KIND_TIMESTAMPTZ)
    return wanted == MR_KIND_TEXT || wanted == MR_KIND_TIMESTAMP || wanted == MR_KIND_TIMESTAMPTZ;
  return wanted == MR_KIND_TEXT && held != MR_KIND_FLOAT && held != MR_KIND_BYTES;
}

static void
check_types (const MrDatastore *table, GString *obstacle)
{
  for (guint i = 0; i < table->columns->len; i++)
    if (!converts_alike (table->columns->pdata[i]))
      {
        g_autofree char *sentence = g_strdup_printf (
            _ ("The column “%s” of “%s” is declared with a type that only the server can convert "
               "to: cast it in the mapping instead."),
            mr_column_get_name (table->columns->pdata[i]), table->object.name);

        add_sentence (obstacle, sentence);
      }
}

/* A versioned table logs its history as rows. The times of MariaDB 5.3 have no length in the log.
 */
static gboolean
is_decodable (MrMariadb *self, const MrDatastore *table, gboolean *out_decodable, GError **error)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *definition = mr_mariadb_dup_definition (self, resource, error);
  g_autoptr (GPtrArray) rows = NULL;

  if (definition != NULL)
    rows = mr_mariadb_fetch_about (self, resource,
                                   "SELECT DATA_TYPE, COLUMN_TYPE FROM information_schema.COLUMNS"
                                   " WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table",
                                   error);
  if (rows == NULL)
    return FALSE;
  *out_decodable = mr_mariadb_is_transactional (definition)
                   && strstr (definition, " WITH SYSTEM VERSIONING") == NULL;
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];

      *out_decodable &= mr_binlog_knows_type (row[0]) && strstr (row[1], "mariadb-5.3") == NULL
                        && !g_str_equal (row[1], "year(2)");
    }
  return TRUE;
}

/* Returns: (transfer full): @table, and each table from which rows cascade into it. */
static GPtrArray *
list_ancestry (MrSession *session, const MrDatastore *table, MrLogFacts *log, GError **error)
{
  g_autoptr (GPtrArray) tables = g_ptr_array_new_with_free_func (mr_object_unref);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  g_ptr_array_add (tables, mr_object_ref (table));
  g_hash_table_add (seen, (char *) mr_datastore_get_resource (table));
  for (guint t = 0; t < tables->len; t++)
    {
      MrSourceFacts *facts = mr_mariadb_describe_source (session, tables->pdata[t], error);

      if (facts == NULL)
        return NULL;
      for (guint i = 0; t == 0 && log != NULL && i < facts->identity->len; i++)
        g_ptr_array_add (log->identity, mr_column_copy (facts->identity->pdata[i]));
      for (guint i = 0; i < facts->cascades->len; i++)
        {
          const MrDatastore *parent = ((MrCascade *) facts->cascades->pdata[i])->parent;

          if (g_hash_table_contains (seen, mr_datastore_get_resource (parent)))
            continue;
          g_ptr_array_add (tables, mr_object_ref (parent));
          g_hash_table_add (seen, (char *) mr_datastore_get_resource (parent));
        }
      mr_source_facts_free (facts);
    }
  return g_steal_pointer (&tables);
}

MrLogFacts *
mr_binlog_examine (MrSession *session, const MrDatastore *table, gboolean whole, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autoptr (MrLogFacts) facts = mr_log_facts_new ();
  g_autoptr (GPtrArray) tables = list_ancestry (session, table, facts, error);
  g_autoptr (GString) obstacle = g_string_new (NULL);
  gboolean decodable;

  if (tables == NULL)
    return NULL;
  for (guint i = 0; i < tables->len; i++)
    if (!is_decodable (self, tables->pdata[i], &decodable, error) || !decodable
        || (obstacle->len == 0 && !check_server (self, tables->pdata[i], whole, obstacle, error)))
      return NULL;
  check_types (table, obstacle);
  facts->obstacle = obstacle->len > 0 ? g_strdup (obstacle->str) : NULL;
  return g_steal_pointer (&facts);
}

char *
mr_binlog_find_trigger_obstacle (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) replica =
      mr_mariadb_fetch ((MrMariadb *) session, error,
                        "SHOW GLOBAL STATUS WHERE Variable_name = 'Slaves_running' AND Value <> '0'"
                        " AND @@slave_run_triggers_for_rbr = 'NO'");
  g_autoptr (GPtrArray) tables =
      replica != NULL ? list_ancestry (session, table, NULL, error) : NULL;

  if (tables != NULL && replica->len > 0)
    return g_strdup (_ ("The server is a replica, where the rows from its primary fire no trigger. "
                        "Connect to the primary, or turn on log_bin and log_slave_updates."));
  for (guint i = 0; tables != NULL && i < tables->len; i++)
    {
      g_autofree char *schema = NULL;
      g_autoptr (MrMariadbRole) role = NULL;

      g_free (mr_resource_split (mr_datastore_get_resource (tables->pdata[i]), &schema));
      role = mr_mariadb_find_role ((MrMariadb *) session, schema, error);
      if (role == NULL || role->obstacle != NULL)
        return role != NULL ? g_steal_pointer (&role->obstacle) : NULL;
    }
  return NULL;
}

char *
mr_binlog_write_set_up (MrSession *session, const GPtrArray *tables, gboolean whole, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autoptr (GPtrArray) rows = fetch_settings (self, error);
  g_autofree char *user =
      rows != NULL ? mr_mariadb_quote_user (((GStrv) rows->pdata[0])[SETTING_USER]) : NULL;
  g_autoptr (GString) script = g_string_new (NULL);

  if (rows == NULL)
    return NULL;
  g_string_append_printf (
      script,
      "-- %s\n--   [mariadbd]\n--   log_bin = binlog\n--   binlog_format = ROW\n"
      "--   binlog_row_image = FULL\n--   log_slave_updates = ON\n-- %s\n"
      "SET GLOBAL binlog_format = 'ROW', GLOBAL binlog_row_image = 'FULL';\n"
      "SET SESSION sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';\n"
      "GRANT %s ON *.* TO %s;\n",
      _ ("In the server's options, with a restart if it keeps no binary log yet:"),
      _ ("Sessions that are open keep their format until they connect again."), list_rights (whole),
      user);
  for (guint t = 0; t < tables->len; t++)
    {
      g_autoptr (GPtrArray) ancestry = list_ancestry (session, tables->pdata[t], NULL, NULL);

      for (guint i = 0; i < (ancestry != NULL ? ancestry->len : 1); i++)
        {
          const char *resource =
              mr_datastore_get_resource (i > 0 ? ancestry->pdata[i] : tables->pdata[t]);
          g_autofree char *schema = NULL;
          g_autofree char *name = mr_resource_split (resource, &schema);
          g_autofree char *full = mr_resource_join (schema != NULL ? schema : self->database, name);
          g_autofree char *quoted = mr_resource_quote (mr_dialect_mariadb (), full);
          g_autofree char *grant = g_strdup_printf ("GRANT SELECT ON %s TO %s;\n", quoted, user);

          if (strstr (script->str, grant) == NULL)
            g_string_append (script, grant);
        }
    }
  return g_strdup (script->str);
}
