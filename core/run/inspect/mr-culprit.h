/* Finding the source row that made a load fail, by bisection. Private to core/run. */
#pragma once

#include "run/load/mr-sessions.h"

typedef struct _MrCulprit MrCulprit;

/* Runs the rest of a cycle, calling mr_culprit_thin() for each feed once it has been captured. */
typedef gboolean (*MrReplayFunc) (MrCulprit *culprit, gpointer data, GError **error);

/* Replays the captured changes under a savepoint, with ever fewer of them, and adds to the message
 * of @failure the row that brings it about, if one does. */
void mr_culprit_blame_change (const MrPlan *plan, MrSessions *sessions, MrReplayFunc replay,
                              gpointer data, GError *failure);
/* Removes the changes of @feed that this replay leaves out. */
gboolean mr_culprit_thin (MrCulprit *self, const MrFeed *feed, GError **error);

/* The same for a load that read its sources whole, with queries over ever fewer of their rows. It
 * writes nothing, and gives up after some seconds. */
void mr_culprit_blame_row (const MrProject *project, const GPtrArray *mappings,
                           const MrRunOptions *options, GCancellable *cancellable, GError *failure);
