/* A worker: the process in which an agent's jobs run, each on a thread of its own.
 *
 * It is told "design", "start" and "stop". It tells "beat", "news", "notice", "report" and "ended".
 */
#pragma once

#include <gio/gio.h>

/* The descriptor of its socket to the agent. */
#define MR_WORKER_FD 3

/* Serves the agent until that goes, or until @cancellable fires and all its jobs have ended. */
gboolean mr_worker_main (GCancellable *cancellable, GError **error);
