/* The tab with the usage report and the advice on aggregates. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_USAGE_PANEL (mr_usage_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrUsagePanel, mr_usage_panel, MR, USAGE_PANEL, AdwBin)

GtkWidget *mr_usage_panel_new (MrDocument *document);
