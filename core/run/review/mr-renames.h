/* Recognising renames between two versions, which record none. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): a component's name in @before -> its other name in @after. One is the
 * same if it is of the same kind, has the same inputs, and stands for the same datastore. */
GHashTable *mr_mapping_find_renames (const MrMapping *before, const MrMapping *after);
/* Returns: (transfer full): @self with those of @renames that it can take, followed into its links
 * and expressions. */
MrMapping *mr_mapping_dup_renamed (const MrMapping *self, GHashTable *renames);

/* Returns: (transfer full): @before with the names that its objects have in @after, and all
 * references following. @former gets the old name (transfer full) of each such object of @after. */
MrProject *mr_project_dup_renamed (const MrProject *before, const MrProject *after,
                                   GHashTable *former);
/* Where @renamer has renamed an object of *@base that *@follower still has by its old name,
 * replaces those two with projects that have the new one. An edit then meets the object that it was
 * made to. */
void mr_projects_carry_renames (MrProject **base, const MrProject *renamer, MrProject **follower);
