#include "query/mr-usage-panel.h"

#include "base/mr-duration.h"
#include "common/mr-format.h"
#include "common/mr-worker.h"
#include "model/mr-proposal.h"
#include "panels/mr-job.h"
#include "panels/mr-question.h"
#include "panels/mr-retirement.h"
#include "run/query/mr-aggregate-advisor.h"
#include "run/query/mr-usage.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-form-dialog.h"

#define MOST_SHAPES 50
#define SHOWN_BYTES 2000

/* In the order of the list. */
static const gint64 periods[] = { 0, G_TIME_SPAN_DAY, 7 * G_TIME_SPAN_DAY, 30 * G_TIME_SPAN_DAY };

struct _MrUsagePanel
{
  AdwBin parent_instance;

  GtkListBox *shapes, *proposals;
  GtkLabel *report_note, *advice_note;
  GtkDropDown *period;
  GtkButton *advise_button;

  MrDocument *document;
  GCancellable *listing, *advising;
};

G_DEFINE_FINAL_TYPE (MrUsagePanel, mr_usage_panel, ADW_TYPE_BIN)

static void
empty (GtkListBox *list)
{
  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index (list, 0)) != NULL;)
    gtk_list_box_remove (list, GTK_WIDGET (row));
  gtk_widget_hide (GTK_WIDGET (list));
}

/* Takes @title and @text, which are plain. */
static AdwActionRow *
add_row (GtkListBox *list, char *title, char *text)
{
  g_autofree char *markup = g_markup_escape_text (title, -1);
  g_autofree char *subtitle = g_markup_escape_text (text, -1);
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", markup, "title-lines", 4,
                                    "subtitle", subtitle, NULL);

  gtk_list_box_append (list, GTK_WIDGET (row));
  gtk_widget_show (GTK_WIDGET (list));
  g_free (title);
  g_free (text);
  return row;
}

static char *
describe_usage (const MrUsage *usage)
{
  g_autofree char *runs = mr_count_describe (usage->n_runs);
  g_autofree char *total = mr_duration_describe (usage->total);
  g_autofree char *longest = mr_duration_describe (usage->longest);
  g_autofree char *rows = mr_rows_describe (usage->rows);
  g_autofree char *last = mr_moment_describe (usage->last);
  g_autofree char *sources = g_strjoinv (", ", usage->sources);
  g_autofree char *failed = mr_count_describe (usage->n_failed);
  g_autofree char *answered = mr_count_describe (usage->n_answered);
  GString *out = g_string_new (NULL);

  g_string_printf (out,
                   ngettext ("%s run · %s in all · longest %s · %s · last at %s",
                             "%s runs · %s in all · longest %s · %s · last at %s",
                             (gulong) usage->n_runs),
                   runs, total, longest, rows, last);
  if (usage->n_failed > 0)
    g_string_append_printf (out, _ (" · %s failed"), failed);
  if (usage->n_answered > 0)
    g_string_append_printf (out, _ (" · %s from an aggregate or the cache"), answered);
  g_string_append_printf (out, "\n%s: %s", usage->context, sources);
  return g_string_free (out, FALSE);
}

static gpointer
list_usage (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  if (errand->data == NULL && !mr_usage_clear (errand->options.history, error))
    return NULL;
  return mr_usage_list (errand->options.history,
                        errand->data != NULL ? *(gint64 *) errand->data : 0, error);
}

static void
show_usage (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrUsagePanel *self = owner;
  const GPtrArray *all = result;
  guint n_shapes = all != NULL ? all->len : 0;
  g_autofree char *cut =
      g_strdup_printf (_ ("These are the %d most costly of %u."), MOST_SHAPES, n_shapes);

  empty (self->shapes);
  for (guint i = 0; i < MIN (n_shapes, MOST_SHAPES); i++)
    {
      const MrUsage *usage = all->pdata[i];

      add_row (self->shapes,
               g_utf8_make_valid (usage->shape, (gssize) MIN (strlen (usage->shape), SHOWN_BYTES)),
               describe_usage (usage));
    }
  gtk_label_set_text (self->report_note, error != NULL   ? error->message
                                         : n_shapes == 0 ? _ ("No query has been recorded.")
                                         : n_shapes > MOST_SHAPES ? cut
                                                                  : "");
}

/* Without @since, it first clears the record. */
static void
start_listing (MrUsagePanel *self, const gint64 *since)
{
  static const MrWork work = { list_usage, show_usage, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };

  mr_worker_run_latest (self, &self->listing, &work,
                        mr_errand_carry (mr_errand_new (self->document, NULL, NULL),
                                         g_memdup2 (since, sizeof *since), g_free));
}

static void
refresh (MrUsagePanel *self)
{
  gint64 period = periods[gtk_drop_down_get_selected (self->period)];

  start_listing (self, &(gint64){ period > 0 ? g_get_real_time () - period : 0 });
}

static void
clear_confirmed (MrUsagePanel *self)
{
  start_listing (self, NULL);
}

static void
clear (MrUsagePanel *self)
{
  AdwMessageDialog *question =
      mr_question_new (GTK_WIDGET (self), _ ("Forget All Recorded Queries?"),
                       _ ("The advice on aggregates will start afresh."), _ ("_Forget"), TRUE);

  g_signal_connect_object (question, "response::accept", G_CALLBACK (clear_confirmed), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (question));
}

static const MrAggregateAdvice *
get_advice (gpointer button)
{
  return g_object_get_data (button, "advice");
}

static void
create (MrFormDialog *form)
{
  g_autoptr (GtkWidget) button = g_object_ref (g_object_get_data (G_OBJECT (form), "button"));
  g_autoptr (MrDocument) document = g_object_ref (mr_form_dialog_get_document (form));
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Create Aggregate"));
  GtkWidget *window = GTK_WIDGET (gtk_window_get_transient_for (GTK_WINDOW (form)));
  gboolean load = gtk_switch_get_active (mr_form_dialog_find (form, "load"));
  const MrAggregateAdvice *advice = get_advice (button);
  g_autoptr (GError) error = NULL;

  /* Advice that has been waiting must not replace a mapping that was made meanwhile. */
  if (mr_edit_add (edit, mr_mapping_new (advice->name), &error))
    mr_aggregate_advice_apply (advice, edit, mr_form_dialog_get_text (form, "into"), &error);
  if (!mr_form_dialog_commit (form, edit, error))
    return;
  mr_document_show (document, MR_OBJECT_MAPPING, advice->name, NULL, -1);
  if (load)
    mr_job_start (mr_job_get (document, advice->name), MR_JOB_RUN, window);
}

static void
ask_to_create (MrUsagePanel *self, GtkWidget *button)
{
  static const MrFormSpec spec = {
    N_ ("Create Aggregate"),
    N_ ("It answers queries once it is loaded. To follow changes, its first run may add triggers "
        "to the sources. Schedule it to keep it current."),
    N_ ("Create"),
    create,
  };
  const MrProject *project = mr_document_get_project (self->document);
  const MrConnection *likely = mr_propose_target_connection (project);
  MrFormDialog *form = mr_form_dialog_new (GTK_WIDGET (self), self->document, NULL, &spec);

  g_object_set_data_full (G_OBJECT (form), "button", g_object_ref (button), g_object_unref);
  mr_form_dialog_add_list (form, "into", _ ("Keep it in"));
  mr_form_dialog_set_choices (form, "into", mr_project_list (project, MR_OBJECT_CONNECTION),
                              mr_object_get_name, likely != NULL ? likely->object.name : NULL);
  gtk_switch_set_active (GTK_SWITCH (mr_form_dialog_add_switch (form, "load", _ ("Load it now"))),
                         TRUE);
  mr_form_dialog_present (form);
}

static void
drop (MrUsagePanel *self, GtkWidget *button)
{
  g_autoptr (MrProject) before = mr_project_ref (mr_document_get_project (self->document));
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, _ ("Drop Aggregate"));
  const MrMapping *mapping = mr_project_get (before, MR_OBJECT_MAPPING, get_advice (button)->name);
  g_autofree char *message =
      g_strdup_printf (_ ("Removed “%s”. Undo brings it back."), get_advice (button)->name);
  g_autoptr (GError) error = NULL;

  mr_aggregate_advice_apply (get_advice (button), edit, NULL, &error);
  if (!mr_document_commit (self->document, edit, error))
    return;
  mr_document_notify (self->document, message);
  mr_retirement_start (self->document, before, mapping);
}

/* Advice that was taken can be taken again after an undo. */
static void
follow_document (GtkWidget *button, MrDocument *document)
{
  gboolean exists = mr_project_get (mr_document_get_project (document), MR_OBJECT_MAPPING,
                                    get_advice (button)->name)
                    != NULL;

  gtk_widget_set_sensitive (button, exists == get_advice (button)->drop);
}

static void
add_proposal (MrUsagePanel *self, GPtrArray *all, MrAggregateAdvice *advice)
{
  AdwActionRow *row =
      add_row (self->proposals,
               g_strdup_printf (advice->drop ? _ ("Drop “%s”.") : _ ("Create “%s”."), advice->name),
               g_strjoin ("\n", advice->reason, advice->sql, NULL));
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", advice->drop ? _ ("Drop") : _ ("Create…"), "valign",
                    GTK_ALIGN_CENTER, NULL);

  g_object_set_data (G_OBJECT (button), "advice", advice);
  g_object_set_data_full (G_OBJECT (button), "all", g_ptr_array_ref (all),
                          (GDestroyNotify) g_ptr_array_unref);
  g_signal_connect_object (button, "clicked",
                           advice->drop ? G_CALLBACK (drop) : G_CALLBACK (ask_to_create), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->document, "changed", G_CALLBACK (follow_document), button,
                           G_CONNECT_SWAPPED);
  adw_action_row_add_suffix (row, button);
}

static gpointer
find_advice (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_aggregates_advise (errand->project, &errand->options, cancellable, error);
}

static void
tell_advice (MrUsagePanel *self, const char *note)
{
  gtk_label_set_text (self->advice_note, note);
  gtk_button_set_label (self->advise_button, self->advising != NULL ? _ ("Stop") : _ ("Advise"));
}

static void
show_advice (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  GPtrArray *all = result;

  for (guint i = 0; all != NULL && i < all->len; i++)
    add_proposal (owner, all, all->pdata[i]);
  tell_advice (owner, all == NULL ? error->message
                      : all->len == 0
                          ? _ ("The queries so far call for no change to the aggregates.")
                          : "");
}

static void
advise (MrUsagePanel *self)
{
  static const MrWork work = { find_advice, show_advice, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };

  empty (self->proposals);
  if (self->advising != NULL)
    mr_worker_cancel (&self->advising);
  else
    mr_worker_run_latest (self, &self->advising, &work, mr_errand_new (self->document, NULL, NULL));
  tell_advice (self, self->advising != NULL ? _ ("Counting rows in the sources…") : "");
}

static void
mr_usage_panel_dispose (GObject *object)
{
  MrUsagePanel *self = MR_USAGE_PANEL (object);

  mr_worker_cancel (&self->listing);
  mr_worker_cancel (&self->advising);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_usage_panel_parent_class)->dispose (object);
}

static void
mr_usage_panel_class_init (MrUsagePanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_usage_panel_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/query/mr-usage-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrUsagePanel, shapes);
  gtk_widget_class_bind_template_child (widget_class, MrUsagePanel, proposals);
  gtk_widget_class_bind_template_child (widget_class, MrUsagePanel, report_note);
  gtk_widget_class_bind_template_child (widget_class, MrUsagePanel, advice_note);
  gtk_widget_class_bind_template_child (widget_class, MrUsagePanel, period);
  gtk_widget_class_bind_template_child (widget_class, MrUsagePanel, advise_button);
  gtk_widget_class_bind_template_callback (widget_class, refresh);
  gtk_widget_class_bind_template_callback (widget_class, clear);
  gtk_widget_class_bind_template_callback (widget_class, advise);
}

static void
mr_usage_panel_init (MrUsagePanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_widget_label_parts (self->period, GTK_TYPE_TOGGLE_BUTTON, _ ("Period"));
}

GtkWidget *
mr_usage_panel_new (MrDocument *document)
{
  MrUsagePanel *self = g_object_new (MR_TYPE_USAGE_PANEL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_swapped (self->period, "notify::selected", G_CALLBACK (refresh), self);
  g_signal_connect (self, "map", G_CALLBACK (refresh), NULL);
  return GTK_WIDGET (self);
}
