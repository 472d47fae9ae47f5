/* Tells whether the table of an aggregate is still as its load left it, without planning that load.
 */
#pragma once

#include "run/load/mr-sessions.h"

/* Returns: (transfer full): a word for the receipt of @target, once its rows are written. */
char *mr_seal_make (const MrProject *project, MrSession *session, const MrTarget *target,
                    gboolean follows, GError **error);
/* @group is the id of the load group, and @positions are its own; both are NULL after a batch. */
gboolean mr_seal_check (MrSession *session, const MrDatastore *table, const char *seal,
                        const char *group, GHashTable *positions, gboolean *out_intact,
                        GError **error);
