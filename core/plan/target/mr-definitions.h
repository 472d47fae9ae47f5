/* Where DDL commits the open transaction, all of it has to come before the first row is written. */
#pragma once

#include "plan/mr-plan.h"

/* Moves such statements out of the steps of @plan, into set-up steps that come before all others.
 */
void mr_plan_hoist_definitions (MrPlan *plan);
