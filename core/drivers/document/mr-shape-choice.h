/* Which nodes of a shape are wanted as columns. */
#pragma once

#include "drivers/document/mr-shape.h"

/* Marks the nodes at and below each of @paths, or without any, those of the whole document. Where a
 * schema allows too much, only what the samples had is marked, and @warnings (nullable) says so. */
gboolean mr_shape_choose (MrShape *top, const char *const *paths, GPtrArray *warnings,
                          GError **error);
