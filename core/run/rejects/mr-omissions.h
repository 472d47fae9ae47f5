/* Takes the unreadable rows of files where no target keeps them, as in a query, so that the user
 * hears of what the result lacks. Private to core/run. */
#pragma once

#include "drivers/mr-reject.h"
#include "run/load/mr-sessions.h"

typedef struct
{
  MrRejectSink sink;
  char *message; /* (nullable): about the first, until it is told */
} MrOmissions;

void mr_omissions_init (MrOmissions *self);
/* Gives notice of those that @sessions have met since the last call. */
void mr_omissions_tell (MrSessions *sessions);
