/* Where the agents and runners of one design meet on this machine. */
#pragma once

#include <glib.h>

/* @workspace is from mr_workspace_get_path(). Returns: (transfer full): $MILLRACE_STATE, or else
 * FILE-agent beside a repository, or a folder among the user's state for an exported one. It may
 * not exist yet. */
char *mr_state_folder_dup (const char *workspace);
