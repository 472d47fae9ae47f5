/* The run of a mapping as OpenLineage events. */
#pragma once

#include "model/mr-project.h"
#include "run/mr-report.h"

/* What all events of one run have in common. */
typedef struct _MrRunStory MrRunStory;

/* @report names a mapping of @project. It opens no connection. */
MrRunStory *mr_run_story_new (const MrProject *project, const MrReport *report);
void mr_run_story_free (MrRunStory *self);

/* Returns: (transfer full): an event of @type, as one line of JSON. @counts and @error may be NULL.
 */
char *mr_run_story_tell (const MrRunStory *self, const char *type, const MrCounts *counts,
                         const char *error);
