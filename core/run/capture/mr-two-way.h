/* Two loads that copy the same tables to each other, while both sides are written. Each marks its
 * own transactions, so that the other leaves them out. Private to core/run. */
#pragma once

#include "run/load/mr-load.h"

gboolean mr_two_way_is_declared (const MrPlan *plan);
/* Fails unless @mapping, if it is two-way, agrees with those that go the other way. */
gboolean mr_two_way_check_partners (const MrProject *project, const MrMapping *mapping,
                                    GError **error);
/* Fails unless a prepared @load is one-way, or can do without overwriting its targets' own changes.
 */
gboolean mr_two_way_check (const MrLoad *load, GError **error);
/* Fails unless the user has said how a full sync, which is due for @reason, is to treat the rows
 * that the targets hold. */
gboolean mr_two_way_allow_sync (const MrLoad *load, const char *reason, GError **error);
/* Whether such a sync leaves out @step, as its target is taken to be in step already. */
gboolean mr_two_way_spares (const MrLoad *load, const MrStep *step);
