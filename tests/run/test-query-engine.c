/* An engine that is kept: what it reuses, and that reuse never shows in a result. */
#include "mr-test-database.h"
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "run/query/mr-query-engine.h"

#include <glib/gstdio.h>

#define N_THREADS 4
#define KEYED "SELECT v FROM shop.t WHERE id = :id"
#define JOINED "SELECT t.v + f.bonus FROM shop.t JOIN files.f USING (id) WHERE t.id = :id"

typedef struct
{
  MrTestFolder *folder;
  sqlite3 *shop;
  MrProject *project;
  MrQueryEngine *engine;
  int n_opened, n_recorded, n_failed;
  gint64 n_rows;
} Fixture;

static gboolean
count_session (MrSession *session, gpointer data, GError **error)
{
  g_atomic_int_inc (&((Fixture *) data)->n_opened);
  return TRUE;
}

static void
start_engine (Fixture *self, MrEdit *edit, const MrQueryOptions *options)
{
  MrRunOptions run = { .callbacks = { .admit = count_session, .data = self } };

  g_clear_pointer (&self->engine, mr_query_engine_free);
  self->engine =
      mr_query_engine_new (edit != NULL ? mr_edit_finish (edit) : self->project, &run, options);
}

static void
set_up (Fixture *self, gconstpointer data)
{
  g_autoptr (MrProject) empty = NULL;
  g_autoptr (MrEdit) edit = NULL;

  self->folder = mr_test_folder_new ();
  self->shop = mr_test_sqlite_open (self->folder, "shop.db");
  mr_test_sqlite_run (self->shop, "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER);"
                                  "INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)");
  mr_test_write (self->folder, "files/f.csv", "id,bonus\n1,1\n2,2\n3,3\n", -1);
  empty = mr_project_new (self->folder);
  edit = mr_edit_new (empty, "Set up");
  mr_test_reverse (edit, self->folder, "shop.db");
  mr_test_reverse (edit, self->folder, "files");
  self->project = mr_project_ref (mr_edit_finish (edit));
  start_engine (self, NULL, NULL);
}

static void
tear_down (Fixture *self, gconstpointer data)
{
  mr_query_engine_free (self->engine);
  mr_project_unref (self->project);
  sqlite3_close (self->shop);
  mr_test_folder_free (self->folder);
}

static MrPrepared *
prepare (MrQueryEngine *engine, const char *sql)
{
  g_autoptr (GArray) parameters = mr_fields_new ();
  g_autoptr (GError) error = NULL;
  MrPrepared *prepared;

  mr_fields_add (parameters, "id", mr_type_of (MR_KIND_INTEGER));
  prepared = mr_query_engine_prepare (engine, sql, parameters, &error);
  g_assert_no_error (error);
  return prepared;
}

static gint64
ask (MrQueryEngine *engine, const char *sql, gint64 id)
{
  g_autoptr (MrPrepared) prepared = prepare (engine, sql);
  g_autoptr (GError) error = NULL;
  MrValue value = mr_value_integer (id);
  g_autoptr (MrRows) rows = mr_query_engine_fetch (
      engine, prepared, &(MrQueryRequest){ &value, G_TIME_SPAN_MINUTE }, 0, NULL, &error);

  g_assert_no_error (error);
  g_assert_cmpuint (rows->rows->n_rows, ==, 1);
  return rows->rows->values[0].integer;
}

static void
test_reuse (Fixture *self, gconstpointer data)
{
  g_autoptr (MrPrepared) first = prepare (self->engine, KEYED);
  g_autoptr (MrPrepared) second = prepare (self->engine, KEYED);
  g_autofree char *path = g_build_filename (self->folder, "shop.db", NULL);

  g_assert_true (first == second);
  g_assert_cmpint (ask (self->engine, KEYED, 1), ==, 10);
  mr_test_sqlite_run (self->shop, "UPDATE t SET v = 21 WHERE id = 2");
  g_assert_cmpint (ask (self->engine, KEYED, 2), ==, 21);
  /* One connection, and no scratch database. */
  g_assert_cmpint (self->n_opened, ==, 1);

  g_assert_cmpint (ask (self->engine, JOINED, 3), ==, 33);
  mr_test_write (self->folder, "files/f.csv", "id,bonus\n3,5\n", -1);
  g_assert_cmpint (ask (self->engine, JOINED, 3), ==, 35);
  g_assert_cmpint (ask (self->engine, "SELECT count(*) + :id FROM shop.t, files.f", 0), ==, 3);

  sqlite3_close (self->shop);
  g_assert_cmpint (g_remove (path), ==, 0);
  self->shop = mr_test_sqlite_open (self->folder, "shop.db");
  mr_test_sqlite_run (self->shop, "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER);"
                                  "INSERT INTO t VALUES (1, 77)");
  g_assert_cmpint (ask (self->engine, KEYED, 1), ==, 77);
}

static gpointer
ask_often (gpointer engine)
{
  for (gint64 i = 0; i < 60; i++)
    {
      g_assert_cmpint (ask (engine, KEYED, 1 + i % 3), ==, 10 * (1 + i % 3));
      g_assert_cmpint (ask (engine, JOINED, 1 + i % 3), ==, 11 * (1 + i % 3));
    }
  return NULL;
}

static void
test_threads (Fixture *self, gconstpointer data)
{
  GThread *threads[N_THREADS];

  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("asking", ask_often, self->engine);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static void
test_stopping (Fixture *self, gconstpointer data)
{
  g_autoptr (MrPrepared) endless = prepare (
      self->engine, "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c) TABLE c");
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (MrBatch) batch = mr_batch_new (1);
  g_autoptr (GError) error = NULL;
  MrQueryRequest request = { &(MrValue){ .kind = MR_KIND_NULL } };
  g_autoptr (MrRows) rows = mr_query_engine_fetch (self->engine, endless, &request, 5, NULL, NULL);
  g_autoptr (MrCursor) cursor =
      mr_query_engine_open (self->engine, endless, &request, cancellable, NULL);

  g_assert_true (rows->more);
  g_assert_true (mr_cursor_read (cursor, batch, NULL));
  g_cancellable_cancel (cancellable);
  g_assert_false (mr_cursor_read (cursor, batch, NULL));
  g_assert_false (mr_cursor_read (cursor, batch, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_CANCELLED);
  g_assert_false (mr_cursor_get_stats (cursor)->complete);
  g_assert_cmpint (ask (self->engine, JOINED, 1), ==, 11);
}

static void
navigate (MrQueryEngine *engine, MrPrepared *asked, const MrQueryRequest *request,
          MrQueryRoute *route, gpointer data)
{
  if (request->values[0].integer == 2)
    *route = (MrQueryRoute){ prepare (engine, "SELECT :id * 100"), g_strdup ("shortcut"), 42 };
}

static void
record (MrPrepared *asked, const MrQueryStats *stats, const GError *failure, gpointer data)
{
  Fixture *self = data;

  self->n_recorded++;
  self->n_failed += failure != NULL;
  self->n_rows += stats->rows;
  g_assert_cmpint (stats->complete, ==, failure == NULL);
  g_assert_cmpint (stats->as_of, ==, stats->answered_by != NULL ? 42 : 0);
}

static void
test_hooks (Fixture *self, gconstpointer data)
{
  g_autoptr (MrPrepared) failing = NULL;
  MrValue zero = mr_value_integer (0);

  start_engine (self, NULL,
                &(MrQueryOptions){ .navigate = navigate, .record = record, .data = self });
  g_assert_cmpint (ask (self->engine, KEYED, 1), ==, 10);
  g_assert_cmpint (ask (self->engine, KEYED, 2), ==, 200);
  failing = prepare (self->engine, "SELECT v / :id FROM shop.t");
  g_assert_null (
      mr_query_engine_open (self->engine, failing, &(MrQueryRequest){ &zero }, NULL, NULL));
  g_assert_cmpint (self->n_recorded, ==, 3);
  g_assert_cmpint (self->n_failed, ==, 1);
  g_assert_cmpint (self->n_rows, ==, 2);
}

static void
cut_connections (MrTestDatabase *database)
{
  if (mr_test_database_is (database, "postgresql"))
    mr_test_database_run (database,
                          "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                          " WHERE datname = current_database() AND pid <> pg_backend_pid()");
  else
    mr_test_database_run (
        database, "BEGIN NOT ATOMIC FOR p IN (SELECT id FROM information_schema.processlist"
                  " WHERE db = database() AND id <> connection_id()) DO KILL p.id; END FOR; END");
}

/* MILLRACE_QUERY_REPEATS makes this a measure of the engine's overhead. */
static void
test_server (Fixture *self, gconstpointer technology)
{
  static const char keyed[] = "SELECT v FROM db.s WHERE id = :id";
  static const char twice[] =
      "SELECT sum(v)::bigint FROM (SELECT v FROM db.s WHERE id = :id UNION ALL "
      "SELECT bonus FROM files.f UNION ALL SELECT id FROM db.s) u";
  const char *repeats = g_getenv ("MILLRACE_QUERY_REPEATS");
  gint64 count = repeats != NULL ? g_ascii_strtoll (repeats, NULL, 10) : 3;
  g_autoptr (MrTestDatabase) database = NULL;
  g_autoptr (MrEdit) edit = mr_edit_new (self->project, "Add a server");
  clock_t started;

  if (!mr_test_server_need (technology))
    return;
  database = mr_test_database_new (technology);
  mr_test_database_run (database, "CREATE TABLE s (id int PRIMARY KEY, v int)");
  mr_test_database_run (database, "INSERT INTO s VALUES (1, 5)");
  mr_test_database_reverse (database, edit, "db");
  start_engine (self, edit, NULL);
  started = clock ();
  for (gint64 i = 0; i < count; i++)
    g_assert_cmpint (ask (self->engine, keyed, 1), ==, 5);
  g_test_message ("%.1f µs of processor time for each query",
                  (double) (clock () - started) / (double) count);
  g_assert_cmpint (self->n_opened, ==, 1);
  for (int v = 6; v < 9; v++)
    {
      mr_test_database_run (database, "UPDATE s SET v = %d", v);
      g_assert_cmpint (ask (self->engine, keyed, 1), ==, v);
      g_assert_cmpint (ask (self->engine, twice, 1), ==, v + 7);
    }
  cut_connections (database);
  g_assert_cmpint (ask (self->engine, keyed, 1), ==, 8);
  start_engine (self, NULL, NULL);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  g_test_add ("/run/query/reuse", Fixture, NULL, set_up, test_reuse, tear_down);
  g_test_add ("/run/query/threads", Fixture, NULL, set_up, test_threads, tear_down);
  g_test_add ("/run/query/stopping", Fixture, NULL, set_up, test_stopping, tear_down);
  g_test_add ("/run/query/hooks", Fixture, NULL, set_up, test_hooks, tear_down);
  g_test_add ("/run/query/postgresql", Fixture, "postgresql", set_up, test_server, tear_down);
  g_test_add ("/run/query/mariadb", Fixture, "mariadb", set_up, test_server, tear_down);
  status = g_test_run ();
  mr_test_servers_stop ();
  return status;
}
