/* From names and patterns to the files of a folder. */
#pragma once

#include "drivers/mr-driver.h"

/* Returns: (transfer full): an MrDatastore, without columns, for each data file that @pattern
 * (NULL: any) matches, with or without its extension. */
GPtrArray *mr_folder_list (const MrLocation *location, const char *pattern, GError **error);
/* Returns: (transfer full): the paths of the files of @datastore, in name order; at least one. */
GPtrArray *mr_folder_find_sources (const char *folder, const MrDatastore *datastore,
                                   GError **error);
/* Returns: (transfer full): the path at which @datastore is written. */
char *mr_folder_find_target (const char *folder, const MrDatastore *datastore, GError **error);

/* Whether @path ends in @extension, or in that and .gz, in any letter case. */
gboolean mr_path_has_extension (const char *path, const char *extension);
gboolean mr_path_is_compressed (const char *path);
