#include "run/mr-history.h"

#include "mr-test-files.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static MrHistory *
open_in (const char *folder)
{
  g_autofree char *path = g_build_filename (folder, "history", NULL);
  g_autoptr (GError) error = NULL;
  MrHistory *history = mr_history_open (path, &error);

  g_assert_no_error (error);
  return history;
}

static void
record (MrHistory *history, const char *mapping)
{
  g_autoptr (MrReport) report = mr_report_new (mapping);
  g_autoptr (GError) error = NULL;

  mr_history_begin (history, &report, 1, &error);
  g_assert_no_error (error);
  report->status = MR_STATUS_DONE;
  mr_report_add_step (report, "Load", "dw", "SELECT 1");
  mr_history_finish (history, &report, 1, &error);
  g_assert_no_error (error);
}

static MrStatus
get_status (MrHistory *history, gint64 id)
{
  g_autoptr (MrReport) report = mr_history_get (history, id, NULL);

  return report->status;
}

static void
test_round_trip (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrHistory) writer = open_in (folder);
  g_autoptr (MrHistory) reader = open_in (folder);
  g_autoptr (MrReport) report = mr_report_new ("sales");
  g_autoptr (MrReport) read = NULL;
  g_autoptr (MrReport) copy = NULL;
  g_autoptr (GPtrArray) none = mr_history_list (reader, NULL, 0, NULL);
  const MrStepReport *step;

  g_assert_cmpuint (none->len, ==, 0);
  g_assert_false (mr_history_poll (reader));
  g_assert_true (mr_history_begin (writer, &report, 1, NULL));
  g_assert_true (mr_history_poll (reader));
  g_assert_false (mr_history_poll (reader));
  g_assert_cmpint (get_status (reader, report->id), ==, MR_STATUS_RUNNING);
  g_assert_cmpint (get_status (writer, report->id), ==, MR_STATUS_RUNNING);

  report->status = MR_STATUS_FAILED;
  report->error = g_strdup ("It's full.");
  report->counts = (MrCounts){ 5000000000, 3, 2, 1 };
  mr_report_add_step (report, "Read", "shop", "SELECT 1")->rows = 7;
  mr_report_add_step (report, "Write", "dw", NULL)->error = g_strdup ("full");
  g_assert_true (mr_history_finish (writer, &report, 1, NULL));
  g_assert_true (mr_history_poll (reader));

  read = mr_history_get (reader, report->id, NULL);
  copy = mr_report_copy (read);
  g_assert_cmpint (copy->status, ==, MR_STATUS_FAILED);
  g_assert_cmpint (copy->started, ==, report->started);
  g_assert_cmpmem (&copy->counts, sizeof (MrCounts), &report->counts, sizeof (MrCounts));
  g_assert_cmpstr (copy->error, ==, "It's full.");
  step = copy->steps->pdata[0];
  g_assert_cmpint (step->rows, ==, 7);
  g_assert_null (step->error);
  step = copy->steps->pdata[1];
  g_assert_cmpstr (step->error, ==, "full");
  g_assert_null (mr_history_get (reader, 99, NULL));
}

static void
test_retention (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrHistory) history = open_in (folder);
  g_autoptr (GPtrArray) all = NULL;
  g_autoptr (GPtrArray) latest = NULL;

  record (history, "rare");
  for (int i = 0; i < MR_HISTORY_RUNS_PER_MAPPING + 5; i++)
    record (history, "busy");

  all = mr_history_list (history, NULL, 0, NULL);
  g_assert_cmpuint (all->len, ==, MR_HISTORY_RUNS_PER_MAPPING + 1);
  g_assert_cmpstr (((MrReport *) all->pdata[all->len - 1])->mapping, ==, "rare");
  latest = mr_history_list (history, "busy", 2, NULL);
  g_assert_cmpuint (latest->len, ==, 2);
  g_assert_cmpint (((MrReport *) latest->pdata[0])->id, ==, MR_HISTORY_RUNS_PER_MAPPING + 6);
}

static void
test_processes (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrHistory) history = NULL;
  g_autoptr (GPtrArray) done = NULL;
  g_autoptr (GPtrArray) killed = NULL;

  for (int i = 0; i < 3; i++)
    if (fork () == 0)
      {
        history = open_in (folder);
        for (int j = 0; j < 10; j++)
          record (history, "done");
        mr_history_begin (history, (MrReport *[]){ mr_report_new ("killed") }, 1, NULL);
        raise (SIGKILL);
      }
  while (wait (NULL) > 0)
    continue;

  history = open_in (folder);
  done = mr_history_list (history, "done", 0, NULL);
  killed = mr_history_list (history, "killed", 0, NULL);
  g_assert_cmpuint (done->len, ==, 30);
  g_assert_cmpuint (killed->len, ==, 3);
  for (guint i = 0; i < killed->len; i++)
    g_assert_cmpint (((MrReport *) killed->pdata[i])->status, ==, MR_STATUS_STOPPED);
}

static void
test_damaged (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *path = g_build_filename (folder, "history", NULL);
  g_autoptr (GError) error = NULL;

  mr_test_write (folder, "history", "This is not a database, though it is long enough.", -1);
  g_assert_null (mr_history_open (path, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_DAMAGED);
  mr_assert_error_has (error, path);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/history/round-trip", test_round_trip);
  g_test_add_func ("/history/retention", test_retention);
  g_test_add_func ("/history/processes", test_processes);
  g_test_add_func ("/history/damaged", test_damaged);
  return g_test_run ();
}
