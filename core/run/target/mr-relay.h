/* Carrying committed messages from outboxes to their brokers. Every call blocks. */
#pragma once

#include "run/capture/mr-journals.h"

typedef struct _MrRelay MrRelay;

/* For the targets of @mappings (MrMapping), of which none need be a broker's. Borrows @options and
 * @cancellable. With @stays_open, connections are kept from cycle to cycle. */
MrRelay *mr_relay_new (const MrProject *project, const GPtrArray *mappings,
                       const MrRunOptions *options, gboolean stays_open, GCancellable *cancellable);
void mr_relay_free (MrRelay *self);
/* Lets go of its connections and locks. */
void mr_relay_close (MrRelay *self);

/* Before a cycle. Fails if an outbox is at its limit, and its broker will not take the messages. */
gboolean mr_relay_make_room (MrRelay *self, GError **error);
/* After a cycle, whether or not it has @committed. Messages that are not confirmed stay. */
gboolean mr_relay_publish (MrRelay *self, gboolean committed, GError **error);

/* Adds to @journals an MrJournal for each target in the broker @connection, without asking that. */
gboolean mr_relay_list (const MrProject *project, const char *connection,
                        const MrRunOptions *options, GPtrArray *journals, GCancellable *cancellable,
                        GError **error);
/* Gives a notice for each outbox with messages, in any context, that @before has and @after lacks.
 */
void mr_relay_tell_stranded (const MrProject *before, const MrProject *after,
                             const MrRunCallbacks *callbacks, GCancellable *cancellable);
/* Fails if messages of @mappings (MrMapping) wait in an outbox. */
gboolean mr_relay_check_empty (const MrProject *project, const GPtrArray *mappings,
                               const MrRunOptions *options, GCancellable *cancellable,
                               GError **error);
