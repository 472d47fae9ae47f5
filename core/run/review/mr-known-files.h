/* The versions of an export's files that a repository last wrote to or imported from each folder,
 * as digests in a file beside it. Any other may hold work that exists nowhere else. */
#pragma once

#include "store/mr-export.h"

/* Says that @repository holds all that the @files of @folder (nullable) do. A failure is ignored,
 * as it only makes the next export more careful. */
void mr_known_files_note (const char *repository, const char *folder, GHashTable *files);
/* Fails if an export of @project would overwrite or remove an unknown version in @folder. */
gboolean mr_known_files_check (const char *repository, const MrProject *project, const char *folder,
                               GError **error);
/* If the files @coming would replace an unknown version in @project, exports that to a new folder
 * beside @repository, and says so in @out_notice. */
gboolean mr_known_files_keep (const char *repository, const MrProject *project, GHashTable *coming,
                              char **out_notice, GError **error);
/* Returns: (transfer full): the objects that @repository last wrote to or imported from @folder, as
 * far as @project or the @files there still have them unchanged. */
MrProject *mr_known_files_recall (const char *repository, const MrProject *project,
                                  const char *folder, GHashTable *files);
void mr_known_files_forget (const char *repository);
