/* Any mapping, shown as SQL. */
#pragma once

#include "model/mr-analysis.h"

/* Returns: (transfer full): a SELECT in the mapping language for the rows at @component, which
 * mr_mapping_from_select() takes back. With NULL: one for each target, or for the output. Fails
 * with the first error of the analysis if those rows depend on one.
 *
 * Reusable mappings are written out. Two things can be read but not taken back: native SQL, shown
 * as a call of native_sql(), and the inputs of a reusable mapping, shown as tables. */
char *mr_analysis_to_select (const MrAnalysis *self, const char *component, GError **error);
