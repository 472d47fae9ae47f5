/* The operator's view of an agent, on this machine or another. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_AGENT_PANEL (mr_agent_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrAgentPanel, mr_agent_panel, MR, AGENT_PANEL, AdwBin)

GtkWidget *mr_agent_panel_new (MrDocument *document);
