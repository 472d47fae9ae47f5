/* The condition of a rule, typed with completion or put together by picking. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_CONDITION_EDITOR (mr_condition_editor_get_type ())
G_DECLARE_FINAL_TYPE (MrConditionEditor, mr_condition_editor, MR, CONDITION_EDITOR, GtkBox)

/* A picked condition names itself in @name while that is empty. @text may be NULL. */
GtkWidget *mr_condition_editor_new (const MrProject *project, const MrDatastore *datastore,
                                    const char *text, GtkEditable *name);
/* Returns: (transfer full) */
char *mr_condition_editor_dup_text (MrConditionEditor *self);
