/* The releases of a project, in the folder “releases” of its @home. NAME@VERSION.release never
 * changes, and NAME.release is a copy of the current one, for schedulers and agents to run. */
#pragma once

#include "run/release/mr-release.h"

typedef struct
{
  char *name, *version, *path;
  char *checksum; /* NULL if it cannot be opened… */
  char *error;    /* …for this reason */
  gboolean is_current;
} MrReleaseEntry;

void mr_release_entry_free (MrReleaseEntry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReleaseEntry, mr_release_entry_free)

/* Returns: (transfer full): an MrReleaseEntry for each of @name (NULL: any), by name and version.
 */
GPtrArray *mr_releases_list (const char *home, const char *name);
/* Freezes @name, which must be free of errors, and makes that current unless @hold. Without a
 * @version it takes the next number, or is the newest release again if nothing has changed. */
MrReleaseEntry *mr_releases_add (const MrProject *project, const char *name, const char *version,
                                 gboolean hold, GError **error);
/* Makes @version current, or with NULL the last before the current one that was neither held nor
 * rolled back from. */
MrReleaseEntry *mr_releases_switch (const char *home, const char *name, const char *version,
                                    GError **error);
