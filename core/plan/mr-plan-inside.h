/* Comparisons whose rows need not leave the cluster that they are in. */
#pragma once

#include "plan/mr-plan.h"

/* Returns: (transfer full) (nullable): a query, in the place of the result of @target, for the rows
 * in which that differs from the table, each with a signed count. NULL outside one cluster. */
char *mr_target_select_difference (const MrTarget *target);
