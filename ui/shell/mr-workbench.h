/* An open repository: the header bar, navigator, tabs and problems. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_WORKBENCH (mr_workbench_get_type ())
G_DECLARE_FINAL_TYPE (MrWorkbench, mr_workbench, MR, WORKBENCH, GtkBox)

GtkWidget *mr_workbench_new (MrDocument *document);
/* Returns: (transfer none): the actions that its window is to offer as doc.NAME. */
GActionGroup *mr_workbench_get_actions (MrWorkbench *self);
void mr_workbench_save_state (MrWorkbench *self);
