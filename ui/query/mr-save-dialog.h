/* Saving a query as a mapping. */
#pragma once

#include "common/mr-document.h"
#include "run/query/mr-asking.h"

void mr_save_dialog_present (GtkWidget *parent, MrDocument *document, MrAsking *asking);
