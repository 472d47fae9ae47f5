/* A version of a design, wherever it is kept. */
#pragma once

#include "model/mr-project.h"

/* Returns: (transfer full): the design at @name: a repository, an exported folder, or else a git
 * revision, as for mr_git_read_export() with @folder (nullable). @out_marks gets those of
 * mr_schema_marks_new(). It blocks. */
MrProject *mr_version_load (const char *name, const char *folder, GHashTable **out_marks,
                            GError **error);
/* The same for what can only be a revision. */
MrProject *mr_version_load_revision (const char *revision, const char *folder,
                                     GHashTable **out_marks, GError **error);
