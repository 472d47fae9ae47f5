/* The keyboard shortcuts of a window. mr-shortcuts.ui lists them for the user. */
#pragma once

#include "common/mr-document.h"

void mr_keys_add (GtkWindow *window);
/* Has Ctrl+Z undo the edits of @document, wherever the focus is, once there is no typing to undo.
 */
void mr_keys_add_undo (GtkWindow *window, MrDocument *document);
