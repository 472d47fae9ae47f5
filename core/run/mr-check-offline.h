/* The part of mr_check() that needs no connection, as in CI. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): every MrProblem of the mappings and workflows in @names (NULL: all)
 * that the design alone shows. @context may be NULL. */
GPtrArray *mr_check_offline (const MrProject *project, const char *const *names,
                             const char *context, GError **error);
