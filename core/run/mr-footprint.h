/* The part of a project that a run depends on. Neither call does any I/O. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer container): the MrMapping that a run of the mapping or load group @name loads,
 * which are none if it cannot start. */
GPtrArray *mr_run_list_mappings (const MrProject *project, const char *name);

/* Whether a run of @name that began on @started may do otherwise on @present. The layout of
 * canvases does not count, nor do the mappings, datastores and connections of other runs. */
gboolean mr_run_is_outdated (const MrProject *started, const MrProject *present, const char *name);
