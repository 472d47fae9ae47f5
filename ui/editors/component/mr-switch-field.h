/* A value that is true or false. */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_SWITCH_FIELD (mr_switch_field_get_type ())
G_DECLARE_FINAL_TYPE (MrSwitchField, mr_switch_field, MR, SWITCH_FIELD, MrFormField)

GtkWidget *mr_switch_field_new (MrSubject *subject, MrSlot slot, const char *title);
