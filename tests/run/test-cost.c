/* Cost follows the change: a cycle takes no more steps of SQLite's virtual machine when the tables
 * are ten times larger. */
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "run/mr-run.h"

#define SMALL 300

/* An order has three lines, and a customer five orders. The three kinds grow with the tables. */
#define SHOP                                                                                       \
  "CREATE TEMP TABLE n AS WITH RECURSIVE n (i) AS "                                                \
  "(SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) SELECT i FROM n;"                             \
  "CREATE TABLE line (id INTEGER PRIMARY KEY, o INTEGER, kind INTEGER, qty INTEGER, "              \
  "price DECIMAL(8,2), weight REAL);"                                                              \
  "CREATE TABLE ord (id INTEGER PRIMARY KEY, c INTEGER, note TEXT);"                               \
  "CREATE TABLE customer (code TEXT PRIMARY KEY, id INTEGER, city TEXT) WITHOUT ROWID;"            \
  "CREATE TABLE event (o INTEGER, what TEXT);"                                                     \
  "INSERT INTO line SELECT i, i / 3, i %% 3, i, i + 0.25, i FROM n;"                               \
  "INSERT INTO ord SELECT id / 3, id / 15, 'n' || id FROM line WHERE kind = 0;"                    \
  "INSERT INTO customer SELECT 'c' || c, c, 'city' || c %% 2 FROM ord WHERE id %% 5 = 0;"          \
  "INSERT INTO event SELECT o, 'e' || kind FROM line WHERE o %% 2 = 0"
#define HISTORY "dw.history"
#define STAR(join)                                                                                 \
  "FROM shop.line l " join " shop.ord o ON o.id = l.o " join " shop.customer c ON c.id = o.c"

/* Each is followed by a cycle of its own. The first takes away the least and the first of much. */
static const char *const changes[] = {
  "DELETE FROM line WHERE id = 0",
  "UPDATE line SET o = 7, kind = 2, qty = -5, price = 0.5, weight = 2 WHERE id = 40",
  "INSERT INTO line VALUES (-1, 8, 1, 3, 1.5, 1)",
  "UPDATE ord SET id = -1, c = 3 WHERE id = 4",
  "UPDATE customer SET city = 'other' WHERE id = 2",
  "UPDATE event SET o = 5 WHERE rowid = 5",
};

static const struct
{
  const char *name, *sql;
} mappings[] = {
  { "copy", "SELECT * FROM shop.line" },
  { "keyless-copy", "SELECT * FROM shop.event" },
  { "keyless-result", "SELECT kind, price FROM shop.line WHERE qty <> 3" },
  { "join", "SELECT l.id, qty, note, city " STAR ("JOIN") },
  { "sum-over-join",
    "SELECT city, sum(qty * price) AS s, avg(qty) AS a " STAR ("JOIN") " GROUP BY 1" },
  { "sum-over-left-join",
    "SELECT city, count(*) AS n, sum(qty) AS s " STAR ("LEFT JOIN") " GROUP BY 1" },
  { "full-join", "SELECT l.id, note FROM shop.line l FULL JOIN shop.ord o ON o.id = l.o" },
  { "either-join",
    "SELECT l.id, note FROM shop.line l LEFT JOIN shop.ord o ON o.id = l.o OR o.id = l.id" },
  { "computed-join", "SELECT l.id, note FROM shop.line l JOIN shop.ord o ON o.id + 1 = l.o * 2" },
  { "null-safe-join",
    "SELECT l.id, note FROM shop.line l JOIN shop.ord o ON o.id IS NOT DISTINCT FROM l.o" },
  { "self-join", "SELECT x.id, y.id AS other FROM shop.line x "
                 "LEFT JOIN shop.line y ON x.o = y.o AND x.qty < y.qty" },
  { "exists", "SELECT id FROM shop.ord WHERE EXISTS (SELECT 1 FROM shop.event WHERE o = id)" },
  { "not-exists",
    "SELECT id FROM shop.ord WHERE NOT EXISTS (SELECT 1 FROM shop.event WHERE o = id)" },
  { "not-in", "SELECT id FROM shop.ord WHERE id NOT IN (SELECT o FROM shop.event)" },
  { "subquery", "SELECT id, (SELECT sum(qty) FROM shop.line WHERE o = x.id) AS s FROM shop.ord x" },
  { "extremes", "SELECT kind, min(qty) AS low, max(price) AS high FROM shop.line GROUP BY kind" },
  { "count-distinct", "SELECT kind, count(DISTINCT o) AS n FROM shop.line GROUP BY kind" },
  { "no-groups", "SELECT count(*) AS n, min(qty) AS low FROM shop.line" },
  { "float-sum", "SELECT o, sum(weight) AS w FROM shop.line GROUP BY o" },
  { "two-aggregates", "SELECT n, max(s) AS top FROM (SELECT count(*) AS n, sum(qty) AS s "
                      "FROM shop.line GROUP BY o HAVING sum(qty) > 3) x GROUP BY n" },
  { "distinct", "SELECT DISTINCT kind FROM shop.line" },
  { "union", "SELECT o FROM shop.line UNION SELECT o FROM shop.event" },
  { "except", "SELECT id FROM shop.ord EXCEPT SELECT o FROM shop.event" },
  { "intersect-all", "SELECT o FROM shop.line INTERSECT ALL SELECT o FROM shop.event" },
  { "window", "SELECT id, sum(qty) OVER (PARTITION BY o ORDER BY id) AS s FROM shop.line" },
  { "top", "SELECT id, qty FROM shop.line ORDER BY qty LIMIT 3" },
  { "top-of-each", "SELECT DISTINCT ON (kind) kind, id FROM shop.line ORDER BY kind, price" },
  { "as-of", "SELECT o.id, h.version_key FROM shop.ord o LEFT JOIN " HISTORY " h ON h.id = o.c "
             "AND DATE '2020-01-01' + o.id >= h.valid_from "
             "AND (h.valid_to IS NULL OR DATE '2020-01-01' + o.id < h.valid_to)" },
};

static gssize n_steps;

static int
count_steps (unsigned event, gpointer data, gpointer statement, gpointer duration)
{
  g_atomic_pointer_add (&n_steps, sqlite3_stmt_status (statement, SQLITE_STMTSTATUS_VM_STEP, TRUE));
  return 0;
}

static int
watch_connection (sqlite3 *db, char **message, const sqlite3_api_routines *routines)
{
  return sqlite3_trace_v2 (db, SQLITE_TRACE_PROFILE, count_steps, NULL);
}

static gssize
measure_cycle (const MrProject *project)
{
  MrRunOptions options = { .strategy = MR_STRATEGY_MICRO };
  g_autoptr (GError) error = NULL;

  n_steps = 0;
  mr_run (project, NULL, &options, NULL, &error);
  g_assert_no_error (error);
  return n_steps;
}

/* Returns: (transfer full): the design of @edit, with dimensions that keep history in both ways. */
static MrProject *
add_dimensions (MrEdit *edit)
{
  const MrTargetSettings by_load = { "id", "scd2",
                                     (const char *const[]){ "since=1900-01-01", NULL } };
  const MrTargetSettings by_time = { "id", "scd2", (const char *const[]){ "time=day", NULL } };

  g_assert_true (
      mr_edit_map (edit, "history", "SELECT id, city FROM shop.customer", HISTORY, &by_load, NULL));
  g_assert_true (mr_edit_map (edit, "copy", "SELECT * FROM shop.ord", "dw.copy", &by_load, NULL));
  g_assert_true (mr_edit_map (edit, "timed",
                              "SELECT id, qty, DATE '2020-01-01' + qty AS day FROM shop.line",
                              "dw.timed", &by_time, NULL));
  return mr_project_ref (mr_edit_finish (edit));
}

/* Returns: the steps of the first load. @out_steps gets those of each change. */
static gssize
measure (const char *sql, int n_lines, gssize *out_steps)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (sqlite3) db = mr_test_sqlite_open (folder, "shop.db");
  g_autoptr (MrProject) empty = mr_project_new (folder);
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");
  g_autoptr (GError) error = NULL;
  const MrProject *project;
  gssize first;

  mr_test_sqlite_run (db, SHOP, n_lines);
  mr_test_reverse (edit, folder, "shop.db");
  g_assert_true (mr_edit_connect (edit, "dw", "sqlite:dw.db", NULL, NULL));
  if (strstr (sql, HISTORY) != NULL)
    {
      g_autoptr (MrProject) dimensions = add_dimensions (edit);

      mr_edit_free (edit);
      edit = mr_edit_new (dimensions, "");
    }
  mr_edit_map (edit, "m", sql, "dw.result", NULL, &error);
  g_assert_no_error (error);
  project = mr_edit_finish (edit);
  first = measure_cycle (project);
  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    {
      mr_test_sqlite_run (db, "%s", changes[i]);
      out_steps[i] = measure_cycle (project);
    }
  return first;
}

static void
test_cost (gconstpointer sql)
{
  gssize small[G_N_ELEMENTS (changes)], large[G_N_ELEMENTS (changes)];
  gssize first = measure (sql, SMALL, small);

  /* The counter does see work that grows. */
  g_assert_cmpint (measure (sql, 10 * SMALL, large), >, first + 9 * (gssize) SMALL);
  /* A scan of even the smallest table would take a step for each of its 180 further rows. */
  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    if (large[i] > small[i] + 100)
      {
        g_test_message ("%s: %" G_GSSIZE_FORMAT " steps became %" G_GSSIZE_FORMAT, changes[i],
                        small[i], large[i]);
        g_test_fail ();
      }
}

int
main (int argc, char **argv)
{
  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  sqlite3_auto_extension (G_CALLBACK (watch_connection));
  for (gsize i = 0; i < G_N_ELEMENTS (mappings); i++)
    {
      g_autofree char *path = g_strconcat ("/cost/", mappings[i].name, NULL);

      g_test_add_data_func (path, mappings[i].sql, test_cost);
    }
  return g_test_run ();
}
