#include "mr-test-sqlite.h"

#include "run/inspect/mr-reverse.h"

sqlite3 *
mr_test_sqlite_open (const char *folder, const char *name)
{
  g_autofree char *path =
      name != NULL ? g_build_filename (folder, name, NULL) : g_strdup (":memory:");
  sqlite3 *db = NULL;

  g_assert_cmpint (sqlite3_open (path, &db), ==, SQLITE_OK);
  return db;
}

static void execute (sqlite3 *db, sqlite3_callback on_row, gpointer data, const char *format,
                     va_list arguments) G_GNUC_PRINTF (4, 0);

static void
execute (sqlite3 *db, sqlite3_callback on_row, gpointer data, const char *format, va_list arguments)
{
  g_autofree char *sql = g_strdup_vprintf (format, arguments);

  if (sqlite3_exec (db, sql, on_row, data, NULL) != SQLITE_OK)
    g_error ("%s, in: %s", sqlite3_errmsg (db), sql);
}

void
mr_test_sqlite_run (sqlite3 *db, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  execute (db, NULL, NULL, format, arguments);
  va_end (arguments);
}

static int
keep_first (gpointer data, int n_values, char **values, char **names)
{
  char **first = data;

  if (*first == NULL)
    *first = g_strdup (values[0]);
  return 0;
}

char *
mr_test_sqlite_ask (sqlite3 *db, const char *format, ...)
{
  char *first = NULL;
  va_list arguments;

  va_start (arguments, format);
  execute (db, keep_first, &first, format, arguments);
  va_end (arguments);
  return first;
}

int
mr_test_rows_add (gpointer rows, int n_values, char **values, char **names)
{
  GString *row = g_string_new (NULL);

  for (int i = 0; i < n_values; i++)
    {
      char *end = NULL;
      double number = values[i] != NULL ? g_ascii_strtod (values[i], &end) : 0;

      g_string_append_c (row, i == 0 ? '(' : ',');
      if (values[i] == NULL)
        g_string_append (row, "NULL");
      else if (end != values[i] && *end == '\0')
        g_string_append_printf (row, "%.15g", number + 0.0);
      else
        g_string_append_printf (row, "'%s'", values[i]);
    }
  g_ptr_array_add (rows, g_string_free (g_string_append_c (row, ')'), FALSE));
  return 0;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

char *
mr_test_rows_join (GPtrArray *rows)
{
  g_ptr_array_sort (rows, compare_rows);
  g_ptr_array_add (rows, NULL);
  return g_strjoinv (" ", (char **) rows->pdata);
}

char *
mr_test_sqlite_list (sqlite3 *db, const char *format, ...)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (g_free);
  va_list arguments;

  va_start (arguments, format);
  execute (db, mr_test_rows_add, rows, format, arguments);
  va_end (arguments);
  return mr_test_rows_join (rows);
}

void
mr_test_reverse (MrEdit *edit, const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrReversal) reversal =
      mr_reverse_read_path (mr_edit_get_draft (edit), path, NULL, &error);

  g_assert_no_error (error);
  g_ptr_array_unref (mr_reverse_merge (edit, reversal, &error));
  g_assert_no_error (error);
}
