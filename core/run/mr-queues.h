/* How far the loads are behind their queues, topics and drop folders. Every call blocks, and none
 * consumes anything. Of @options, they use the context. */
#pragma once

#include "run/mr-journals.h"

/* Adds to @journals an MrJournal for each source of events in @connection, and each target that
 * keeps them. */
gboolean mr_queues_list (const MrProject *project, const char *connection,
                         const MrRunOptions *options, GPtrArray *journals,
                         GCancellable *cancellable, GError **error);
