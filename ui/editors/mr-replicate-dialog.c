#include "editors/mr-replicate-dialog.h"

#include "editors/mr-connection-dialog.h"
#include "editors/mr-reversals.h"
#include "editors/mr-table-picker.h"
#include "panels/mr-job.h"

#define MR_TYPE_REPLICATE_DIALOG (mr_replicate_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrReplicateDialog, mr_replicate_dialog, MR, REPLICATE_DIALOG, AdwWindow)

struct _MrReplicateDialog
{
  AdwWindow parent_instance;

  AdwComboRow *from, *into;
  GtkStringList *connections;
  MrTablePicker *picker;
  GtkWidget *form, *make_button, *run_button;
  GtkStack *stack;
  AdwStatusPage *done;
  GtkLabel *failure, *news;

  MrDocument *document;
  char *group, *first; /* the load group that was made, and a mapping of it */
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (MrReplicateDialog, mr_replicate_dialog, ADW_TYPE_WINDOW)

static const char *
get_choice (MrReplicateDialog *self, AdwComboRow *row)
{
  return gtk_string_list_get_string (self->connections, adw_combo_row_get_selected (row));
}

static void
follow_choice (MrReplicateDialog *self)
{
  g_autoptr (GPtrArray) chosen = mr_table_picker_dup_chosen (self->picker);

  gtk_widget_set_sensitive (self->form, self->reading == NULL);
  gtk_widget_set_sensitive (self->make_button, chosen->len > 0 && self->reading == NULL);
}

static void
follow_source (MrReplicateDialog *self)
{
  if (self->document != NULL)
    mr_table_picker_browse (self->picker, self->document, get_choice (self, self->from));
}

/* A connection that is added meanwhile is meant as the target. */
static void
list_connections (MrReplicateDialog *self)
{
  const GPtrArray *all =
      mr_project_list (mr_document_get_project (self->document), MR_OBJECT_CONNECTION);

  for (guint i = 0; i < all->len; i++)
    {
      const char *name = mr_object_get_name (all->pdata[i]);
      const char *listed;
      guint at = 0;

      while ((listed = gtk_string_list_get_string (self->connections, at)) != NULL
             && !g_str_equal (listed, name))
        at++;
      if (listed != NULL)
        continue;
      gtk_string_list_append (self->connections, name);
      adw_combo_row_set_selected (self->into, at);
    }
}

static void
add_connection (MrReplicateDialog *self)
{
  mr_connection_dialog_present (GTK_WIDGET (self), self->document);
}

static GStrv
replicate (MrReplicateDialog *self, const MrReversal *reversal, GString *news, GError **error)
{
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, _ ("Replicate Tables"));
  g_autofree const char **names = g_new0 (const char *, reversal->datastores->len + 1);
  g_auto (GStrv) made = NULL;

  for (guint i = 0; i < reversal->datastores->len; i++)
    names[i] = mr_object_get_name (reversal->datastores->pdata[i]);
  if (!mr_reversal_merge (reversal, edit, news, error))
    return NULL;
  if (names[0] == NULL)
    return mr_fail_null (error, MR_ERROR_FAILED, "%s", news->str);
  made = mr_edit_replicate_datastores (edit, names, get_choice (self, self->into), error);
  return made != NULL && mr_document_apply (self->document, edit, error) ? g_steal_pointer (&made)
                                                                         : NULL;
}

static void
make_mappings (gpointer owner, gpointer reversal, const GError *failure, gpointer data)
{
  MrReplicateDialog *self = owner;
  g_autoptr (GString) news = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) made = reversal != NULL ? replicate (self, reversal, news, &error) : NULL;
  g_autofree char *title = NULL;

  follow_choice (self);
  mr_label_show_error (self->failure, reversal == NULL ? failure : error);
  if (made == NULL)
    return;
  for (guint i = 0; made[i] != NULL && self->group == NULL; i++)
    self->group = g_strdup (mr_object_get (
        mr_project_get (mr_document_get_project (self->document), MR_OBJECT_MAPPING, made[i]),
        "group"));
  self->first = g_strdup (made[0]);
  title = g_strdup_printf (
      ngettext ("%u Mapping Is Ready", "%u Mappings Are Ready", g_strv_length (made)),
      g_strv_length (made));
  adw_status_page_set_title (self->done, title);
  mr_label_show_error (self->news, news->len > 0 ? &(GError){ .message = news->str } : NULL);
  gtk_widget_hide (self->make_button);
  gtk_widget_set_visible (self->run_button, self->group != NULL);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->done));
  gtk_widget_grab_focus (self->run_button);
}

static void
read_tables (MrReplicateDialog *self)
{
  static const MrWork work = { mr_inquiry_describe, make_mappings, mr_inquiry_free,
                               (GDestroyNotify) mr_reversal_free };
  g_autoptr (GPtrArray) chosen = mr_table_picker_dup_chosen (self->picker);

  mr_worker_run_latest (self, &self->reading, &work,
                        mr_inquiry_new (mr_document_get_project (self->document),
                                        get_choice (self, self->from),
                                        mr_document_get_context (self->document), chosen));
  follow_choice (self);
}

static void
run_group (MrReplicateDialog *self)
{
  mr_document_show (self->document, MR_OBJECT_MAPPING, self->first, NULL, -1);
  mr_job_start (mr_job_get (self->document, self->group), MR_JOB_RUN,
                GTK_WIDGET (gtk_window_get_transient_for (GTK_WINDOW (self))));
  gtk_window_close (GTK_WINDOW (self));
}

static void
mr_replicate_dialog_dispose (GObject *object)
{
  MrReplicateDialog *self = MR_REPLICATE_DIALOG (object);

  mr_worker_cancel (&self->reading);
  g_clear_object (&self->document);
  g_clear_pointer (&self->group, g_free);
  g_clear_pointer (&self->first, g_free);
  G_OBJECT_CLASS (mr_replicate_dialog_parent_class)->dispose (object);
}

static void
mr_replicate_dialog_class_init (MrReplicateDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_replicate_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (MR_TYPE_TABLE_PICKER);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/mr-replicate-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, from);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, into);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, connections);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, picker);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, form);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, make_button);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, run_button);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, stack);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, done);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, failure);
  gtk_widget_class_bind_template_child (widget_class, MrReplicateDialog, news);
  gtk_widget_class_bind_template_callback (widget_class, follow_choice);
  gtk_widget_class_bind_template_callback (widget_class, follow_source);
  gtk_widget_class_bind_template_callback (widget_class, add_connection);
  gtk_widget_class_bind_template_callback (widget_class, read_tables);
  gtk_widget_class_bind_template_callback (widget_class, run_group);
}

static void
mr_replicate_dialog_init (MrReplicateDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* From a connection whose tables were read in, into one that has only targets. */
static void
propose_direction (MrReplicateDialog *self)
{
  const GPtrArray *datastores =
      mr_project_list (mr_document_get_project (self->document), MR_OBJECT_DATASTORE);
  g_autoptr (GHashTable) sources = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < datastores->len; i++)
    if (!mr_properties_get_boolean (((MrObject *) datastores->pdata[i])->properties, "generated"))
      g_hash_table_add (sources, mr_datastore_dup_connection (datastores->pdata[i]));
  for (guint i = g_list_model_get_n_items (G_LIST_MODEL (self->connections)); i-- > 0;)
    {
      const char *name = gtk_string_list_get_string (self->connections, i);

      adw_combo_row_set_selected (g_hash_table_contains (sources, name) ? self->from : self->into,
                                  i);
    }
}

void
mr_replicate_dialog_present (GtkWidget *parent, MrDocument *document)
{
  MrReplicateDialog *self =
      g_object_new (MR_TYPE_REPLICATE_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "changed", G_CALLBACK (list_connections), self,
                           G_CONNECT_SWAPPED);
  list_connections (self);
  propose_direction (self);
  follow_source (self);
  gtk_window_present (GTK_WINDOW (self));
}
