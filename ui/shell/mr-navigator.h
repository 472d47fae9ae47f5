/* The searchable list of everything in the repository. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_NAVIGATOR (mr_navigator_get_type ())
G_DECLARE_FINAL_TYPE (MrNavigator, mr_navigator, MR, NAVIGATOR, GtkWidget)

GtkWidget *mr_navigator_pane_new (MrDocument *document);
void mr_navigator_focus_search (MrNavigator *self);
/* Tells it which page (nullable) is in front: its row is selected, and datastores are added to it.
 */
void mr_navigator_set_page (MrNavigator *self, MrPage *page);
