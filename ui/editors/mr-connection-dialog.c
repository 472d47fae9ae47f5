#include "editors/mr-connection-dialog.h"

#include "common/mr-chooser.h"
#include "drivers/mr-driver.h"
#include "editors/mr-reversals.h"

#define MR_TYPE_CONNECTION_DIALOG (mr_connection_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrConnectionDialog, mr_connection_dialog, MR, CONNECTION_DIALOG, AdwWindow)

struct _MrConnectionDialog
{
  AdwWindow parent_instance;

  AdwComboRow *kind;
  GtkStringList *kinds;
  GtkEditable *address, *name;
  GtkWidget *choose_button, *new_button, *add_button, *test_button;
  GtkLabel *verdict;

  MrDocument *document;
  char *proposed; /* the name, until the user types another */
  GCancellable *testing;
};

G_DEFINE_FINAL_TYPE (MrConnectionDialog, mr_connection_dialog, ADW_TYPE_WINDOW)

static const MrDriver *
get_driver (MrConnectionDialog *self)
{
  return mr_drivers_get ()[adw_combo_row_get_selected (self->kind)];
}

static void
tell (MrConnectionDialog *self, const char *text, const char *style)
{
  gtk_label_set_text (self->verdict, text);
  gtk_widget_set_css_classes (GTK_WIDGET (self->verdict), (const char *[]){ style, NULL });
}

static void
follow_fields (MrConnectionDialog *self)
{
  gboolean filled =
      *gtk_editable_get_text (self->address) != '\0' && *gtk_editable_get_text (self->name) != '\0';

  mr_worker_cancel (&self->testing);
  tell (self, "", NULL);
  gtk_widget_set_sensitive (self->add_button, filled);
  gtk_widget_set_sensitive (self->test_button, filled);
}

static void
follow_address (MrConnectionDialog *self)
{
  const char *name = gtk_editable_get_text (self->name);

  if (*name == '\0' || g_strcmp0 (name, self->proposed) == 0)
    {
      g_free (self->proposed);
      self->proposed = mr_reverse_propose_name (mr_document_get_project (self->document),
                                                get_driver (self)->technology,
                                                gtk_editable_get_text (self->address));
      gtk_editable_set_text (self->name, self->proposed);
    }
  follow_fields (self);
}

static void
follow_kind (MrConnectionDialog *self)
{
  const MrDriver *driver = get_driver (self);
  const char *title = !driver->is_path         ? _ ("URL")
                      : driver->syntax != NULL ? _ ("Database File")
                                               : _ ("Folder");

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->address), title);
  gtk_widget_set_visible (self->choose_button, driver->is_path);
  gtk_widget_set_visible (self->new_button, driver->is_path && driver->syntax != NULL);
  follow_fields (self);
}

static void
take_file (gpointer parent, GSList *files)
{
  MrConnectionDialog *self = parent;
  g_autofree char *address = mr_reverse_dup_address (mr_document_get_project (self->document),
                                                     g_file_peek_path (files->data));

  if (g_utf8_validate (address, -1, NULL))
    gtk_editable_set_text (self->address, address);
  else
    tell (self, _ ("The path is not valid UTF-8. Rename the file or its folder."), "error");
}

static void
choose (MrConnectionDialog *self, GtkWidget *button)
{
  gboolean fresh = button == self->new_button;
  GtkFileChooserAction action = fresh ? GTK_FILE_CHOOSER_ACTION_SAVE
                                : get_driver (self)->syntax != NULL
                                    ? GTK_FILE_CHOOSER_ACTION_OPEN
                                    : GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER;
  GtkFileChooser *chooser = mr_chooser_new (self, fresh ? _ ("New Database") : _ ("Connect To"),
                                            action, _ ("_Select"), take_file);

  if (fresh)
    gtk_file_chooser_set_current_name (chooser, "warehouse.db");
  mr_chooser_show (chooser, mr_project_get_folder (mr_document_get_project (self->document)));
}

/* Returns: (transfer full): an edit that adds the connection. */
static MrEdit *
make_edit (MrConnectionDialog *self, GError **error)
{
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, _ ("Add Connection"));
  const char *name = gtk_editable_get_text (self->name);
  const char *address = gtk_editable_get_text (self->address);
  g_autofree char *url =
      mr_driver_for_url (address, NULL) != NULL
          ? g_strdup (address)
          : g_strconcat (get_driver (self)->technology, get_driver (self)->is_path ? ":" : "://",
                         address, NULL);

  if (mr_project_find (mr_edit_get_base (edit), MR_OBJECT_CONNECTION, name, NULL) != NULL)
    return mr_fail_null (error, MR_ERROR_EXISTS,
                         _ ("There is a connection “%s” already. Choose another name."), name);
  return mr_workspace_connect (edit, name, url, NULL, error) ? g_steal_pointer (&edit) : NULL;
}

static void
tell_test (gpointer self, gpointer result, const GError *error, gpointer data)
{
  guint count = result != NULL ? ((GPtrArray *) result)->len : 0;
  gboolean absent = g_error_matches (error, MR_ERROR, MR_ERROR_NOT_FOUND);
  g_autofree char *text =
      error != NULL ? g_strconcat (
          error->message, absent ? _ (" A new target is made by its first run.") : "", NULL)
                    : g_strdup_printf (ngettext ("Connected: %u table or file.",
                                                 "Connected: %u tables or files.", count),
                                       count);

  tell (self, text, error == NULL ? "success" : absent ? "warning" : "error");
}

static void
test (MrConnectionDialog *self)
{
  static const MrWork work = { mr_inquiry_browse, tell_test, mr_inquiry_free,
                               (GDestroyNotify) g_ptr_array_unref };
  g_autoptr (GError) error = NULL;
  g_autoptr (MrEdit) edit = make_edit (self, &error);

  tell (self, edit != NULL ? _ ("Connecting…") : error->message, edit != NULL ? NULL : "error");
  if (edit != NULL)
    mr_worker_run_latest (
        self, &self->testing, &work,
        mr_inquiry_new (mr_edit_finish (edit), gtk_editable_get_text (self->name), NULL, NULL));
}

static void
add (MrConnectionDialog *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MrEdit) edit = make_edit (self, &error);

  if (edit == NULL || !mr_document_apply (self->document, edit, &error))
    {
      tell (self, error->message, "error");
      return;
    }
  /* A dialog that asked for a connection is in the middle of other work, which stays in front. */
  if (!gtk_window_get_modal (gtk_window_get_transient_for (GTK_WINDOW (self))))
    mr_document_show (self->document, MR_OBJECT_CONNECTION, gtk_editable_get_text (self->name),
                      NULL, -1);
  gtk_window_close (GTK_WINDOW (self));
}

static void
mr_connection_dialog_dispose (GObject *object)
{
  MrConnectionDialog *self = MR_CONNECTION_DIALOG (object);

  mr_worker_cancel (&self->testing);
  g_clear_object (&self->document);
  g_clear_pointer (&self->proposed, g_free);
  G_OBJECT_CLASS (mr_connection_dialog_parent_class)->dispose (object);
}

static void
mr_connection_dialog_class_init (MrConnectionDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_connection_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/mr-connection-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, kind);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, kinds);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, address);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, name);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, choose_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, new_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, add_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, test_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, verdict);
  gtk_widget_class_bind_template_callback (widget_class, follow_fields);
  gtk_widget_class_bind_template_callback (widget_class, follow_address);
  gtk_widget_class_bind_template_callback (widget_class, choose);
  gtk_widget_class_bind_template_callback (widget_class, test);
  gtk_widget_class_bind_template_callback (widget_class, add);
}

static void
mr_connection_dialog_init (MrConnectionDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (const MrDriver *const *driver = mr_drivers_get (); *driver != NULL; driver++)
    gtk_string_list_append (self->kinds, _ ((*driver)->title));
  g_signal_connect_swapped (self->kind, "notify::selected", G_CALLBACK (follow_kind), self);
  follow_kind (self);
}

void
mr_connection_dialog_present (GtkWidget *parent, MrDocument *document)
{
  MrConnectionDialog *self =
      g_object_new (MR_TYPE_CONNECTION_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);

  self->document = g_object_ref (document);
  gtk_widget_grab_focus (GTK_WIDGET (self->address));
  gtk_window_present (GTK_WINDOW (self));
}
