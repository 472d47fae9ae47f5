/* What a source records of its journals: the tables mr_capture and mr_subscriber, which capture
 * modules fill. The first also holds the SQL that measures, purges and removes each journal, so
 * nothing here knows how one is built. Each call opens the source, and writes to it only if there
 * is something to change.
 */
#pragma once

#include "drivers/mr-driver.h"
#include "run/capture/mr-journals.h"

/* Returns: (transfer full): its MrJournal, by table. */
GPtrArray *mr_registry_read (const MrLocation *source, GCancellable *cancellable, GError **error);

/* @subscriber is NULL to ask about the journal as a whole. */
typedef gboolean (*MrSubscriptionTest) (const MrJournal *journal, const MrSubscriber *subscriber,
                                        gconstpointer data);

/* Ends what @test picks, and removes each journal that then serves nobody.
 * Returns: how many journals that concerned, or -1. */
int mr_registry_unsubscribe (const MrLocation *source, MrSubscriptionTest test, gconstpointer data,
                             GCancellable *cancellable, GError **error);

/* The same for the table mr_flag, which says who clears the changed-flags of each table. */
int mr_registry_release_flags (const MrLocation *source, MrSubscriptionTest test,
                               gconstpointer data, GCancellable *cancellable, GError **error);

gboolean mr_registry_set_bound (const MrLocation *source, gint64 bound, GCancellable *cancellable,
                                GError **error);
