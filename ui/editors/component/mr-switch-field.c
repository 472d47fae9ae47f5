#include "editors/component/mr-switch-field.h"

struct _MrSwitchField
{
  MrFormField parent_instance;

  GtkSwitch *control;
  gboolean showing;
};

G_DEFINE_FINAL_TYPE (MrSwitchField, mr_switch_field, MR_TYPE_FORM_FIELD)

static void
mr_switch_field_refresh (MrFormField *field)
{
  MrSwitchField *self = MR_SWITCH_FIELD (field);
  g_autofree char *value = mr_form_field_dup_value (field);

  self->showing = TRUE;
  gtk_switch_set_active (self->control, g_str_equal (value, "true"));
  self->showing = FALSE;
}

static gboolean
on_state_set (MrSwitchField *self, gboolean active)
{
  /* After a refusal the switch has been set back, which must stand. */
  return !self->showing && !mr_form_field_save (MR_FORM_FIELD (self), active ? "true" : "false");
}

static void
mr_switch_field_class_init (MrSwitchFieldClass *klass)
{
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_switch_field_refresh;
}

static void
mr_switch_field_init (MrSwitchField *self)
{
}

GtkWidget *
mr_switch_field_new (MrSubject *subject, MrSlot slot, const char *title)
{
  MrSwitchField *self = mr_form_field_new (MR_TYPE_SWITCH_FIELD, subject, slot, title);
  MrFormField *field = MR_FORM_FIELD (self);

  self->control = GTK_SWITCH (gtk_switch_new ());
  mr_widget_set_label (self->control, mr_form_field_get_title (field));
  g_signal_connect_object (self->control, "state-set", G_CALLBACK (on_state_set), self,
                           G_CONNECT_SWAPPED);
  mr_form_field_add_tool (field, GTK_WIDGET (self->control));
  return mr_form_field_start (field, GTK_WIDGET (self->control));
}
