/* One part of a form: a title with tools, a control, a hint, and what is wrong with its slot. */
#pragma once

#include "editors/component/mr-subject.h"

#define MR_TYPE_FORM_FIELD (mr_form_field_get_type ())
G_DECLARE_DERIVABLE_TYPE (MrFormField, mr_form_field, MR, FORM_FIELD, GtkBox)

struct _MrFormFieldClass
{
  GtkBoxClass parent_class;

  /* Shows the subject as it is now. */
  void (*refresh) (MrFormField *self);
};

/* Makes a field of @type. With a NULL @title, it has that of the slot's property. */
gpointer mr_form_field_new (GType type, MrSubject *subject, MrSlot slot, const char *title);
/* Ends the making: the field follows the subject from now on. Returns: @self. */
GtkWidget *mr_form_field_start (MrFormField *self, GtkWidget *control);

MrSubject *mr_form_field_get_subject (MrFormField *self);
MrSlot mr_form_field_get_slot (MrFormField *self);
const char *mr_form_field_get_title (MrFormField *self);
gboolean mr_form_field_is_editable (MrFormField *self);
gboolean mr_form_field_is_faulty (MrFormField *self);
/* Returns: (transfer full): the slot's value. */
char *mr_form_field_dup_value (MrFormField *self);
/* Sets the slot's value if it differs. A refusal shows in the field until the next try. */
gboolean mr_form_field_save (MrFormField *self, const char *value);

/* Adds a button beside the title. */
void mr_form_field_add_tool (MrFormField *self, GtkWidget *button);
/* @hint may be NULL. */
void mr_form_field_set_hint (MrFormField *self, const char *hint);
