#include "editors/mr-server-form.h"

#include "base/mr-names.h"
#include "common/mr-chooser.h"
#include "common/mr-passwords.h"
#include "common/mr-worker.h"
#include "run/inspect/mr-reverse.h"

struct _MrServerForm
{
  GtkBox parent_instance;

  GtkListBox *fields;
  AdwExpanderRow *tls;
  GtkEditable *password, *url;
  GtkLabel *keyring_note, *runner_note;

  MrDocument *document;
  const MrDriver *driver;
  MrAddress *address;
  GPtrArray *rows;  /* one for each field of the form */
  gboolean showing; /* rows are being set, not edited */
};

static guint changed_signal, submitted_signal, pasted_signal;

G_DEFINE_FINAL_TYPE (MrServerForm, mr_server_form, GTK_TYPE_BOX)

static const MrAddressField *
get_field (gpointer row)
{
  return g_object_get_data (row, "field");
}

static GPtrArray *
get_values (gpointer row)
{
  return g_object_get_data (row, "values");
}

/* Returns: the place of @value in the list of @row, to which it is added if need be. */
static guint
offer (AdwComboRow *row, const char *value, const char *title)
{
  guint index = get_values (row)->len;

  if (g_ptr_array_find_with_equal_func (get_values (row), value, g_str_equal, &index))
    return index;
  g_ptr_array_add (get_values (row), g_strdup (value));
  gtk_string_list_append (GTK_STRING_LIST (adw_combo_row_get_model (row)), title);
  return index;
}

static void
show_text (GtkEditable *row, const char *text)
{
  if (!g_str_equal (gtk_editable_get_text (row), text))
    gtk_editable_set_text (row, text);
}

static void
show_fields (MrServerForm *self)
{
  self->showing = TRUE;
  for (guint i = 0; i < self->rows->len; i++)
    {
      gpointer row = self->rows->pdata[i];
      const char *value = mr_address_get (self->address, get_field (row)->name);

      if (ADW_IS_COMBO_ROW (row))
        adw_combo_row_set_selected (row, offer (row, value, value));
      else
        show_text (row, value);
    }
  show_text (self->password, mr_address_get_password (self->address));
  self->showing = FALSE;
}

/* This takes a password out of the URL, so it waits until that has been typed to its end. */
static void
show_url (MrServerForm *self)
{
  g_autofree char *url = mr_address_dup_url (self->address);

  self->showing = TRUE;
  show_text (self->url, url);
  self->showing = FALSE;
}

static void
take_url (MrServerForm *self)
{
  g_autofree char *url = g_strstrip (g_strdup (gtk_editable_get_text (self->url)));
  const MrDriver *driver = mr_driver_for_url (url, NULL);
  g_autoptr (MrAddress) before = NULL;

  if (self->showing)
    return;
  if (driver != NULL && driver != self->driver)
    {
      g_signal_emit (self, pasted_signal, 0, url);
      return;
    }
  before = self->address;
  self->address = mr_address_new (self->driver, url);
  if (*mr_address_get_password (self->address) == '\0' && mr_address_get_secret (before) != NULL)
    mr_address_set_password (self->address, mr_address_get_secret (before));
  show_fields (self);
  g_signal_emit (self, changed_signal, 0);
}

static void
take_row (gpointer row)
{
  MrServerForm *self = MR_SERVER_FORM (gtk_widget_get_ancestor (row, MR_TYPE_SERVER_FORM));
  g_autofree char *value = NULL;

  if (self == NULL || self->showing)
    return;
  value =
      g_strdup (ADW_IS_COMBO_ROW (row) ? get_values (row)->pdata[adw_combo_row_get_selected (row)]
                                       : gtk_editable_get_text (row));
  if (row == self->password)
    mr_address_set_password (self->address, value);
  else if (strstr (value, "://") != NULL && mr_driver_for_url (value, NULL) != NULL)
    {
      /* Left in its field, a URL would be stored with its password. */
      g_signal_emit (self, pasted_signal, 0, value);
      return;
    }
  else
    mr_address_set (self->address, get_field (row)->name, g_strstrip (value));
  show_url (self);
  g_signal_emit (self, changed_signal, 0);
}

static void
submit (MrServerForm *self)
{
  show_url (self);
  g_signal_emit (self, submitted_signal, 0);
}

static void
take_file (gpointer row, GSList *files)
{
  MrServerForm *self = MR_SERVER_FORM (gtk_widget_get_ancestor (row, MR_TYPE_SERVER_FORM));
  g_autofree char *path = mr_reverse_dup_address (mr_document_get_project (self->document),
                                                  g_file_peek_path (files->data));
  g_autofree char *text = g_utf8_make_valid (path, -1);

  gtk_editable_set_text (row, text);
}

static void
choose_file (gpointer row)
{
  mr_chooser_show (mr_chooser_new (row, _ (get_field (row)->title), GTK_FILE_CHOOSER_ACTION_OPEN,
                                   _ ("_Select"), take_file),
                   NULL);
}

static gpointer
list_values (gpointer field, GCancellable *cancellable, GError **error)
{
  return ((const MrAddressField *) field)->list ();
}

static void
offer_listed (gpointer row, gpointer values, const GError *error, gpointer field)
{
  for (GStrv each = values; *each != NULL; each++)
    offer (row, *each, *each);
}

static GtkWidget *
list_row_new (const MrAddressField *field)
{
  static const MrWork work = { list_values, offer_listed, NULL, (GDestroyNotify) g_strfreev };
  g_autoptr (GtkStringList) titles = gtk_string_list_new (NULL);
  gpointer row = g_object_new (ADW_TYPE_COMBO_ROW, "model", titles, "use-markup", FALSE,
                               "use-subtitle", TRUE, NULL);

  g_object_set_data_full (row, "values", g_ptr_array_new_with_free_func (g_free),
                          (GDestroyNotify) g_ptr_array_unref);
  for (const MrAddressChoice *choice = field->choices; choice->value != NULL; choice++)
    offer (row, choice->value, _ (choice->title));
  if (field->list != NULL)
    mr_worker_run (row, &work, (gpointer) field, NULL);
  g_signal_connect (row, "notify::selected", G_CALLBACK (take_row), NULL);
  return row;
}

static GtkWidget *
entry_row_new (MrServerForm *self, const MrAddressField *field)
{
  GtkWidget *row = adw_entry_row_new ();

  if (field->is_file)
    {
      g_autofree char *label = g_strdup_printf (_ ("Choose %s…"), _ (field->title));
      GtkWidget *button =
          g_object_new (GTK_TYPE_BUTTON, "icon-name", "document-open-symbolic", "valign",
                        GTK_ALIGN_CENTER, "has-frame", FALSE, "tooltip-text", label, NULL);

      mr_widget_set_label (button, label);
      g_signal_connect_swapped (button, "clicked", G_CALLBACK (choose_file), row);
      adw_entry_row_add_suffix (ADW_ENTRY_ROW (row), button);
    }
  g_signal_connect (row, "changed", G_CALLBACK (take_row), NULL);
  g_signal_connect_swapped (row, "entry-activated", G_CALLBACK (submit), self);
  return row;
}

static void
add_rows (MrServerForm *self)
{
  int position = 0;

  for (const MrAddressField *field = self->driver->address->fields; field->name != NULL; field++)
    {
      GtkWidget *row = field->choices != NULL ? list_row_new (field) : entry_row_new (self, field);

      g_object_set_data (G_OBJECT (row), "field", (gpointer) field);
      adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), _ (field->title));
      mr_widget_set_label (row, _ (field->title));
      g_ptr_array_add (self->rows, row);
      if (field->is_for_tls)
        {
          adw_expander_row_add_row (self->tls, row);
          gtk_widget_show (GTK_WIDGET (self->tls));
        }
      else
        gtk_list_box_insert (self->fields, row, position++);
    }
}

static void
show_notes (MrServerForm *self)
{
  const char *file = self->driver->address->password_file;
  g_autofree char *by_file =
      file != NULL ? g_markup_printf_escaped (_ ("They also read %s."), file) : NULL;
  g_autofree char *text = g_strjoin (
      " ",
      _ ("For runs outside the designer, type <span allow_breaks='false'>${NAME}</span> as the "
         "password and set that environment variable."),
      by_file, NULL);

  gtk_label_set_markup (self->runner_note, text);
  mr_passwords_explain_in (self->keyring_note);
}

static void
mr_server_form_finalize (GObject *object)
{
  MrServerForm *self = MR_SERVER_FORM (object);

  g_object_unref (self->document);
  mr_address_free (self->address);
  g_ptr_array_unref (self->rows);
  G_OBJECT_CLASS (mr_server_form_parent_class)->finalize (object);
}

static guint
signal_new (const char *name, guint n_strings)
{
  return g_signal_new (name, MR_TYPE_SERVER_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                       G_TYPE_NONE, n_strings, G_TYPE_STRING);
}

static void
mr_server_form_class_init (MrServerFormClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_server_form_finalize;
  changed_signal = signal_new ("changed", 0);
  submitted_signal = signal_new ("submitted", 0);
  pasted_signal = signal_new ("pasted", 1);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-server-form.ui");
  gtk_widget_class_bind_template_child (widget_class, MrServerForm, fields);
  gtk_widget_class_bind_template_child (widget_class, MrServerForm, tls);
  gtk_widget_class_bind_template_child (widget_class, MrServerForm, password);
  gtk_widget_class_bind_template_child (widget_class, MrServerForm, url);
  gtk_widget_class_bind_template_child (widget_class, MrServerForm, keyring_note);
  gtk_widget_class_bind_template_child (widget_class, MrServerForm, runner_note);
  gtk_widget_class_bind_template_callback (widget_class, take_row);
  gtk_widget_class_bind_template_callback (widget_class, take_url);
  gtk_widget_class_bind_template_callback (widget_class, show_url);
  gtk_widget_class_bind_template_callback (widget_class, submit);
}

static void
mr_server_form_init (MrServerForm *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->rows = g_ptr_array_new ();
  mr_widget_label_parts (self->password, GTK_TYPE_BUTTON, _ ("Show Password"));
  mr_widget_label_parts (self->tls, ADW_TYPE_ACTION_ROW, _ ("Encryption"));
}

GtkWidget *
mr_server_form_new (MrDocument *document, const MrDriver *driver, const char *url)
{
  MrServerForm *self = g_object_new (MR_TYPE_SERVER_FORM, NULL);

  self->document = g_object_ref (document);
  self->driver = driver;
  self->address = mr_address_new (driver, url);
  if (driver->address->first_key != NULL)
    adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->url), _ ("Connection String"));
  add_rows (self);
  show_fields (self);
  /* A URL that is still being typed must stay as it is. */
  self->showing = TRUE;
  show_text (self->url, url != NULL ? url : "");
  self->showing = FALSE;
  if (url == NULL || mr_address_get_secret (self->address) != NULL)
    show_url (self);
  show_notes (self);
  return GTK_WIDGET (self);
}

const MrAddress *
mr_server_form_get_address (MrServerForm *self)
{
  return self->address;
}

void
mr_server_form_focus (MrServerForm *self, gboolean url)
{
  gtk_widget_grab_focus (url ? GTK_WIDGET (self->url) : self->rows->pdata[0]);
  if (url)
    gtk_editable_set_position (self->url, -1);
}
