#include "panels/mr-run-button.h"

#include "base/mr-names.h"
#include "common/mr-rows-grid.h"
#include "panels/mr-job.h"
#include "panels/mr-reject-links.h"
#include "panels/mr-remedy-button.h"
#include "panels/mr-repeat-dialog.h"
#include "panels/mr-status-icon.h"
#include "plan/mr-plan.h"
#include "run/mr-footprint.h"

struct _MrRunButton
{
  AdwBin parent_instance;

  GtkWidget *run_button, *stop_box, *stop_button, *stop_menu, *restart_button, *activity;
  AdwButtonContent *run_label;
  MrRemedyButton *remedy;
  GtkBox *rejects;
  GtkMenuButton *result_button;
  GtkProgressBar *progress;
  GtkImage *icon;
  GtkLabel *step, *summary, *details;
  MrRowsGrid *sample;
  const MrRows *shown_sample;

  MrDocument *document;
  char *name;
  MrJob *job; /* (nullable), and the document's */
};

G_DEFINE_FINAL_TYPE (MrRunButton, mr_run_button, ADW_TYPE_BIN)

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
  mr_image_show_status (self->icon, state->failing ? MR_STATUS_FAILED : state->status);
  mr_label_update (self->summary, state->summary);
  mr_label_update (self->details, state->details->len > 0 ? state->details->str : state->summary);
  mr_remedy_button_offer (self->remedy, self->document, state->details->str);
  gtk_widget_set_visible (GTK_WIDGET (self->sample), state->sample != NULL);
  if (state->rejected != gtk_widget_get_visible (GTK_WIDGET (self->rejects)))
    {
      g_autoptr (GPtrArray) load =
          mr_run_list_mappings (mr_document_get_project (self->document), self->name);

      mr_reject_links_fill (self->rejects, self->document, state->rejected ? load : NULL);
    }
}

static void
show_state (MrRunButton *self)
{
  static const MrJobState unstarted = { 0 };
  const MrJobState *state = self->job != NULL ? mr_job_get_state (self->job) : &unstarted;
  gboolean running = mr_job_is_running (self->job);
  gboolean working = running && !state->steady;
  GtkWidget *shown = running ? self->stop_box : self->run_button;
  GtkWidget *hidden = running ? self->run_button : self->stop_box;

  gtk_widget_show (shown);
  if (gtk_widget_get_state_flags (hidden) & GTK_STATE_FLAG_FOCUS_WITHIN)
    gtk_widget_grab_focus (running ? self->stop_button : self->run_button);
  gtk_widget_hide (hidden);
  gtk_widget_set_visible (self->activity, working);
  gtk_widget_set_visible (self->restart_button, state->outdated);
  gtk_widget_set_visible (GTK_WIDGET (self->result_button), !working && state->started != 0);
  if (self->shown_sample != state->sample)
    mr_rows_grid_set_rows (self->sample, state->sample);
  self->shown_sample = state->sample;
  if (working)
    show_progress (self, state);
  else if (state->started != 0)
    show_result (self, state);
}

static gboolean
show_end (MrRunButton *self, MrJob *job)
{
  const MrJobState *state = mr_job_get_state (job);

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return FALSE;
  /* The notices of an endless run are old news by the time that it is stopped. */
  if (state->details->len > 0 && (!state->endless || state->status == MR_STATUS_FAILED))
    gtk_menu_button_popup (self->result_button);
  return TRUE;
}

/* A label selects all of its text when it takes the focus. */
static void
unselect (GtkLabel *label)
{
  gtk_label_select_region (label, 0, 0);
}

static void
watch (MrRunButton *self, MrJob *job)
{
  if (job == self->job)
    return;
  if (self->job != NULL)
    g_signal_handlers_disconnect_by_data (self->job, self);
  self->job = job;
  if (job == NULL)
    return;
  g_signal_connect_swapped (job, "changed", G_CALLBACK (show_state), self);
  g_signal_connect_swapped (job, "ended", G_CALLBACK (show_end), self);
}

static const MrMapping *
get_mapping (MrRunButton *self)
{
  const MrProject *project = mr_document_get_project (self->document);

  return self->name != NULL ? mr_project_get (project, MR_OBJECT_MAPPING, self->name) : NULL;
}

static gboolean
is_realtime (MrRunButton *self)
{
  g_autoptr (GPtrArray) mappings =
      mr_run_list_mappings (mr_document_get_project (self->document), self->name);

  return mr_strategy_for_load (mappings, MR_STRATEGY_UNSET) == MR_STRATEGY_REALTIME;
}

static void
refresh (MrRunButton *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  const MrMapping *mapping = get_mapping (self);
  const char *group = mapping != NULL ? mr_object_get (mapping, "group") : NULL;
  gboolean realtime, endless;

  if (mapping == NULL)
    return;
  gtk_widget_hide (GTK_WIDGET (self->rejects));
  watch (self, mr_job_find (self->document, self->name));
  realtime = is_realtime (self);
  endless = mr_job_is_running (self->job) && mr_job_get_state (self->job)->endless;
  adw_button_content_set_label (self->run_label, realtime ? _ ("Start") : _ ("Run"));
  mr_widget_set_label (self->run_button, realtime ? _ ("Start") : _ ("Run"));
  gtk_widget_action_set_enabled (widget, "run.group",
                                 group != NULL && !g_str_equal (group, self->name));
  gtk_widget_action_set_enabled (widget, "run.repeat", !realtime);
  gtk_widget_action_set_enabled (widget, "run.restart", endless);
  gtk_widget_action_set_enabled (widget, "run.resync", endless);
  gtk_widget_set_visible (self->stop_menu, endless);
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
  MrJobKind kind = g_str_equal (action, "run.dry")        ? MR_JOB_DRY_RUN
                   : g_str_equal (action, "run.full")     ? MR_JOB_FULL_RUN
                   : g_str_equal (action, "run.verify")   ? MR_JOB_VERIFY
                   : g_str_equal (action, "run.rehearse") ? MR_JOB_REHEARSE
                                                          : MR_JOB_RUN;
  const MrMapping *mapping;
  MrJob *job;

  if (mr_job_is_running (self->job) || !mr_document_prepare_run (self->document)
      || (mapping = get_mapping (self)) == NULL)
    return;
  job = mr_job_get (self->document, g_str_equal (action, "run.group")
                                        ? mr_object_get (mapping, "group")
                                        : self->name);
  if (g_str_equal (action, "run.repeat"))
    mr_repeat_dialog_present (widget, job);
  else
    mr_job_start (job, kind, widget);
}

static void
stop (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrRunButton *self = MR_RUN_BUTTON (widget);

  if (self->job == NULL)
    return;
  if (g_str_equal (action, "run.stop"))
    mr_job_stop (self->job);
  else if (mr_document_prepare_run (self->document))
    mr_job_restart (self->job, g_str_equal (action, "run.resync"));
}

static void
mr_run_button_dispose (GObject *object)
{
  MrRunButton *self = MR_RUN_BUTTON (object);

  watch (self, NULL);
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
  gtk_widget_class_install_action (widget_class, "run.repeat", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.dry", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.full", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.verify", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.rehearse", NULL, start);
  gtk_widget_class_install_action (widget_class, "run.stop", NULL, stop);
  gtk_widget_class_install_action (widget_class, "run.restart", NULL, stop);
  gtk_widget_class_install_action (widget_class, "run.resync", NULL, stop);
  g_type_ensure (MR_TYPE_REMEDY_BUTTON);
  g_type_ensure (MR_TYPE_ROWS_GRID);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-run-button.ui");
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, run_button);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, stop_box);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, stop_button);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, stop_menu);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, restart_button);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, run_label);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, remedy);
  gtk_widget_class_bind_template_child (widget_class, MrRunButton, rejects);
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
  /* AdwSplitButton gives its arrow no name. */
  mr_widget_set_label (gtk_widget_get_last_child (self->run_button), _ ("Other Ways to Run"));
  /* What is being typed keeps the focus, so that a mistake in it refuses the run. */
  gtk_widget_set_focus_on_click (gtk_widget_get_first_child (self->run_button), FALSE);
  g_signal_connect_object (gtk_menu_button_get_popover (self->result_button), "notify::visible",
                           G_CALLBACK (unselect), self->details, G_CONNECT_SWAPPED);
}

GtkWidget *
mr_run_button_new (MrDocument *document)
{
  MrRunButton *self = g_object_new (MR_TYPE_RUN_BUTTON, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "activity", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
