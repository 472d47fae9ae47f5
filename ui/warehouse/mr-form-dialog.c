#include "warehouse/mr-form-dialog.h"

#include "common/mr-drop-down.h"

struct _MrFormDialog
{
  AdwWindow parent_instance;

  GtkButton *accept_button, *cancel_button;
  GtkLabel *about, *error, *status;
  GtkBox *fields;
  AdwPreferencesGroup *group;
  GtkProgressBar *progress;

  const MrFormSpec *spec;
  MrDocument *document;
  char *subject;
  GHashTable *controls;
};

G_DEFINE_FINAL_TYPE (MrFormDialog, mr_form_dialog, ADW_TYPE_WINDOW)

static void
accept_form (MrFormDialog *self)
{
  g_autoptr (MrFormDialog) held = g_object_ref (self);

  self->spec->accept (held);
}

MrDocument *
mr_form_dialog_get_document (MrFormDialog *self)
{
  return self->document;
}

const char *
mr_form_dialog_get_subject (MrFormDialog *self)
{
  return self->subject;
}

static GtkWidget *
add_row (MrFormDialog *self, const char *id, const char *title, GtkWidget *row, GtkWidget *control)
{
  adw_preferences_row_set_use_markup (ADW_PREFERENCES_ROW (row), FALSE);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), title);
  if (control != row)
    {
      gtk_widget_set_valign (control, GTK_ALIGN_CENTER);
      adw_action_row_add_suffix (ADW_ACTION_ROW (row), control);
      adw_action_row_set_activatable_widget (ADW_ACTION_ROW (row), control);
    }
  adw_preferences_group_add (self->group, row);
  g_hash_table_insert (self->controls, g_strdup (id), control);
  return control;
}

GtkWidget *
mr_form_dialog_add_entry (MrFormDialog *self, const char *id, const char *title, const char *text)
{
  GtkWidget *row = adw_entry_row_new ();

  gtk_editable_set_text (GTK_EDITABLE (row), text != NULL ? text : "");
  g_signal_connect_swapped (gtk_editable_get_delegate (GTK_EDITABLE (row)), "activate",
                            G_CALLBACK (accept_form), self);
  return add_row (self, id, title, row, row);
}

GtkWidget *
mr_form_dialog_add_list (MrFormDialog *self, const char *id, const char *title)
{
  GtkWidget *list = gtk_drop_down_new (
      NULL, gtk_property_expression_new (GTK_TYPE_STRING_OBJECT, NULL, "string"));

  mr_widget_label_parts (list, GTK_TYPE_TOGGLE_BUTTON, title);
  return add_row (self, id, title, adw_action_row_new (), list);
}

GtkWidget *
mr_form_dialog_add_switch (MrFormDialog *self, const char *id, const char *title)
{
  return add_row (self, id, title, adw_action_row_new (), gtk_switch_new ());
}

void
mr_form_dialog_add_widget (MrFormDialog *self, const char *id, GtkWidget *widget)
{
  gtk_box_append (self->fields, widget);
  g_hash_table_insert (self->controls, g_strdup (id), widget);
}

gpointer
mr_form_dialog_find (MrFormDialog *self, const char *id)
{
  return g_hash_table_lookup (self->controls, id);
}

void
mr_form_dialog_set_choices (MrFormDialog *self, const char *id, const GPtrArray *items,
                            const char *(*get_name) (gconstpointer), const char *chosen)
{
  GtkDropDown *list = mr_form_dialog_find (self, id);
  g_autoptr (GtkStringList) names = gtk_string_list_new (NULL);
  guint selected = 0;

  for (guint i = 0; i < items->len; i++)
    {
      const char *name = get_name != NULL ? get_name (items->pdata[i]) : items->pdata[i];

      gtk_string_list_append (names, name);
      selected = g_strcmp0 (name, chosen) == 0 ? i : selected;
    }
  mr_drop_down_set_names (list, names);
  gtk_drop_down_set_selected (list, selected);
}

const char *
mr_form_dialog_get_text (MrFormDialog *self, const char *id)
{
  gpointer control = mr_form_dialog_find (self, id);
  GtkStringObject *choice;

  if (GTK_IS_EDITABLE (control))
    return gtk_editable_get_text (control);
  choice = gtk_drop_down_get_selected_item (control);
  return choice != NULL ? gtk_string_object_get_string (choice) : "";
}

void
mr_form_dialog_present (MrFormDialog *self)
{
  gtk_window_present (GTK_WINDOW (self));
  gtk_window_set_focus (GTK_WINDOW (self), NULL);
  gtk_widget_child_focus (GTK_WIDGET (self->fields), GTK_DIR_TAB_FORWARD);
}

gboolean
mr_form_dialog_commit (MrFormDialog *self, MrEdit *edit, const GError *error)
{
  g_autoptr (GError) failure = NULL;

  if (error != NULL || !mr_document_apply (self->document, edit, &failure))
    {
      mr_form_dialog_show_result (self, NULL, error != NULL ? error : failure);
      return FALSE;
    }
  gtk_window_close (GTK_WINDOW (self));
  return TRUE;
}

static void
show_status (MrFormDialog *self, const char *status, gboolean busy)
{
  mr_label_update (self->status, status != NULL ? status : "");
  gtk_widget_set_visible (GTK_WIDGET (self->status), status != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), busy);
  gtk_widget_set_sensitive (GTK_WIDGET (self->fields), !busy);
  gtk_widget_set_sensitive (GTK_WIDGET (self->accept_button), !busy);
}

void
mr_form_dialog_show_progress (MrFormDialog *self, const char *status, double fraction)
{
  if (!gtk_widget_get_visible (GTK_WIDGET (self->progress)))
    {
      gtk_button_set_label (self->cancel_button, _ ("Stop"));
      gtk_widget_grab_focus (GTK_WIDGET (self->cancel_button));
    }
  show_status (self, status, TRUE);
  mr_label_show_error (self->error, NULL);
  if (fraction >= 0)
    gtk_progress_bar_set_fraction (self->progress, fraction);
  else
    gtk_progress_bar_pulse (self->progress);
}

/* The lines after the first quote the text at fault, with marks that must line up below it. */
static void
align_excerpt (GtkLabel *label)
{
  g_autoptr (PangoAttrList) list = pango_attr_list_new ();
  PangoAttribute *font = pango_attr_family_new ("monospace");

  font->start_index = (guint) strcspn (gtk_label_get_text (label), "\n");
  pango_attr_list_insert (list, font);
  gtk_label_set_attributes (label, list);
}

void
mr_form_dialog_show_result (MrFormDialog *self, const char *status, const GError *error)
{
  show_status (self, status, FALSE);
  gtk_button_set_label (self->cancel_button, status != NULL ? _ ("Close") : _ ("Cancel"));
  mr_label_show_error (self->error, error);
  align_excerpt (self->error);
}

static void
mr_form_dialog_finalize (GObject *object)
{
  MrFormDialog *self = MR_FORM_DIALOG (object);

  g_object_unref (self->document);
  g_hash_table_unref (self->controls);
  g_free (self->subject);
  G_OBJECT_CLASS (mr_form_dialog_parent_class)->finalize (object);
}

static void
mr_form_dialog_class_init (MrFormDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_form_dialog_finalize;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-form-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, accept_button);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, cancel_button);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, about);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, error);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, status);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, fields);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, group);
  gtk_widget_class_bind_template_child (widget_class, MrFormDialog, progress);
  gtk_widget_class_bind_template_callback (widget_class, accept_form);
}

static void
mr_form_dialog_init (MrFormDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->controls = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

MrFormDialog *
mr_form_dialog_new (GtkWidget *parent, MrDocument *document, const char *subject,
                    const MrFormSpec *spec)
{
  MrFormDialog *self = g_object_new (MR_TYPE_FORM_DIALOG, "transient-for",
                                     gtk_widget_get_root (parent), "title", _ (spec->title), NULL);

  self->spec = spec;
  self->document = g_object_ref (document);
  self->subject = g_strdup (subject);
  gtk_label_set_text (self->about, _ (spec->about));
  gtk_button_set_label (self->accept_button, _ (spec->verb));
  return self;
}
