/* The loadable SQLite extension: making its tables, and writing to them. */
#include "mr-remote.h"

#include "base/mr-quoting.h"
#include "run/http/mr-json-scan.h"

#define OLDEST_SQLITE 3038000

SQLITE_EXTENSION_INIT1

static int
declare (MrRemote *table)
{
  sqlite3_str *text = sqlite3_str_new (table->db);
  char *sql;
  int code;

  sqlite3_str_appendall (text, "CREATE TABLE x (");
  for (guint i = 0; i < table->columns->len; i++)
    sqlite3_str_appendf (text, "\"%w\" %s, ", mr_remote_get_column (table, i)->name,
                         mr_remote_column_get_declared_type (mr_remote_get_column (table, i)));
  sqlite3_str_appendall (text, "millrace_row HIDDEN PRIMARY KEY) WITHOUT ROWID");
  sql = sqlite3_str_finish (text);
  code = sql != NULL ? sqlite3_declare_vtab (table->db, sql) : SQLITE_NOMEM;
  sqlite3_free (sql);
  return code;
}

static int
open_table (sqlite3 *db, int argc, const char *const *argv, gboolean typed,
            sqlite3_vtab **out_table, char **out_message)
{
  /* The names of the module, the database and the table come first. */
  g_autofree const char **arguments = g_new0 (const char *, (gsize) argc);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrRemote) table = NULL;
  int code;

  for (int i = 3; i < argc; i++)
    arguments[i - 3] = argv[i];
  if ((table = mr_remote_new (arguments, typed, &failure)) == NULL)
    {
      *out_message = sqlite3_mprintf ("%s", failure->message);
      return SQLITE_ERROR;
    }
  table->db = db;
  if ((code = declare (table)) != SQLITE_OK)
    *out_message = sqlite3_mprintf ("%s", sqlite3_errmsg (db));
  else
    *out_table = (sqlite3_vtab *) g_steal_pointer (&table);
  return code;
}

static int
create_table (sqlite3 *db, void *data, int argc, const char *const *argv, sqlite3_vtab **out_table,
              char **out_message)
{
  return open_table (db, argc, argv, TRUE, out_table, out_message);
}

static int
connect_table (sqlite3 *db, void *data, int argc, const char *const *argv, sqlite3_vtab **out_table,
               char **out_message)
{
  return open_table (db, argc, argv, FALSE, out_table, out_message);
}

static int
close_table (sqlite3_vtab *table)
{
  mr_remote_free ((MrRemote *) table);
  return SQLITE_OK;
}

static int
begin (sqlite3_vtab *table)
{
  ((MrRemote *) table)->n_written = 0;
  return SQLITE_OK;
}

/* SQLite gives NULL for a column that an insert leaves out, which should get its default. */
static char *
format_row (const MrRemote *table, sqlite3_value **values, gboolean inserts, GError **error)
{
  g_autoptr (GString) json = g_string_new ("{");

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrRemoteColumn *column = mr_remote_get_column (table, i);
      gboolean is_null = sqlite3_value_type (values[i]) == SQLITE_NULL;
      g_autoptr (GString) text = is_null ? NULL : mr_remote_column_spell (column, values[i]);
      MrValue value = { .kind = MR_KIND_NULL };

      if (inserts ? is_null : sqlite3_value_nochange (values[i]))
        continue;
      if (text != NULL && !g_utf8_validate_len (text->str, text->len, NULL))
        return mr_fail_null (error, MR_ERROR_MISFIT, _ ("The value for “%s” is not UTF-8 text."),
                             column->name);
      if (text != NULL)
        value = (MrValue){ .kind = MR_KIND_TEXT, .length = (guint32) text->len, .text = text->str };
      mr_json_append_text (g_string_append (json, json->len > 1 ? "," : ""), column->name);
      mr_json_append_value (g_string_append_c (json, ':'), &value);
    }
  g_string_append_c (json, '}');
  return g_string_free (g_steal_pointer (&json), FALSE);
}

static gboolean
pass_on (MrRemote *table, int argc, sqlite3_value **argv, GError **error)
{
  gboolean inserts = argc > 1 && sqlite3_value_type (argv[0]) == SQLITE_NULL;
  const char *identity = (const char *) sqlite3_value_text (argv[0]);
  g_autofree char *json = argc > 1 ? format_row (table, argv + 2, inserts, error) : NULL;
  g_autofree char *rest = g_strconcat (identity != NULL ? "?" : "",
                                       identity != NULL ? identity + strlen ("&") : NULL, NULL);
  g_autoptr (GString) answer = g_string_new (NULL);

  if (argc > 1 && json == NULL)
    return FALSE;
  if (table->writes && !table->immediate && !sqlite3_get_autocommit (table->db))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("It commits each row at once, which ROLLBACK cannot undo. Write outside a "
                       "transaction, or make the table with writes=immediate."));
  return mr_remote_send (table,
                         inserts    ? "POST"
                         : argc > 1 ? "PATCH"
                                    : "DELETE",
                         rest, json, answer, error);
}

static int
update (sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *out_rowid)
{
  MrRemote *table = (MrRemote *) base;
  g_autoptr (GError) failure = NULL;

  if (pass_on (table, argc, argv, &failure))
    {
      table->n_written++;
      return SQLITE_OK;
    }
  if (table->n_written > 0)
    g_prefix_error (
        &failure,
        g_dngettext (GETTEXT_PACKAGE, "%u row was changed, and stays so. The next failed: ",
                     "%u rows were changed, and stay so. The next failed: ", table->n_written),
        table->n_written);
  return mr_remote_report (table, failure);
}

static gpointer
make_module (gpointer unused)
{
  static sqlite3_module module = { .xCreate = create_table,
                                   .xConnect = connect_table,
                                   .xDisconnect = close_table,
                                   .xDestroy = close_table,
                                   .xBegin = begin,
                                   .xUpdate = update };

  mr_remote_fill_module (&module);
  return &module;
}

__attribute__ ((visibility ("default"))) int
sqlite3_millrace_init (sqlite3 *db, char **out_message, const sqlite3_api_routines *api);

int
sqlite3_millrace_init (sqlite3 *db, char **out_message, const sqlite3_api_routines *api)
{
  static GOnce once = G_ONCE_INIT;

  SQLITE_EXTENSION_INIT2 (api)
  if (sqlite3_libversion_number () < OLDEST_SQLITE)
    {
      *out_message = sqlite3_mprintf ("%s", _ ("Millrace needs SQLite 3.38 or later."));
      return SQLITE_ERROR;
    }
  return sqlite3_create_module (db, "millrace", g_once (&once, make_module, NULL), NULL);
}
