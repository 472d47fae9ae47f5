/* The linked folder, and its conflicts. */
#pragma once

#include "common/mr-document.h"

GtkWidget *mr_link_view_new (MrDocument *document);
/* Returns: a bar that shows while the folder is out of step. It starts the document's linker. */
GtkWidget *mr_link_bar_new (MrDocument *document);
