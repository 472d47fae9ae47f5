/* The versions of a design that can be offered in a list, and their comparison. Calls block. */
#pragma once

#include "run/review/mr-review.h"

typedef enum
{
  MR_VERSION_PRESENT,
  MR_VERSION_FOLDER,
  MR_VERSION_COMMIT,
  MR_VERSION_RELEASE,
} MrVersionKind;

typedef struct
{
  MrVersionKind kind;
  char *id;     /* a path, a commit's hash, or "" for the present */
  char *folder; /* (nullable): the export that a commit changed */
  char *label;
} MrKnownVersion;

/* @path is that of the repository or export which holds @project. Returns: (transfer full):
 * MrKnownVersion: the present, then the others, the likeliest to be compared with first. */
GPtrArray *mr_known_versions_list (const char *path, const MrProject *project);
/* Returns: the place of @id (nullable) among @versions, or else @fallback. */
guint mr_known_versions_find (const GPtrArray *versions, const char *id, guint fallback);
/* Beside a release, only what that release's mapping or workflow uses of the other counts. */
MrReview *mr_known_versions_compare (const MrProject *present, const MrKnownVersion *before,
                                     const MrKnownVersion *after, const MrRunOptions *options,
                                     GError **error);
