/* Where a repository was last exported to, which the file NAME.millrace-export says. */
#pragma once

#include <glib.h>

/* An export is sound without this note, so a failure is passed over. */
void mr_last_export_note (const char *repository, const char *folder);
/* Returns: (transfer full) (nullable): absolute; NULL if there is no export there any more. */
char *mr_last_export_dup_folder (const char *repository);
