/* One attempt at an action. mr-alerts.h keeps and retries them. */
#pragma once

#include "model/mr-alert.h"
#include "run/alerts/mr-row.h"
#include "run/mr-run.h"

typedef struct
{
  const char *id; /* the idempotency key: a UUID that is the same in each attempt */
  GVariant *row;
  const char *condition; /* (nullable) */
  const char *event;     /* "raised", "cleared", or (nullable) "invoked" */
  gint64 time;           /* of the event, in microseconds since 1970; 0: now */
} MrCall;

/* Blocks, for no longer than its time-out. The error names the action and holds no secret. It is
 * MR_ERROR_TRANSIENT where any other call would fail as well. */
gboolean mr_action_perform (const MrProject *project, const MrObject *action, const MrCall *call,
                            const MrRunOptions *options, GCancellable *cancellable, GError **error);

/* Whether @action is complete, and names only what exists. If @row is not NULL, that must also have
 * all the parameters that it uses. Does no I/O. */
gboolean mr_action_check (const MrProject *project, const MrObject *action, GVariant *row,
                          GError **error);
