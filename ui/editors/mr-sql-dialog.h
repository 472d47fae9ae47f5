/* A new mapping from a SELECT. */
#pragma once

#include "common/mr-document.h"

#include <adwaita.h>

void mr_sql_dialog_present (GtkWidget *parent, MrDocument *document);
