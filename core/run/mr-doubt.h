/* After a consumer has died, some of the events without an id that it stored may come again. They
 * come first, in their order and marked as redelivered, so they are known as a run of equal bodies.
 * Private to core/run. */
#pragma once

#include "drivers/mr-events.h"

typedef struct _MrDoubt MrDoubt;

/* Takes @stored, the sum and the batch of each event in doubt, in order, and @earlier, the sums of
 * some before those. @source_failed says that the broker may have crashed, and so have lost its
 * last events. */
MrDoubt *mr_doubt_new (MrBatch *stored, MrBatch *earlier, gboolean source_failed);
void mr_doubt_free (MrDoubt *self);

/* @sums (gint64) are of the redelivered events that come next, and unless @may_go_on, no more
 * follow. Returns: how many of the first are stored already. That is only a guess, and
 * @out_undecided is set, if the sender is seen to repeat this very run of bodies. */
guint mr_doubt_count_known (MrDoubt *self, const GArray *sums, gboolean may_go_on,
                            gboolean *out_undecided);
/* Whether no stored event can come any more. */
gboolean mr_doubt_is_over (const MrDoubt *self);
