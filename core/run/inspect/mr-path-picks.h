/* The paths that are picked in a schema tree. A path takes all that lies below it, and one that
 * ends in a star takes the single values right within it. */
#pragma once

#include "model/mr-datastore.h"
#include "run/inspect/mr-schema-tree.h"

typedef enum
{
  MR_PICK_NONE,
  MR_PICK_PARTLY, /* something below it is picked */
  MR_PICK_WHOLLY,
} MrPickState;

/* @picks holds strings, and frees them with g_free(). */
MrPickState mr_path_picks_get_state (const GPtrArray *picks, const MrSchemaEntry *entry);
/* Takes or leaves all of @entry. Leaving a part of what is picked as a whole picks the other parts,
 * which @tree lists. */
void mr_path_picks_set (GPtrArray *picks, MrSchemaTree *tree, const MrSchemaEntry *entry,
                        gboolean picked);

/* Returns: (transfer none): the first of the datastores that come of the same documents as @member,
 * which holds the picks. */
const MrDatastore *mr_path_picks_find_holder (const MrProject *project, const MrDatastore *member);
