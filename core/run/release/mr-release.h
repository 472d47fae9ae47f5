/* A release: a mapping, load group or workflow, frozen in one file with all that it depends on. */
#pragma once

#include "model/mr-project.h"

#define MR_RELEASE_SUFFIX ".release"
#define MR_RELEASE_FOLDER "releases"
#define MR_RELEASE_MAX_MB 256

typedef struct
{
  char *name; /* of what it runs */
  char *version;
  char *checksum; /* SHA-256, in hex */
  MrProject *project;
  GHashTable *schemas; /* an absolute path -> GBytes, for mr_xsd_sources_pin() */
} MrRelease;

/* Returns: (transfer full): the part of @project that a run of @name can use, in any context and
 * under any strategy. @out_name gets @name as the project spells it. */
MrProject *mr_release_gather (const MrProject *project, const char *name, char **out_name,
                              GError **error);
/* Returns: (transfer full): the file for what mr_release_gather() gave. Equal designs give equal
 * bytes, wherever and whenever they are frozen. It fails if an XML schema cannot be read. */
GBytes *mr_release_freeze (const MrProject *content, const char *name, const char *version,
                           GError **error);

/* Whether @path is named as a release, or starts as one. */
gboolean mr_release_is_file (const char *path);
/* A file that is cut off or altered is MR_ERROR_DAMAGED. */
MrRelease *mr_release_open (const char *path, GError **error);
void mr_release_free (MrRelease *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrRelease, mr_release_free)

/* Returns: (transfer full): the folder from which the relative paths of the release @path count. It
 * is its own, or the one above if that is named MR_RELEASE_FOLDER. */
char *mr_release_dup_home (const char *path);
