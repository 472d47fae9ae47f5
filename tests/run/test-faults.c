/* Each driver call of a run fails in turn. The targets of a load group are then all as they were or
 * all up to date, and the next run carries on. */
#include <glib/gstdio.h>

#include "mr-test-faults.h"
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "run/mr-run.h"

#define SHOP                                                                                       \
  "CREATE TABLE sale (id INTEGER PRIMARY KEY, region INTEGER, qty INTEGER);"                       \
  "INSERT INTO sale VALUES (1, 1, 5), (2, 1, 7), (3, 2, 1), (4, NULL, 2)"
#define CHANGE                                                                                     \
  "UPDATE sale SET region = 2 WHERE id = 2; DELETE FROM sale WHERE id = 3;"                        \
  "INSERT INTO sale VALUES (5, 1, 30)"
#define LATER_CHANGE "UPDATE sale SET qty = qty + 100 WHERE id IN (1, 2)"
#define REGIONS_CSV "id,name\n1,north\n2,south\n"
#define REGIONS "(SELECT 1 AS id, 'north' AS name UNION ALL SELECT 2, 'south')"
#define TOTALS(sale, region)                                                                       \
  "SELECT name, sum(qty) AS qty FROM " sale " s JOIN " region " r ON r.id = s.region GROUP BY "    \
  "name"
#define BOTH(copy, totals) "SELECT * FROM " copy " UNION ALL SELECT *, 'total' FROM " totals

typedef enum
{
  FIRST_LOAD,
  NEXT_CYCLE,
  RESYNC,
} Stage;

typedef struct
{
  MrStrategy strategy;
  Stage stage;
} Scenario;

static const char *const databases[] = { "shop.db", "dw.db" };

static void
change_shop (const char *folder, const char *sql)
{
  g_autoptr (sqlite3) db = mr_test_sqlite_open (folder, "shop.db");

  mr_test_sqlite_run (db, "%s", sql);
}

static MrProject *
make_project (const char *folder)
{
  g_autoptr (MrProject) empty = mr_project_new (folder);
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");

  change_shop (folder, SHOP);
  mr_test_write (folder, "files/region.csv", REGIONS_CSV, -1);
  mr_test_reverse (edit, folder, "shop.db");
  mr_test_reverse (edit, folder, "files");
  g_assert_true (
      mr_edit_connect (edit, "dw", "sqlite:dw.db", NULL, NULL)
      && mr_edit_map (edit, "copy", "SELECT * FROM shop.sale", "dw.copy", NULL, NULL)
      && mr_edit_map (edit, "totals", TOTALS ("shop.sale", "files.region"), "dw.totals", NULL, NULL)
      && mr_edit_set (edit, "copy", "group", "both", NULL)
      && mr_edit_set (edit, "totals", "group", "both", NULL));
  return mr_project_ref (mr_edit_finish (edit));
}

static char *
list_expected (const char *folder)
{
  g_autoptr (sqlite3) db = mr_test_sqlite_open (folder, "shop.db");

  return mr_test_sqlite_list (db, BOTH ("sale", "(" TOTALS ("sale", REGIONS) ")"));
}

static char *
list_loaded (const char *folder)
{
  g_autofree char *path = g_build_filename (folder, "dw.db", NULL);
  g_autoptr (sqlite3) db =
      mr_test_sqlite_open (folder, g_file_test (path, G_FILE_TEST_EXISTS) ? "dw.db" : NULL);
  g_autofree char *any =
      mr_test_sqlite_ask (db, "SELECT 1 FROM sqlite_schema WHERE name IN ('copy', 'totals')");

  return any != NULL ? mr_test_sqlite_list (db, BOTH ("copy", "totals")) : g_strdup ("no tables");
}

static gboolean
run (const MrProject *project, MrStrategy strategy, GError **error)
{
  MrRunOptions options = { .strategy = strategy, .until_idle = strategy == MR_STRATEGY_REALTIME };

  return mr_run (project, NULL, &options, NULL, error);
}

static void
assert_loads (const MrProject *project, MrStrategy strategy)
{
  const char *folder = mr_project_get_folder (project);
  g_autofree char *expected = list_expected (folder);
  g_autofree char *loaded = NULL;
  g_autoptr (GError) error = NULL;

  run (project, strategy, &error);
  g_assert_no_error (error);
  loaded = list_loaded (folder);
  g_assert_cmpstr (loaded, ==, expected);
}

/* Makes the databases in @to what they are in @from, where they may be missing. */
static void
copy_databases (const char *from, const char *to)
{
  for (gsize i = 0; i < G_N_ELEMENTS (databases); i++)
    {
      g_autofree char *original = g_build_filename (from, databases[i], NULL);
      g_autofree char *copy = g_build_filename (to, databases[i], NULL);
      g_autofree char *bytes = NULL;
      gsize size;

      if (g_file_get_contents (original, &bytes, &size, NULL))
        mr_test_write (to, databases[i], bytes, (gssize) size);
      else
        g_unlink (copy);
    }
}

static void
set_stage (const MrProject *project, const Scenario *scenario)
{
  const char *folder = mr_project_get_folder (project);
  g_autoptr (sqlite3) target = NULL;

  if (scenario->stage == FIRST_LOAD)
    return;
  assert_loads (project, scenario->strategy);
  change_shop (folder, CHANGE);
  target = mr_test_sqlite_open (folder, "dw.db");
  if (scenario->stage == RESYNC)
    mr_test_sqlite_run (target, "DELETE FROM copy WHERE id = 1");
}

/* Returns: whether the run made as many as @n calls. */
static gboolean
fail_call (const MrProject *project, MrStrategy strategy, int n)
{
  const char *folder = mr_project_get_folder (project);
  g_autofree char *old = list_loaded (folder);
  g_autofree char *new = list_expected (folder);
  g_autofree char *loaded = NULL;
  g_autoptr (GError) error = NULL;
  const char *call;

  mr_test_faults_start (n);
  run (project, strategy, &error);
  call = mr_test_faults_stop ();
  if (g_test_verbose ())
    g_test_message ("call %d: %s", n, call != NULL ? call : "none");
  loaded = list_loaded (folder);
  if (error != NULL)
    mr_assert_error_has (error, "was made to fail");
  if (error == NULL || !g_str_equal (loaded, old))
    g_assert_cmpstr (loaded, ==, new);

  /* A state that is out of step with its target shows only in what it makes of the next change. */
  change_shop (folder, LATER_CHANGE);
  assert_loads (project, strategy);
  return call != NULL;
}

static void
test_each_call (gconstpointer data)
{
  const Scenario *scenario = data;
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrTestFolder) saved = mr_test_folder_new ();
  g_autoptr (MrProject) project = make_project (folder);
  int n = 1;

  set_stage (project, scenario);
  copy_databases (folder, saved);
  for (; fail_call (project, scenario->strategy, n); n++)
    copy_databases (saved, folder);
  g_test_message ("%d calls", n - 1);
  g_assert_cmpint (n, >, 20);
}

int
main (int argc, char **argv)
{
  static const char *const stages[] = { "first-load", "next-cycle", "resync" };
  static Scenario scenarios[MR_STRATEGY_REALTIME + 1][RESYNC + 1];

  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy <= MR_STRATEGY_REALTIME; strategy++)
    for (Stage stage = FIRST_LOAD; stage <= RESYNC; stage++)
      {
        g_autofree char *path =
            g_strdup_printf ("/faults/%s/%s", mr_strategy_get_name (strategy), stages[stage]);

        scenarios[strategy][stage] = (Scenario){ strategy, stage };
        g_test_add_data_func (path, &scenarios[strategy][stage], test_each_call);
      }
  return g_test_run ();
}
