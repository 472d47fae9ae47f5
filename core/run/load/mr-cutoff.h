/* The times before which rows have expired. */
#pragma once

#include "run/load/mr-sessions.h"

/* Binds that of each target of @plan with a retention, by the clock of @sessions, in @zone. */
void mr_cutoffs_bind (const MrPlan *plan, MrSessions *sessions, GTimeZone *zone);
