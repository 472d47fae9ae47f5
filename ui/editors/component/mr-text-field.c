#include "editors/component/mr-text-field.h"

#include "editors/component/mr-picker.h"

struct _MrTextField
{
  MrFormField parent_instance;

  GtkEditable *entry;
  MrChoicesFunc choices;
  char *stored; /* the slot's value when it was last shown */
};

G_DEFINE_FINAL_TYPE (MrTextField, mr_text_field, MR_TYPE_FORM_FIELD)

static void
show_stored (MrTextField *self)
{
  if (!g_str_equal (gtk_editable_get_text (self->entry), self->stored))
    gtk_editable_set_text (self->entry, self->stored);
}

static void
mr_text_field_refresh (MrFormField *field)
{
  MrTextField *self = MR_TEXT_FIELD (field);
  g_autofree char *earlier = self->stored;

  self->stored = mr_form_field_dup_value (field);
  if (earlier == NULL || g_str_equal (gtk_editable_get_text (self->entry), earlier))
    show_stored (self);
  if (mr_form_field_is_faulty (field))
    gtk_widget_add_css_class (GTK_WIDGET (self->entry), "error");
  else
    gtk_widget_remove_css_class (GTK_WIDGET (self->entry), "error");
}

static gboolean
save (gpointer data)
{
  g_autoptr (MrTextField) self = g_object_ref (data);
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (self->entry)));

  if (!mr_form_field_save (MR_FORM_FIELD (self), text))
    return FALSE;
  show_stored (self);
  return TRUE;
}

static gboolean
save_typing (MrTextField *self)
{
  return mr_widget_holds_focus (self) && !save (self);
}

static gboolean
save_when_idle (gpointer self)
{
  save (self);
  return G_SOURCE_REMOVE;
}

/* GTK is in the middle of moving the focus, when widgets must not come or go. */
static void
on_leave (MrTextField *self)
{
  if (mr_form_field_is_faulty (MR_FORM_FIELD (self))
      || !g_str_equal (gtk_editable_get_text (self->entry), self->stored))
    g_idle_add_full (G_PRIORITY_HIGH, save_when_idle, g_object_ref (self), g_object_unref);
}

static GPtrArray *
list_choices (gpointer self, const MrRecipe *recipe)
{
  return MR_TEXT_FIELD (self)->choices (mr_form_field_get_subject (self));
}

static void
pick (gpointer self, const MrRecipe *recipe, const MrEntry *entry)
{
  gtk_editable_set_text (MR_TEXT_FIELD (self)->entry, entry->title);
  save (self);
}

static void
mr_text_field_finalize (GObject *object)
{
  g_free (MR_TEXT_FIELD (object)->stored);
  G_OBJECT_CLASS (mr_text_field_parent_class)->finalize (object);
}

static void
mr_text_field_class_init (MrTextFieldClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_text_field_finalize;
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_text_field_refresh;
}

static void
mr_text_field_init (MrTextField *self)
{
}

GtkWidget *
mr_text_field_new (MrSubject *subject, MrSlot slot, const char *title, MrChoicesFunc choices,
                   const char *placeholder)
{
  static const MrPickerFuncs funcs = { list_choices, pick };
  MrTextField *self = mr_form_field_new (MR_TYPE_TEXT_FIELD, subject, slot, title);
  MrFormField *field = MR_FORM_FIELD (self);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkEventController *focus = gtk_event_controller_focus_new ();

  self->choices = choices;
  self->entry = g_object_new (GTK_TYPE_ENTRY, "hexpand", TRUE, "width-chars", 8, "placeholder-text",
                              placeholder, "editable", mr_form_field_is_editable (field), NULL);
  mr_widget_set_label (self->entry, mr_form_field_get_title (field));
  g_signal_connect_object (self->entry, "activate", G_CALLBACK (save), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (mr_subject_get_document (subject), "flush", G_CALLBACK (save_typing),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_object (focus, "leave", G_CALLBACK (on_leave), self, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (GTK_WIDGET (self->entry), focus);
  gtk_widget_add_css_class (box, "linked");
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->entry));
  if (choices != NULL && mr_form_field_is_editable (field))
    {
      g_autofree char *label = g_strdup_printf (_ ("Choose %s"), mr_form_field_get_title (field));

      gtk_box_append (GTK_BOX (box), mr_picker_button_new (label, &funcs, NULL, self));
    }
  return mr_form_field_start (field, box);
}
