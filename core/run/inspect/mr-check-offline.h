/* The part of mr_check() that needs no connection, as in CI. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): every MrProblem of the mappings and workflows in @names (NULL: all)
 * that the design alone shows. @context may be NULL. */
GPtrArray *mr_check_offline (const MrProject *project, const char *const *names,
                             const char *context, GError **error);

/* The rest is what mr_check() shares with it. */

/* Adds the problems of the schedules, services and shared targets of @mappings; with @whole, also
 * those of workflows' schedules, variables, controls, actions and conditions. */
void mr_check_surroundings (const MrProject *project, const GPtrArray *mappings, gboolean whole,
                            GPtrArray *problems);
/* Returns: (transfer full): an index of the targets of all mappings. It borrows from @project. */
GHashTable *mr_writers_new (const MrProject *project);
/* Returns: (nullable): NULL if no mapping fills @datastore. */
const GArray *mr_writers_find (GHashTable *writers, const char *datastore);
gboolean mr_writers_any_in_group (GHashTable *writers, const char *datastore, const char *group);
