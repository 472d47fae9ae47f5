/* A limit on the whole of a blocking call, however its peer trickles. */
#pragma once

#include "base/mr-error.h"

typedef struct _MrDeadline MrDeadline;

/* @limit is in microseconds; 0: none. @outer may be NULL. */
MrDeadline *mr_deadline_new (gint64 limit, GCancellable *outer);
/* Returns: (transfer none): what fires when the time is up, or when the outer one does. */
GCancellable *mr_deadline_get_cancellable (const MrDeadline *self);
/* Frees @self. A failure that it caused becomes one that says so. Returns: @done. */
gboolean mr_deadline_finish (MrDeadline *self, gboolean done, GError **error);
