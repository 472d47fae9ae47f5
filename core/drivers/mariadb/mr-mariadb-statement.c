/* Running statements, with their parameters. */
#include "base/mr-quoting.h"
#include "drivers/mariadb/mr-mariadb-parents.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-syntax.h"
#include "drivers/mr-parameters.h"
#include "drivers/mr-resource.h"
#include "drivers/mr-sql-scan.h"

#include <math.h>
#include <mysqld_error.h>

/* The longest lock_wait_timeout. */
#define YEAR_SECONDS 31536000
#define MAX_SORT_MEGABYTES 1100
#define NO_HASH_JOINS "join_cache_level = 2"

static gboolean
is_in_transaction (MrMariadb *self)
{
  guint status = 0;

  mariadb_get_infov (self->handle, MARIADB_CONNECTION_SERVER_STATUS, &status);
  return (status & SERVER_STATUS_IN_TRANS) != 0;
}

gboolean
mr_mariadb_fail (MrMariadb *self, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) rows = NULL;

  mr_mariadb_explain (self->session.location, self->handle, &failure);
  /* An error does not say whether the transaction has survived it, but the next answer does. */
  if (self->writing && self->broken == NULL
      && (mysql_query (self->handle, "DO 0") != 0 || !is_in_transaction (self)))
    self->broken = g_error_copy (failure);
  if (g_str_equal (failure->message, MR_DIALECT_FAILURE_VARIABLE)
      && (rows = mr_mariadb_fetch (self, NULL, "SELECT " MR_DIALECT_FAILURE_VARIABLE)) != NULL)
    {
      g_free (failure->message);
      failure->message = g_utf8_make_valid (((GStrv) rows->pdata[0])[0], -1);
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
transmit (MrMariadb *self, const char *sql, gsize length, GError **error)
{
  gulong entry = mr_mariadb_enter (self);
  int failed = mysql_real_query (self->handle, sql, length);

  return mr_mariadb_leave (self, entry, error) && (failed == 0 || mr_mariadb_fail (self, error));
}

static gboolean
tell_patience (MrMariadb *self, GError **error)
{
  gint64 patience = self->session.patience;
  gint64 wait = patience > 0 ? MIN (patience, self->lock_wait) : self->lock_wait;
  gint64 seconds = MIN ((wait + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC, YEAR_SECONDS);
  g_autofree char *sql = NULL;

  if (seconds == self->server_wait)
    return TRUE;
  self->server_wait = seconds;
  sql = g_strdup_printf ("SET lock_wait_timeout = %d, innodb_lock_wait_timeout = %d", (int) seconds,
                         (int) seconds);
  return transmit (self, sql, strlen (sql), error);
}

gboolean
mr_mariadb_send (MrMariadb *self, const char *sql, GError **error)
{
  g_autofree char *redirected = self->shadowed ? NULL : mr_mariadb_redirect (self, sql);
  const char *text = redirected != NULL ? redirected : sql;
  gsize length = strlen (text);

  if (!mr_check_cancelled (self->session.cancellable, error))
    return FALSE;
  mr_mariadb_set_aside (self);
  if (self->broken != NULL)
    {
      g_propagate_error (error, g_error_copy (self->broken));
      return FALSE;
    }
  /* The server would hang up. */
  if (length + 1 >= self->max_packet)
    return mr_mariadb_explain_code (self->session.location, ER_NET_PACKET_TOO_LARGE,
                                    _ ("the statement does not fit in one packet"), error);
  return tell_patience (self, error) && transmit (self, text, length, error);
}

/* Takes the rest of the answer, which for a procedure has several parts. The rows of the first go
 * to @rows, unless that is NULL. */
static gboolean
receive (MrMariadb *self, GPtrArray *rows, GError **error)
{
  gulong entry = mr_mariadb_enter (self);

  do
    {
      g_autoptr (MYSQL_RES) result =
          mysql_field_count (self->handle) > 0 ? mysql_use_result (self->handle) : NULL;
      MYSQL_ROW row;

      while (result != NULL && (row = mysql_fetch_row (result)) != NULL)
        if (rows != NULL)
          {
            GStrv cells = g_new0 (char *, mysql_num_fields (result) + 1);

            for (guint i = 0; i < mysql_num_fields (result); i++)
              cells[i] = g_strdup (row[i] != NULL ? row[i] : "");
            g_ptr_array_add (rows, cells);
          }
      rows = NULL;
    }
  while (mysql_errno (self->handle) == 0 && mysql_next_result (self->handle) == 0);
  return mr_mariadb_leave (self, entry, error)
         && (mysql_errno (self->handle) == 0 || mr_mariadb_fail (self, error));
}

gboolean
mr_mariadb_run (MrMariadb *self, GError **error, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (!mr_mariadb_send (self, sql, error))
    return FALSE;
  return (mysql_field_count (self->handle) == 0 && !mysql_more_results (self->handle))
         || receive (self, NULL, error);
}

void
mr_mariadb_remember (MrSession *session, gboolean on)
{
  MrMariadb *self = (MrMariadb *) session;

  g_clear_pointer (&self->answers, g_hash_table_unref);
  if (on)
    self->answers =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
}

static gpointer
copy_row (gconstpointer row, gpointer data)
{
  return g_strdupv ((GStrv) row);
}

GPtrArray *
mr_mariadb_fetch (MrMariadb *self, GError **error, const char *format, ...)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (self->answers != NULL && g_hash_table_contains (self->answers, sql))
    return g_ptr_array_copy (g_hash_table_lookup (self->answers, sql), copy_row, NULL);
  if (!mr_mariadb_send (self, sql, error) || !receive (self, rows, error))
    return NULL;
  if (self->answers != NULL)
    g_hash_table_insert (self->answers, g_steal_pointer (&sql),
                         g_ptr_array_copy (rows, copy_row, NULL));
  return g_steal_pointer (&rows);
}

static void
append_hex (const MrValue *value, GString *out)
{
  mr_append_hex (g_string_append (out, "x'"), value->text, value->length);
  g_string_append_c (out, '\'');
}

/* Text that is not plainly harmless is sent as digits, so that no setting can make it SQL. */
static void
append_text (const MrValue *value, GString *out)
{
  if (memchr (value->text, '\\', value->length) != NULL
      || !g_utf8_validate_len (value->text, value->length, NULL))
    {
      /* Unlike a cast, this has the session's collation and yields to a column's, as a literal. */
      g_string_append (out, "CONCAT('', _utf8mb4 ");
      append_hex (value, out);
      g_string_append_c (out, ')');
      return;
    }
  mr_append_quoted (out, value->text, value->length, '\'');
}

/* A negative one is in brackets, as it may follow a minus. Only an exponent makes a float. */
static void
append_number (const MrValue *value, GString *out)
{
  MrScratch scratch;
  const char *text = mr_value_spell (value, &scratch).text;

  g_string_append (out, *text == '-' ? "(" : "");
  g_string_append (out, text);
  g_string_append (out, value->kind == MR_KIND_FLOAT && strchr (text, 'e') == NULL ? "e0" : "");
  g_string_append (out, *text == '-' ? ")" : "");
}

void
mr_mariadb_append_literal (const MrValue *value, GString *out)
{
  int length = (int) value->length;

  switch (value->kind)
    {
    case MR_KIND_NULL:
      g_string_append (out, "NULL");
      break;
    case MR_KIND_BOOLEAN:
      g_string_append (out, value->integer != 0 ? "TRUE" : "FALSE");
      break;
    case MR_KIND_INTEGER:
    case MR_KIND_DECIMAL:
    case MR_KIND_FLOAT:
      append_number (value, out);
      break;
    case MR_KIND_BYTES:
      append_hex (value, out);
      break;
    case MR_KIND_DATE:
      g_string_append_printf (out, "DATE '%.*s'", length, value->text);
      break;
    case MR_KIND_TIME:
      g_string_append_printf (out, "TIME '%.*s'", length, value->text);
      break;
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      length -= value->kind == MR_KIND_TIMESTAMPTZ ? (int) strlen ("+00:00") : 0;
      g_string_append_printf (out, "TIMESTAMP '%.*s'", length, value->text);
      break;
    default:
      append_text (value, out);
    }
}

static gboolean
append_parameter (const char *name, GString *out, gpointer data, GError **error)
{
  const MrValue *value = mr_parameters_get (data, name, error);

  if (value == NULL)
    return FALSE;
  if (value->kind == MR_KIND_FLOAT && !isfinite (value->real))
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("The parameter “:%s” is not finite, and MariaDB has no such number."), name);
  mr_mariadb_append_literal (value, out);
  return TRUE;
}

static gboolean
append_session_parameter (const char *name, GString *out, gpointer data, GError **error)
{
  const MrMariadb *self = data;

  if (!g_str_equal (name, MR_MARIADB_HOME))
    return append_parameter (name, out, self->session.parameters, error);
  mr_dialect_append_name (mr_dialect_mariadb (), self->database, out);
  return TRUE;
}

char *
mr_mariadb_bind (MrMariadb *self, const char *sql, GError **error)
{
  return mr_sql_replace_parameters (sql, MR_SQL_MARIADB, append_session_parameter, self, error);
}

GPtrArray *
mr_mariadb_fetch_about (MrMariadb *self, const char *resource, const char *sql, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree char *schema = NULL;
  g_autofree char *located = mr_mariadb_locate (self, resource);
  g_autofree char *table = mr_resource_split (located, &schema);
  MrValue values[] = { mr_value_text (schema != NULL ? schema : self->database),
                       mr_value_text (table) };
  g_autofree char *bound = NULL;

  g_hash_table_insert (names, "schema", &values[0]);
  g_hash_table_insert (names, "table", &values[1]);
  bound = mr_sql_replace_parameters (sql, MR_SQL_MARIADB, append_parameter, names, error);
  return bound != NULL ? mr_mariadb_fetch (self, error, "%s", bound) : NULL;
}

/* Returns: no fewer than the terms that @statement sorts by at once, if each list has one line. */
static guint
count_sort_terms (const char *statement)
{
  guint most = 0;

  for (const char *p = strstr (statement, " BY "); p != NULL; p = strstr (p, " BY "))
    {
      guint count = 1;

      for (; *p != '\0' && *p != '\n'; p++)
        count += *p == ',';
      most = MAX (most, count);
    }
  return most;
}

/* The server's hash join misses the NULLs of some types under <=>. And it sorts only with room for
 * 15 keys of the greatest length, though it touches no more memory than the real ones take. */
char *
mr_mariadb_tune (const char *statement)
{
  guint megabytes = MIN (count_sort_terms (statement) + 2, MAX_SORT_MEGABYTES);
  gboolean hashes = strstr (statement, "<=>") == NULL;

  if (megabytes > MR_MARIADB_SORT_MEGABYTES)
    return g_strdup_printf ("SET STATEMENT sort_buffer_size = %u%s FOR %s", megabytes << 20,
                            hashes ? "" : ", " NO_HASH_JOINS, statement);
  return g_strconcat (hashes ? "" : "SET STATEMENT " NO_HASH_JOINS " FOR ", statement, NULL);
}

static gboolean
execute_one (MrMariadb *self, const char *statement, gint64 *out_rows, GError **error)
{
  g_autofree char *tuned = mr_mariadb_tune (statement);

  *out_rows = 0;
  if (mr_mariadb_commits (statement))
    return mr_mariadb_define (self, statement, error);
  if (!mr_mariadb_run (self, error, "%s", tuned))
    return FALSE;
  if (mysql_field_count (self->handle) == 0)
    *out_rows = MAX ((gint64) mysql_affected_rows (self->handle), 0);
  if (self->writing && !is_in_transaction (self))
    {
      mr_fail (&self->broken, MR_ERROR_REFUSED,
               _ ("A statement ended the transaction of connection “%s”, which must stay open "
                  "until the load is whole. Take it out of its module."),
               self->session.location->connection);
      g_propagate_error (error, g_error_copy (self->broken));
      return FALSE;
    }
  if (self->writing && !self->loaded && *out_rows > 0)
    self->loaded = mr_mariadb_writes_users_table (statement);
  return mr_mariadb_check_warnings (self, error);
}

gboolean
mr_mariadb_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_auto (GStrv) statements = mr_sql_split (sql, MR_SQL_MARIADB);
  gint64 rows = 0;

  if (!mr_mariadb_parents_unwatch (self, sql, error))
    return FALSE;
  for (guint i = 0; statements[i] != NULL; i++)
    {
      g_autofree char *bound = mr_mariadb_bind (self, statements[i], error);

      if (bound == NULL || !execute_one (self, bound, &rows, error))
        return FALSE;
    }
  if (out_rows != NULL)
    *out_rows = rows;
  return TRUE;
}
