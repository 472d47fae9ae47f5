/* What the designer offers so that less must be typed: join conditions and column mappings. */
#pragma once

#include "model/mr-analysis.h"

/* Returns: (transfer full) (nullable): a condition that joins two nodes of one analysis. It follows
 * a foreign key between their datastores, or else matches the key of one by name in the other.
 * Without a key, a column "id" serves as one. */
char *mr_propose_join (const MrNode *left, const MrNode *right);

/* Returns: (transfer full) (nullable): the expression for the column of @input that is named @name,
 * letter case, spaces and underscores aside. Of several, the nearest in spelling wins, and then the
 * first. */
char *mr_propose_column (const MrNode *input, const char *name);

/* Maps the columns of @component, a target or an output that may be changed, from @input by name.
 * It fills column items that are empty, and adds one for each further column of @datastore that has
 * a match. With no datastore and no column items, it adds every column of @input.
 * Returns: how many columns it mapped. */
guint mr_component_map_by_name (MrComponent *component, const MrNode *input,
                                const MrDatastore *datastore);

/* Returns: (nullable): the connection that a new target most likely belongs in: the one with the
 * most generated datastores, and of equals the one with the fewest others. */
const MrConnection *mr_propose_target_connection (const MrProject *project);
