/* The aggregates that would answer a query, and others like it with other values.
 *
 * A wish is lines of text in the mapping language. The first is FROM and WHERE, with only the
 * joins. Each other starts with a letter that says what follows it. */
#pragma once

#include "plan/mr-plan.h"

#define MR_WISH_FILTER 'f' /* a column that is filtered by */
#define MR_WISH_GROUP 'g'
#define MR_WISH_CALL 'c'

/* Returns: (transfer full): one for each grouping of @query over inner joins of tables. They hold
 * no literal other than 0, 1 and units of time. */
GStrv mr_wishes_list (const MrProject *project, const MrMapping *query,
                      const MrPlanOptions *options);
