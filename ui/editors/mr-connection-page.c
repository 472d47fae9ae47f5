#include "editors/mr-connection-page.h"

#include "common/mr-passwords.h"
#include "common/mr-property-rows.h"
#include "drivers/mr-address.h"
#include "drivers/mr-location.h"
#include "editors/mr-capture-view.h"
#include "editors/mr-connection-dialog.h"
#include "editors/mr-reversals.h"
#include "editors/mr-schema-dialog.h"
#include "editors/mr-table-picker.h"
#include "panels/mr-question.h"

struct _MrConnectionPage
{
  MrPage parent_instance;

  GtkBox *settings;
  MrTablePicker *picker;
  MrCaptureView *capture;
  GtkStackPage *capture_page;
  GtkWidget *read_button, *change_button, *schema_button, *queue_button, *spinner;
  GtkLabel *kind, *news;

  MrPropertyRows *rows;
  GArray *specs; /* MrPropertySpec: a URL for each context, named after it, then the rest */
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (MrConnectionPage, mr_connection_page, MR_TYPE_PAGE)

#define URL_PREFIX "url."

/* A password in @url goes to the keyring. */
static gboolean
edit_url (MrPage *page, MrEdit *edit, const char *context, const char *url, GError **error)
{
  const char *name = mr_page_get_name (page);
  const MrDriver *driver = mr_driver_for_url (url, NULL);
  g_autoptr (MrAddress) address =
      driver != NULL && driver->address != NULL ? mr_address_new (driver, url) : NULL;
  const char *secret = address != NULL ? mr_address_get_secret (address) : NULL;
  g_autofree char *safe = secret != NULL ? mr_address_dup_url (address) : g_strdup (url);

  return mr_workspace_connect (edit, name, safe, context, error)
         && (secret == NULL
             || mr_passwords_keep (mr_page_get_document (page), mr_edit_get_draft (edit), name,
                                   context, secret, error));
}

static gboolean
edit_property (MrEdit *edit, const char *property, const char *value, gpointer page, GError **error)
{
  const char *name = mr_page_get_name (page);

  if (!g_str_has_prefix (property, URL_PREFIX))
    return mr_property_edit_page (edit, property, value, page, error);
  if (value == NULL || *value == '\0')
    return mr_edit_connect (edit, name, "", property + strlen (URL_PREFIX), error);
  return edit_url (page, edit, property + strlen (URL_PREFIX), value, error);
}

/* The strings are interned, so specs for the same context have the same bytes in their names. */
static void
add_url_spec (GArray *specs, const char *context)
{
  g_autofree char *name = g_strconcat (URL_PREFIX, context, NULL);
  g_autofree char *title = g_strdup_printf (_ ("URL in the context “%s”"), context);
  MrPropertySpec spec = {
    .name = g_intern_string (name),
    .title = g_intern_string (title),
    .help = N_ ("Such as sqlite:shop.db or file:exports. Unset, it is the default context’s.")
  };

  g_array_append_val (specs, spec);
}

static void
offer_contexts (MrConnectionPage *self, const GPtrArray *contexts)
{
  g_autoptr (GArray) specs = g_array_new (TRUE, TRUE, sizeof (MrPropertySpec));
  gboolean same;

  add_url_spec (specs, MR_DEFAULT_CONTEXT);
  for (guint i = 0; i < contexts->len; i++)
    if (!g_str_equal (mr_object_get_name (contexts->pdata[i]), MR_DEFAULT_CONTEXT))
      add_url_spec (specs, mr_object_get_name (contexts->pdata[i]));
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (MR_OBJECT_CONNECTION);
       spec->name != NULL; spec++)
    g_array_append_vals (specs, spec, 1);

  same = self->specs != NULL && self->specs->len == specs->len;
  for (guint i = 0; same && i < specs->len; i++)
    same = g_array_index (specs, MrPropertySpec, i).name
           == g_array_index (self->specs, MrPropertySpec, i).name;
  if (same)
    return;
  mr_property_rows_set_specs (self->rows, (MrPropertySpec *) specs->data, NULL);
  g_clear_pointer (&self->specs, g_array_unref);
  self->specs = g_steal_pointer (&specs);
}

static void
show_kind (MrConnectionPage *self, MrDocument *document)
{
  const MrDriver *driver = mr_connection_get_driver (mr_document_get_project (document),
                                                     mr_page_get_name (MR_PAGE (self)),
                                                     mr_document_get_context (document), NULL);

  gtk_label_set_text (self->kind, driver != NULL ? _ (driver->title) : "");
  gtk_stack_page_set_visible (self->capture_page, driver != NULL && driver->log != NULL);
  gtk_widget_set_sensitive (self->change_button, !mr_document_is_read_only (document));
  gtk_widget_set_visible (self->schema_button, driver != NULL && driver->describe_family != NULL);
  gtk_widget_set_visible (self->queue_button,
                          driver != NULL && driver->events != NULL && !driver->is_path);
  mr_capture_view_outdate (self->capture);
}

static void
change (MrPage *page)
{
  mr_connection_dialog_present_for (GTK_WIDGET (page), mr_page_get_document (page),
                                    mr_page_get_name (page));
}

static void
read_by_schema (MrPage *page)
{
  mr_schema_dialog_present (GTK_WIDGET (page), mr_page_get_document (page), mr_page_get_name (page),
                            NULL);
}

static void
refresh (MrPage *page)
{
  MrConnectionPage *self = MR_CONNECTION_PAGE (page);
  MrDocument *document = mr_page_get_document (page);
  const MrConnection *connection = mr_page_get_object (page);

  if (self->rows == NULL)
    {
      self->rows = MR_PROPERTY_ROWS (mr_property_rows_new (document, edit_property, self));
      gtk_box_append (self->settings, GTK_WIDGET (self->rows));
    }
  offer_contexts (self, mr_project_list (mr_document_get_project (document), MR_OBJECT_CONTEXT));
  for (guint i = 0; i < self->specs->len; i++)
    {
      const char *name = g_array_index (self->specs, MrPropertySpec, i).name;

      mr_property_rows_set_value (
          self->rows, name,
          g_str_has_prefix (name, URL_PREFIX)
              ? g_hash_table_lookup (connection->urls, name + strlen (URL_PREFIX))
              : mr_object_get (connection, name));
    }
  show_kind (self, document);
  mr_table_picker_browse (self->picker, document, connection->object.name);
}

static void
follow_choice (MrConnectionPage *self)
{
  g_autoptr (GPtrArray) chosen = mr_table_picker_dup_chosen (self->picker);

  gtk_widget_set_sensitive (self->read_button, chosen->len > 0 && self->reading == NULL);
  gtk_widget_set_visible (self->spinner, self->reading != NULL);
}

static void
add_datastores (gpointer page, gpointer result, const GError *failure, gpointer data)
{
  MrConnectionPage *self = page;
  MrDocument *document = mr_page_get_document (page);
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Read In Datastores"));
  g_autoptr (GString) news = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  follow_choice (self);
  if (result == NULL || !mr_reversal_merge (result, edit, news, &error)
      || !mr_document_apply (document, edit, &error))
    {
      mr_label_show_error (self->news, result == NULL ? failure : error);
      return;
    }
  mr_label_show_error (self->news, news->len > 0 ? &(GError){ .message = news->str } : NULL);
  mr_reversal_announce (document, ((MrReversal *) result)->datastores->len);
}

static void
read_datastores (MrConnectionPage *self, GPtrArray *chosen)
{
  static const MrWork work = { mr_inquiry_describe, add_datastores, mr_inquiry_free,
                               (GDestroyNotify) mr_reversal_free };
  MrDocument *document = mr_page_get_document (MR_PAGE (self));

  mr_worker_run_latest (self, &self->reading, &work,
                        mr_inquiry_new (mr_document_get_project (document),
                                        mr_page_get_name (MR_PAGE (self)),
                                        mr_document_get_context (document), chosen));
  follow_choice (self);
}

static void
read_in (MrConnectionPage *self)
{
  g_autoptr (GPtrArray) chosen = mr_table_picker_dup_chosen (self->picker);

  read_datastores (self, chosen);
}

static void
follow_queue (GtkEditable *entry, AdwMessageDialog *dialog)
{
  char *name = g_strstrip (g_strdup (gtk_editable_get_text (entry)));

  adw_message_dialog_set_response_enabled (dialog, "accept", *name != '\0');
  g_object_set_data_full (G_OBJECT (dialog), "queue", name, g_free);
}

static void
read_queue (GObject *dialog, const char *response, MrPage *page)
{
  const MrProject *project = mr_document_get_project (mr_page_get_document (page));
  g_autoptr (MrDatastore) blank =
      mr_datastore_new (mr_page_get_name (page), g_object_get_data (dialog, "queue"));
  const MrDatastore *known = mr_project_get (project, MR_OBJECT_DATASTORE, blank->object.name);
  g_autoptr (GPtrArray) chosen = g_ptr_array_new_with_free_func (mr_object_unref);

  g_ptr_array_add (chosen, mr_object_ref (known != NULL ? known : blank));
  read_datastores (MR_CONNECTION_PAGE (page), chosen);
}

/* Not every broker can list its queues. */
static void
ask_for_queue (GtkWidget *self)
{
  AdwMessageDialog *dialog = mr_question_new (
      self, _ ("Read In a Queue"),
      _ ("Name a queue or topic. Its columns are taken from waiting messages, which stay there."),
      _ ("_Read In"), FALSE);
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "activates-default", TRUE, NULL);

  mr_widget_set_label (entry, _ ("Queue"));
  adw_message_dialog_set_extra_child (dialog, entry);
  follow_queue (GTK_EDITABLE (entry), dialog);
  g_signal_connect (entry, "changed", G_CALLBACK (follow_queue), dialog);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (read_queue), self, 0);
  gtk_window_present (GTK_WINDOW (dialog));
  gtk_widget_grab_focus (entry);
}

static void
mr_connection_page_finalize (GObject *object)
{
  g_clear_object (&MR_CONNECTION_PAGE (object)->reading);
  g_clear_pointer (&MR_CONNECTION_PAGE (object)->specs, g_array_unref);
  G_OBJECT_CLASS (mr_connection_page_parent_class)->finalize (object);
}

static void
mr_connection_page_class_init (MrConnectionPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_connection_page_finalize;
  MR_PAGE_CLASS (klass)->refresh = refresh;
  g_type_ensure (MR_TYPE_CAPTURE_VIEW);
  g_type_ensure (MR_TYPE_TABLE_PICKER);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-connection-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, settings);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, picker);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, read_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, spinner);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, news);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, kind);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, capture);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, capture_page);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, change_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, schema_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionPage, queue_button);
  gtk_widget_class_bind_template_callback (widget_class, ask_for_queue);
  gtk_widget_class_bind_template_callback (widget_class, change);
  gtk_widget_class_bind_template_callback (widget_class, read_by_schema);
  gtk_widget_class_bind_template_callback (widget_class, follow_choice);
  gtk_widget_class_bind_template_callback (widget_class, read_in);
}

static void
mr_connection_page_init (MrConnectionPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

MrPage *
mr_connection_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_CONNECTION_PAGE, document, MR_OBJECT_CONNECTION, name);
}
