/* Telling a rename from a removal, in changes that record neither. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): for each object that @changes (MrChange) remove, the MrObject that has
 * taken its place under another name, or NULL. Both are borrowed from @changes. */
GHashTable *mr_changes_find_successors (const GArray *changes);
