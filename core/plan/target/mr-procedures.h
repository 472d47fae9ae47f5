/* The user's own statements before and after the load of a target. */
#pragma once

#include "plan/target/mr-target.h"

typedef enum
{
  MR_PROCEDURE_BEFORE,
  MR_PROCEDURE_AFTER,
} MrProcedure;

gboolean mr_procedures_exist (const MrTargetPlan *self);
gboolean mr_procedures_exist_in (const MrMapping *mapping);
/* Returns: (nullable): why they keep the target from following changes. */
const char *mr_procedures_find_obstacle (const MrTargetPlan *self);
/* Adds the step of @which, if the target has it. */
gboolean mr_procedure_add_step (MrTargetPlan *self, MrProcedure which, GError **error);
/* Returns: (nullable): the statements in @text as they are sent, with their variables bound. */
const char *mr_procedure_compile (const MrProject *project, MrPool *pool, const MrSyntax *syntax,
                                  const char *text, GError **error);
