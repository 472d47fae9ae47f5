/* What a source records of those who read its log, shown as one more journal. Each call opens the
 * source, and does nothing where its driver keeps no such record. Private to core/run. */
#pragma once

#include "run/capture/mr-registry.h"

/* Adds that MrJournal to @journals, if the log has subscribers. */
gboolean mr_log_registry_read (const MrLocation *source, GPtrArray *journals,
                               GCancellable *cancellable, GError **error);

/* Ends each subscription that @test picks, for the log or for any table that it reads.
 * Returns: how many, or -1. */
int mr_log_registry_unsubscribe (const MrLocation *source, MrSubscriptionTest test,
                                 gconstpointer data, GCancellable *cancellable, GError **error);
