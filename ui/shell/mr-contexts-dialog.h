/* The repository's contexts, each with its time zone. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_CONTEXTS_DIALOG (mr_contexts_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrContextsDialog, mr_contexts_dialog, MR, CONTEXTS_DIALOG, AdwWindow)

void mr_contexts_dialog_present (GtkWidget *parent, MrDocument *document);
