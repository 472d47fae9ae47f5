/* XML schemas lie outside the design, so two versions can differ in them alone. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): each `schema` of @project -> a digest of its files, as they are in the
 * git @revision, or with NULL as they are now. One that cannot be read is left out. It blocks. */
GHashTable *mr_schema_marks_new (const MrProject *project, const char *revision);
/* The same for a release, which has its own @schemas. */
GHashTable *mr_schema_marks_new_frozen (const MrProject *project, GHashTable *schemas);
/* Returns: (transfer full): @project, to be compared and not run. A `schema` whose mark among
 * @marks differs from that among @others has it after its name. */
MrProject *mr_schema_marks_show (const MrProject *project, GHashTable *marks, GHashTable *others);
