/* An agent's log: a file of JSON lines for each day in UTC. Several agents may share the folder. */
#pragma once

#include "run/agent/mr-agent.h"

/* Past this size, the day's file takes only warnings and errors, and past the next, nothing. */
#define MR_LOG_QUIET_MB 24
#define MR_LOG_FULL_MB 32

typedef struct _MrEventLog MrEventLog;

MrEventLog *mr_event_log_new (const char *folder);
void mr_event_log_free (MrEventLog *self);

/* Fails only for the first of the events that cannot be written in a row. */
gboolean mr_event_log_write (MrEventLog *self, const MrEvent *event, GError **error);
/* Removes the files in @folder whose days ended before @moment. */
void mr_event_log_prune (const char *folder, gint64 moment);

/* Whether it is for people: no single cycle is, nor a run that found nothing in quick cycles. */
gboolean mr_event_is_notable (const MrEvent *self);
/* Returns: (transfer full): one line, with its end. */
char *mr_event_to_json (const MrEvent *self);
