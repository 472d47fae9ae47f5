/* What the designer remembers between launches, in $XDG_STATE_HOME/millrace/designer.ini. None of
 * it is part of a design, so failures are passed over. */
#pragma once

#include <glib.h>

int mr_state_get_int (const char *key, int fallback);
void mr_state_set_int (const char *key, int value);

/* SQL that was typed for a mapping of the repository at @path, and not applied. NULL is none. */
char *mr_state_dup_draft (const char *path, const char *mapping);
void mr_state_set_draft (const char *path, const char *mapping, const char *sql);

/* Returns: (transfer full): the paths that were opened, the newest first. */
GStrv mr_state_list_recent (void);
void mr_state_add_recent (const char *path);
void mr_state_forget_recent (const char *path);
