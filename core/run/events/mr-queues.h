/* How far the loads are behind their queues, topics and drop folders. Every call blocks, and none
 * consumes anything. Of @options, they use the context. */
#pragma once

#include "run/capture/mr-journals.h"

/* Adds to @journals an MrJournal for each source of events in @connection, and each target that
 * keeps them. */
gboolean mr_queues_list (const MrProject *project, const char *connection,
                         const MrRunOptions *options, GPtrArray *journals,
                         GCancellable *cancellable, GError **error);
/* Returns: how many events wait in the source of @datastore, for the target that is furthest
 * behind; -1 if it is not made of events, or that cannot be told. */
gint64 mr_queue_count_waiting (const MrProject *project, const MrDatastore *datastore,
                               const MrRunOptions *options, GCancellable *cancellable);
