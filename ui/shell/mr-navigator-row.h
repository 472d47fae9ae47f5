/* One row of the navigator. It acts through the navigator's actions, which take its position. */
#pragma once

#include "common/mr-document.h"
#include "shell/mr-outline.h"

#define MR_TYPE_NAVIGATOR_ROW (mr_navigator_row_get_type ())
G_DECLARE_FINAL_TYPE (MrNavigatorRow, mr_navigator_row, MR, NAVIGATOR_ROW, GtkBox)

/* Returns: (transfer full): the factory of such rows, for a list of MrOutlineItem. */
GtkListItemFactory *mr_navigator_row_factory_new (MrDocument *document);
