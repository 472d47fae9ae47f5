/* The tree of an XML schema, in which paths are ticked. Signal: changed (). */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_PATH_PICKER (mr_path_picker_get_type ())
G_DECLARE_FINAL_TYPE (MrPathPicker, mr_path_picker, MR, PATH_PICKER, AdwBin)

/* Compiles @schema, which may be "", in the background. */
void mr_path_picker_open (MrPathPicker *self, const MrProject *project, const char *schema);
/* Whether a schema is shown. */
gboolean mr_path_picker_is_ready (MrPathPicker *self);

void mr_path_picker_set_picks (MrPathPicker *self, const char *const *paths);
/* Returns: (transfer full) */
GStrv mr_path_picker_dup_picks (MrPathPicker *self);
