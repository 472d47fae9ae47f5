/* A static site of a whole project. The same design always gives the same bytes. */
#pragma once

#include "model/mr-project.h"
#include "store/mr-export.h"

/* Writes it to @folder, which must be new, empty, or an earlier site. Of what is there, only the
 * files of that site are replaced or removed. @title names the project. */
gboolean mr_site_write (const MrProject *project, const char *title, const char *folder,
                        MrExportCounts *out_counts, GError **error);
