/* The columns that say which run wrote a row. A target gets them as it gets its module's own. */
#pragma once

#include "km/mr-module.h"

typedef enum
{
  MR_AUDIT_RUN,
  MR_AUDIT_TIME,
  MR_AUDIT_SOURCE,
} MrAuditColumn;

/* Returns: those of @target, by MrAuditColumn and up to one without a name. There may be none. The
 * planner supplies their values. */
const MrModuleColumn *mr_audit_columns_get (const MrComponent *target);
