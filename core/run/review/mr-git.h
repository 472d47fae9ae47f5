/* Working with the git program, which is given a vector of arguments and no shell. Calls block. */
#pragma once

#include "run/review/mr-merge.h"

/* Returns: (transfer full): the files of an export as they are in @revision, as for
 * mr_project_from_files(); and in @out_folder (transfer full) where that export is in the working
 * tree. @revision may be REVISION:FOLDER. Otherwise the export is the one at @folder, or if that is
 * NULL the only one in the revision. */
GHashTable *mr_git_read_export (const char *revision, const char *folder, char **out_folder,
                                GError **error);
/* Returns: (transfer full) (nullable): the file at the absolute @path, as it is in a @revision that
 * has been read so. */
GBytes *mr_git_read_file (const char *revision, const char *path);
/* Returns: (transfer full): the latest commits that changed @folder, each as "HASH SUBJECT". */
GStrv mr_git_list_commits (const char *folder, guint limit, GError **error);

/* Makes git compare and merge the files of the export @folder with the runner at @program. */
gboolean mr_git_set_up (const char *folder, const char *program, GError **error);
/* Returns: (transfer full): how the file @path differs between @old_file and @new_file, in words;
 * or by line if one cannot be read as an object. An empty file is one that is not there. */
char *mr_git_describe (const char *path, const char *old_file, const char *new_file,
                       GError **error);
/* Leaves the merge of the three files in @our_file, as mr_merge_files() makes it. Where it fails,
 * that file holds conflict markers too. */
gboolean mr_git_merge (const char *path, const char *base_file, const char *our_file,
                       const char *their_file, GPtrArray *conflicts, GPtrArray *notes,
                       GError **error);
