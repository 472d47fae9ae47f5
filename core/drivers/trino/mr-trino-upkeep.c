/* The snapshots of an Iceberg table, and its compaction. */
#include "drivers/trino/mr-trino-session.h"

enum
{
  SNAPSHOT_ID,
  SNAPSHOT_PARENT,
  SNAPSHOT_OPERATION,
  N_SNAPSHOT_COLUMNS,
};

/* One more row, without an operation, names the current snapshot. */
static GPtrArray *
fetch_snapshots (MrTrino *self, const MrDatastore *table, GError **error)
{
  g_autofree char *name = mr_trino_name_table (self->settings, mr_datastore_get_resource (table));
  int open = (int) strlen (name) - 1;

  return mr_trino_fetch (
      self, error,
      "SELECT CAST(snapshot_id AS varchar), CAST(parent_id AS varchar), coalesce(operation, '?')"
      " FROM %.*s$snapshots\" UNION ALL"
      " SELECT CAST(snapshot_id AS varchar), '', '' FROM %.*s$refs\" WHERE name = 'main'",
      open, name, open, name);
}

gboolean
mr_trino_trace (MrSession *session, const MrDatastore *table, const char *since, MrTrace *out,
                GError **error)
{
  g_autoptr (GPtrArray) rows = fetch_snapshots ((MrTrino *) session, table, error);
  g_autoptr (GHashTable) by_id = g_hash_table_new (g_str_hash, g_str_equal);
  const char *id = "";
  gboolean compacted = FALSE;
  gint64 writes = 0;

  if (rows == NULL)
    return FALSE;
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];

      if (g_strv_length (row) < N_SNAPSHOT_COLUMNS)
        continue;
      if (*row[SNAPSHOT_OPERATION] == '\0')
        id = row[SNAPSHOT_ID];
      else
        g_hash_table_insert (by_id, row[SNAPSHOT_ID], row);
    }
  *out = (MrTrace){ .writes = -1 };
  g_strlcpy (out->snapshot, id, sizeof out->snapshot);
  while (TRUE)
    {
      GStrv row = g_hash_table_lookup (by_id, id);
      gboolean rewrites = row != NULL && g_str_equal (row[SNAPSHOT_OPERATION], "replace");

      if (g_strcmp0 (id, since) == 0)
        out->writes = writes;
      if (row == NULL)
        return TRUE;
      compacted |= rewrites;
      writes += !rewrites;
      out->uncompacted += !compacted;
      g_hash_table_remove (by_id, id);
      id = row[SNAPSHOT_PARENT];
    }
}

gboolean
mr_trino_compact (MrSession *session, const MrDatastore *table, gint64 keep, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  g_autofree char *name = mr_trino_name_table (self->settings, mr_datastore_get_resource (table));
  long long seconds = keep / G_USEC_PER_SEC;

  /* An orphan may belong to a statement that still runs, so those get the cluster's own time. */
  return mr_trino_run (self, NULL, error, "ALTER TABLE %s EXECUTE optimize", name)
         && mr_trino_run (self, NULL, error,
                          "ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '%llds')",
                          name, seconds)
         && mr_trino_run (self, NULL, error, "ALTER TABLE %s EXECUTE remove_orphan_files", name);
}

gboolean
mr_trino_weigh (MrSession *session, const MrDatastore *table, MrTableWeight *out, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  g_autofree char *name = mr_trino_name_table (self->settings, mr_datastore_get_resource (table));
  int open = (int) strlen (name) - 1;
  g_autoptr (GPtrArray) rows =
      mr_trino_fetch (self, error,
                      "SELECT CAST(count(*) AS varchar), CAST(sum(file_size_in_bytes) AS varchar),"
                      " (SELECT CAST(count(*) AS varchar) FROM %.*s$snapshots\") FROM %.*s$files\"",
                      open, name, open, name);
  GStrv row = rows != NULL && rows->len > 0 ? rows->pdata[0] : NULL;

  *out = (MrTableWeight){ 0 };
  if (row != NULL && g_strv_length (row) == 3)
    *out = (MrTableWeight){ g_ascii_strtoll (row[0], NULL, 10), g_ascii_strtoll (row[1], NULL, 10),
                            g_ascii_strtoll (row[2], NULL, 10) };
  return rows != NULL;
}

const MrPropertySpec *
mr_trino_adapt_property (const MrDatastore *datastore, const MrPropertySpec *spec)
{
  static const MrPropertySpec outbox = {
    .name = "outbox",
    .title = N_ ("Outbox"),
    .help = N_ ("The connection whose database keeps the state of mini and micro loads into this "
                "table. Unset, it is a file beside the repository."),
  };

  if (g_str_equal (spec->name, outbox.name))
    return &outbox;
  return (spec->flags & (MR_PROPERTY_FOR_FILES | MR_PROPERTY_FOR_EVENTS)) == 0 ? spec : NULL;
}
