/* A lock file whose holder the kernel can name, and so a lock that can be taken from a process that
 * is paused. A process must not ask about one that it holds: closing the file would free it. */
#pragma once

#include "base/mr-error.h"

typedef struct _MrProcessLock MrProcessLock;

/* Takes the lock @name in @folder. A process that does not let go of it at once is killed. */
MrProcessLock *mr_process_lock_seize (const char *folder, const char *name, GError **error);
void mr_process_lock_free (MrProcessLock *self);

gboolean mr_process_lock_is_held (const char *folder, const char *name);
