/* A value that is picked from a list, with what it means below it. */
#pragma once

#include "editors/component/mr-choices.h"
#include "editors/component/mr-form-field.h"

#define MR_TYPE_PICK_FIELD (mr_pick_field_get_type ())
G_DECLARE_FINAL_TYPE (MrPickField, mr_pick_field, MR, PICK_FIELD, MrFormField)

/* A value in plain words, untranslated. {0} and {1} in @meaning are the names of the inputs. */
typedef struct
{
  const char *value;
  const char *title;
  const char *meaning;
} MrWording;

GtkWidget *mr_pick_field_new (MrSubject *subject, MrSlot slot, const char *title,
                              MrChoicesFunc choices);
/* @wordings ends in one without a value. */
GtkWidget *mr_pick_field_new_worded (MrSubject *subject, const char *property,
                                     const MrWording *wordings);
