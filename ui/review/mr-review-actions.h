/* What menus and other pages start. */
#pragma once

#include "common/mr-document.h"

/* Asks for a folder, and writes the project's documentation there. */
void mr_site_ask (GtkWidget *parent, MrDocument *document);
/* Asks for a name and a size, makes a test from the sources of @mapping, and opens it. */
void mr_test_ask (GtkWidget *parent, MrDocument *document, const char *mapping);
