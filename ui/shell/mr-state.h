/* What the designer remembers between launches, in $XDG_STATE_HOME/millrace/designer.ini. Losing it
 * costs nothing, so failures are passed over. */
#pragma once

#include <glib.h>

int mr_state_get_int (const char *key, int fallback);
void mr_state_set_int (const char *key, int value);

/* Returns: (transfer full): the paths that were opened, the newest first. */
GStrv mr_state_list_recent (void);
void mr_state_add_recent (const char *path);
void mr_state_forget_recent (const char *path);
