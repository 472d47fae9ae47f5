/* The fields that suit each kind of component. */
#pragma once

#include "editors/component/mr-subject.h"

/* Appends the MrFormField widgets of @subject to @form. */
void mr_form_fill (GtkBox *form, MrSubject *subject);
