/* Loads that share a table by scope. Each has a watch on all of it, which anyone sets off but they.
 */
#pragma once

#include "run/load/mr-load.h"

/* Both are called in the targets' transactions: before any row is written, and after the last. */
gboolean mr_sharing_enter (MrLoad *load, GError **error);
gboolean mr_sharing_leave (MrLoad *load, GError **error);
