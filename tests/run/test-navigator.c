/* A navigator that is kept: what it remembers never shows in a result. */
#include "mr-test-database.h"
#include "mr-test-files.h"
#include "mr-test-sqlite.h"
#include "run/query/mr-aggregate-advisor.h"
#include "run/query/mr-navigator.h"
#include "run/query/mr-usage.h"

#include <glib/gstdio.h>

#define N_THREADS 4
#define N_ASKS 20
#define TOTAL "SELECT sum(v) FROM shop.t WHERE g >= 0"

typedef struct
{
  MrTestFolder *folder;
  sqlite3 *shop;
  char *history;
  MrProject *project;
  MrNavigator *navigator;
  MrQueryEngine *engine;
} Fixture;

static void
use_project (Fixture *self, MrEdit *edit)
{
  MrQueryOptions options = { 0 };

  g_clear_pointer (&self->engine, mr_query_engine_free);
  g_clear_pointer (&self->project, mr_project_unref);
  self->project = mr_project_ref (mr_edit_finish (edit));
  mr_navigator_attach (self->navigator, &options);
  self->engine = mr_query_engine_new (self->project, NULL, &options);
}

static void
load (Fixture *self)
{
  g_autoptr (GError) error = NULL;

  mr_run (self->project, NULL, &(MrRunOptions){ 0 }, NULL, &error);
  g_assert_no_error (error);
}

static void
expect (Fixture *self, gint64 max_age, gint64 total, const char *answered_by, gboolean labelled)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MrPrepared) prepared = mr_query_engine_prepare (self->engine, TOTAL, NULL, NULL);
  g_autoptr (MrCursor) cursor = mr_query_engine_open (
      self->engine, prepared, &(MrQueryRequest){ .max_age = max_age }, NULL, &error);
  g_autoptr (MrBatch) batch = mr_batch_new (1);

  g_assert_no_error (error);
  g_assert_true (mr_cursor_read (cursor, batch, NULL));
  g_assert_cmpuint (batch->n_rows, ==, 1);
  g_assert_cmpint (batch->values[0].integer, ==, total);
  g_assert_true (mr_cursor_read (cursor, batch, NULL));
  g_assert_cmpuint (batch->n_rows, ==, 0);
  g_assert_cmpstr (mr_cursor_get_stats (cursor)->answered_by, ==, answered_by);
  g_assert_cmpint (mr_cursor_get_stats (cursor)->as_of != 0, ==, labelled);
}

/* The aggregate is the advisor's. */
static void
set_up (Fixture *self, gconstpointer data)
{
  g_autoptr (MrProject) empty = NULL;
  g_autoptr (MrEdit) edit = NULL;
  g_autoptr (MrEdit) accepting = NULL;
  g_autoptr (GPtrArray) advice = NULL;

  self->folder = mr_test_folder_new ();
  self->history = g_build_filename (self->folder, "history", NULL);
  self->navigator = mr_navigator_new (self->history, MR_NAVIGATE_ALL);
  self->shop = mr_test_sqlite_open (self->folder, "shop.db");
  mr_test_sqlite_run (self->shop,
                      "CREATE TABLE t (id INTEGER PRIMARY KEY, g INTEGER, v INTEGER, w INTEGER);"
                      "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50)"
                      " INSERT INTO t SELECT i, i & 1, 1, 3 FROM n");
  empty = mr_project_new (self->folder);
  edit = mr_edit_new (empty, "Set up");
  mr_test_reverse (edit, self->folder, "shop.db");
  g_assert_true (mr_edit_connect (edit, "dw", "sqlite:dw.db", NULL, NULL));
  use_project (self, edit);
  expect (self, 0, 50, NULL, FALSE);
  expect (self, 0, 50, NULL, FALSE);
  mr_navigator_flush (self->navigator);
  advice =
      mr_aggregates_advise (self->project, &(MrRunOptions){ .history = self->history }, NULL, NULL);
  g_assert_cmpuint (advice->len, ==, 1);
  accepting = mr_edit_new (self->project, "Accept");
  g_assert_true (mr_aggregate_advice_apply (advice->pdata[0], accepting, "dw", NULL));
  use_project (self, accepting);
  expect (self, 0, 50, NULL, FALSE);
  load (self);
}

static void
tear_down (Fixture *self, gconstpointer data)
{
  mr_query_engine_free (self->engine);
  mr_navigator_free (self->navigator);
  mr_project_unref (self->project);
  sqlite3_close (self->shop);
  g_free (self->history);
  mr_test_folder_free (self->folder);
}

static void
test_changes (Fixture *self, gconstpointer data)
{
  g_autofree char *target = g_build_filename (self->folder, "dw.db", NULL);

  expect (self, 0, 50, "“by_g”", FALSE);
  mr_test_sqlite_run (self->shop, "DELETE FROM t WHERE id = 1");
  expect (self, 0, 49, NULL, FALSE);
  expect (self, G_TIME_SPAN_HOUR, 50, "“by_g”", TRUE);
  load (self);
  expect (self, G_TIME_SPAN_HOUR, 50, "the result cache", TRUE);
  expect (self, 0, 49, "“by_g”", FALSE);

  /* No trigger fires, and the journal stays as it is. */
  mr_test_sqlite_run (self->shop, "ALTER TABLE t RENAME v TO x; ALTER TABLE t RENAME w TO v");
  expect (self, 0, 147, NULL, FALSE);
  load (self);
  expect (self, 0, 147, "“by_g”", FALSE);
  g_assert_cmpint (g_unlink (target), ==, 0);
  expect (self, 0, 147, NULL, FALSE);
}

static gpointer
ask_often (gpointer self)
{
  for (guint i = 0; i < N_ASKS; i++)
    expect (self, 0, 50, "“by_g”", FALSE);
  return NULL;
}

static void
test_threads (Fixture *self, gconstpointer data)
{
  g_autoptr (GPtrArray) usages = NULL;
  GThread *threads[N_THREADS];

  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("ask", ask_often, self);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
  mr_navigator_flush (self->navigator);
  usages = mr_usage_list (self->history, 0, NULL);
  g_assert_cmpuint (usages->len, ==, 1);
  g_assert_cmpint (((MrUsage *) usages->pdata[0])->n_answered, ==, (gint64) N_THREADS * N_ASKS);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/navigator/changes", Fixture, NULL, set_up, test_changes, tear_down);
  g_test_add ("/navigator/threads", Fixture, NULL, set_up, test_threads, tear_down);
  return g_test_run ();
}
