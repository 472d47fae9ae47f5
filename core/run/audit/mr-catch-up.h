/* Bringing a datastore past a moment in the life of its sources. Private to core/run. */
#pragma once

#include "run/audit/mr-reconcile.h"

/* Returns once each mapping behind @datastore has taken all that its journals held at the call. If
 * one has not in time, *@out_behind is its name, and otherwise NULL. A mapping without a journal
 * cannot tell, and is never behind. */
gboolean mr_catch_up (const MrProject *project, const char *datastore, MrCatchUp how,
                      const MrRunOptions *options, GCancellable *cancellable,
                      const char **out_behind, GError **error);
