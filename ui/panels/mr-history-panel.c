#include "panels/mr-history-panel.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-time-chart.h"
#include "common/mr-worker.h"
#include "panels/mr-job.h"
#include "panels/mr-report-view.h"
#include "panels/mr-status-icon.h"
#include "run/mr-history.h"

#define POLL_MS 500
#define SHOWN_RUNS 200

struct _MrHistoryPanel
{
  AdwBin parent_instance;

  GtkStack *stack;
  GtkWidget *runs_page;
  GtkLabel *message;
  GtkSingleSelection *selection;
  MrReportView *report_view;
  MrTimeChart *durations, *changes;

  MrDocument *document;
  char *path; /* (nullable) */
  char *mapping;
  MrHistory *watcher;
  GListStore *items; /* objects that carry a "report" */
  guint timer;
  GCancellable *listing, *fetching;
  gint64 shown_id;
  MrStatus shown_status;
};

G_DEFINE_FINAL_TYPE (MrHistoryPanel, mr_history_panel, ADW_TYPE_BIN)

typedef struct
{
  char *path, *mapping;
  gint64 id; /* 0: the list */
} Request;

static Request *
request_new (MrHistoryPanel *self, gint64 id)
{
  Request request = { g_strdup (self->path), g_strdup (self->mapping), id };

  return g_memdup2 (&request, sizeof request);
}

static void
request_free (gpointer data)
{
  Request *self = data;

  g_free (self->path);
  g_free (self->mapping);
  g_free (self);
}

static gpointer
fetch (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;
  g_autoptr (MrHistory) history = mr_history_open (request->path, error);

  if (history == NULL)
    return NULL;
  if (request->id != 0)
    return mr_history_get (history, request->id, error);
  return mr_history_list (history, request->mapping, SHOWN_RUNS, error);
}

static const MrReport *
get_report (gpointer item)
{
  return item != NULL ? g_object_get_data (item, "report") : NULL;
}

static void
set_up_row (MrHistoryPanel *self, GtkListItem *item)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 9);
  GtkWidget *text = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END,
                                  "margin-top", 3, "margin-bottom", 3, NULL);

  gtk_box_append (GTK_BOX (row), gtk_image_new ());
  gtk_box_append (GTK_BOX (row), text);
  gtk_list_item_set_child (item, row);
}

static void
bind_row (MrHistoryPanel *self, GtkListItem *item)
{
  const MrReport *report = get_report (gtk_list_item_get_item (item));
  GtkWidget *row = gtk_list_item_get_child (item);
  g_autofree char *moment = mr_moment_describe (report->started);
  g_autofree char *duration = mr_duration_describe (report->duration);
  g_autofree char *counts = mr_counts_describe (&report->counts);
  const char *outcomes[] = { [MR_STATUS_RUNNING] = _ ("Running"),
                             [MR_STATUS_DONE] = counts,
                             [MR_STATUS_FAILED] = _ ("Failed"),
                             [MR_STATUS_STOPPED] = _ ("Stopped") };
  gboolean timed = report->duration > 0;
  g_autofree char *markup = g_markup_printf_escaped (
      "%s%s%s\n<span size='small' alpha='70%%'>%s%s%s</span>",
      self->mapping == NULL ? report->mapping : "", self->mapping == NULL ? ": " : "",
      outcomes[report->status], moment, timed ? " · " : "", timed ? duration : "");

  mr_image_show_status (GTK_IMAGE (gtk_widget_get_first_child (row)), report->status);
  gtk_label_set_markup (GTK_LABEL (gtk_widget_get_last_child (row)), markup);
  mr_widget_set_label (gtk_widget_get_parent (row), outcomes[report->status]);
}

static void
show_report (gpointer owner, gpointer report, const GError *error, gpointer data)
{
  MrHistoryPanel *self = owner;

  mr_report_view_show (self->report_view, self->document, report, error);
}

static void
show_selected (MrHistoryPanel *self)
{
  static const MrWork work = { fetch, show_report, request_free, (GDestroyNotify) mr_report_free };
  const MrReport *report = get_report (gtk_single_selection_get_selected_item (self->selection));

  if (report == NULL || (report->id == self->shown_id && report->status == self->shown_status))
    return;
  self->shown_id = report->id;
  self->shown_status = report->status;
  mr_worker_run_latest (self, &self->fetching, &work, request_new (self, report->id));
}

static void
draw_charts (MrHistoryPanel *self, const GPtrArray *reports)
{
  MrPoint durations[SHOWN_RUNS], changes[SHOWN_RUNS];
  guint n = 0;

  for (guint i = reports->len; i-- > 0;)
    {
      const MrReport *report = reports->pdata[i];
      const MrCounts *counts = &report->counts;
      gboolean failed = report->status == MR_STATUS_FAILED;

      if (report->status != MR_STATUS_DONE && !failed)
        continue;
      durations[n] = (MrPoint){ report->started, report->duration, failed };
      changes[n++] = (MrPoint){ report->started,
                                counts->inserted + counts->updated + counts->deleted, failed };
    }
  mr_time_chart_set_points (self->durations, durations, n);
  mr_time_chart_set_points (self->changes, changes, n);
}

/* Whether the item at @position shows @report as it is. */
static gboolean
is_listed (MrHistoryPanel *self, guint position, const MrReport *report)
{
  g_autoptr (GObject) item = g_list_model_get_item (G_LIST_MODEL (self->items), position);
  const MrReport *listed = get_report (item);

  return listed != NULL && listed->id == report->id && listed->status == report->status;
}

/* Rows that stay are kept, and with them the selection and the place scrolled to. */
static void
update_items (MrHistoryPanel *self, const GPtrArray *reports)
{
  GListModel *model = G_LIST_MODEL (self->items);

  for (guint i = 0; i < reports->len; i++)
    {
      const MrReport *report = reports->pdata[i];
      g_autoptr (GObject) old = g_list_model_get_item (model, i);
      g_autoptr (GObject) item = NULL;

      if (is_listed (self, i, report))
        continue;
      item = g_object_new (G_TYPE_OBJECT, NULL);
      g_object_set_data_full (item, "report", mr_report_copy (report),
                              (GDestroyNotify) mr_report_free);
      g_list_store_splice (self->items, i, old != NULL && get_report (old)->id == report->id,
                           (gpointer *) &item, 1);
    }
  g_list_store_splice (self->items, reports->len, g_list_model_get_n_items (model) - reports->len,
                       NULL, 0);
}

static void
show_message (MrHistoryPanel *self, const char *message)
{
  gtk_label_set_text (self->message, message);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->message));
}

static void
show_runs (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrHistoryPanel *self = owner;
  const GPtrArray *reports = result;
  gboolean following = gtk_single_selection_get_selected (self->selection) == 0;

  if (reports == NULL || reports->len == 0)
    {
      show_message (self, error != NULL ? error->message : _ ("No runs yet."));
      return;
    }
  update_items (self, reports);
  if (following)
    gtk_single_selection_set_selected (self->selection, 0);
  show_selected (self);
  draw_charts (self, reports);
  gtk_stack_set_visible_child (self->stack, self->runs_page);
}

static void
list_runs (MrHistoryPanel *self)
{
  static const MrWork work = { fetch, show_runs, request_free, (GDestroyNotify) g_ptr_array_unref };

  if (self->path == NULL)
    show_message (self, _ ("An exported folder keeps no history of runs."));
  else
    mr_worker_run_latest (self, &self->listing, &work, request_new (self, 0));
}

static gboolean
poll_history (gpointer data)
{
  MrHistoryPanel *self = data;

  if (self->watcher == NULL && self->path != NULL)
    self->watcher = mr_history_open (self->path, NULL);
  if (self->watcher != NULL && self->listing == NULL && mr_history_poll (self->watcher))
    list_runs (self);
  return G_SOURCE_CONTINUE;
}

static void
appear (MrHistoryPanel *self)
{
  self->timer = g_timeout_add (POLL_MS, poll_history, self);
  list_runs (self);
}

static void
disappear (MrHistoryPanel *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
}

void
mr_history_panel_set_mapping (MrHistoryPanel *self, const char *name)
{
  if (g_strcmp0 (name, self->mapping) == 0)
    return;
  mr_set_string (&self->mapping, name);
  g_list_store_remove_all (self->items);
  if (self->timer != 0)
    list_runs (self);
}

static void
mr_history_panel_dispose (GObject *object)
{
  MrHistoryPanel *self = MR_HISTORY_PANEL (object);

  if (self->items != NULL)
    g_signal_handlers_disconnect_by_data (self->selection, self);
  disappear (self);
  mr_worker_cancel (&self->listing);
  mr_worker_cancel (&self->fetching);
  g_clear_pointer (&self->watcher, mr_history_free);
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->mapping, g_free);
  g_clear_object (&self->items);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_history_panel_parent_class)->dispose (object);
}

static void
mr_history_panel_class_init (MrHistoryPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_history_panel_dispose;
  g_type_ensure (MR_TYPE_REPORT_VIEW);
  g_type_ensure (MR_TYPE_TIME_CHART);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-history-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, stack);
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, runs_page);
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, message);
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, selection);
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, report_view);
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, durations);
  gtk_widget_class_bind_template_child (widget_class, MrHistoryPanel, changes);
  gtk_widget_class_bind_template_callback (widget_class, set_up_row);
  gtk_widget_class_bind_template_callback (widget_class, bind_row);
  gtk_widget_class_bind_template_callback (widget_class, show_selected);
  gtk_widget_class_bind_template_callback (widget_class, appear);
  gtk_widget_class_bind_template_callback (widget_class, disappear);
}

static void
mr_history_panel_init (MrHistoryPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->items = g_list_store_new (G_TYPE_OBJECT);
  gtk_single_selection_set_model (self->selection, G_LIST_MODEL (self->items));
  mr_time_chart_set_quantity (self->durations, _ ("Duration"), mr_duration_describe);
  mr_time_chart_set_quantity (self->changes, _ ("Rows changed"), mr_count_describe);
}

GtkWidget *
mr_history_panel_new (MrDocument *document)
{
  MrHistoryPanel *self = g_object_new (MR_TYPE_HISTORY_PANEL, NULL);

  self->document = g_object_ref (document);
  self->path = g_strdup (mr_document_get_history_path (document));
  return GTK_WIDGET (self);
}
