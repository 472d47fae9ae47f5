/* The schedule of a mapping or a workflow, with the times at which it runs next. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_SCHEDULE_EDITOR (mr_schedule_editor_get_type ())
G_DECLARE_FINAL_TYPE (MrScheduleEditor, mr_schedule_editor, MR, SCHEDULE_EDITOR, AdwBin)

/* It edits the object of @page, which holds it. */
GtkWidget *mr_schedule_editor_new (MrPage *page);
/* Call it after each change of the document. */
void mr_schedule_editor_show (MrScheduleEditor *self);
/* Whether it has a row for @spec. */
gboolean mr_schedule_editor_has (const MrPropertySpec *spec);
