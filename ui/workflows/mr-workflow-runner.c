#include "workflows/mr-workflow-runner.h"

#include "base/mr-names.h"
#include "common/mr-worker.h"
#include "run/workflow/mr-workflows.h"

struct _MrWorkflowRunner
{
  GObject parent_instance;
  MrDocument *document; /* which owns it */
  char *name;
  GCancellable *cancellable; /* while it runs */
  MrReport *report;
};

G_DEFINE_FINAL_TYPE (MrWorkflowRunner, mr_workflow_runner, G_TYPE_OBJECT)

/* The run's threads fill it in, one at a time. */
typedef struct
{
  MrProject *project;
  const MrWorkflow *workflow;
  MrRunOptions options;
  GCancellable *stop;
  MrReport *report;
  GPtrArray *widenings; /* MrProject: each one before, and then after */
} Run;

static void
run_free (gpointer data)
{
  Run *run = data;

  mr_project_unref (run->project);
  g_object_unref (run->stop);
  g_clear_pointer (&run->report, mr_report_free);
  g_ptr_array_unref (run->widenings);
  g_free (run);
}

static void
hear_report (const MrReport *report, gpointer data)
{
  if (!report->is_workflow)
    return;
  g_clear_pointer (&((Run *) data)->report, mr_report_free);
  ((Run *) data)->report = mr_report_copy (report);
}

static void
hear_widened (const MrProject *before, const MrProject *after, gpointer data)
{
  g_ptr_array_add (((Run *) data)->widenings, mr_project_ref (before));
  g_ptr_array_add (((Run *) data)->widenings, mr_project_ref (after));
}

static gpointer
work (gpointer data, GCancellable *cancellable, GError **error)
{
  Run *run = data;

  mr_workflow_run (run->project, run->workflow, &run->options, run->stop, error);
  return NULL;
}

static void
ended (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrWorkflowRunner *self = owner;
  Run *run = data;
  g_autofree char *message = NULL;

  for (guint i = 0; i < run->widenings->len && !mr_document_is_read_only (self->document); i += 2)
    mr_document_apply_projects (self->document, run->widenings->pdata[i],
                                run->widenings->pdata[i + 1], _ ("Widen Types"), NULL);
  if (error == NULL)
    message = g_strdup_printf (_ ("Workflow “%s” is done."), self->name);
  else if (run->report == NULL)
    message = g_strdup (error->message);
  else if (run->report->status == MR_STATUS_FAILED)
    message = g_strdup_printf (_ ("Workflow “%s” failed."), self->name);
  if (message != NULL)
    mr_document_notify (self->document, message);
  g_clear_pointer (&self->report, mr_report_free);
  self->report = g_steal_pointer (&run->report);
  g_clear_object (&self->cancellable);
  mr_document_release (self->document);
}

void
mr_workflow_runner_start (MrWorkflowRunner *self, gboolean resume)
{
  const MrProject *project = mr_document_get_project (self->document);
  Run *run;

  if (self->cancellable != NULL)
    return;
  self->cancellable = g_cancellable_new ();
  run = g_new0 (Run, 1);
  run->project = mr_project_ref (project);
  run->workflow = mr_project_get (project, MR_OBJECT_WORKFLOW, self->name);
  run->stop = g_object_ref (self->cancellable);
  run->widenings = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_project_unref);
  run->options = mr_document_get_run_options (self->document);
  run->options.resume = resume ? MR_RESUME_ALWAYS : MR_RESUME_NEVER;
  run->options.callbacks =
      (MrRunCallbacks){ .report = hear_report, .widened = hear_widened, .data = run };
  mr_worker_run (self, &(MrWork){ work, ended, run_free }, run, NULL);
  mr_document_hold (self->document);
}

void
mr_workflow_runner_stop (MrWorkflowRunner *self)
{
  g_cancellable_cancel (self->cancellable);
}

gboolean
mr_workflow_runner_is_running (MrWorkflowRunner *self)
{
  return self->cancellable != NULL;
}

const MrReport *
mr_workflow_runner_get_report (MrWorkflowRunner *self)
{
  return self->report;
}

static void
follow_rename (MrWorkflowRunner *self, MrObjectKind kind, const char *old, const char *new)
{
  if (kind == MR_OBJECT_WORKFLOW && g_str_equal (old, self->name))
    mr_set_string (&self->name, new);
}

static void
follow_removal (MrWorkflowRunner *self, MrObjectKind kind, const char *name)
{
  if (kind == MR_OBJECT_WORKFLOW && g_str_equal (name, self->name))
    mr_workflow_runner_stop (self);
}

static void
mr_workflow_runner_finalize (GObject *object)
{
  MrWorkflowRunner *self = MR_WORKFLOW_RUNNER (object);

  mr_workflow_runner_stop (self);
  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->report, mr_report_free);
  g_free (self->name);
  G_OBJECT_CLASS (mr_workflow_runner_parent_class)->finalize (object);
}

static void
mr_workflow_runner_class_init (MrWorkflowRunnerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_workflow_runner_finalize;
}

static void
mr_workflow_runner_init (MrWorkflowRunner *self)
{
}

MrWorkflowRunner *
mr_workflow_runner_get (MrDocument *document, const char *name)
{
  GPtrArray *runners = g_object_get_data (G_OBJECT (document), "workflow-runners");
  MrWorkflowRunner *self;

  if (runners == NULL)
    {
      runners = g_ptr_array_new_with_free_func (g_object_unref);
      g_object_set_data_full (G_OBJECT (document), "workflow-runners", runners,
                              (GDestroyNotify) g_ptr_array_unref);
    }
  for (guint i = 0; i < runners->len; i++)
    if (g_str_equal (MR_WORKFLOW_RUNNER (runners->pdata[i])->name, name))
      return runners->pdata[i];
  self = g_object_new (MR_TYPE_WORKFLOW_RUNNER, NULL);
  self->document = document;
  self->name = g_strdup (name);
  g_signal_connect_object (document, "renamed", G_CALLBACK (follow_rename), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "removed", G_CALLBACK (follow_removal), self,
                           G_CONNECT_SWAPPED);
  g_ptr_array_add (runners, self);
  return self;
}
