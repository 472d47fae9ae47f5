/* The period that a target's rows lie in: from `since` on, within `retention`, or in one chunk of a
 * backfill. Private to core/plan. */
#pragma once

#include "plan/delta/mr-state.h"

/* Sets @period and @expired, and narrows @owned and @current. */
gboolean mr_period_apply (MrTargetPlan *self, GError **error);
/* Narrows the result to @period, once it is judged. */
gboolean mr_period_narrow (MrTargetPlan *self, GError **error);
/* These leave out the expired rows: from the result, or from @rows, which keep that up to date.
 * The delta rules could follow the clock only by computing all again, so they never see it. */
void mr_period_retain (MrTargetPlan *self);
MrKept mr_period_retain_kept (const MrTargetPlan *self, MrKept rows);
/* The step before the modules' own, and the one after them. */
void mr_period_add_expiry (MrTargetPlan *self);
void mr_period_add_index (MrTargetPlan *self);
