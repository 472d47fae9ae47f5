/* The main menu, and the windows that only it leads to. */
#pragma once

#include "common/mr-ui.h"

/* Makes the menu's button the child of @place. */
void mr_main_menu_put (AdwBin *place);
void mr_main_menu_show_shortcuts (GtkWindow *parent);
void mr_main_menu_show_about (GtkWindow *parent);
