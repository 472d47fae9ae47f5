/* The datastores millrace.mappings and millrace.runs, through which conditions see the runs. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"

#define MR_RUN_TABLES_MAX_RUNS 10000

/* Returns: (transfer full): @project with those datastores, in a database at @path. A connection of
 * the user's that is named millrace hides them. */
MrProject *mr_run_tables_declare (const MrProject *project, const char *path);
/* Makes that database, with those of the two that are among @sources (names of datastores).
 * @jobs (nullable) has an agent's MrJobStatus, which knows more than the @history (nullable). */
gboolean mr_run_tables_fill (const MrProject *project, const char *path, const GPtrArray *sources,
                             const char *context, const char *history, const GPtrArray *jobs,
                             GError **error);
/* Returns: (transfer full): the mappings of @jobs (nullable) whose state this agent cannot know:
 * another runs them, or may have until now. */
GStrv mr_run_tables_list_unknown (const char *context, const char *history, const GPtrArray *jobs);
/* Whether each row of @query is about the state of the mapping that it names first. */
gboolean mr_run_tables_is_by_mapping (const char *query);
