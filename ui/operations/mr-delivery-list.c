#include "operations/mr-delivery-list.h"

#include "common/mr-format.h"
#include "panels/mr-question.h"
#include "panels/mr-reading.h"
#include "run/alerts/mr-alerts.h"
#include "run/alerts/mr-row.h"
#include "run/mr-state-folder.h"
#include "warehouse/mr-errand.h"

#define SHOWN 50

struct _MrDeliveryList
{
  AdwBin parent_instance;
  MrReading *reading;
  GtkListBox *list;
  GtkWidget *retry_button;

  MrPage *page;
};

G_DEFINE_FINAL_TYPE (MrDeliveryList, mr_delivery_list, ADW_TYPE_BIN)

typedef struct
{
  char *state;
  gint64 number; /* of the one to give up */
} Subject;

static void
subject_free (gpointer data)
{
  g_free (((Subject *) data)->state);
  g_free (data);
}

static MrErrand *
errand_new (MrDeliveryList *self, gint64 number)
{
  MrDocument *document = mr_page_get_document (self->page);
  Subject subject = { mr_state_folder_dup (mr_document_get_path (document)), number };

  return mr_errand_carry (mr_errand_new (document, mr_page_get_name (self->page), self),
                          g_memdup2 (&subject, sizeof subject), subject_free);
}

static MrAlertStore *
open_store (const MrErrand *errand, GError **error)
{
  return mr_alert_store_open (((Subject *) errand->data)->state, errand->options.context, error);
}

static void
tell_failure (gpointer document, gpointer result, const GError *error, gpointer data)
{
  if (error != NULL)
    mr_document_notify (document, error->message);
}

/* Releasing the document has the list read again. */
static void
act (MrDeliveryList *self, const MrWork *work, gint64 number)
{
  MrDocument *document = mr_page_get_document (self->page);

  mr_worker_run (document, work, mr_errand_hold (errand_new (self, number), document), NULL);
}

static gpointer
deliver (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  mr_alerts_deliver (&(MrAlerts){ errand->project, ((Subject *) errand->data)->state,
                                  &errand->options, cancellable },
                     errand->name, TRUE, error);
  return NULL;
}

static void
retry (MrDeliveryList *self)
{
  if (mr_document_prepare_run (mr_page_get_document (self->page)))
    act (self, &(MrWork){ deliver, tell_failure, mr_errand_free }, 0);
}

static gpointer
drop (gpointer data, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrAlertStore) store = open_store (data, error);

  if (store != NULL)
    mr_alert_store_drop (store, ((Subject *) ((MrErrand *) data)->data)->number, error);
  return NULL;
}

static void
give_up (MrDeliveryList *self, const char *response, GObject *question)
{
  act (self, &(MrWork){ drop, tell_failure, mr_errand_free },
       *(gint64 *) g_object_get_data (question, "number"));
}

static void
set_number (gpointer object, const gint64 *number)
{
  g_object_set_data_full (object, "number", g_memdup2 (number, sizeof *number), g_free);
}

static void
ask_to_give_up (MrDeliveryList *self, GObject *button)
{
  AdwMessageDialog *question =
      mr_question_new (GTK_WIDGET (self), _ ("Give Up This Delivery?"),
                       _ ("The action will not be called for it again."), _ ("_Give Up"), TRUE);

  set_number (question, g_object_get_data (button, "number"));
  g_signal_connect_object (question, "response::accept", G_CALLBACK (give_up), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (question));
}

/* Returns: markup. */
static char *
describe (const MrDelivery *delivery)
{
  g_autofree char *moment =
      mr_moment_describe (delivery->delivered != 0 ? delivery->delivered : delivery->time);
  g_autofree char *attempts = mr_count_describe (delivery->attempts);
  g_autoptr (GString) text = g_string_new (NULL);

  if (delivery->delivered != 0)
    g_string_printf (text, _ ("Delivered at %s"), moment);
  else
    g_string_printf (text, _ ("Pending since %s · attempts: %s"), moment, attempts);
  if (delivery->condition != NULL)
    g_string_append_printf (text, " · %s %s", delivery->condition, delivery->event);
  if (delivery->delivered == 0 && delivery->error != NULL)
    g_string_append_printf (text, "\n%s", delivery->error);
  return g_markup_escape_text (text->str, -1);
}

static void
add_delivery (MrDeliveryList *self, const MrDelivery *delivery)
{
  g_autofree char *values = mr_row_describe (delivery->row);
  g_autofree char *title = g_markup_escape_text (values, -1);
  g_autofree char *state = describe (delivery);
  AdwActionRow *row =
      g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "title-lines", 3, "subtitle", state, NULL);
  GtkWidget *button;

  gtk_list_box_append (self->list, GTK_WIDGET (row));
  if (delivery->delivered != 0)
    return;
  button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Give Up…"), "valign", GTK_ALIGN_CENTER, NULL);
  set_number (button, &delivery->number);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (ask_to_give_up), self);
  adw_action_row_add_suffix (row, button);
}

static gpointer
list (gpointer data, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrAlertStore) store = open_store (data, error);

  return store != NULL
             ? mr_alert_store_list_for (store, ((MrErrand *) data)->name, SHOWN + 1, error)
             : NULL;
}

static void
show_deliveries (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  MrDeliveryList *self = ((MrErrand *) data)->widget;
  const GPtrArray *all = result;
  gboolean any = all != NULL && all->len > 0;
  g_autofree char *cut = g_strdup_printf (_ ("The first %d"), SHOWN);

  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index (self->list, 0)) != NULL;)
    gtk_list_box_remove (self->list, GTK_WIDGET (row));
  for (guint i = 0; any && i < MIN (all->len, SHOWN); i++)
    add_delivery (self, all->pdata[i]);
  gtk_widget_set_visible (self->retry_button,
                          any && ((MrDelivery *) all->pdata[0])->delivered == 0);
  if (any)
    mr_reading_show_content (reading, all->len > SHOWN ? cut : "");
  else
    mr_reading_show_message (
        reading, error != NULL ? error->message : _ ("It has not been called on this machine."),
        error != NULL);
}

static void
read_deliveries (MrDeliveryList *self)
{
  static const MrWork work = { list, show_deliveries, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };

  mr_reading_start (self->reading, &work, errand_new (self, 0));
}

static void
outdate (MrDeliveryList *self)
{
  mr_reading_outdate (self->reading, 0);
}

static void
mr_delivery_list_class_init (MrDeliveryListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (MR_TYPE_READING);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/operations/mr-delivery-list.ui");
  gtk_widget_class_bind_template_child (widget_class, MrDeliveryList, reading);
  gtk_widget_class_bind_template_child (widget_class, MrDeliveryList, list);
  gtk_widget_class_bind_template_child (widget_class, MrDeliveryList, retry_button);
  gtk_widget_class_bind_template_callback (widget_class, outdate);
  gtk_widget_class_bind_template_callback (widget_class, read_deliveries);
  gtk_widget_class_bind_template_callback (widget_class, retry);
}

static void
mr_delivery_list_init (MrDeliveryList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_reading_set_title (self->reading, _ ("Deliveries"));
  gtk_box_append (mr_reading_get_tools (self->reading), self->retry_button);
}

GtkWidget *
mr_delivery_list_new (MrPage *page)
{
  MrDeliveryList *self = g_object_new (MR_TYPE_DELIVERY_LIST, NULL);
  MrDocument *document = mr_page_get_document (page);

  self->page = page;
  g_signal_connect_object (document, "activity", G_CALLBACK (outdate), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (outdate), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
