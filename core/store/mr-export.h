/* A project as a folder of XML files, for review and version control. */
#pragma once

#include "model/mr-project.h"

typedef struct
{
  guint written, unchanged, removed; /* files */
} MrExportCounts;

/* Writes the files that differ, and removes those of objects that are gone. @folder must be
 * missing, empty or an export. @out_counts may be NULL. */
gboolean mr_project_to_export (const MrProject *project, const char *folder,
                               MrExportCounts *out_counts, GError **error);
/* Relative paths in the project's URLs count from the folder that contains @folder. */
MrProject *mr_project_from_export (const char *folder, GError **error);
/* Whether @folder looks like an export, which may still be damaged. */
gboolean mr_export_exists (const char *folder);
