/* Sleeping until a file is written, or a server sends something. */
#pragma once

#include <gio/gio.h>

typedef struct _MrWaker MrWaker;

/* Makes all wakers of this process share one watch on files, as a user may have only some hundred.
 * Call it before there is any. */
void mr_waker_share (void);
/* Sleeps for @length, and fails if it is cancelled. */
gboolean mr_waker_pause (gint64 length, GCancellable *cancellable, GError **error);

MrWaker *mr_waker_new (GCancellable *cancellable);
void mr_waker_free (MrWaker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWaker, mr_waker_free)

/* Watches the files in the folder @path, or else the file @path and those named like it, such as a
 * database's log. Where that cannot be done, only time wakes the caller. */
void mr_waker_watch (MrWaker *self, const char *path);
/* Ends the next sleep, and only that, once @descriptor can be read. The caller does the reading. */
void mr_waker_expect (MrWaker *self, int descriptor);
/* Sleeps until @moment on the monotonic clock, a write, an expected descriptor or cancellation.
 * Returns: whether a write. */
gboolean mr_waker_sleep (MrWaker *self, gint64 moment);
