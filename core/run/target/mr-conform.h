/* Keeping a target's table in step with its mapping. */
#pragma once

#include "run/load/mr-sessions.h"

/* Within the transaction: gives a table that exists, as @facts describe it, the columns that
 * @target needs. Unless it was adopted, its types and key follow too. */
gboolean mr_conform_target (const MrTarget *target, const MrTargetFacts *facts,
                            MrSessions *sessions, GError **error);
/* Whether the columns of a file differ from the target's, so that it must be written again. */
gboolean mr_conform_file_differs (const MrTarget *target, const MrTargetFacts *facts);
/* Whether a table is missing, or has not the shape that @target needs. */
gboolean mr_conform_is_needed (const MrTarget *target, const MrTargetFacts *facts);
