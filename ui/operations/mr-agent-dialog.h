/* Asks for the URL and the token of an agent, and tries them.
 *
 * Signal: connected (MrConsole *console), just before it closes. */
#pragma once

#include "common/mr-ui.h"
#include "run/http/mr-console.h"

#define MR_TYPE_AGENT_DIALOG (mr_agent_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrAgentDialog, mr_agent_dialog, MR, AGENT_DIALOG, AdwWindow)

/* Returns: (transfer none): a window to present. @url may be NULL. */
GtkWindow *mr_agent_dialog_new (GtkWidget *parent, const char *url);
