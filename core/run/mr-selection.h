/* Which mappings a command is about, and which of them commit together. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"

/* Returns: (transfer container): the MrMapping that @names name, as mappings or as load groups.
 * With NULL, all of them, the reusable ones only if @reusable. Virtual ones too come only with
 * @reusable, and without it are an error to name. */
GPtrArray *mr_select_mappings (const MrProject *project, const char *const *names,
                               gboolean reusable, GError **error);

/* Returns: (transfer full): for each commit, an array of the MrMapping among @mappings that share
 * it. Each mapping comes after those that fill its sources. A group that follows changes, under
 * @strategy or its own, is taken whole. */
GPtrArray *mr_split_into_loads (const MrProject *project, const GPtrArray *mappings,
                                const char *context, MrStrategy strategy, GError **error);

/* Returns: the name by which users know the load that @mapping is in: its group's, or its own. */
const char *mr_name_load (const MrMapping *mapping);
