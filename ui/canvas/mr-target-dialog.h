/* Asks for the connection and the table of a new target. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_TARGET_DIALOG (mr_target_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrTargetDialog, mr_target_dialog, MR, TARGET_DIALOG, AdwWindow)

/* The signal "chosen" (CONNECTION.TABLE) gives the answer. */
GtkWindow *mr_target_dialog_new (MrDocument *document, const char *mapping);
