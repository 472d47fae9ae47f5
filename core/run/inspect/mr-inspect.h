/* Reading what a plan gives without loading it. */
#pragma once

#include "run/load/mr-sessions.h"

/* Returns: (transfer full): all rows of @plan, which is from mr_plan_new_for_rows(). */
MrReader *mr_inspect_stream (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                             GError **error);
