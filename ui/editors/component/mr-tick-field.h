/* A list of a target's columns outside its key, chosen by ticking. */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_TICK_FIELD (mr_tick_field_get_type ())
G_DECLARE_FINAL_TYPE (MrTickField, mr_tick_field, MR, TICK_FIELD, MrFormField)

GtkWidget *mr_tick_field_new (MrSubject *subject, MrSlot slot);
