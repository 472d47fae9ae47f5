/* Planning a query over stored aggregates, wherever they give the rows that its sources would.
 * Whether they are current is for the run to find out. */
#pragma once

#include "plan/mr-plan.h"

/* Returns: (nullable): the value of the parameter @name. */
typedef const MrValue *(*MrValueLookup) (gconstpointer data, const char *name);

/* Quick. Whether @mapping is stored, groups its rows, and has not been told to answer no queries.
 */
gboolean mr_mapping_is_aggregate (const MrMapping *mapping);
/* Returns: (transfer full) (nullable): a hash of all that the rows of the aggregate @mapping depend
 * on, other than the data. NULL if it could answer no query. */
char *mr_aggregate_sign (const MrProject *project, const MrMapping *mapping,
                         const MrPlanOptions *options, MrValueLookup lookup, gconstpointer data);
/* The same for the rows of the query @mapping. The clock is left out. */
char *mr_query_sign (const MrProject *project, const MrMapping *mapping,
                     const MrPlanOptions *options, MrValueLookup lookup, gconstpointer data);

/* Leave to use an aggregate. */
typedef struct
{
  const MrMapping *mapping;
  MrValue *until; /* (nullable): only its rows before this, in its column "live-from", are used */
} MrPermit;

/* How an aggregate suits a query. */
typedef struct
{
  const MrMapping *mapping;
  char *obstacle;  /* (nullable): why it cannot answer, as a clause */
  gboolean chosen; /* it can, and no better one can */
  gboolean merged; /* the sources add the rows that it lacks */
} MrFit;

/* Returns: (transfer full): an MrFit for each of @permits (MrPermit), in their order. */
GArray *mr_navigate_fit (const MrProject *project, const MrMapping *query, const GArray *permits,
                         const MrPlanOptions *options);
/* Like mr_plan_new_for_rows(), reading those of @permits that are chosen. */
MrPlan *mr_plan_new_navigated (const MrProject *project, const MrMapping *query, guint limit,
                               const GArray *permits, const MrPlanOptions *options, GError **error);
