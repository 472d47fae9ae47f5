#include "common/mr-code-group.h"

#include "base/mr-names.h"

#define LEAST_HEIGHT 100

struct _MrCodeGroup
{
  AdwPreferencesGroup parent_instance;
  MrDocument *document;
  MrPropertyEditFunc edit;
  gpointer data;
  MrCodeView *view;
  GtkLabel *error;
  GtkWidget *button; /* sensitive while there is something to save */
  const MrPropertySpec *spec;
  char *value; /* as stored; NULL before the first */
  guint timer;
  gboolean saving;
};

G_DEFINE_FINAL_TYPE (MrCodeGroup, mr_code_group, ADW_TYPE_PREFERENCES_GROUP)

static void
save (MrCodeGroup *self)
{
  g_autofree char *label = g_strdup_printf (_ ("Change %s"), _ (self->spec->title));
  g_autofree char *text = mr_code_view_dup_text (self->view);
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, label);
  g_autoptr (GError) error = NULL;

  self->saving = TRUE;
  gtk_widget_set_sensitive (self->button, FALSE);
  if (self->edit (edit, self->spec->name, *text != '\0' ? text : NULL, self->data, &error))
    mr_document_apply (self->document, edit, &error);
  self->saving = FALSE;
  mr_label_show_error (self->error, error);
}

void
mr_code_group_flush (MrCodeGroup *self)
{
  if (gtk_widget_get_sensitive (self->button))
    save (self);
}

static gboolean
save_typing (MrCodeGroup *self)
{
  g_autoptr (MrCodeGroup) held = g_object_ref (self);

  if (!mr_widget_holds_focus (held))
    return FALSE;
  mr_code_group_flush (held);
  return held->document != NULL && gtk_widget_get_visible (GTK_WIDGET (held->error));
}

static void
edited (MrCodeGroup *self)
{
  gtk_widget_set_sensitive (self->button, TRUE);
}

static gboolean
save_if_left (gpointer data)
{
  MrCodeGroup *self = data;

  self->timer = 0;
  /* It is still the focus of its window if the user only turned to another. */
  if (!gtk_widget_is_focus (GTK_WIDGET (self->view)))
    mr_code_group_flush (self);
  return G_SOURCE_REMOVE;
}

/* GTK is in the middle of moving the focus, when widgets must not come or go. The priority puts the
 * saving before the end of the click that moved it. */
static void
focus_left (MrCodeGroup *self)
{
  if (self->timer == 0)
    self->timer = g_idle_add_full (G_PRIORITY_HIGH, save_if_left, self, NULL);
}

static gboolean
save_by_key (GtkWidget *view, GVariant *arguments, gpointer self)
{
  mr_code_group_flush (self);
  return TRUE;
}

void
mr_code_group_set_spec (MrCodeGroup *self, const MrPropertySpec *spec, MrCodeLanguage language)
{
  gtk_widget_set_sensitive (self->button, FALSE);
  g_clear_pointer (&self->value, g_free);
  self->spec = spec;
  gtk_widget_set_visible (GTK_WIDGET (self), spec != NULL);
  if (spec == NULL)
    return;
  g_object_set (self, "title", _ (spec->title), "description",
                spec->help != NULL ? _ (spec->help) : NULL, NULL);
  mr_widget_set_label (self->view, _ (spec->title));
  mr_code_view_set_language (self->view, language);
  mr_label_show_error (self->error, NULL);
}

void
mr_code_group_set_values (MrCodeGroup *self, const MrProperties *properties)
{
  const char *value = self->spec != NULL ? mr_properties_get (properties, self->spec->name) : NULL;

  if (value == NULL)
    value = "";
  if (g_strcmp0 (value, self->value) == 0)
    return;
  mr_set_string (&self->value, value);
  if (!self->saving)
    mr_code_view_set_text (self->view, value);
}

static void
mr_code_group_dispose (GObject *object)
{
  MrCodeGroup *self = MR_CODE_GROUP (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_object (&self->document);
  g_clear_pointer (&self->value, g_free);
  G_OBJECT_CLASS (mr_code_group_parent_class)->dispose (object);
}

static void
mr_code_group_class_init (MrCodeGroupClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_code_group_dispose;
}

static void
mr_code_group_init (MrCodeGroup *self)
{
  g_signal_connect (self, "unmap", G_CALLBACK (mr_code_group_flush), NULL);
}

GtkWidget *
mr_code_group_new (MrDocument *document, MrPropertyEditFunc edit, gpointer data)
{
  MrCodeGroup *self = g_object_new (MR_TYPE_CODE_GROUP, "visible", FALSE, NULL);
  GtkEventController *focus = gtk_event_controller_focus_new ();
  GtkEventController *keys = gtk_shortcut_controller_new ();

  self->document = g_object_ref (document);
  self->edit = edit;
  self->data = data;
  self->view = MR_CODE_VIEW (mr_code_view_new (MR_CODE_SQL, !mr_document_is_read_only (document)));
  gtk_widget_set_size_request (GTK_WIDGET (self->view), -1, LEAST_HEIGHT);
  self->button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Save"), "tooltip-text", _ ("Save (Ctrl+Enter)"),
                    "valign", GTK_ALIGN_CENTER, "focus-on-click", FALSE, "sensitive", FALSE, NULL);
  adw_preferences_group_set_header_suffix (ADW_PREFERENCES_GROUP (self), self->button);
  g_signal_connect_swapped (self->button, "clicked", G_CALLBACK (save), self);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Return, GDK_CONTROL_MASK),
                        gtk_callback_action_new (save_by_key, self, NULL)));
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  self->error = g_object_new (GTK_TYPE_LABEL, "visible", FALSE, "wrap", TRUE, "wrap-mode",
                              PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "margin-top", 6, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->error), "error");
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self),
                             g_object_new (GTK_TYPE_FRAME, "child", self->view, NULL));
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self), GTK_WIDGET (self->error));
  g_signal_connect_object (self->view, "edited", G_CALLBACK (edited), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "flush", G_CALLBACK (save_typing), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (focus, "leave", G_CALLBACK (focus_left), self, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (GTK_WIDGET (self->view), focus);
  return GTK_WIDGET (self);
}
