/* Turns, at which the changes in a side table reach their target: a flip, or a rollover. */
#pragma once

#include "run/load/mr-sessions.h"

/* Has the targets of the mapping or group @name turn now. A cycle of its own does that, unless a
 * runner is at work on them: then that one does in its next cycle, and *@out_left is set. */
gboolean mr_turn (const MrProject *project, const char *name, const MrRunOptions *options,
                  gboolean *out_left, GCancellable *cancellable, GError **error);

/* The rest is private to core/run. */

/* Fills @side and @view of @facts. @recorded (nullable) is what mr_turn_get_record() gave at the
 * last load; a view of another name is not replaced. */
gboolean mr_turn_inspect (const MrTarget *target, const char *recorded, MrSessions *sessions,
                          MrTargetFacts *facts, GError **error);
/* Returns: (nullable): text that stands for the side table and view of @target. */
const char *mr_turn_get_record (const MrTarget *target);
/* Has the next cycle of @target make a turn, if it has ever made one. */
void mr_turn_hasten (const MrTarget *target, MrSession *session);
/* Says whether this cycle makes a turn, and if so records that. */
gboolean mr_turn_begin (const MrTarget *target, MrSessions *sessions, gboolean *out_due,
                        GError **error);
