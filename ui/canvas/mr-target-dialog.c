#include "canvas/mr-target-dialog.h"

#include "base/mr-names.h"
#include "editors/mr-connection-dialog.h"
#include "model/mr-proposal.h"

struct _MrTargetDialog
{
  AdwWindow parent_instance;

  AdwComboRow *connection;
  GtkEditable *table;
  GtkLabel *outcome;
  GtkWidget *add;

  MrDocument *document;
};

G_DEFINE_FINAL_TYPE (MrTargetDialog, mr_target_dialog, ADW_TYPE_WINDOW)

/* Returns: (transfer full) (nullable) */
static char *
dup_answer (MrTargetDialog *self)
{
  GtkStringObject *connection = adw_combo_row_get_selected_item (self->connection);
  g_autofree char *table = g_strstrip (g_strdup (gtk_editable_get_text (self->table)));

  return connection != NULL && *table != '\0'
             ? g_strconcat (gtk_string_object_get_string (connection), ".", table, NULL)
             : NULL;
}

static gboolean
holds_only_sources (MrTargetDialog *self)
{
  const char *chosen =
      gtk_string_object_get_string (adw_combo_row_get_selected_item (self->connection));
  const GPtrArray *datastores =
      mr_project_list (mr_document_get_project (self->document), MR_OBJECT_DATASTORE);
  gboolean found = FALSE;

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *connection = mr_datastore_dup_connection (datastore);

      if (!mr_name_equal (connection, chosen))
        continue;
      if (mr_properties_get_boolean (datastore->object.properties, "generated"))
        return FALSE;
      found = TRUE;
    }
  return found;
}

static void
check (MrTargetDialog *self)
{
  g_autofree char *name = dup_answer (self);
  g_autoptr (GError) error = NULL;
  gboolean usable = name != NULL && mr_object_check_name (MR_OBJECT_DATASTORE, name, &error);
  const char *text;

  if (!usable)
    text = error != NULL ? error->message
                         : _ ("Choose a connection, and name the table or file to fill.");
  else if (mr_project_find (mr_document_get_project (self->document), MR_OBJECT_DATASTORE, name,
                            NULL)
           != NULL)
    text = _ ("This one exists already. Its columns will be mapped by name.");
  else if (holds_only_sources (self))
    text = _ ("The first run creates it among your sources. To keep results apart, add a "
              "connection to a new database.");
  else
    text = _ ("The first run creates it, with the columns that reach the target.");
  gtk_label_set_text (self->outcome, text);
  gtk_widget_set_sensitive (self->add, usable);
}

static void
choose (MrTargetDialog *self)
{
  g_autofree char *name = dup_answer (self);

  if (!gtk_widget_get_sensitive (self->add))
    return;
  g_signal_emit_by_name (self, "chosen", name);
  gtk_window_close (GTK_WINDOW (self));
}

static void
list_connections (MrTargetDialog *self)
{
  const MrProject *project = mr_document_get_project (self->document);
  const GPtrArray *connections = mr_project_list (project, MR_OBJECT_CONNECTION);
  g_autoptr (GtkStringList) names = gtk_string_list_new (NULL);
  GListModel *before = adw_combo_row_get_model (self->connection);
  guint proposed = 0;

  for (guint i = 0; i < connections->len; i++)
    gtk_string_list_append (names, mr_object_get_name (connections->pdata[i]));
  if (before == NULL)
    g_ptr_array_find ((GPtrArray *) connections, mr_propose_target_connection (project), &proposed);
  /* One that was added meanwhile is where the two lists first differ. */
  while (before != NULL && proposed + 1 < connections->len
         && g_strcmp0 (gtk_string_list_get_string (GTK_STRING_LIST (before), proposed),
                       gtk_string_list_get_string (names, proposed))
                == 0)
    proposed++;
  adw_combo_row_set_model (self->connection, G_LIST_MODEL (names));
  adw_combo_row_set_selected (self->connection, proposed);
}

/* Only a change to the connections may take the user's choice away. */
static void
follow_connections (MrTargetDialog *self)
{
  if (mr_project_list (mr_document_get_project (self->document), MR_OBJECT_CONNECTION)->len
      != g_list_model_get_n_items (adw_combo_row_get_model (self->connection)))
    list_connections (self);
}

static void
add_connection (MrTargetDialog *self)
{
  /* Enter then adds the target, once the connection is there. */
  gtk_widget_grab_focus (GTK_WIDGET (self->table));
  mr_connection_dialog_present (GTK_WIDGET (self), self->document);
}

static void
mr_target_dialog_finalize (GObject *object)
{
  g_object_unref (MR_TARGET_DIALOG (object)->document);
  G_OBJECT_CLASS (mr_target_dialog_parent_class)->finalize (object);
}

static void
mr_target_dialog_class_init (MrTargetDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_target_dialog_finalize;
  g_signal_new ("chosen", MR_TYPE_TARGET_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_STRING);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/canvas/mr-target-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrTargetDialog, connection);
  gtk_widget_class_bind_template_child (widget_class, MrTargetDialog, table);
  gtk_widget_class_bind_template_child (widget_class, MrTargetDialog, outcome);
  gtk_widget_class_bind_template_child (widget_class, MrTargetDialog, add);
  gtk_widget_class_bind_template_callback (widget_class, check);
  gtk_widget_class_bind_template_callback (widget_class, choose);
  gtk_widget_class_bind_template_callback (widget_class, add_connection);
}

static void
mr_target_dialog_init (MrTargetDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_widget_set_label (gtk_editable_get_delegate (self->table), _ ("Table or file"));
}

GtkWindow *
mr_target_dialog_new (MrDocument *document, const char *mapping)
{
  MrTargetDialog *self = g_object_new (MR_TYPE_TARGET_DIALOG, NULL);

  self->document = g_object_ref (document);
  list_connections (self);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_connections), self,
                           G_CONNECT_SWAPPED);
  gtk_editable_set_text (self->table, mapping);
  gtk_widget_grab_focus (GTK_WIDGET (self->table));
  return GTK_WINDOW (self);
}
