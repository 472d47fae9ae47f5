#include "panels/mr-run-button.h"

#include "base/mr-names.h"
#include "common/mr-rows-grid.h"
#include "panels/mr-job.h"
#include "panels/mr-status-icon.h"

struct _MrRunButton
{
  AdwBin parent_instance;

  GtkWidget *run_button, *stop_button, *activity;
  GtkMenuButton *result_button;
  GtkProgressBar *progress;
  GtkImage *icon;
  GtkLabel *step, *summary, *details;
  MrRowsGrid *sample;

  MrDocument *document;
  char *name;
  MrJob *own, *group; /* (nullable), and the document's */
};

G_DEFINE_FINAL_TYPE (MrRunButton, mr_run_button, ADW_TYPE_BIN)

/* The mapping's own job or its load group's: the one that runs, or else the later. */
static MrJob *
get_job (MrRunButton *self)
{
  if (self->group == NULL || mr_job_is_running (self->own))
    return self->own;
  if (mr_job_is_running (self->group)
      || mr_job_get_state (self->group)->started > mr_job_get_state (self->own)->started)
    return self->group;
  return self->own;
}

static void
show_progress (MrRunButton *self, const MrJobState *state)
{
  gtk_label_set_text (self->step, state->summary);
  if (state->fraction >= 0)
    gtk_progress_bar_set_fraction (self->progress, state->fraction);
  else
    gtk_progress_bar_pulse (self->progress);
}

static void
show_result (MrRunButton *self, const MrJobState *state)
{
  mr_image_show_status (self->icon, state->status);
  gtk_label_set_text (self->summary, state->summary);
  gtk_label_set_text (self->details,
                      state->details->len > 0 ? state->details->str : state->summary);
  mr_rows_grid_set_rows (self->sample, state->sample);
  gtk_widget_set_visible (GTK_WIDGET (self->sample), state->sample != NULL);
}

static void
show_state (MrRunButton *self)
{
  const MrJobState *state = mr_job_get_state (get_job (self));
  gboolean running = mr_job_is_running (get_job (self));
  GtkWidget *shown = running ? self->stop_button : self->run_button;
  GtkWidget *hidden = running ? self->run_button : self->stop_button;

  gtk_widget_show (shown);
  if (gtk_widget_get_state_flags (hidden) & GTK_STATE_FLAG_FOCUS_WITHIN)
    gtk_widget_grab_focus (shown);
  gtk_widget_hide (hidden);
  gtk_widget_set_visible (self->activity, running);
  gtk_widget_set_visible (GTK_WIDGET (self->result_button), !running && state->started != 0);
  if (running)
    show_progress (self, state);
  else if (state->started != 0)
    show_result (self, state);
}

static gboolean
show_end (MrRunButton *self, MrJob *job)
{
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)) || job != get_job (self))
    return FALSE;
  if (mr_job_get_state (job)->details->len > 0)
    gtk_menu_button_popup (self->result_button);
  /* A label selects all of its text when it takes the focus. */
  gtk_label_select_region (self->details, 0, 0);
  return TRUE;
}

static void
watch (MrRunButton *self, MrJob **place, const char *name)
{
  MrJob *job = name != NULL ? mr_job_get (self->document, name) : NULL;

  if (job == *place)
    return;
  if (*place != NULL)
    g_signal_handlers_disconnect_by_data (*place, self);
  *place = job;
  if (job == NULL)
    return;
  g_signal_connect_swapped (job, "changed", G_CALLBACK (show_state), self);
  g_signal_connect_swapped (job, "ended", G_CALLBACK (show_end), self);
}

static void
refresh (MrRunButton *self)
{
  const MrProject *project = mr_document_get_project (self->document);
  const MrMapping *mapping =
      self->name != NULL ? mr_project_get (project, MR_OBJECT_MAPPING, self->name) : NULL;
  const char *group = mapping != NULL ? mr_object_get (mapping, "group") : NULL;

  if (mapping == NULL)
    return;
  watch (self, &self->own, self->name);
  watch (self, &self->group, g_strcmp0 (group, self->name) != 0 ? group : NULL);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "run.group", self->group != NULL);
  gtk_widget_set_sensitive (self->run_button, !mr_mapping_is_reusable (mapping));
  show_state (self);
}

void
mr_run_button_set_mapping (MrRunButton *self, const char *name)
{
  mr_set_string (&self->name, name);
  refresh (self);
}

static void
start (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrRunButton *self = MR_RUN_BUTTON (widget);
  MrJobKind kind = g_str_equal (action, "run.dry")      ? MR_JOB_DRY_RUN
                   : g_str_equal (action, "run.full")   ? MR_JOB_FULL_RUN
                   : g_str_equal (action, "run.verify") ? MR_JOB_VERIFY
                                                        : MR_JOB_RUN;

  if (self->own != NULL && !mr_job_is_running (get_job (self)))
    mr_job_start (g_str_equal (action, "run.group") ? self->group : self->own, kind, widget);
}

static void
stop (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrRunButton *self = MR_RUN_BUTTON (widget);

  if (self->own != NULL)
    mr_job_stop (get_job (self));
}

static void
mr_run_button_dispose (GObject *object)
{
  MrRunButton *self = MR_RUN_BUTTON (object);

  watch (self, &self->own, NULL);
  watch (self, &self->group, NULL);
  g_clear_object (&self->document);
  g_clear_pointer (&self->name, g_free);
  G_OBJECT_CLASS (mr_run_button_parent_class)->dispose (object);
}

static void
mr_run_button_class_init (MrRunButtonClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_run_button_dispose;
  gtk_widget_class_install_action (widget_class, "run.start", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.group", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.dry", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.full", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.verify", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.stop", NULL, stop);
  g_type_ensure (MR_TYPE_ROWS_GRID);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-run-button.ui");
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, run_button);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, stop_button);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, activity);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, result_button);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, progress);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, icon);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, step);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, summary);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, details);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, sample);
}

static void
mr_run_button_init (MrRunButton *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_run_button_new (MrDocument *document)
{
  MrRunButton *self = g_object_new (MR_TYPE_RUN_BUTTON, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
