/* SQL with bound parameters. Its key is recorded in the same transaction, so it acts only once. */
#include "run/alerts/mr-attempt.h"

#include "drivers/mr-location.h"
#include "run/target/mr-own-table.h"

#define KEPT_DAYS 90

static const MrOwnTable receipts = {
  "mr_receipt",
  "id",
  { { "id", MR_KIND_TEXT }, { "received", MR_KIND_INTEGER } },
};

typedef struct
{
  const MrAttempt *attempt;
  GHashTable *values;
} Binding;

static gboolean
bind_value (const char *name, GString *out, gpointer data, GError **error)
{
  const Binding *self = data;
  MrRowCell cell = { name, MR_KIND_TEXT, self->attempt->call.id };
  MrScratch scratch;
  MrValue value = mr_value_text (NULL);

  if (!g_str_equal (name, "idempotency_key")
      && !mr_row_find (self->attempt->call.row, name, &cell, error))
    return FALSE;
  if (cell.text != NULL
      && !mr_value_parse (mr_type_of (cell.kind), cell.text, strlen (cell.text), NULL, &scratch,
                          &value, error))
    return FALSE;
  g_hash_table_insert (self->values, g_strdup (name), mr_value_dup (&value));
  g_string_append_printf (out, ":%s", name);
  return TRUE;
}

static gboolean
execute_once (MrSession *session, const char *id, const char *sql, GError **error)
{
  const MrDriver *driver = session->driver;
  gint64 now = g_get_real_time ();
  g_autofree char *quoted = mr_dialect_quote_text (driver->syntax->get_dialect (), id);
  g_autofree char *same = g_strconcat ("id = ", quoted, NULL);
  g_autofree char *old =
      g_strdup_printf ("received < %" G_GINT64_FORMAT, now - KEPT_DAYS * G_TIME_SPAN_DAY);
  g_autoptr (MrBatch) found = NULL;

  if (!driver->begin (session, error) || !mr_own_table_create (&receipts, session, error)
      || !driver->commit (session, error) || !driver->begin (session, error)
      || (found = mr_own_table_select (&receipts, session, same, error)) == NULL)
    return FALSE;
  if (found->n_rows > 0)
    return TRUE;
  mr_batch_copy_row (found, (MrValue[]){ mr_value_text (id), mr_value_integer (now) });
  return driver->execute (session, sql, NULL, error)
         && mr_own_table_delete (&receipts, session, old, error)
         && mr_own_table_insert (&receipts, session, found, error)
         && driver->commit (session, error);
}

gboolean
mr_attempt_sql (MrAttempt *self, GError **error)
{
  const char *connection = mr_object_get (self->action, "connection");
  g_autoptr (MrLocation) location =
      mr_location_new (self->project, connection, self->options->context, error);
  g_autoptr (GHashTable) values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (MrSession) session = NULL;
  g_autofree char *sql = NULL;
  const MrDriver *driver;

  if (location == NULL)
    return FALSE;
  driver = location->driver;
  if (!mr_driver_is_engine (driver))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Connection “%s” cannot run the SQL of an action. Choose another."),
                    connection);
  sql =
      mr_sql_replace_parameters (mr_object_get (self->action, "sql"), driver->syntax->script_rules,
                                 bind_value, &(Binding){ self, values }, error);
  session = sql != NULL ? driver->open (location, MR_ACCESS_WRITE, self->cancellable, error) : NULL;
  if (session == NULL)
    return FALSE;
  session->parameters = values;
  return execute_once (session, self->call.id, sql, error);
}
