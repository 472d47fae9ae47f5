#include "editors/mr-connection-dialog.h"

#include "base/mr-names.h"
#include "common/mr-chooser.h"
#include "common/mr-passwords.h"
#include "editors/mr-reversals.h"
#include "editors/mr-server-form.h"

#define MR_TYPE_CONNECTION_DIALOG (mr_connection_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrConnectionDialog, mr_connection_dialog, MR, CONNECTION_DIALOG, AdwWindow)

struct _MrConnectionDialog
{
  AdwWindow parent_instance;

  AdwComboRow *kind;
  GtkStringList *kinds;
  GtkEditable *address, *name;
  GtkWidget *choose_button, *file_button, *new_button, *add_button, *test_button;
  GtkLabel *verdict;
  AdwBin *form_slot;

  MrDocument *document;
  gboolean is_change;
  char *url; /* (nullable): for the next form to start from */
  guint switching;
  char *proposed; /* the name, until the user types another */
  GCancellable *testing;
};

G_DEFINE_FINAL_TYPE (MrConnectionDialog, mr_connection_dialog, ADW_TYPE_WINDOW)

static const MrDriver *
get_driver (MrConnectionDialog *self)
{
  return mr_drivers_get ()[adw_combo_row_get_selected (self->kind)];
}

/* Returns: (nullable): a path has none. */
static MrServerForm *
get_form (MrConnectionDialog *self)
{
  return MR_SERVER_FORM (adw_bin_get_child (self->form_slot));
}

static const char *
get_secret (MrConnectionDialog *self)
{
  return get_form (self) != NULL
             ? mr_address_get_secret (mr_server_form_get_address (get_form (self)))
             : NULL;
}

/* Returns: (nullable): NULL stands for the default one. */
static const char *
get_context (MrConnectionDialog *self)
{
  return self->is_change ? mr_document_get_context (self->document) : NULL;
}

static char *
dup_url (MrConnectionDialog *self)
{
  const char *address = gtk_editable_get_text (self->address);

  if (get_form (self) != NULL)
    return mr_address_dup_url (mr_server_form_get_address (get_form (self)));
  if (mr_driver_for_url (address, NULL) != NULL)
    return g_strdup (address);
  return g_strconcat (get_driver (self)->technology, get_driver (self)->is_path ? ":" : "://",
                      address, NULL);
}

static void
tell (MrConnectionDialog *self, const char *text, const char *style)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  gtk_label_set_text (self->verdict, valid);
  gtk_widget_set_css_classes (GTK_WIDGET (self->verdict), (const char *[]){ style, NULL });
}

static void
follow_fields (MrConnectionDialog *self)
{
  g_autofree char *url = dup_url (self);
  gboolean filled =
      mr_driver_for_url (url, NULL) != NULL && *gtk_editable_get_text (self->name) != '\0';

  mr_worker_cancel (&self->testing);
  tell (self, "", NULL);
  gtk_widget_set_sensitive (self->add_button, filled);
  gtk_widget_set_sensitive (self->test_button, filled);
}

static void
propose_name (MrConnectionDialog *self)
{
  const char *name = gtk_editable_get_text (self->name);
  const char *subject = get_form (self) != NULL
                            ? mr_address_get_subject (mr_server_form_get_address (get_form (self)))
                            : gtk_editable_get_text (self->address);

  if (*name == '\0' || g_strcmp0 (name, self->proposed) == 0)
    {
      g_free (self->proposed);
      self->proposed = mr_reverse_propose_name (mr_document_get_project (self->document),
                                                get_driver (self)->technology, subject);
      gtk_editable_set_text (self->name, self->proposed);
    }
  follow_fields (self);
}

static void add (MrConnectionDialog *self);
static void take_url (MrConnectionDialog *self, const char *url);

static void
follow_kind (MrConnectionDialog *self)
{
  const MrDriver *driver = get_driver (self);
  g_autofree char *url = g_steal_pointer (&self->url);
  GtkWidget *form =
      driver->address != NULL ? mr_server_form_new (self->document, driver, url) : NULL;
  const char *title = !driver->is_path         ? _ ("URL")
                      : driver->syntax != NULL ? _ ("Database File")
                      : driver->takes_file     ? _ ("File or Folder")
                                               : _ ("Folder");

  adw_bin_set_child (self->form_slot, form);
  gtk_widget_set_visible (GTK_WIDGET (self->form_slot), form != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->address), form == NULL);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->address), title);
  gtk_widget_set_visible (self->choose_button, driver->is_path);
  gtk_widget_set_visible (self->file_button, driver->takes_file);
  gtk_widget_set_visible (self->new_button, driver->is_path && driver->syntax != NULL);
  if (form != NULL)
    {
      gtk_editable_set_text (self->address, "");
      g_signal_connect_swapped (form, "changed", G_CALLBACK (propose_name), self);
      g_signal_connect_swapped (form, "submitted", G_CALLBACK (add), self);
      g_signal_connect_swapped (form, "pasted", G_CALLBACK (take_url), self);
    }
  else if (url != NULL)
    gtk_editable_set_text (self->address, driver->is_path ? strchr (url, ':') + 1 : url);
  propose_name (self);
}

/* Shows the waiting URL under its own kind. */
static void
show_url (MrConnectionDialog *self)
{
  const MrDriver *driver = mr_driver_for_url (self->url, NULL);
  guint index = 0;

  while (driver != NULL && mr_drivers_get ()[index] != driver)
    index++;
  if (driver == NULL)
    g_clear_pointer (&self->url, g_free);
  if (index != adw_combo_row_get_selected (self->kind))
    adw_combo_row_set_selected (self->kind, index);
  else
    follow_kind (self);
}

static gboolean
switch_kind (gpointer data)
{
  MrConnectionDialog *self = data;

  self->switching = 0;
  show_url (self);
  if (get_form (self) != NULL)
    mr_server_form_focus (get_form (self), TRUE);
  else
    {
      gtk_widget_grab_focus (GTK_WIDGET (self->address));
      gtk_editable_set_position (self->address, -1);
    }
  return G_SOURCE_REMOVE;
}

/* The entry that has it is in the middle of a change, and may have to go. */
static void
take_url (MrConnectionDialog *self, const char *url)
{
  mr_set_string (&self->url, url);
  if (self->switching == 0)
    self->switching = g_idle_add_full (G_PRIORITY_HIGH, switch_kind, self, NULL);
}

static void
follow_address (MrConnectionDialog *self)
{
  const char *text = gtk_editable_get_text (self->address);
  const MrDriver *driver = mr_driver_for_url (text, NULL);

  if (driver != NULL && (driver->address != NULL || driver->is_path))
    take_url (self, text);
  else
    propose_name (self);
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
                                : get_driver (self)->syntax != NULL || button == self->file_button
                                    ? GTK_FILE_CHOOSER_ACTION_OPEN
                                    : GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER;
  GtkFileChooser *chooser = mr_chooser_new (self, fresh ? _ ("New Database") : _ ("Connect To"),
                                            action, _ ("_Select"), take_file);

  if (fresh)
    gtk_file_chooser_set_current_name (chooser, "warehouse.db");
  mr_chooser_show (chooser, mr_project_get_folder (mr_document_get_project (self->document)));
}

/* Returns: (transfer full): an edit that adds or changes the connection. */
static MrEdit *
make_edit (MrConnectionDialog *self, GError **error)
{
  g_autoptr (MrEdit) edit = mr_document_edit (
      self->document, self->is_change ? _ ("Change Connection") : _ ("Add Connection"));
  const char *name = gtk_editable_get_text (self->name);
  g_autofree char *url = dup_url (self);

  if (!self->is_change
      && mr_project_find (mr_edit_get_base (edit), MR_OBJECT_CONNECTION, name, NULL) != NULL)
    return mr_fail_null (error, MR_ERROR_EXISTS,
                         _ ("There is a connection “%s” already. Choose another name."), name);
  return mr_workspace_connect (edit, name, url, get_context (self), error) ? g_steal_pointer (&edit)
                                                                           : NULL;
}

typedef struct
{
  MrInquiry *inquiry;
  char *password; /* (nullable) */
} Trial;

static void
trial_free (gpointer data)
{
  Trial *self = data;

  mr_inquiry_free (self->inquiry);
  g_free (self->password);
  g_free (self);
}

static gpointer
run_trial (gpointer data, GCancellable *cancellable, GError **error)
{
  const Trial *self = data;

  mr_passwords_keep_quiet (self->password);
  return mr_inquiry_browse (self->inquiry, cancellable, error);
}

static void
tell_test (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrConnectionDialog *self = owner;
  const MrDriver *driver = get_driver (self);
  guint count = result != NULL ? ((GPtrArray *) result)->len : 0;
  gboolean absent = driver->is_path && g_error_matches (error, MR_ERROR, MR_ERROR_NOT_FOUND);
  g_autofree char *text = NULL;

  if (error != NULL)
    text = g_strconcat (error->message, absent ? _ (" A new target is made by its first run.") : "",
                        NULL);
  else if (driver->syntax != NULL || (driver->is_path && !driver->infers_types))
    text =
        g_strdup_printf (ngettext ("Connected: %u table.", "Connected: %u tables.", count), count);
  else if (driver->is_path)
    text = g_strdup_printf (ngettext ("Connected: %u file.", "Connected: %u files.", count), count);
  tell (self, text != NULL ? text : _ ("Connected."),
        error == NULL ? "success"
        : absent      ? "warning"
                      : "error");
}

static void
test (MrConnectionDialog *self)
{
  static const MrWork work = { run_trial, tell_test, trial_free,
                               (GDestroyNotify) g_ptr_array_unref };
  g_autoptr (GError) error = NULL;
  g_autoptr (MrEdit) edit = make_edit (self, &error);
  Trial *trial;

  tell (self, edit != NULL ? _ ("Connecting…") : error->message, edit != NULL ? NULL : "error");
  if (edit == NULL)
    return;
  trial = g_new0 (Trial, 1);
  trial->inquiry = mr_inquiry_new (mr_edit_finish (edit), gtk_editable_get_text (self->name),
                                   get_context (self), NULL);
  trial->password = g_strdup (get_secret (self));
  mr_worker_run_latest (self, &self->testing, &work, trial);
}

static void
add (MrConnectionDialog *self)
{
  const char *name = gtk_editable_get_text (self->name);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrEdit) edit = make_edit (self, &error);

  if (edit == NULL
      || (get_secret (self) != NULL
          && !mr_passwords_keep (self->document, mr_edit_get_draft (edit), name, get_context (self),
                                 get_secret (self), &error))
      || !mr_document_apply (self->document, edit, &error))
    {
      tell (self, error->message, "error");
      return;
    }
  /* A dialog that asked for a connection is in the middle of other work, which stays in front. */
  if (!gtk_window_get_modal (gtk_window_get_transient_for (GTK_WINDOW (self))))
    mr_document_show (self->document, MR_OBJECT_CONNECTION, name, NULL, -1);
  gtk_window_close (GTK_WINDOW (self));
}

static void
mr_connection_dialog_dispose (GObject *object)
{
  MrConnectionDialog *self = MR_CONNECTION_DIALOG (object);

  mr_worker_cancel (&self->testing);
  g_clear_handle_id (&self->switching, g_source_remove);
  g_clear_object (&self->document);
  g_clear_pointer (&self->url, g_free);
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
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, file_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, add_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, test_button);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, verdict);
  gtk_widget_class_bind_template_child (widget_class, MrConnectionDialog, form_slot);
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
  mr_window_guard_passwords (self);
  for (const MrDriver *const *driver = mr_drivers_get (); *driver != NULL; driver++)
    gtk_string_list_append (self->kinds, _ ((*driver)->title));
  g_signal_connect_swapped (self->kind, "notify::selected", G_CALLBACK (follow_kind), self);
}

static MrConnectionDialog *
dialog_new (GtkWidget *parent, MrDocument *document)
{
  MrConnectionDialog *self =
      g_object_new (MR_TYPE_CONNECTION_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);

  self->document = g_object_ref (document);
  return self;
}

void
mr_connection_dialog_present (GtkWidget *parent, MrDocument *document)
{
  MrConnectionDialog *self = dialog_new (parent, document);

  follow_kind (self);
  gtk_widget_grab_focus (GTK_WIDGET (self->address));
  gtk_window_present (GTK_WINDOW (self));
}

void
mr_connection_dialog_present_for (GtkWidget *parent, MrDocument *document, const char *connection)
{
  const MrConnection *known =
      mr_project_get (mr_document_get_project (document), MR_OBJECT_CONNECTION, connection);
  const char *context = mr_document_get_context (document);
  const char *url = mr_context_lookup (known->urls, context);
  g_autofree char *title = g_strdup_printf (_ ("“%s” in the Context “%s”"), connection, context);
  MrConnectionDialog *self = dialog_new (parent, document);

  self->is_change = TRUE;
  self->url = g_strdup (url != NULL ? url : "");
  gtk_window_set_title (GTK_WINDOW (self), title);
  gtk_button_set_label (GTK_BUTTON (self->add_button), _ ("_Save"));
  gtk_editable_set_text (self->name, connection);
  gtk_widget_hide (GTK_WIDGET (self->name));
  show_url (self);
  gtk_window_present (GTK_WINDOW (self));
}
