#include "editors/mr-schema-dialog.h"

#include "base/mr-names.h"
#include "common/mr-chooser.h"
#include "drivers/mr-location.h"
#include "editors/mr-path-picker.h"
#include "editors/mr-reversals.h"
#include "run/inspect/mr-path-picks.h"

#define MR_TYPE_SCHEMA_DIALOG (mr_schema_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrSchemaDialog, mr_schema_dialog, MR, SCHEMA_DIALOG, AdwWindow)

struct _MrSchemaDialog
{
  AdwWindow parent_instance;

  GtkEditable *schema, *pattern, *name;
  MrPathPicker *picker;
  GtkWidget *form, *read_button, *spinner;
  GtkLabel *failure;

  MrDocument *document;
  char *connection;
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (MrSchemaDialog, mr_schema_dialog, ADW_TYPE_WINDOW)

static void
follow_fields (MrSchemaDialog *self)
{
  gtk_widget_set_sensitive (self->form, self->reading == NULL);
  gtk_widget_set_visible (self->spinner, self->reading != NULL);
  gtk_widget_set_sensitive (self->read_button, self->reading == NULL
                                                   && mr_path_picker_is_ready (self->picker)
                                                   && *gtk_editable_get_text (self->pattern) != '\0'
                                                   && *gtk_editable_get_text (self->name) != '\0');
}

static void
follow_schema (MrSchemaDialog *self)
{
  mr_path_picker_open (self->picker, mr_document_get_project (self->document),
                       gtk_editable_get_text (self->schema));
}

static void
take_schema (gpointer parent, GSList *files)
{
  MrSchemaDialog *self = parent;
  g_autofree char *path = mr_reverse_dup_address (mr_document_get_project (self->document),
                                                  g_file_peek_path (files->data));
  g_autofree char *text = g_utf8_make_valid (path, -1);

  gtk_editable_set_text (self->schema, text);
}

static void
choose_schema (MrSchemaDialog *self)
{
  GtkFileChooser *chooser = mr_chooser_new (self, _ ("XML Schema"), GTK_FILE_CHOOSER_ACTION_OPEN,
                                            _ ("_Select"), take_schema);
  g_autoptr (GtkFileFilter) filter = gtk_file_filter_new ();

  gtk_file_filter_set_name (filter, _ ("XML Schemas"));
  gtk_file_filter_add_suffix (filter, "xsd");
  gtk_file_chooser_add_filter (chooser, filter);
  mr_chooser_show (chooser, mr_project_get_folder (mr_document_get_project (self->document)));
}

typedef struct
{
  MrInquiry *inquiry;
  char *pattern, *name, *schema;
  GStrv paths;
} Request;

static void
request_free (gpointer data)
{
  Request *self = data;

  mr_inquiry_free (self->inquiry);
  g_free (self->pattern);
  g_free (self->name);
  g_free (self->schema);
  g_strfreev (self->paths);
  g_free (self);
}

static gpointer
read_documents (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *self = data;
  MrReverseChoices choices = { self->name, self->schema, (const char *const *) self->paths };

  return mr_reverse_read_with (self->inquiry->project, self->inquiry->connection,
                               self->inquiry->context, self->pattern, &choices, cancellable, error);
}

static void
add_datastores (gpointer owner, gpointer result, const GError *failure, gpointer data)
{
  MrSchemaDialog *self = owner;
  const MrReversal *reversal = result;
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, _ ("Read In Documents"));
  g_autoptr (GString) news = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  follow_fields (self);
  if (reversal == NULL || !mr_reversal_merge (reversal, edit, news, &error)
      || !mr_document_apply (self->document, edit, &error))
    {
      mr_label_show_error (self->failure, reversal == NULL ? failure : error);
      return;
    }
  if (reversal->datastores->len > 0)
    mr_document_show (self->document, MR_OBJECT_DATASTORE,
                      mr_object_get_name (reversal->datastores->pdata[0]), NULL, -1);
  mr_reversal_announce (self->document, reversal->datastores->len);
  if (news->len > 0)
    mr_reversal_show_news (GTK_WIDGET (gtk_window_get_transient_for (GTK_WINDOW (self))),
                           _ ("Check These Datastores"), news->str);
  gtk_window_close (GTK_WINDOW (self));
}

static void
read_in (MrSchemaDialog *self)
{
  static const MrWork work = { read_documents, add_datastores, request_free,
                               (GDestroyNotify) mr_reversal_free };
  Request request = {
    mr_inquiry_new (mr_document_get_project (self->document), self->connection,
                    mr_document_get_context (self->document), NULL),
    g_strdup (gtk_editable_get_text (self->pattern)),
    g_strdup (gtk_editable_get_text (self->name)),
    g_strdup (gtk_editable_get_text (self->schema)),
    mr_path_picker_dup_picks (self->picker),
  };

  mr_label_show_error (self->failure, NULL);
  mr_worker_run_latest (self, &self->reading, &work, g_memdup2 (&request, sizeof request));
  follow_fields (self);
}

static void
mr_schema_dialog_dispose (GObject *object)
{
  MrSchemaDialog *self = MR_SCHEMA_DIALOG (object);

  mr_worker_cancel (&self->reading);
  g_clear_object (&self->document);
  g_clear_pointer (&self->connection, g_free);
  G_OBJECT_CLASS (mr_schema_dialog_parent_class)->dispose (object);
}

static void
mr_schema_dialog_class_init (MrSchemaDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_schema_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (MR_TYPE_PATH_PICKER);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-schema-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, schema);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, pattern);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, name);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, picker);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, form);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, read_button);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, spinner);
  gtk_widget_class_bind_template_child (widget_class, MrSchemaDialog, failure);
  gtk_widget_class_bind_template_callback (widget_class, follow_fields);
  gtk_widget_class_bind_template_callback (widget_class, follow_schema);
  gtk_widget_class_bind_template_callback (widget_class, choose_schema);
  gtk_widget_class_bind_template_callback (widget_class, read_in);
}

static void
mr_schema_dialog_init (MrSchemaDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
show_datastore (MrSchemaDialog *self, const MrDatastore *holder)
{
  const char *schema = mr_object_get (holder, "schema");
  const char *pick = mr_object_get (holder, "pick");
  g_auto (GStrv) paths = mr_name_list_parse (pick != NULL ? pick : "");

  mr_path_picker_set_picks (self->picker, (const char *const *) paths);
  gtk_editable_set_text (self->schema, schema != NULL ? schema : "");
  gtk_editable_set_text (self->pattern, mr_datastore_get_resource (holder));
  gtk_editable_set_text (self->name, mr_datastore_get_short_name (holder));
}

void
mr_schema_dialog_present (GtkWidget *parent, MrDocument *document, const char *connection,
                          const MrDatastore *datastore)
{
  MrSchemaDialog *self =
      g_object_new (MR_TYPE_SCHEMA_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);
  const MrDriver *driver = mr_connection_get_driver (mr_document_get_project (document), connection,
                                                     mr_document_get_context (document), NULL);
  gboolean of_queue = driver != NULL && !driver->is_path;

  self->document = g_object_ref (document);
  self->connection = g_strdup (connection);
  if (of_queue)
    g_object_set (self->pattern, "title", _ ("Queue or Topic"), "tooltip-text", NULL, NULL);
  if (datastore != NULL)
    show_datastore (self,
                    mr_path_picks_find_holder (mr_document_get_project (document), datastore));
  else if (!of_queue)
    gtk_editable_set_text (self->pattern, "*.xml");
  gtk_widget_grab_focus (GTK_WIDGET (self->schema));
  gtk_window_present (GTK_WINDOW (self));
}
