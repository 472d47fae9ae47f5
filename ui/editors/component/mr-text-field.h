/* A line of text. It is saved on Enter and when the focus leaves, as half a name means nothing. */
#pragma once

#include "editors/component/mr-choices.h"
#include "editors/component/mr-form-field.h"

#define MR_TYPE_TEXT_FIELD (mr_text_field_get_type ())
G_DECLARE_FINAL_TYPE (MrTextField, mr_text_field, MR, TEXT_FIELD, MrFormField)

/* @choices (nullable) are offered beside it, and @placeholder (nullable) shows while it is empty.
 */
GtkWidget *mr_text_field_new (MrSubject *subject, MrSlot slot, const char *title,
                              MrChoicesFunc choices, const char *placeholder);
