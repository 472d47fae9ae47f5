/* Blocking calls, made on another thread. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  /* On the worker thread. It may use only @data. Returns: the result, which may be NULL. */
  gpointer (*work) (gpointer data, GCancellable *cancellable, GError **error);
  /* On the main thread. It borrows @result and @error, at most one of which is set. */
  void (*done) (gpointer owner, gpointer result, const GError *error, gpointer data);
  /* Both (nullable), and called on the main thread whatever happens. */
  GDestroyNotify free_data;
  GDestroyNotify free_result;
} MrWork;

/* Starts @work, which is copied. If the GObject @owner is disposed first, the work is cancelled and
 * `done` is not called. @cancellable may be NULL. The application does not quit while it runs. */
void mr_worker_run (gpointer owner, const MrWork *work, gpointer data, GCancellable *cancellable);

/* The same where only the newest request counts: cancels the one in *@slot, a field of @owner, and
 * puts its own there until just before `done`. That is not called for one that has left the slot.
 */
void mr_worker_run_latest (gpointer owner, GCancellable **slot, const MrWork *work, gpointer data);
/* Cancels the request in *@slot, if any, and empties the slot. Call it in `dispose`. */
void mr_worker_cancel (GCancellable **slot);
