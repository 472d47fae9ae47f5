/* Connects to dropped databases, files and folders (GFile), and reads their datastores in. */
#pragma once

#include "common/mr-document.h"

void mr_add_dropped_files (GtkWidget *parent, MrDocument *document, GSList *files);
