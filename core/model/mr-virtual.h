/* Virtual mappings, which store nothing: the name of a target stands for the mapping's graph. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"

/* Components, with each virtual mapping written out: in a row, and in all. */
#define MR_VIRTUAL_MAX_DEPTH 1000
#define MR_VIRTUAL_MAX_EXPANDED 10000

/* Returns: (transfer none) (nullable): the mappings into the datastore with exactly this name, if
 * any of them is virtual. Quick. */
const GPtrArray *mr_project_get_virtual (const MrProject *self, const char *datastore);

/* Fails if the virtual @datastore cannot be written out: its mappings read each other in a circle,
 * are too large, or share it with one that stores its rows. Nothing is analysed. */
gboolean mr_virtual_check_datastore (const MrProject *project, const char *datastore,
                                     GError **error);
/* The same for each target of @mapping that is virtual, which must also have no column that only
 * a load could fill. */
gboolean mr_virtual_check_mapping (const MrProject *project, const MrMapping *mapping,
                                   GError **error);
gboolean mr_virtual_check_columns (const MrProject *project, const MrDatastore *datastore,
                                   GError **error);
/* Fails, saying what to do instead, if @mapping is virtual. */
gboolean mr_mapping_require_stored (const MrMapping *mapping, GError **error);
/* Removes the virtual ones from @mappings (MrMapping). Returns: @mappings. */
GPtrArray *mr_mappings_drop_virtual (GPtrArray *mappings);
