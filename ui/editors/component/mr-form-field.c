#include "editors/component/mr-form-field.h"

typedef struct
{
  GtkLabel *title, *hint, *message;
  GtkBox *header;

  GtkWidget *control;
  MrSubject *subject;
  MrSlot slot;
  GError *refusal;
} MrFormFieldPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (MrFormField, mr_form_field, GTK_TYPE_BOX)

static MrFormFieldPrivate *
own (MrFormField *self)
{
  return mr_form_field_get_instance_private (self);
}

static void
show_text (GtkLabel *label, const char *text)
{
  gtk_label_set_text (label, text != NULL ? text : "");
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL);
}

static void
show_message (MrFormField *self)
{
  MrFormFieldPrivate *priv = own (self);
  const MrProblem *problem = priv->slot.property != NULL || priv->slot.index >= 0
                                 ? mr_subject_find_problem (priv->subject, priv->slot)
                                 : NULL;
  const char *message = problem != NULL ? problem->message : NULL;
  gboolean warns = priv->refusal == NULL && problem != NULL && problem->warning;

  show_text (priv->message, priv->refusal != NULL ? priv->refusal->message : message);
  gtk_widget_set_css_classes (GTK_WIDGET (priv->message),
                              (const char *[]){ "caption", warns ? "warning" : "error", NULL });
}

static void
refresh (MrFormField *self)
{
  show_message (self);
  MR_FORM_FIELD_GET_CLASS (self)->refresh (self);
}

static gboolean
mr_form_field_grab_focus (GtkWidget *widget)
{
  GtkWidget *control = own (MR_FORM_FIELD (widget))->control;

  return gtk_widget_grab_focus (control) || gtk_widget_child_focus (control, GTK_DIR_TAB_FORWARD);
}

static void
mr_form_field_finalize (GObject *object)
{
  g_object_unref (own (MR_FORM_FIELD (object))->subject);
  g_clear_error (&own (MR_FORM_FIELD (object))->refusal);
  G_OBJECT_CLASS (mr_form_field_parent_class)->finalize (object);
}

static void
mr_form_field_class_init (MrFormFieldClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_form_field_finalize;
  widget_class->grab_focus = mr_form_field_grab_focus;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/component/mr-form-field.ui");
  gtk_widget_class_bind_template_child_private (widget_class, MrFormField, header);
  gtk_widget_class_bind_template_child_private (widget_class, MrFormField, title);
  gtk_widget_class_bind_template_child_private (widget_class, MrFormField, hint);
  gtk_widget_class_bind_template_child_private (widget_class, MrFormField, message);
}

static void
mr_form_field_init (MrFormField *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

gpointer
mr_form_field_new (GType type, MrSubject *subject, MrSlot slot, const char *title)
{
  MrFormField *self = g_object_new (type, NULL);
  MrFormFieldPrivate *priv = own (self);
  const MrPropertySpec *spec =
      slot.property != NULL ? mr_subject_get_spec (subject, slot.property) : NULL;

  priv->subject = g_object_ref (subject);
  priv->slot = slot;
  gtk_label_set_text (priv->title, title == NULL && spec != NULL ? _ (spec->title) : title);
  if (spec != NULL && !g_str_equal (spec->name, "description"))
    mr_form_field_set_hint (self, _ (spec->help));
  return self;
}

GtkWidget *
mr_form_field_start (MrFormField *self, GtkWidget *control)
{
  MrFormFieldPrivate *priv = own (self);

  priv->control = control;
  if (gtk_widget_get_parent (control) == NULL)
    gtk_box_insert_child_after (GTK_BOX (self), control, GTK_WIDGET (priv->header));
  mr_subject_watch (priv->subject, self, G_CALLBACK (refresh));
  return GTK_WIDGET (self);
}

MrSubject *
mr_form_field_get_subject (MrFormField *self)
{
  return own (self)->subject;
}

MrSlot
mr_form_field_get_slot (MrFormField *self)
{
  return own (self)->slot;
}

const char *
mr_form_field_get_title (MrFormField *self)
{
  return gtk_label_get_text (own (self)->title);
}

gboolean
mr_form_field_is_editable (MrFormField *self)
{
  return !mr_document_is_read_only (mr_subject_get_document (own (self)->subject));
}

gboolean
mr_form_field_is_faulty (MrFormField *self)
{
  return gtk_widget_get_visible (GTK_WIDGET (own (self)->message));
}

char *
mr_form_field_dup_value (MrFormField *self)
{
  return mr_subject_dup_value (own (self)->subject, own (self)->slot);
}

gboolean
mr_form_field_save (MrFormField *self, const char *value)
{
  g_autoptr (MrFormField) held = g_object_ref (self);
  MrFormFieldPrivate *priv = own (held);
  g_autofree char *stored = mr_form_field_dup_value (self);

  g_clear_error (&priv->refusal);
  if (!g_str_equal (stored, value) && !mr_subject_is_gone (priv->subject))
    mr_subject_set_value (priv->subject, priv->slot, value, &priv->refusal);
  refresh (self);
  return priv->refusal == NULL;
}

void
mr_form_field_add_tool (MrFormField *self, GtkWidget *button)
{
  gtk_widget_add_css_class (button, "flat");
  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  gtk_widget_set_sensitive (button, mr_form_field_is_editable (self));
  gtk_box_append (own (self)->header, button);
}

void
mr_form_field_set_hint (MrFormField *self, const char *hint)
{
  show_text (own (self)->hint, hint);
}
