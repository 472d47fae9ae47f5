/* Evaluating conditions, and delivering their actions. Calls block. Any number of threads and
 * processes may make them at once. */
#pragma once

#include "run/alerts/mr-alert-store.h"

/* All borrowed. The notice callback of @options hears of each row that is raised or cleared, and of
 * each delivery. */
typedef struct
{
  const MrProject *project;
  const char *state; /* from mr_state_folder_dup() */
  const MrRunOptions *options;
  GCancellable *cancellable; /* (nullable) */
} MrAlerts;

/* mr_condition_find(), which also queues actions for the rows that came or went since the last
 * time. A condition that fails stays as it was. */
GPtrArray *mr_alerts_evaluate (const MrAlerts *self, const MrObject *condition,
                               const GPtrArray *jobs, GError **error);
/* Tries what is queued for @action and due, or with @eagerly, also what waits out its back-off. The
 * error is that of the first that failed. */
gboolean mr_alerts_deliver (const MrAlerts *self, const char *action, gboolean eagerly,
                            GError **error);
/* Calls the action @name by hand on @row, from mr_row_new(). A call that fails stays queued.
 */
gboolean mr_alerts_invoke (const MrAlerts *self, const char *name, GVariant *row, GError **error);
