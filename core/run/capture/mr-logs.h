/* The logs that one load reads: one for each source database, with one position for all its tables.
 * Private to core/run. */
#pragma once

#include "run/load/mr-load.h"
#include "run/mr-waker.h"
#include "run/target/mr-group.h"

/* The name under which a group stores its position in a log, by the number of that, from 1. */
#define MR_LOGS_POSITION "log %u"

typedef struct _MrLogs MrLogs;

/* For a prepared @load that follows changes. Nothing is opened yet. */
MrLogs *mr_logs_new (const MrLoad *load);
/* Ends a subscription whose full sync never committed, as it would only hold the log. */
void mr_logs_free (MrLogs *self);

gboolean mr_logs_cover (const MrLogs *self, const MrPlace *place);
/* Whether all that is read from @place comes from its log. */
gboolean mr_logs_cover_all (const MrLogs *self, const MrPlace *place);

/* Before a full sync: lets each source keep its log for @group (nullable). Where that takes an
 * install, the target's transaction is rolled back first, as @out_interrupted then says. */
gboolean mr_logs_install (MrLogs *self, const MrGroup *group, gboolean *out_interrupted,
                          GError **error);
/* In a full sync: starts the snapshot of @place. */
gboolean mr_logs_start (MrLogs *self, const MrPlace *place, const MrGroup *group, GError **error);
/* In other cycles: reads the changes of @place since its position among @stored, for the steps of
 * its feeds to take. It may fail with MR_ERROR_GAP. Unless @whole, it may leave a part of a long
 * backlog for a second call, which follows those steps in the same transaction. */
gboolean mr_logs_read (MrLogs *self, const MrPlace *place, const MrGroup *group, GHashTable *stored,
                       gboolean whole, GError **error);
/* Whether such a part is left. */
gboolean mr_logs_have_more (const MrLogs *self);
/* Whether @flow, which takes a part of those, may have any. */
gboolean mr_logs_have_rows (const MrLogs *self, const MrFlow *flow);
/* Frees the changes once all steps have taken theirs, as the target needs the memory next. */
void mr_logs_drop_rows (MrLogs *self);
/* Writes the new positions in the target's transaction… */
gboolean mr_logs_store (MrLogs *self, const MrGroup *group, GError **error);
/* …and notes that it has committed. */
void mr_logs_settle (MrLogs *self);

gboolean mr_logs_acknowledge (MrLogs *self, gboolean last, GError **error);
/* Returns: whether a log has changes to give. If not, @waker (nullable) is told what to wait on. */
gboolean mr_logs_expect_news (MrLogs *self, MrWaker *waker);
