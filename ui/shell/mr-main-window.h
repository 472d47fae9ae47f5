/* A window: the welcome page, until it holds a repository. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_MAIN_WINDOW (mr_main_window_get_type ())
G_DECLARE_FINAL_TYPE (MrMainWindow, mr_main_window, MR, MAIN_WINDOW, AdwApplicationWindow)

MrMainWindow *mr_main_window_new (GtkApplication *application);
/* Opens a repository or an exported folder, and then the page of @object (nullable), which is a
 * mapping's name or any path that the command line takes. A failure shows in the window. */
void mr_main_window_open (MrMainWindow *self, const char *path, const char *object);
