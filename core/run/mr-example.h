/* The shop of data/examples/shop, which is built into the program. */
#pragma once

#include "base/mr-error.h"
#include "run/mr-workspace.h"

/* The mapping to look at first. */
#define MR_EXAMPLE_MAPPING "fact_sales"

/* Opens the example in @folder. If there is no such folder, it is made first, whole or not at all:
 * a database, a file, a repository and the loaded star schema. */
MrWorkspace *mr_example_open (const char *folder, GCancellable *cancellable, GError **error);
