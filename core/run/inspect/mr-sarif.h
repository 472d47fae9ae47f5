/* Problems as SARIF 2.1.0, for tools that mark them in a pull request. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): @problems (MrProblem), each with its file and line in the export
 * @folder. With NULL, they are where an export of @project would have them. */
char *mr_problems_to_sarif (const GPtrArray *problems, const MrProject *project,
                            const char *folder);
/* The same for the @error with which the design at @path (nullable) could not be checked at all. */
char *mr_error_to_sarif (const GError *error, const char *path);
