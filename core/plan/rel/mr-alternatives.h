/* Joins on one equality OR another. No database hashes those, and few find them by an index, so
 * each pair of rows would be tried. They become one join for each alternative. */
#pragma once

#include "plan/rel/mr-rel.h"

/* The ties in @rel must be settled, as the sides of a join come to be used several times.
 * Returns: the same rows and columns, or @rel itself if it has no such join. */
MrRel *mr_split_alternatives (MrRel *rel);
