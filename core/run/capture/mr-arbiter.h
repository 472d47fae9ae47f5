/* For two-way replication: a sink that passes on only the changes that should replace what the
 * target holds. A change is in conflict if the target's row is neither its old nor its new one.
 * Private to core/run. */
#pragma once

#include "run/capture/mr-disputes.h"
#include "run/capture/mr-log-sink.h"
#include "run/load/mr-load.h"

typedef struct _MrArbiter MrArbiter;

/* Borrows its arguments. */
MrArbiter *mr_arbiter_new (const MrLoad *load, MrNetSink *output, MrDisputes *disputes);
void mr_arbiter_free (MrArbiter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrArbiter, mr_arbiter_free)

MrLogSink *mr_arbiter_get_sink (MrArbiter *self);
/* Tells the user of any conflicts. */
void mr_arbiter_tell (const MrArbiter *self);

/* Returns: the index among the columns of @feed of the stamp that its source or its @target
 * declares, or -1. */
int mr_arbiter_find_stamp (const MrProject *project, const MrFeed *feed, const MrTarget *target);
