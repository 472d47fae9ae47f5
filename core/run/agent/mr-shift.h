/* One job at work on a thread of a worker, from its start until it ends or is stopped. */
#pragma once

#include "run/agent/mr-channel.h"
#include "run/mr-run.h"

typedef struct _MrShift MrShift;

/* @order is the body of a "start". */
MrShift *mr_shift_start (const MrProject *project, GVariant *order);
void mr_shift_stop (MrShift *self);
/* Sends what has happened since the last call, and sets *@out_worked if anything has. Returns:
 * FALSE once that was its end, and it can be freed. */
gboolean mr_shift_tell (MrShift *self, MrChannel *channel, gboolean *out_worked);
void mr_shift_free (gpointer data);

/* The counts in a "news" or a "report". */
MrCounts mr_body_get_counts (GVariant *body);
