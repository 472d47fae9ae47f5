/* Any mapping, shown as SQL. */
#pragma once

#include "model/mr-analysis.h"

/* Returns: (transfer full): a SELECT in the mapping language for the rows at @component, which
 * mr_mapping_from_select() takes back. With NULL: one for each target, or for the output. */
char *mr_analysis_to_select (const MrAnalysis *self, const char *component, GError **error);
