/* When a load fetches its variables again. Private to core/run. */
#pragma once

#include "run/load/mr-sessions.h"

typedef struct
{
  GHashTable *values; /* (nullable): a parameter's name -> the MrValue that was last fetched */
  gint64 fetched;     /* when, on the monotonic clock */
  gboolean repeats;   /* some are fetched for each cycle */
} MrRefresher;

void mr_refresher_clear (MrRefresher *self);
/* Binds the variables of @plan for a cycle, having fetched those that are due. *@out_changed says
 * whether one of them has another value than in the last cycle. */
gboolean mr_refresher_bind (MrRefresher *self, const MrProject *project, const MrPlan *plan,
                            MrSessions *sessions, gboolean *out_changed, GError **error);
