/* A few rows in one round trip, where asking for the types and a COPY would take three. The rows
 * are encoded for the types that the table had last time. The prepared query that told them goes
 * first in the same exchange, and fails if they have changed. */
#include "drivers/postgresql/mr-postgresql-insert.h"

#include "drivers/postgresql/mr-postgresql-script.h"

gboolean
mr_postgresql_read_slots (const PGresult *shape, MrPostgresqlSlot *out_slots)
{
  gboolean binary = TRUE;

  for (int i = 0; i < PQnfields (shape); i++)
    {
      MrPostgresqlSlot *slot = &out_slots[i];

      slot->oid = PQftype (shape, i);
      slot->typmod = PQfmod (shape, i);
      slot->type = mr_postgresql_get_type (slot->oid, slot->typmod);
      binary &= mr_postgresql_get_kind (slot->oid) != MR_KIND_NULL;
    }
  return binary;
}

static MrPostgresqlScript *
find_prepared (MrPostgresql *session, const char *sql)
{
  MrPostgresqlScript *script = g_hash_table_lookup (session->scripts, sql);

  return script != NULL && script->shape != NULL ? script : NULL;
}

gboolean
mr_postgresql_knows_types (MrPostgresql *session, const char *probe)
{
  return find_prepared (session, probe) != NULL;
}

/* One statement takes all the rows, so that they may refer to each other. The types are in its
 * text, so that others lead to another statement. */
static MrPostgresqlScript *
prepare_insert (MrPostgresql *session, const char *table, const char *columns,
                const MrPostgresqlSlot *slots, const MrBatch *rows)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  guint width = rows->n_columns, count = rows->n_rows * width;
  MrPostgresqlScript *script;
  GArray *types;

  g_string_printf (sql, "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE /*", table, columns);
  for (guint i = 0; i < width; i++)
    g_string_append_printf (sql, " %u", slots[i].oid);
  g_string_append (sql, " */ VALUES (");
  for (guint i = 0; i < count; i++)
    g_string_append_printf (sql, "%s$%u", i == 0 ? "" : i % width == 0 ? "), (" : ", ", i + 1);
  g_string_append_c (sql, ')');
  if ((script = mr_postgresql_get_script (session, sql->str, NULL)) == NULL)
    return NULL;
  types = ((MrPostgresqlStatement *) script->statements->pdata[0])->types;
  for (guint i = types->len; i < count; i++)
    g_array_append_val (types, slots[i % width].oid);
  return mr_postgresql_prepare (session, script, NULL, NULL) ? script : NULL;
}

static const char *
get_name (const MrPostgresqlScript *script)
{
  return ((MrPostgresqlStatement *) script->statements->pdata[0])->name;
}

/* @fields are as in a binary COPY. */
static void
send_fields (PGconn *conn, const MrPostgresqlScript *insert, const char *fields, guint count)
{
  g_autofree const char **values = g_new (const char *, count);
  g_autofree int *lengths = g_new (int, count);
  g_autofree int *formats = g_new (int, count);

  for (guint i = 0; i < count; i++)
    {
      lengths[i] = (int) mr_postgresql_get (fields, 4);
      values[i] = lengths[i] >= 0 ? fields + 4 : NULL;
      formats[i] = 1;
      fields += 4 + MAX (lengths[i], 0);
    }
  PQsendQueryPrepared (conn, get_name (insert), (int) count, values, lengths, formats, 0);
}

gboolean
mr_postgresql_insert (MrPostgresql *session, const char *probe, const char *table,
                      const char *columns, const MrBatch *rows, GError **error)
{
  g_autofree MrPostgresqlSlot *slots = g_new0 (MrPostgresqlSlot, rows->n_columns);
  g_autoptr (GString) fields = g_string_new (NULL);
  g_autoptr (PGresult) result = NULL;
  guint count = rows->n_rows * rows->n_columns;
  MrPostgresqlScript *check = find_prepared (session, probe), *insert;

  if (check == NULL || !mr_postgresql_read_slots (check->shape, slots))
    return FALSE;
  for (guint i = 0; i < count; i++)
    if (!mr_postgresql_encode (&slots[i % rows->n_columns], TRUE, &rows->values[i], fields, NULL))
      return FALSE;
  /* A session that has too many scripts forgets them all. */
  if ((insert = prepare_insert (session, table, columns, slots, rows)) == NULL
      || (check = find_prepared (session, probe)) == NULL)
    return FALSE;
  mr_postgresql_open_exchange (session, insert);
  PQsendQueryPrepared (session->conn, get_name (check), 0, NULL, NULL, NULL, 0);
  send_fields (session->conn, insert, fields->str, count);
  mr_postgresql_close_exchange (session);
  result = mr_postgresql_settle (session, NULL, -1);
  return !mr_postgresql_has_failed (result)
         || (!mr_postgresql_adjust (check, result)
             && mr_postgresql_explain (session, result, error));
}
