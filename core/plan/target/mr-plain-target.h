/* Targets in a database that takes only plain SQL. Private to core/plan. */
#pragma once

#include "plan/target/mr-target.h"

MrTable *mr_plain_target_make_stand_in (MrTargetPlan *self);
/* For a table that is yet to be made. Returns: whether the result can go straight in, and does. */
gboolean mr_plain_target_stream (MrTargetPlan *self);
/* Adds the steps that read the table before step @first, and those that write it at the end. */
void mr_plain_target_publish (MrTargetPlan *plan, guint first);
