/* A project as a folder of XML files, for review and version control. */
#pragma once

#include "model/mr-project.h"

#define MR_EXPORT_ROOT_FILE "millrace.xml"

typedef struct
{
  guint written, unchanged, removed; /* files */
} MrExportCounts;

/* Writes the files that differ, and removes those of objects that are gone. @folder must be
 * missing, empty or an export. @out_counts may be NULL. */
gboolean mr_project_to_export (const MrProject *project, const char *folder,
                               MrExportCounts *out_counts, GError **error);
/* Returns: (transfer full): the files within @export that this would overwrite or remove. */
GPtrArray *mr_export_list_replaced (const MrProject *project, const char *export);
/* Relative paths in the project's URLs count from the folder that contains @folder. */
MrProject *mr_project_from_export (const char *folder, GError **error);
/* Whether @folder looks like an export, which may still be damaged. */
gboolean mr_export_exists (const char *folder);
/* Returns: (transfer full): the folder from which the relative paths of the export @folder count.
 */
char *mr_export_dup_home (const char *folder);

/* An export in memory: a path within it -> GBytes, which have a NUL after their end. */
GHashTable *mr_export_files_new (void);
void mr_export_files_add (GHashTable *files, const char *path, const char *text, gsize length);
/* Returns: (transfer full): the files of @folder. One that is no export has none. */
GHashTable *mr_export_read_files (const char *folder, GError **error);
/* Returns: (transfer full): the files that an export of @project has. */
GHashTable *mr_project_to_files (const MrProject *project);
/* @origin names the export in errors, and relative paths count from @home. */
MrProject *mr_project_from_files (GHashTable *files, const char *origin, const char *home,
                                  GError **error);
/* Whether an export keeps an object at @path, such as mappings/sales.xml, or else its layout. */
gboolean mr_export_classify (const char *path, MrObjectKind *out_kind, gboolean *out_is_layout);
/* Returns: (transfer full): the object whose file is @path. */
gpointer mr_export_parse_object (MrObjectKind kind, const char *path, const char *text,
                                 gsize length, GError **error);
