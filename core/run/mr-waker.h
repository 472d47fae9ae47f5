/* Sleeping until a file is written. */
#pragma once

#include <gio/gio.h>

typedef struct _MrWaker MrWaker;

MrWaker *mr_waker_new (GCancellable *cancellable);
void mr_waker_free (MrWaker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWaker, mr_waker_free)

/* Watches the files in the folder @path, or else the file @path and those named like it, such as a
 * database's log. Where that cannot be done, only time wakes the caller. */
void mr_waker_watch (MrWaker *self, const char *path);
/* Sleeps until @moment on the monotonic clock, a write or cancellation. Returns: whether a write.
 */
gboolean mr_waker_sleep (MrWaker *self, gint64 moment);
