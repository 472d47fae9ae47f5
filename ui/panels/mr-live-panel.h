/* The lag and throughput of a mapping that the designer runs until it is stopped. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_LIVE_PANEL (mr_live_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrLivePanel, mr_live_panel, MR, LIVE_PANEL, AdwBin)

GtkWidget *mr_live_panel_new (MrDocument *document);
void mr_live_panel_set_mapping (MrLivePanel *self, const char *name);
