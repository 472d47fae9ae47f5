/* The file of a link: the folder, and each object as it was when both sides last had it alike. */
#pragma once

#include "store/mr-export.h"

/* Both return (transfer full). Without a link, the objects are NULL and @out_folder is not set. */
GVariant *mr_link_read_record (const char *repository, char **out_folder);
MrProject *mr_link_unpack_base (GVariant *objects);
gboolean mr_link_write_record (const char *repository, const char *folder, const MrProject *base,
                               GError **error);

/* Says that @repository and @folder both hold @project now, which matters if they are linked. */
gboolean mr_link_note_alike (const char *repository, const char *folder, const MrProject *project,
                             GError **error);
/* Exports @project, that of @repository. Without @force, a @folder with changes of its own is
 * refused. */
gboolean mr_link_export (const char *repository, const MrProject *project, const char *folder,
                         gboolean force, MrExportCounts *out_counts, GError **error);
