/* The versions of an export's files that a repository has written or imported, as digests in a file
 * beside it. Any other may hold work that exists nowhere else. */
#pragma once

#include "store/mr-export.h"

/* Says that @repository holds all that the export @folder does. A failure is ignored, as it only
 * makes the next export more careful. */
void mr_known_files_note (const char *repository, const char *folder);
/* Fails if an export of @project would overwrite or remove an unknown version in @folder. */
gboolean mr_known_files_check (const char *repository, const MrProject *project, const char *folder,
                               GError **error);
