#include "operations/mr-advice-group.h"

#include "base/mr-duration.h"
#include "common/mr-worker.h"
#include "run/inspect/mr-advisor.h"
#include "warehouse/mr-errand.h"

struct _MrAdviceGroup
{
  AdwPreferencesGroup parent_instance;
  GtkWidget *apply;
  GtkLabel *verdict, *reasons;
  GtkListBox *prospects;
  MrPage *page;
  GPtrArray *advice; /* (nullable): one MrAdvice */
  GCancellable *request;
};

G_DEFINE_FINAL_TYPE (MrAdviceGroup, mr_advice_group, ADW_TYPE_PREFERENCES_GROUP)

static gpointer
advise (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *request = data;

  return mr_advise (request->project, (const char *const[]){ request->name, NULL }, 0,
                    &request->options, cancellable, error);
}

static char *
describe_prospect (const MrProspect *prospect)
{
  g_autofree char *age = mr_duration_describe (prospect->staleness);

  if (prospect->evidence == MR_EVIDENCE_NONE)
    return g_markup_escape_text (prospect->reason, -1);
  return g_markup_printf_escaped (_ ("Data up to %s old; busy %.3f%% of the time.\n%s"), age,
                                  100 * prospect->busy, prospect->reason);
}

static void
add_prospect (MrAdviceGroup *self, const MrAdvice *advice, const MrProspect *prospect)
{
  g_autofree char *reason = describe_prospect (prospect);
  AdwActionRow *row =
      g_object_new (ADW_TYPE_ACTION_ROW, "title",
                    _ (mr_strategy_get_spec (prospect->strategy)->title), "subtitle", reason, NULL);
  gboolean best = prospect == advice->best;
  GtkWidget *mark = gtk_label_new (best                                    ? _ ("Recommended")
                                   : prospect->strategy == advice->present ? _ ("In use")
                                                                           : "");

  gtk_widget_add_css_class (mark, best ? "accent" : "dim-label");
  adw_action_row_add_suffix (row, mark);
  gtk_list_box_append (self->prospects, GTK_WIDGET (row));
}

static void
show_advice (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrAdviceGroup *self = owner;
  GPtrArray *list = result;
  const MrAdvice *advice = list != NULL && list->len > 0 ? list->pdata[0] : NULL;
  g_autoptr (GString) reasons = g_string_new (NULL);
  GtkListBoxRow *row;

  g_clear_pointer (&self->advice, g_ptr_array_unref);
  self->advice = advice != NULL ? g_ptr_array_ref (list) : NULL;
  while ((row = gtk_list_box_get_row_at_index (self->prospects, 0)) != NULL)
    gtk_list_box_remove (self->prospects, GTK_WIDGET (row));
  for (guint i = 0; advice != NULL && i < advice->reasons->len; i++)
    g_string_append_printf (reasons, i > 0 ? " %s" : "%s", (char *) advice->reasons->pdata[i]);
  for (MrStrategy strategy = MR_STRATEGY_BATCH; advice != NULL && strategy <= MR_STRATEGY_REALTIME;
       strategy++)
    if (advice->prospects[strategy].reason != NULL)
      add_prospect (self, advice, &advice->prospects[strategy]);
  mr_label_update (self->verdict,
                   advice != NULL && advice->goal == 0
                       ? _ ("Give it a freshness goal, such as 15m, to have the strategies rated.")
                   : advice != NULL ? advice->verdict
                   : error != NULL
                       ? error->message
                       : _ ("This mapping stores nothing, so there is nothing to advise."));
  mr_label_update (self->reasons, reasons->str);
  gtk_widget_set_visible (GTK_WIDGET (self->reasons), reasons->len > 0);
  gtk_widget_set_visible (GTK_WIDGET (self->prospects),
                          gtk_list_box_get_row_at_index (self->prospects, 0) != NULL);
  gtk_widget_set_visible (self->apply, advice != NULL && advice->best != NULL);
  gtk_widget_set_sensitive (self->apply,
                            !mr_document_is_read_only (mr_page_get_document (self->page)));
}

void
mr_advice_group_show (MrAdviceGroup *self)
{
  static const MrWork work = { advise, show_advice, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };
  MrDocument *document = mr_page_get_document (self->page);
  const MrObject *mapping = mr_page_get_object (self->page);

  if (mapping == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  gtk_widget_set_sensitive (self->apply, FALSE);
  mr_worker_run_latest (self, &self->request, &work, mr_errand_new (document, mapping->name, NULL));
}

static void
apply_advice (MrAdviceGroup *self)
{
  MrDocument *document = mr_page_get_document (self->page);
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Apply Advice"));
  g_autoptr (GError) error = NULL;

  mr_advice_apply (self->advice->pdata[0], edit, &error);
  if (mr_document_commit (document, edit, error))
    mr_document_notify (document, _ ("The strategy and the schedule follow the advice."));
}

static void
mr_advice_group_dispose (GObject *object)
{
  mr_worker_cancel (&MR_ADVICE_GROUP (object)->request);
  g_clear_pointer (&MR_ADVICE_GROUP (object)->advice, g_ptr_array_unref);
  G_OBJECT_CLASS (mr_advice_group_parent_class)->dispose (object);
}

static void
mr_advice_group_class_init (MrAdviceGroupClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_advice_group_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/operations/mr-advice-group.ui");
  gtk_widget_class_bind_template_child (widget_class, MrAdviceGroup, apply);
  gtk_widget_class_bind_template_child (widget_class, MrAdviceGroup, verdict);
  gtk_widget_class_bind_template_child (widget_class, MrAdviceGroup, reasons);
  gtk_widget_class_bind_template_child (widget_class, MrAdviceGroup, prospects);
  gtk_widget_class_bind_template_callback (widget_class, apply_advice);
}

static void
mr_advice_group_init (MrAdviceGroup *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_after (self, "map", G_CALLBACK (mr_advice_group_show), NULL);
}

GtkWidget *
mr_advice_group_new (MrPage *page)
{
  MrAdviceGroup *self = g_object_new (MR_TYPE_ADVICE_GROUP, NULL);

  self->page = page;
  return GTK_WIDGET (self);
}
