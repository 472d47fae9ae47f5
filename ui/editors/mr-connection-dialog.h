/* Adds a connection, or changes where one leads. */
#pragma once

#include "common/mr-document.h"

void mr_connection_dialog_present (GtkWidget *parent, MrDocument *document);
/* For the URL of @connection in the document's context. */
void mr_connection_dialog_present_for (GtkWidget *parent, MrDocument *document,
                                       const char *connection);
