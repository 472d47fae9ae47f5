/* Workflows through the calls that the designer makes. */
#include "mr-test-files.h"
#include "run/mr-workspace.h"
#include "run/workflow/mr-workflows.h"

static MrWorkspace *
workspace_new (const char *folder)
{
  static const char *const steps[][2] = {
    { "make", "CREATE TABLE t (n)" },
    { "fill", "INSERT INTO t VALUES (var('n'))" },
    { "late", "INSERT INTO missing VALUES (1)" },
  };
  g_autofree char *path = g_build_filename (folder, "w.millrace", NULL);
  MrWorkspace *workspace = mr_workspace_create (path, NULL);
  g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (workspace), "Draw");

  g_assert_true (mr_edit_connect (edit, "db", "sqlite:db.db", NULL, NULL));
  g_assert_true (mr_edit_set_variable (edit, "n", "integer", "7", NULL, NULL));
  g_assert_true (mr_edit_add (edit, mr_object_new (MR_OBJECT_WORKFLOW, "w"), NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    {
      g_assert_nonnull (mr_edit_add_step (edit, "w", MR_WORK_SQL, steps[i][0], NULL));
      g_assert_true (mr_edit_set_step (edit, "w", steps[i][0], "connection", "db", NULL));
      g_assert_true (mr_edit_set_step (edit, "w", steps[i][0], "sql", steps[i][1], NULL));
      g_assert_true (mr_edit_append_step (edit, "w", steps[i][0], NULL));
    }
  g_assert_true (mr_edit_lay_out_workflow (edit, "w", TRUE, NULL));
  g_assert_true (mr_workspace_apply (workspace, edit, NULL));
  return workspace;
}

static const MrWorkflowStep *
get_step (const MrWorkspace *workspace, const char *name)
{
  return mr_workflow_find (
      mr_project_get (mr_workspace_get_project (workspace), MR_OBJECT_WORKFLOW, "w"), name, NULL);
}

static void
test_edit_and_undo (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrWorkspace) workspace = workspace_new (folder);
  g_autoptr (MrEdit) cycle = mr_edit_new (mr_workspace_get_project (workspace), "Link");
  g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (workspace), "Change");
  g_autoptr (MrWorkspace) reopened = NULL;
  g_autoptr (GError) error = NULL;

  g_assert_false (mr_edit_link_steps (cycle, "w", "late", "make", MR_LINK_AFTER, TRUE, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_INVALID);
  g_assert_cmpint (get_step (workspace, "fill")->x, >, get_step (workspace, "make")->x);

  g_assert_true (mr_edit_move_step (edit, "w", "late", -5, 40, NULL));
  g_assert_true (mr_edit_remove_step (edit, "w", "fill", NULL));
  g_assert_true (mr_edit_rename_step (edit, "w", "make", "a, b", NULL));
  g_assert_true (mr_workspace_apply (workspace, edit, NULL));
  reopened = mr_workspace_open (mr_workspace_get_path (workspace), NULL);
  g_assert_cmpint (get_step (reopened, "late")->x, ==, -5);
  g_assert_cmpstr (mr_workflow_step_get (get_step (reopened, "late"), "after"), ==, "\"a, b\"");

  g_assert_true (mr_workspace_undo (workspace, NULL));
  g_assert_cmpstr (mr_workflow_step_get (get_step (workspace, "late"), "after"), ==, "fill");
}

static void
note_step (const MrStepReport *step, gpointer told)
{
  g_string_append_printf (told, "%s %s, ", step->name, mr_outcome_get_name (step->outcome));
}

static void
test_run_and_resume (void)
{
  static const char *const names[] = { "w", NULL };
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrWorkspace) workspace = workspace_new (folder);
  g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (workspace), "Mend");
  g_autoptr (GString) told = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  MrRunOptions options = { .history = mr_workspace_get_history_path (workspace),
                           .callbacks = { .step = note_step, .data = told } };

  g_assert_false (mr_run (mr_workspace_get_project (workspace), names, &options, NULL, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_FAILED);
  g_assert_cmpstr (told->str, ==,
                   "make running, make done, fill running, fill done, late running, late failed, ");

  g_string_truncate (told, 0);
  options.resume = MR_RESUME_ALWAYS;
  g_assert_true (mr_edit_convert_step (edit, "w", "late", MR_WORK_VARIABLE, NULL));
  g_assert_true (mr_edit_set_step (edit, "w", "late", "variable", "n", NULL));
  g_assert_true (mr_edit_set_step (edit, "w", "late", "value", "8", NULL));
  g_assert_true (mr_edit_set_step (edit, "w", "late", "when", "var('n') = 7", NULL));
  g_assert_true (mr_run (mr_edit_finish (edit), names, &options, NULL, NULL));
  g_assert_cmpstr (told->str, ==, "late running, late done, ");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/workflow/edit-and-undo", test_edit_and_undo);
  g_test_add_func ("/workflow/run-and-resume", test_run_and_resume);
  return g_test_run ();
}
