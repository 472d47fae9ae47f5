/* Past and current runs, with their steps and a chart. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_HISTORY_PANEL (mr_history_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrHistoryPanel, mr_history_panel, MR, HISTORY_PANEL, AdwBin)

GtkWidget *mr_history_panel_new (MrDocument *document);
/* A NULL @name shows the runs of all mappings, as at first. */
void mr_history_panel_set_mapping (MrHistoryPanel *self, const char *name);
