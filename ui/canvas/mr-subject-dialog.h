/* Asks which datastore a new source reads, or which mapping is to be reused. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_SUBJECT_DIALOG (mr_subject_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrSubjectDialog, mr_subject_dialog, MR, SUBJECT_DIALOG, AdwWindow)

/* The signal "chosen" (name) gives the answer. */
GtkWindow *mr_subject_dialog_new (MrDocument *document, MrObjectKind kind);
