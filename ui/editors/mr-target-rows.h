/* The integrate module of one target, and its options. */
#pragma once

#include "common/mr-document.h"
#include "km/mr-module.h"

#define MR_TYPE_TARGET_ROWS (mr_target_rows_get_type ())
G_DECLARE_FINAL_TYPE (MrTargetRows, mr_target_rows, MR, TARGET_ROWS, AdwBin)

GtkWidget *mr_target_rows_new (MrDocument *document);
void mr_target_rows_show (MrTargetRows *self, const char *mapping, const MrComponent *target);

/* Returns: (transfer full): the names of the modules of @kind. Those that capture must serve
 * @strategy. */
GStrv mr_list_module_names (const MrProject *project, MrModuleKind kind, MrStrategy strategy);
