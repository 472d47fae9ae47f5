#include "workflows/mr-workflow-page.h"

#include "common/mr-format.h"
#include "common/mr-property-rows.h"
#include "common/mr-worker.h"
#include "operations/mr-schedule-editor.h"
#include "panels/mr-history-panel.h"
#include "panels/mr-status-icon.h"
#include "run/mr-history.h"
#include "run/workflow/mr-workflows.h"
#include "warehouse/mr-errand.h"
#include "workflows/mr-step-board.h"
#include "workflows/mr-step-box.h"
#include "workflows/mr-step-editor.h"
#include "workflows/mr-workflow-runner.h"

#define POLL_MS 500
#define ZOOM_STEP 1.2
/* Among which the last one in the present context is looked for. */
#define RECENT_RUNS 20

struct _MrWorkflowPage
{
  MrPage parent_instance;
  MrStepBoard *board;
  GtkWidget *empty, *palette, *run, *stop, *resume, *whole, *part;
  GtkImage *mark;
  GtkLabel *status, *fault;
  AdwBin *runs;

  MrStepEditor *editor;
  MrPropertyRows *general;
  GtkWidget *schedule, *history;
  GPtrArray *problems;
  MrReport *report; /* (nullable): its last run, by any process */
  GCancellable *request;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrWorkflowPage, mr_workflow_page, MR_TYPE_PAGE)

static MrDocument *
get_document (gpointer self)
{
  return mr_page_get_document (self);
}

static MrWorkflowRunner *
get_runner (gpointer self)
{
  return mr_workflow_runner_get (get_document (self), mr_page_get_name (self));
}

static const MrReport *
get_report (MrWorkflowPage *self)
{
  return mr_document_get_history_path (get_document (self)) != NULL
             ? self->report
             : mr_workflow_runner_get_report (get_runner (self));
}

static void
show_side (MrWorkflowPage *self)
{
  const MrWorkflow *workflow = mr_page_get_object (MR_PAGE (self));
  const char *name = mr_step_board_get_selected (self->board);
  const MrReport *report = get_report (self);
  const MrStepReport *last = name != NULL ? mr_report_find_last_try (report, name) : NULL;
  const char *fault = mr_problems_find_for_step (self->problems, workflow->object.name, name);

  if (fault == NULL)
    fault = last != NULL ? last->error : name == NULL && report != NULL ? report->error : NULL;
  mr_label_update (self->fault, fault != NULL ? fault : "");
  gtk_widget_set_visible (GTK_WIDGET (self->fault), fault != NULL);
  gtk_widget_set_visible (self->whole, name == NULL);
  gtk_widget_set_visible (self->part, name != NULL);
  if (name != NULL)
    mr_step_editor_show (self->editor, mr_workflow_find (workflow, name, NULL));
}

static void
step_selected (MrWorkflowPage *self)
{
  if (gtk_widget_get_visible (self->part))
    mr_step_editor_flush (self->editor);
  show_side (self);
}

static void
show_state (MrWorkflowPage *self)
{
  const MrWorkflow *workflow = mr_page_get_object (MR_PAGE (self));
  const MrReport *report = workflow != NULL ? get_report (self) : NULL;
  g_autofree char *moment = report != NULL ? mr_moment_describe (report->started) : NULL;
  g_autofree char *status = report != NULL ? g_strdup_printf (_ ("Started %s"), moment) : NULL;
  gboolean running, resumable;

  if (workflow == NULL)
    return;
  running = mr_workflow_runner_is_running (get_runner (self));
  resumable =
      !running && self->report != NULL
      && (self->report->status == MR_STATUS_FAILED || self->report->status == MR_STATUS_STOPPED);
  mr_step_board_show (self->board, MR_PAGE (self), report, self->problems);
  mr_label_update (self->status, status != NULL ? status : "");
  gtk_widget_set_visible (GTK_WIDGET (self->mark), report != NULL);
  if (report != NULL)
    mr_image_show_status (self->mark, report->status);
  gtk_widget_set_visible (self->run, !running);
  gtk_widget_set_visible (self->stop, running);
  gtk_widget_set_visible (self->resume, resumable);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "workflow.run", workflow->steps->len > 0);
  show_side (self);
}

static gpointer
read_last_run (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *request = data;
  g_autoptr (MrHistory) history = mr_history_open (request->options.history, error);
  g_autoptr (GPtrArray) runs =
      history != NULL ? mr_history_list (history, request->name, RECENT_RUNS, error) : NULL;

  for (guint i = 0; runs != NULL && i < runs->len; i++)
    {
      const MrReport *run = runs->pdata[i];

      if (run->is_workflow && g_str_equal (run->context, request->options.context))
        return mr_history_get (history, run->id, error);
    }
  return NULL;
}

static void
take_last_run (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrWorkflowPage *self = owner;
  const MrReport *old = self->report, *new = result;

  if (error != NULL || old == new
      || (old != NULL && new != NULL && old->id == new->id && old->status != MR_STATUS_RUNNING))
    return;
  g_clear_pointer (&self->report, mr_report_free);
  self->report = new != NULL ? mr_report_copy (new) : NULL;
  show_state (self);
}

static gboolean
poll_history (gpointer data)
{
  static const MrWork work = { read_last_run, take_last_run, mr_errand_free,
                               (GDestroyNotify) mr_report_free };
  MrWorkflowPage *self = data;

  if (self->request == NULL && mr_document_get_history_path (get_document (self)) != NULL)
    mr_worker_run_latest (self, &self->request, &work,
                          mr_errand_new (get_document (self), mr_page_get_name (data), NULL));
  return G_SOURCE_CONTINUE;
}

static void
appear (MrWorkflowPage *self)
{
  self->timer = g_timeout_add (POLL_MS, poll_history, self);
  poll_history (self);
}

static void
disappear (MrWorkflowPage *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  mr_worker_cancel (&self->request);
}

static void
mr_workflow_page_refresh (MrPage *page)
{
  MrWorkflowPage *self = MR_WORKFLOW_PAGE (page);
  const MrWorkflow *workflow = mr_page_get_object (page);
  MrDocument *document = get_document (self);

  g_ptr_array_set_size (self->problems, 0);
  mr_workflow_check (mr_document_get_project (document), workflow,
                     mr_document_get_context (document), self->problems);
  gtk_widget_set_visible (self->empty, workflow->steps->len == 0);
  mr_property_rows_set_values (self->general, workflow->object.properties);
  mr_schedule_editor_show (MR_SCHEDULE_EDITOR (self->schedule));
  mr_history_panel_set_mapping (MR_HISTORY_PANEL (self->history), workflow->object.name);
  show_state (self);
}

static void
mr_workflow_page_reveal (MrPage *page, const char *component, int item)
{
  mr_step_board_select (MR_WORKFLOW_PAGE (page)->board, component);
}

static void
start (GtkWidget *widget, const char *action, GVariant *unused)
{
  MrWorkflowPage *self = MR_WORKFLOW_PAGE (widget);

  if (mr_document_prepare_run (mr_page_get_document (MR_PAGE (self))))
    mr_workflow_runner_start (get_runner (self), g_str_equal (action, "workflow.resume"));
}

static void
stop (GtkWidget *widget, const char *action, GVariant *unused)
{
  mr_workflow_runner_stop (get_runner (widget));
}

static void
generate (GtkWidget *widget, const char *action, GVariant *unused)
{
  g_autoptr (MrEdit) edit = mr_document_edit (get_document (widget), _ ("Add All Mappings"));
  g_autoptr (GError) error = NULL;

  mr_workflow_generate (edit, mr_page_get_name (MR_PAGE (widget)), NULL, &error);
  if (mr_document_commit (get_document (widget), edit, error))
    mr_step_board_fit (MR_WORKFLOW_PAGE (widget)->board);
}

static void
use_tool (GtkWidget *widget, const char *action, GVariant *unused)
{
  MrStepBoard *board = MR_WORKFLOW_PAGE (widget)->board;

  if (g_str_equal (action, "workflow.arrange"))
    mr_step_board_arrange (board);
  else if (g_str_equal (action, "workflow.remove"))
    mr_step_board_remove (board);
  else if (g_str_equal (action, "workflow.fit"))
    mr_step_board_fit (board);
  else
    mr_step_board_zoom_by (board,
                           g_str_equal (action, "workflow.zoom-in") ? ZOOM_STEP : 1 / ZOOM_STEP);
}

static void
add_step (MrWorkflowPage *self, GtkListBoxRow *row)
{
  mr_step_board_add (self->board, (MrWorkKind) gtk_list_box_row_get_index (row));
}

static void
fill_palette (MrWorkflowPage *self)
{
  static const char *const titles[MR_N_WORK_KINDS] = {
    [MR_WORK_MAPPING] = N_ ("Mapping"),   [MR_WORK_GROUP] = N_ ("Group"),
    [MR_WORK_SQL] = N_ ("SQL"),           [MR_WORK_VARIABLE] = N_ ("Variable"),
    [MR_WORK_WORKFLOW] = N_ ("Workflow"), [MR_WORK_ACTION] = N_ ("Action"),
    [MR_WORK_FAIL] = N_ ("Fail"),
  };

  for (MrWorkKind kind = MR_WORK_MAPPING; kind < MR_N_WORK_KINDS; kind++)
    {
      const char *title = _ (mr_work_kind_get_spec (kind)->title);
      GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 3);
      GtkWidget *row =
          g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "tooltip-text", title, NULL);
      GtkWidget *badge = g_object_new (GTK_TYPE_IMAGE, "halign", GTK_ALIGN_CENTER, NULL);

      mr_image_show_work (GTK_IMAGE (badge), kind);
      gtk_box_append (GTK_BOX (box), badge);
      gtk_box_append (GTK_BOX (box), gtk_label_new (_ (titles[kind])));
      mr_widget_set_label (row, title);
      gtk_list_box_append (GTK_LIST_BOX (self->palette), row);
    }
}

/* Tab leads there only through the other steps, and selects each on the way. */
static gboolean
focus_palette (GtkWidget *page, GVariant *arguments, gpointer unused)
{
  GtkWidget *palette = MR_WORKFLOW_PAGE (page)->palette;

  return gtk_widget_get_mapped (palette)
         && gtk_widget_grab_focus (gtk_widget_get_first_child (palette));
}

static gboolean
is_general (const MrPropertySpec *spec, gpointer unused)
{
  return !mr_schedule_editor_has (spec);
}

static void
mr_workflow_page_constructed (GObject *object)
{
  static const char *const edits[] = { "workflow.generate", "workflow.arrange", "workflow.remove" };
  MrWorkflowPage *self = MR_WORKFLOW_PAGE (object);
  MrDocument *document = get_document (self);

  G_OBJECT_CLASS (mr_workflow_page_parent_class)->constructed (object);
  self->editor = MR_STEP_EDITOR (mr_step_editor_new (MR_PAGE (self)));
  self->general = MR_PROPERTY_ROWS (mr_property_rows_new (document, mr_property_edit_page, self));
  self->schedule = mr_schedule_editor_new (MR_PAGE (self));
  self->history = mr_history_panel_new (document);
  mr_property_rows_set_specs (self->general, mr_object_kind_get_specs (MR_OBJECT_WORKFLOW),
                              is_general);
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->general), _ ("Workflow"));
  gtk_box_prepend (GTK_BOX (self->part), GTK_WIDGET (self->editor));
  gtk_box_append (GTK_BOX (self->whole), self->schedule);
  gtk_box_append (GTK_BOX (self->whole), GTK_WIDGET (self->general));
  adw_bin_set_child (self->runs, self->history);
  gtk_widget_set_sensitive (self->palette, !mr_document_is_read_only (document));
  for (gsize i = 0; i < G_N_ELEMENTS (edits); i++)
    gtk_widget_action_set_enabled (GTK_WIDGET (self), edits[i],
                                   !mr_document_is_read_only (document));
  g_signal_connect_object (document, "activity", G_CALLBACK (show_state), self, G_CONNECT_SWAPPED);
}

static void
mr_workflow_page_finalize (GObject *object)
{
  g_ptr_array_unref (MR_WORKFLOW_PAGE (object)->problems);
  g_clear_pointer (&MR_WORKFLOW_PAGE (object)->report, mr_report_free);
  G_OBJECT_CLASS (mr_workflow_page_parent_class)->finalize (object);
}

static void
mr_workflow_page_class_init (MrWorkflowPageClass *klass)
{
  static const struct
  {
    const char *name;
    GtkWidgetActionActivateFunc activate;
  } actions[] = {
    { "workflow.run", start },         { "workflow.resume", start },
    { "workflow.stop", stop },         { "workflow.generate", generate },
    { "workflow.arrange", use_tool },  { "workflow.remove", use_tool },
    { "workflow.fit", use_tool },      { "workflow.zoom-in", use_tool },
    { "workflow.zoom-out", use_tool },
  };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = mr_workflow_page_constructed;
  G_OBJECT_CLASS (klass)->finalize = mr_workflow_page_finalize;
  MR_PAGE_CLASS (klass)->refresh = mr_workflow_page_refresh;
  MR_PAGE_CLASS (klass)->reveal = mr_workflow_page_reveal;
  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    gtk_widget_class_install_action (widget_class, actions[i].name, NULL, actions[i].activate);
  g_type_ensure (MR_TYPE_STEP_BOARD);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Insert, 0, focus_palette, NULL);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/workflows/mr-workflow-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, board);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, empty);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, palette);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, run);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, stop);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, resume);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, whole);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, part);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, mark);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, status);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, fault);
  gtk_widget_class_bind_template_child (widget_class, MrWorkflowPage, runs);
  gtk_widget_class_bind_template_callback (widget_class, appear);
  gtk_widget_class_bind_template_callback (widget_class, disappear);
  gtk_widget_class_bind_template_callback (widget_class, add_step);
  gtk_widget_class_bind_template_callback (widget_class, step_selected);
  gtk_widget_class_bind_template_callback (widget_class, gtk_widget_queue_draw);
}

static void
mr_workflow_page_init (MrWorkflowPage *self)
{
  self->problems = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  gtk_widget_init_template (GTK_WIDGET (self));
  fill_palette (self);
}

MrPage *
mr_workflow_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_WORKFLOW_PAGE, document, MR_OBJECT_WORKFLOW, name);
}
