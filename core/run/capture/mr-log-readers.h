/* Those who read a log whose server keeps no record of them, as their targets tell it. Private to
 * core/run. */
#pragma once

#include "drivers/mr-location.h"
#include "run/capture/mr-journals.h"

/* Adds one MrJournal to @journals, if the loads of @project have positions in such a log of
 * @source. A target that cannot be read gives a notice. */
gboolean mr_log_readers_list (const MrProject *project, const MrLocation *source,
                              const MrRunOptions *options, GPtrArray *journals,
                              GCancellable *cancellable, GError **error);
