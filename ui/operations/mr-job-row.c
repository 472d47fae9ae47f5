#include "operations/mr-job-row.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "common/mr-format.h"
#include "operations/mr-timeline.h"
#include "run/http/mr-console.h"

struct _MrJobRow
{
  GtkListBoxRow parent_instance;
  GtkImage *icon;
  GtkLabel *title, *state, *lag, *rate, *rejects;
  MrTimeline *timeline;
  GtkWidget *start, *stop, *restart;
  char *name;
  MrJobState shown;
};

static const struct
{
  const char *icon, *style, *title;
} looks[] = {
  [MR_JOB_STANDBY] = { "network-server-symbolic", "dim-label", N_ ("On another agent") },
  [MR_JOB_SCHEDULED] = { "alarm-symbolic", "dim-label", N_ ("Scheduled") },
  [MR_JOB_WAITING] = { "media-playback-pause-symbolic", "warning", N_ ("Waiting") },
  [MR_JOB_RUNNING] = { "media-playback-start-symbolic", "accent", N_ ("Running") },
  [MR_JOB_IDLE] = { "object-select-symbolic", "success", N_ ("Up to date") },
  [MR_JOB_FAILING] = { "dialog-error-symbolic", "error", N_ ("Failing") },
  [MR_JOB_STOPPED] = { "media-playback-stop-symbolic", "dim-label", N_ ("Stopped") },
};

static guint control_signal, picked_signal;

G_DEFINE_FINAL_TYPE (MrJobRow, mr_job_row, GTK_TYPE_LIST_BOX_ROW)

/* Takes @text. */
static void
set_text (GtkLabel *label, char *text)
{
  mr_label_update (label, text);
  g_free (text);
}

static char *
describe_state (const MrJobStatus *job)
{
  g_autofree char *moment =
      job->next > 0 && job->state != MR_JOB_STOPPED ? mr_moment_describe (job->next) : NULL;
  g_autofree char *next = moment != NULL ? g_strdup_printf (_ ("next %s"), moment) : NULL;

  return g_strjoin (" · ", _ (looks[job->state].title), job->strategy,
                    *job->note != '\0' ? job->note : next, NULL);
}

static void
show_button (MrJobRow *self, GtkWidget *button, const char *verb, gboolean usable)
{
  g_autofree char *label = g_strdup_printf ("%s %s", verb, self->name);

  gtk_widget_set_sensitive (button, usable && self->shown != MR_JOB_STANDBY);
  gtk_widget_set_tooltip_text (button, verb);
  mr_widget_set_label (button, label);
}

static void
show_state (MrJobRow *self, const MrJobStatus *job)
{
  gboolean stopped = job->state == MR_JOB_STOPPED;

  self->shown = job->state;
  mr_set_string (&self->name, job->name);
  mr_label_update (self->title, job->name);
  mr_widget_set_label (self, job->name);
  gtk_image_set_from_icon_name (self->icon, looks[job->state].icon);
  gtk_widget_set_css_classes (GTK_WIDGET (self->icon),
                              (const char *[]){ looks[job->state].style, NULL });
  show_button (self, self->start, stopped ? _ ("Start") : _ ("Run Now"),
               job->state != MR_JOB_RUNNING && job->state != MR_JOB_IDLE);
  show_button (self, self->stop, _ ("Stop"), !stopped);
  show_button (self, self->restart, _ ("Restart"), !stopped);
}

void
mr_job_row_show (MrJobRow *self, const MrJobStatus *job, const GPtrArray *runs, gint64 from,
                 gint64 to)
{
  g_autoptr (GPtrArray) own = g_ptr_array_new ();

  if (g_strcmp0 (self->name, job->name) != 0 || self->shown != job->state)
    show_state (self, job);
  set_text (self->state, describe_state (job));
  set_text (self->lag, job->lag >= 0 ? mr_duration_describe (job->lag) : g_strdup ("–"));
  set_text (self->rate, mr_count_describe (job->rate));
  set_text (self->rejects, job->rejected >= 0 ? mr_count_describe (job->rejected) : g_strdup (""));
  mr_widget_set_style (self->rejects, "warning", job->rejected > 0);
  for (guint i = 0; i < runs->len; i++)
    if (mr_job_status_has_run (job, runs->pdata[i]))
      g_ptr_array_add (own, runs->pdata[i]);
  mr_timeline_show (self->timeline, own, from, to);
}

const char *
mr_job_row_get_name (MrJobRow *self)
{
  return self->name;
}

static void
press (MrJobRow *self, GtkWidget *button)
{
  g_signal_emit (self, control_signal, 0,
                 button == self->start  ? MR_CONTROL_START
                 : button == self->stop ? MR_CONTROL_STOP
                                        : MR_CONTROL_RESTART);
}

static void
pick_run (MrJobRow *self, gint64 run)
{
  gtk_list_box_select_row (GTK_LIST_BOX (gtk_widget_get_parent (GTK_WIDGET (self))),
                           GTK_LIST_BOX_ROW (self));
  g_signal_emit (self, picked_signal, 0, run);
}

static void
mr_job_row_finalize (GObject *object)
{
  g_free (MR_JOB_ROW (object)->name);
  G_OBJECT_CLASS (mr_job_row_parent_class)->finalize (object);
}

static void
mr_job_row_class_init (MrJobRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_job_row_finalize;
  control_signal = g_signal_new ("control", MR_TYPE_JOB_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_INT);
  picked_signal = g_signal_new ("picked", MR_TYPE_JOB_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_INT64);
  g_type_ensure (MR_TYPE_TIMELINE);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/operations/mr-job-row.ui");
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, icon);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, title);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, state);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, lag);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, rate);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, rejects);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, timeline);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, start);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, stop);
  gtk_widget_class_bind_template_child (widget_class, MrJobRow, restart);
  gtk_widget_class_bind_template_callback (widget_class, press);
  gtk_widget_class_bind_template_callback (widget_class, pick_run);
}

static void
mr_job_row_init (MrJobRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
