/* A datastore widens by itself, when its file needs it or its table has been widened. */
#pragma once

#include "run/load/mr-sessions.h"

/* Returns: (transfer full) (nullable): @project with wider types for the sources of @plan, if
 * @failure is about a value that does not fit and they can widen with nothing lost. */
MrProject *mr_widen (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                     const GError *failure);

/* Sets *@out_plan to the plan that it worked from, if it got that far, even when it fails. */
typedef gboolean (*MrAttemptFunc) (const MrProject *project, MrSessions *sessions, gpointer data,
                                   MrPlan **out_plan, GError **error);

/* Calls @attempt with new sessions. If a value does not fit, and the types of what it reads
 * can widen with nothing lost, calls it again with a project that has them; on success, that
 * project replaces *@project. */
gboolean mr_with_widening (MrProject **project, MrAttemptFunc attempt, gpointer data,
                           const MrRunOptions *options, GCancellable *cancellable, GError **error);
