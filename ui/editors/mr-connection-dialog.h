/* Adds a connection. */
#pragma once

#include "common/mr-document.h"

void mr_connection_dialog_present (GtkWidget *parent, MrDocument *document);
