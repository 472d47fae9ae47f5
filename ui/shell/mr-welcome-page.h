/* A window's content until it holds a repository. It acts through the window's actions. */
#pragma once

#include "common/mr-ui.h"

#define MR_TYPE_WELCOME_PAGE (mr_welcome_page_get_type ())
G_DECLARE_FINAL_TYPE (MrWelcomePage, mr_welcome_page, MR, WELCOME_PAGE, GtkBox)

/* While @busy it shows only a spinner; afterwards, @error (nullable) above its buttons. */
void mr_welcome_page_set_state (MrWelcomePage *self, gboolean busy, const GError *error);
