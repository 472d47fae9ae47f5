/* Each SELECT in selects.sql, drawn and run, against PostgreSQL running it as it is. */
#include <libpq-fe.h>
#include <sqlite3.h>

#include "model/mr-select-export.h"
#include "model/mr-select-import.h"
#include "mr-test-database.h"
#include "mr-test-files.h"
#include "run/inspect/mr-reverse.h"
#include "run/query/mr-query.h"

#define EMP                                                                                        \
  "CREATE TABLE emp (id integer PRIMARY KEY, name text NOT NULL, dept integer, boss integer, "     \
  "pay decimal(8,2), hired date); INSERT INTO emp VALUES "                                         \
  "(1, 'ann', 1, NULL, 50.25, '2020-01-31'), (2, 'bob', 1, 1, 20.5, '2021-02-28'), "               \
  "(3, 'cy', 1, 1, 20.5, NULL), (4, 'di', 2, 2, 30, '2021-02-28'), "                               \
  "(5, 'ed', 2, 4, NULL, '2024-12-31'), (6, 'flo', NULL, NULL, 5, '2019-06-01');"
#define DEPT                                                                                       \
  "CREATE TABLE dept (id integer PRIMARY KEY, title text); "                                       \
  "INSERT INTO dept VALUES (1, 'dev'), (2, 'ops'), (3, NULL);"
#define P                                                                                          \
  "CREATE TABLE p (k integer, v integer); INSERT INTO p VALUES "                                   \
  "(1, 10), (1, 10), (1, 25), (2, 20), (2, NULL), (3, 30), (NULL, 5), (NULL, NULL);"
#define Q                                                                                          \
  "CREATE TABLE q (k integer, v integer); "                                                        \
  "INSERT INTO q VALUES (1, 10), (1, 15), (1, 10), (2, NULL), (4, 40), (NULL, 20);"
#define Q_CSV "k,v\n1,10\n1,15\n1,10\n2,\n4,40\n,20\n"

static void
add_database (MrEdit *edit, const char *folder, const char *name, const char *sql)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrReversal) reversal = NULL;
  sqlite3 *db = NULL;

  if (sql != NULL)
    {
      g_assert_cmpint (sqlite3_open (path, &db), ==, SQLITE_OK);
      g_assert_cmpint (sqlite3_exec (db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
      sqlite3_close (db);
    }
  reversal = mr_reverse_read_path (mr_edit_get_draft (edit), path, NULL, &error);
  g_assert_no_error (error);
  g_ptr_array_unref (mr_reverse_merge (edit, reversal, &error));
  g_assert_no_error (error);
}

static MrProject *
make_project (const char *folder, gboolean spread)
{
  g_autoptr (MrProject) empty = mr_project_new (folder);
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");

  add_database (edit, folder, "one.db", spread ? EMP : EMP DEPT P Q);
  if (spread)
    {
      add_database (edit, folder, "two.db", DEPT P);
      mr_test_write (folder, "files/q.csv", Q_CSV, -1);
      add_database (edit, folder, "files", NULL);
    }
  return mr_project_ref (mr_edit_finish (edit));
}

static MrProject *
make_server_project (const char *folder, MrTestDatabase *database)
{
  g_autoptr (MrProject) empty = mr_project_new (folder);
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");

  mr_test_database_run (database, EMP DEPT P Q);
  mr_test_database_reverse (database, edit, "one");
  return mr_project_ref (mr_edit_finish (edit));
}

/* Numbers are compared by value, whatever their scale, and booleans by their first letter. */
static void
append_cell (GString *row, const char *text)
{
  char *end = NULL;
  double number = text != NULL ? g_ascii_strtod (text, &end) : 0;

  if (text == NULL)
    g_string_append (row, "NULL|");
  else if (end != text && *end == '\0')
    g_string_append_printf (row, "%.12g|", number);
  else if (g_str_equal (text, "true") || g_str_equal (text, "false"))
    g_string_append_printf (row, "%c|", text[0]);
  else
    g_string_append_printf (row, "%s|", text);
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static char *
join_rows (GPtrArray *rows, gboolean ordered)
{
  if (!ordered)
    g_ptr_array_sort (rows, compare_rows);
  g_ptr_array_add (rows, NULL);
  return g_strjoinv (" ", (char **) rows->pdata);
}

static char *
ask_postgres (PGconn *connection, const char *sql, gboolean ordered)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (g_free);
  PGresult *result = PQexec (connection, sql);

  if (PQresultStatus (result) != PGRES_TUPLES_OK)
    {
      mr_assert_contains (PQresultErrorMessage (result), "more than one row");
      g_ptr_array_add (rows, g_strdup ("too many rows"));
    }
  for (int i = 0; i < PQntuples (result); i++)
    {
      GString *row = g_string_new (NULL);

      for (int j = 0; j < PQnfields (result); j++)
        append_cell (row, PQgetisnull (result, i, j) ? NULL : PQgetvalue (result, i, j));
      g_ptr_array_add (rows, g_string_free (row, FALSE));
    }
  PQclear (result);
  return join_rows (rows, ordered);
}

static MrMapping *
draw (const MrProject *project, const char *sql, gboolean round_trip, GError **error)
{
  g_autoptr (MrMapping) mapping = mr_mapping_from_select (project, "m", sql, "one.result", error);
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autofree char *shown = NULL;

  if (mapping == NULL || !round_trip)
    return g_steal_pointer (&mapping);
  analysis = mr_analysis_new (project, mapping);
  shown = mr_analysis_to_select (analysis, NULL, error);
  return shown != NULL ? draw (project, shown, FALSE, error) : NULL;
}

typedef enum
{
  WAY_PREVIEWED,
  WAY_SHOWN,
  WAY_VIRTUAL,
} Way;

static MrRows *
query_as_virtual (const MrProject *project, MrMapping *mapping, GError **error)
{
  g_autoptr (MrProject) wider = mr_project_copy (project);

  mr_properties_set (mapping->object.properties, "strategy", "virtual");
  mr_project_put (wider, mr_object_ref (mapping));
  mr_project_follow_mappings (wider, project);
  return mr_query (wider, "q", "TABLE one.result", 0, NULL, NULL, error);
}

static char *
ask_millrace (const MrProject *project, const char *sql, gboolean ordered, Way way)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrMapping) mapping = draw (project, sql, way == WAY_SHOWN, &error);
  MrRunOptions options = { 0 };
  g_autoptr (MrRows) result = mapping == NULL ? NULL
                              : way == WAY_VIRTUAL
                                  ? query_as_virtual (project, mapping, &error)
                                  : mr_preview (project, mapping, NULL, 0, &options, NULL, &error);

  if (result == NULL)
    return g_strdup (mapping != NULL && strstr (error->message, "than one row") != NULL
                         ? "too many rows"
                         : error->message);
  for (guint i = 0; i < result->rows->n_rows; i++)
    {
      GString *row = g_string_new (NULL);

      for (guint j = 0; j < result->rows->n_columns; j++)
        {
          g_autofree char *text = mr_value_to_string (&mr_batch_get_row (result->rows, i)[j]);

          append_cell (row, text);
        }
      g_ptr_array_add (rows, g_string_free (row, FALSE));
    }
  return join_rows (rows, ordered);
}

static void
check_select (PGconn *connection, const MrProject *project, Way way, const char *sql)
{
  gboolean ordered = way != WAY_VIRTUAL && g_str_has_suffix (sql, "-- ordered");
  g_autofree char *expected = ask_postgres (connection, sql, ordered);
  g_autofree char *found = ask_millrace (project, sql, ordered, way);

  if (g_str_equal (found, expected))
    return;
  g_test_message ("%s\n  expected %s\n  found    %s", sql, expected, found);
  g_test_fail ();
}

static void
check_selects (const MrProject *project, Way way)
{
  g_autofree char *text = mr_test_read (g_test_get_dir (G_TEST_DIST), "run/selects.sql");
  g_auto (GStrv) lines = g_strsplit (g_strchomp (text), "\n", -1);
  g_autoptr (MrTestDatabase) reference = mr_test_database_new ("postgresql");
  PGconn *connection = PQconnectdb (mr_test_database_get_url (reference));

  mr_test_database_run (reference, EMP DEPT P Q);
  for (guint i = 0; lines[i] != NULL; i++)
    if (!g_str_has_prefix (lines[i], "--"))
      check_select (connection, project, way, lines[i]);
  PQfinish (connection);
}

static void
test_in_files (gconstpointer way)
{
  gboolean virtual = g_str_equal (way, "virtual");
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrProject) project = make_project (folder, virtual || g_str_equal (way, "spread"));

  if (mr_test_server_need ("postgresql"))
    check_selects (project, virtual                      ? WAY_VIRTUAL
                            : g_str_equal (way, "shown") ? WAY_SHOWN
                                                         : WAY_PREVIEWED);
}

static void
test_on_server (gconstpointer technology)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrTestDatabase) database = NULL;
  g_autoptr (MrProject) project = NULL;

  if (!mr_test_server_need ("postgresql") || !mr_test_server_need (technology))
    return;
  database = mr_test_database_new (technology);
  project = make_server_project (folder, database);
  check_selects (project, WAY_PREVIEWED);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/select/in-one-file", "together", test_in_files);
  g_test_add_data_func ("/select/spread-over-files", "spread", test_in_files);
  g_test_add_data_func ("/select/shown-as-sql", "shown", test_in_files);
  g_test_add_data_func ("/select/as-virtual-mappings", "virtual", test_in_files);
  g_test_add_data_func ("/select/on-postgresql", "postgresql", test_on_server);
  g_test_add_data_func ("/select/on-mariadb", "mariadb", test_on_server);
  status = g_test_run ();
  mr_test_servers_stop ();
  return status;
}
