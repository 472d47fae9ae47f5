/* Fields that most mappings do without, folded under a title. */
#pragma once

#include "editors/component/mr-subject.h"

typedef void (*MrFillFunc) (GtkBox *box, MrSubject *subject, gconstpointer data);

/* @fill is called when the section first opens. */
GtkWidget *mr_form_section_new (MrSubject *subject, const char *title, gboolean open,
                                MrFillFunc fill, gconstpointer data);
