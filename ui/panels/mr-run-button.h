/* Runs and stops a mapping, and shows its progress and result. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_RUN_BUTTON (mr_run_button_get_type ())
G_DECLARE_FINAL_TYPE (MrRunButton, mr_run_button, MR, RUN_BUTTON, AdwBin)

GtkWidget *mr_run_button_new (MrDocument *document);
/* A run of the mapping's load group shows here too. */
void mr_run_button_set_mapping (MrRunButton *self, const char *name);
