/* Changes that come as columns, values and a key. */
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "run/query/mr-write-through.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static MrProject *
design (const char *folder)
{
  g_autoptr (MrProject) empty = mr_project_new (folder);
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "Set up");
  g_autoptr (GError) error = NULL;

  mr_test_reverse (edit, folder, "shop.db");
  mr_edit_map (edit, "cheap", "SELECT id, name, price AS cost FROM shop.items WHERE price < 10",
               "shop.cheap", NULL, &error);
  g_assert_no_error (error);
  g_assert_true (mr_edit_set (edit, "cheap", "strategy", "virtual", &error));
  g_assert_true (mr_edit_set (edit, "cheap", "write-through", "true", &error));
  return mr_project_ref (mr_edit_finish (edit));
}

static void
test_rows (void)
{
  const MrValue one = mr_value_text ("1"), two = mr_value_integer (2);
  const MrValue fresh[] = { mr_value_text ("it's"), mr_value_text ("2.50") };
  const MrValue dear = mr_value_integer (10), fine = mr_value_text ("0.001"), none = { 0 };
  const struct
  {
    MrRowChange change;
    gint64 n_rows;
    MrError code;
  } cases[] = {
    { { MR_CHANGE_INSERT, "cheap", NAMES ("name", "cost"), fresh }, 1 },
    { { MR_CHANGE_UPDATE, "shop.cheap", NAMES ("name"), &none, NAMES ("id"), &one }, 1 },
    { { MR_CHANGE_DELETE, "cheap", NULL, NULL, NAMES ("id"), &two }, 0 },
    { { MR_CHANGE_UPDATE, "cheap", NAMES ("cost"), &dear, NAMES ("id"), &one },
      -1,
      MR_ERROR_REFUSED },
    { { MR_CHANGE_UPDATE, "cheap", NAMES ("cost"), &fine, NAMES ("id"), &one },
      -1,
      MR_ERROR_MISFIT },
    { { MR_CHANGE_DELETE, "cheap", NULL, NULL, NAMES ("id OR true"), &one },
      -1,
      MR_ERROR_NOT_FOUND },
    { { MR_CHANGE_DELETE, "cheap" }, -1, MR_ERROR_INVALID },
  };
  MrTestFolder *folder = mr_test_folder_new ();
  sqlite3 *shop = mr_test_sqlite_open (folder, "shop.db");
  g_autoptr (MrProject) project = NULL;
  g_autofree char *rows = NULL;
  MrQueryEngine *engine;

  mr_test_sqlite_run (shop,
                      "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, price DECIMAL(6,2));"
                      "INSERT INTO items VALUES (1, 'a', 1), (2, 'b', 20)");
  project = design (folder);
  engine = mr_query_engine_new (project, NULL, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      gint64 n_rows = mr_write_row (engine, &cases[i].change, NULL, &error);

      if (cases[i].n_rows < 0)
        g_assert_error (error, MR_ERROR, (int) cases[i].code);
      else
        g_assert_no_error (error);
      g_assert_cmpint (n_rows, ==, cases[i].n_rows);
    }
  rows =
      mr_test_sqlite_ask (shop, "SELECT group_concat(id || ifnull(name, '-') || price) FROM items");
  g_assert_cmpstr (rows, ==, "1-1,2b20,3it's2.5");
  mr_query_engine_free (engine);
  sqlite3_close (shop);
  mr_test_folder_free (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/run/write-through/rows", test_rows);
  return g_test_run ();
}
