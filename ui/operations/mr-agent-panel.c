#include "operations/mr-agent-panel.h"

#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-worker.h"
#include "operations/mr-agent-dialog.h"
#include "operations/mr-job-row.h"
#include "operations/mr-run-list.h"
#include "panels/mr-report-view.h"

#define POLL_MS 1000

struct _MrAgentPanel
{
  AdwBin parent_instance;
  GtkLabel *title, *summary, *span, *failure;
  GtkWidget *go_local;
  GtkStack *stack;
  AdwStatusPage *notice;
  GtkListBox *jobs;
  MrRunList *runs;
  MrReportView *report;

  MrDocument *document;
  MrConsole *console;
  char *job;     /* (nullable): the selected one */
  gint64 picked; /* the run that the user chose, or 0 */
  gint64 shown;  /* the run in @report, once that has ended; or 0 */
  gboolean showing;
  GCancellable *request;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrAgentPanel, mr_agent_panel, ADW_TYPE_BIN)

typedef struct
{
  MrConsole *console;
  char *job;
  gint64 run;
  MrControl control;
} Request;

static Request *
request_new (MrAgentPanel *self, const char *job, MrControl control)
{
  Request request = { mr_console_ref (self->console), g_strdup (job), self->picked, control };

  return g_memdup2 (&request, sizeof request);
}

static void
request_free (gpointer data)
{
  mr_console_unref (((Request *) data)->console);
  g_free (((Request *) data)->job);
  g_free (data);
}

static void look (MrAgentPanel *self);

static gpointer
send_control (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;

  mr_console_control (request->console, request->job, request->control, error);
  return NULL;
}

static void
control_sent (gpointer self, gpointer result, const GError *error, gpointer data)
{
  if (error != NULL)
    mr_document_notify (MR_AGENT_PANEL (self)->document, error->message);
  look (self);
}

static void
control_job (MrAgentPanel *self, MrControl control, MrJobRow *row)
{
  mr_worker_run (self, &(MrWork){ send_control, control_sent, request_free },
                 request_new (self, mr_job_row_get_name (row), control), NULL);
}

static void
pick_run (MrAgentPanel *self, gint64 run)
{
  self->picked = run;
  look (self);
}

static void
job_selected (MrAgentPanel *self, MrJobRow *row)
{
  if (row == NULL || self->showing || g_strcmp0 (self->job, mr_job_row_get_name (row)) == 0)
    return;
  mr_set_string (&self->job, mr_job_row_get_name (row));
  pick_run (self, 0);
}

static gpointer
get_row (MrAgentPanel *self, guint index)
{
  gpointer row = gtk_list_box_get_row_at_index (self->jobs, (int) index);

  if (row != NULL)
    return row;
  row = g_object_new (MR_TYPE_JOB_ROW, NULL);
  g_signal_connect_swapped (row, "control", G_CALLBACK (control_job), self);
  g_signal_connect_swapped (row, "picked", G_CALLBACK (pick_run), self);
  gtk_list_box_append (self->jobs, row);
  return row;
}

static void
show_jobs (MrAgentPanel *self, const MrOverview *view)
{
  g_autofree char *since = mr_moment_describe (view->from);
  g_autofree char *summary = NULL;
  guint failing = 0, stopped = 0;
  GtkListBoxRow *row;

  self->showing = TRUE;
  for (guint i = 0; i < view->jobs->len; i++)
    {
      const MrJobStatus *job = view->jobs->pdata[i];

      row = get_row (self, i);
      mr_job_row_show (MR_JOB_ROW (row), job, view->runs, view->from, view->to);
      if (job == view->job)
        gtk_list_box_select_row (self->jobs, row);
      failing += job->state == MR_JOB_FAILING;
      stopped += job->state == MR_JOB_STOPPED;
    }
  while ((row = gtk_list_box_get_row_at_index (self->jobs, (int) view->jobs->len)) != NULL)
    gtk_list_box_remove (self->jobs, GTK_WIDGET (row));
  self->showing = FALSE;
  summary = g_strdup_printf (_ ("Jobs: %u · failing: %u · stopped: %u"), view->jobs->len, failing,
                             stopped);
  mr_label_update (self->summary, summary);
  mr_label_update (self->span, since);
}

static void
show_job (MrAgentPanel *self, const MrOverview *view)
{
  const MrReport *report = view->report;
  const char *failure = view->fault != NULL ? view->fault->message : view->job->error;

  mr_set_string (&self->job, view->job->name);
  mr_label_update (self->failure, failure);
  /* The run beside it may say the same. */
  gtk_widget_set_visible (
      GTK_WIDGET (self->failure),
      *failure != '\0'
          && (report == NULL || report->error == NULL || strstr (failure, report->error) == NULL));
  mr_run_list_show (self->runs, view->job_runs, report != NULL ? report->id : 0);
  if (report == NULL || report->id != self->shown)
    mr_report_view_show (self->report, self->document, report, NULL);
  self->shown = report != NULL && report->status != MR_STATUS_RUNNING ? report->id : 0;
}

static void
show_notice (MrAgentPanel *self, const char *title, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  adw_status_page_set_title (self->notice, title);
  adw_status_page_set_description (self->notice, markup);
  mr_label_update (self->summary, "");
  gtk_stack_set_visible_child_name (self->stack, "notice");
}

static void
look_again (gpointer self)
{
  MR_AGENT_PANEL (self)->timer = 0;
  look (self);
}

static void
show_overview (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrAgentPanel *self = owner;
  const MrOverview *view = result;

  self->timer = g_timeout_add_once (POLL_MS, look_again, self);
  if (view == NULL)
    show_notice (self,
                 mr_console_get_url (self->console) != NULL ? _ ("No Answer From the Agent")
                                                            : _ ("No Agent Is Running"),
                 error->message);
  else if (view->job == NULL)
    show_notice (self, _ ("Nothing to Run"),
                 _ ("Give a mapping or a workflow a schedule, or make a mapping real-time."));
  else
    {
      show_jobs (self, view);
      show_job (self, view);
      gtk_stack_set_visible_child_name (self->stack, "jobs");
    }
}

static gpointer
read_overview (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;

  return mr_console_look (request->console, request->job, request->run, error);
}

static void
disappear (MrAgentPanel *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  mr_worker_cancel (&self->request);
}

static void
appear (MrAgentPanel *self)
{
  static const MrWork work = { read_overview, show_overview, request_free,
                               (GDestroyNotify) mr_overview_free };

  g_clear_handle_id (&self->timer, g_source_remove);
  mr_worker_run_latest (self, &self->request, &work,
                        request_new (self, self->job, MR_CONTROL_START));
}

static void
look (MrAgentPanel *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    appear (self);
}

static void
use_console (MrAgentPanel *self, MrConsole *console)
{
  const char *url = mr_console_get_url (console);

  g_clear_pointer (&self->console, mr_console_unref);
  g_clear_pointer (&self->job, g_free);
  self->console = mr_console_ref (console);
  self->shown = 0;
  gtk_label_set_text (self->title, url != NULL ? url : _ ("Agent on This Machine"));
  gtk_widget_set_visible (self->go_local, url != NULL);
  /* No button of the last agent's jobs may reach this one. */
  show_notice (self, _ ("Looking for the Agent…"), "");
  pick_run (self, 0);
}

static void
show_local (MrAgentPanel *self)
{
  g_autoptr (MrConsole) console = mr_console_new_local (
      mr_document_get_path (self->document), mr_document_get_history_path (self->document));

  use_console (self, console);
}

static void
ask_remote (MrAgentPanel *self)
{
  GtkWindow *dialog = mr_agent_dialog_new (GTK_WIDGET (self), mr_console_get_url (self->console));

  g_signal_connect_object (dialog, "connected", G_CALLBACK (use_console), self, G_CONNECT_SWAPPED);
  gtk_window_present (dialog);
}

static void
mr_agent_panel_dispose (GObject *object)
{
  MrAgentPanel *self = MR_AGENT_PANEL (object);

  disappear (self);
  g_clear_object (&self->document);
  g_clear_pointer (&self->console, mr_console_unref);
  g_clear_pointer (&self->job, g_free);
  G_OBJECT_CLASS (mr_agent_panel_parent_class)->dispose (object);
}

static void
mr_agent_panel_class_init (MrAgentPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_agent_panel_dispose;
  g_type_ensure (MR_TYPE_RUN_LIST);
  g_type_ensure (MR_TYPE_REPORT_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/operations/mr-agent-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, title);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, summary);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, span);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, failure);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, go_local);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, stack);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, notice);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, jobs);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, runs);
  gtk_widget_class_bind_template_child (widget_class, MrAgentPanel, report);
  gtk_widget_class_bind_template_callback (widget_class, appear);
  gtk_widget_class_bind_template_callback (widget_class, disappear);
  gtk_widget_class_bind_template_callback (widget_class, show_local);
  gtk_widget_class_bind_template_callback (widget_class, ask_remote);
  gtk_widget_class_bind_template_callback (widget_class, job_selected);
  gtk_widget_class_bind_template_callback (widget_class, pick_run);
}

static void
mr_agent_panel_init (MrAgentPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_agent_panel_new (MrDocument *document)
{
  MrAgentPanel *self = g_object_new (MR_TYPE_AGENT_PANEL, NULL);

  self->document = g_object_ref (document);
  show_local (self);
  return GTK_WIDGET (self);
}
