/* Whose, in today's design, a row of mr_owner is. The name in it is that of the last run, which the
 * mapping may have given up since, and another may have taken. */
#pragma once

#include "plan/mr-plan.h"

typedef struct
{
  const MrMapping *mapping;     /* (nullable) */
  const MrComponent *component; /* (nullable): its target */
} MrHeir;

/* What is looked up once for all targets of a load. */
typedef struct
{
  const MrProject *project;
  GPtrArray *renamed; /* its mappings that have had other names */
} MrHeirs;

MrHeirs mr_heirs_gather (const MrProject *project);
void mr_heirs_clear (MrHeirs *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrHeirs, mr_heirs_clear)

/* @row is about the table of @target. */
MrHeir mr_heir_find (const MrHeirs *heirs, const MrTarget *target, const MrValue *row);
gboolean mr_heir_is (const MrHeir *self, const MrTarget *target);
/* Returns: (nullable): the one row of @owners that is @target's, which is @part of its mapping. */
const MrValue *mr_heir_find_record (const MrHeirs *heirs, const MrTarget *target, gint64 part,
                                    const MrBatch *owners);
