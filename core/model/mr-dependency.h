/* What mappings read and write, and the order in which they must run. Nothing is analysed. */
#pragma once

#include "model/mr-project.h"

/* Whether its target is written by others too, and copied back. Such mappings owe each other no
 * order. */
gboolean mr_mapping_is_two_way (const MrMapping *mapping);
/* Both return: (transfer full): names of datastores, each once, in the order of the components and
 * as @project spells them where it has them. Sources are followed into reusable mappings, and
 * a virtual one gives way to what it reads. */
GPtrArray *mr_mapping_list_sources (const MrProject *project, const MrMapping *mapping);
GPtrArray *mr_mapping_list_targets (const MrProject *project, const MrMapping *mapping);
/* Likewise, the virtual ones that gave way… */
GPtrArray *mr_mapping_list_virtual_sources (const MrProject *project, const MrMapping *mapping);
/* …and the sources as the mapping names them, virtual or not. */
GPtrArray *mr_mapping_list_named_sources (const MrProject *project, const MrMapping *mapping);

/* Returns: (transfer container): @mappings, an array of MrMapping, with each one after those among
 * them that fill its sources, and otherwise in the given order. A mapping may read its own target.
 * Any longer cycle is an error that names its members. */
GPtrArray *mr_mappings_order (const MrProject *project, const GPtrArray *mappings, GError **error);

/* Fails if one of @mappings is in a cycle of mappings of @project that each have one source, or is
 * filled from one. Two-way mappings may be in pairs, but in no longer ring. */
gboolean mr_mappings_check_rings (const MrProject *project, const GPtrArray *mappings,
                                  GError **error);

/* Returns: (transfer container): the mappings of the load group named @group. */
GPtrArray *mr_project_list_group (const MrProject *project, const char *group);
