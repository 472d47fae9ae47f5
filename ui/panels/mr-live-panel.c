#include "panels/mr-live-panel.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-time-chart.h"
#include "panels/mr-job.h"
#include "panels/mr-remedy-button.h"
#include "panels/mr-status-icon.h"

#define REDRAW_MS 1000

struct _MrLivePanel
{
  AdwBin parent_instance;

  GtkStack *stack;
  GtkWidget *idle_page, *live_page, *notice;
  GtkImage *icon;
  GtkLabel *summary, *facts, *details;
  MrRemedyButton *remedy;
  MrTimeChart *lags, *changes, *written;

  MrDocument *document;
  char *name;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrLivePanel, mr_live_panel, ADW_TYPE_BIN)

/* Returns: the totals of the seconds drawn. One that is still under way would read too low. */
static MrBeat
draw_charts (MrLivePanel *self, MrJob *job)
{
  const MrJobState *state = mr_job_get_state (job);
  gint64 last = (mr_job_is_running (job) ? g_get_real_time () - G_USEC_PER_SEC : state->ended)
                / G_USEC_PER_SEC;
  gint64 first = MAX (state->started / G_USEC_PER_SEC, last - MR_PULSE_SECONDS + 2);
  MrPoint lags[MR_PULSE_SECONDS], changes[MR_PULSE_SECONDS], written[MR_PULSE_SECONDS];
  MrBeat total = { 0 };
  MrPulse pulse;
  guint n = 0;

  mr_job_read_pulse (job, &pulse);
  for (gint64 second = first; second <= last; second++, n++)
    {
      MrBeat beat = mr_pulse_get (&pulse, second);
      gint64 time = second * G_USEC_PER_SEC;

      lags[n] = (MrPoint){ time, beat.lag, beat.failed };
      changes[n] = (MrPoint){ time, beat.changes };
      written[n] = (MrPoint){ time, beat.written };
      total.cycles += beat.cycles;
      total.changes += beat.changes;
    }
  mr_time_chart_set_points (self->lags, lags, n);
  mr_time_chart_set_points (self->changes, changes, n);
  mr_time_chart_set_points (self->written, written, n);
  return total;
}

static void
show_job (MrLivePanel *self, MrJob *job)
{
  const MrJobState *state = mr_job_get_state (job);
  MrBeat total = draw_charts (self, job);
  g_autofree char *started = mr_moment_describe (state->started);
  g_autofree char *cycles = mr_count_describe (total.cycles);
  g_autofree char *changes = mr_count_describe (total.changes);
  g_autofree char *facts =
      g_strdup_printf (_ ("Started at %s in context “%s” · cycles shown: %s · changes: %s"),
                       started, state->context, cycles, changes);

  mr_image_show_status (self->icon, state->failing ? MR_STATUS_FAILED : state->status);
  mr_label_update (self->summary, state->summary);
  mr_label_update (self->facts, facts);
  mr_label_update (self->details, state->details->str);
  mr_remedy_button_offer (self->remedy, self->document, state->details->str);
  gtk_widget_set_visible (self->notice, state->details->len > 0);
}

static void refresh (MrLivePanel *self);

static gboolean
redraw (gpointer data)
{
  MR_LIVE_PANEL (data)->timer = 0;
  refresh (data);
  return G_SOURCE_REMOVE;
}

static void
refresh (MrLivePanel *self)
{
  MrJob *job = self->name != NULL ? mr_job_find (self->document, self->name) : NULL;
  gboolean live = job != NULL && mr_job_get_state (job)->endless;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  gtk_stack_set_visible_child (self->stack, live ? self->live_page : self->idle_page);
  if (live)
    show_job (self, job);
  if (live && mr_job_is_running (job) && self->timer == 0)
    self->timer = g_timeout_add (REDRAW_MS, redraw, self);
}

void
mr_live_panel_set_mapping (MrLivePanel *self, const char *name)
{
  mr_set_string (&self->name, name);
  refresh (self);
}

static void
mr_live_panel_dispose (GObject *object)
{
  MrLivePanel *self = MR_LIVE_PANEL (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_object (&self->document);
  g_clear_pointer (&self->name, g_free);
  G_OBJECT_CLASS (mr_live_panel_parent_class)->dispose (object);
}

static void
mr_live_panel_class_init (MrLivePanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_live_panel_dispose;
  g_type_ensure (MR_TYPE_REMEDY_BUTTON);
  g_type_ensure (MR_TYPE_TIME_CHART);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-live-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, stack);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, idle_page);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, live_page);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, notice);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, icon);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, summary);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, facts);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, details);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, remedy);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, lags);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, changes);
  gtk_widget_class_bind_template_child (widget_class, MrLivePanel, written);
}

static void
mr_live_panel_init (MrLivePanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_time_chart_set_quantity (self->lags, _ ("Worst lag, from noticing a change to its commit"),
                              mr_duration_describe);
  mr_time_chart_set_quantity (self->changes, _ ("Changes captured a second"), mr_count_describe);
  mr_time_chart_set_quantity (self->written, _ ("Rows written a second"), mr_count_describe);
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
}

GtkWidget *
mr_live_panel_new (MrDocument *document)
{
  MrLivePanel *self = g_object_new (MR_TYPE_LIVE_PANEL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "activity", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
