/* Variables whose values come from queries. Private to core/run. */
#pragma once

#include "run/load/mr-sessions.h"

/* Returns: (transfer container): the MrVariable with a query that @plan uses, unless @options give
 * them values. */
GPtrArray *mr_variables_list_queried (const MrProject *project, const MrPlan *plan,
                                      const MrRunOptions *options);
/* Runs the query of @variable, and binds its value in @sessions. Returns: (transfer none): that. */
const MrValue *mr_variable_fetch (const MrProject *project, const MrVariable *variable,
                                  MrSessions *sessions, GError **error);
/* The same for each that @plan uses. */
gboolean mr_variables_fetch_all (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                                 GError **error);
/* Whether the query of @variable, if it has one, type-checks. */
gboolean mr_variable_check (const MrProject *project, const MrVariable *variable, GError **error);
