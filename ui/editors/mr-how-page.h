/* How a mapping is loaded: its strategy and modules, beside the plan that they give. */
#pragma once

#include "common/mr-document.h"

#include <adwaita.h>

#define MR_TYPE_HOW_PAGE (mr_how_page_get_type ())
G_DECLARE_FINAL_TYPE (MrHowPage, mr_how_page, MR, HOW_PAGE, AdwBin)

/* It does no work while it is hidden. */
GtkWidget *mr_how_page_new (MrDocument *document);
void mr_how_page_set_mapping (MrHowPage *self, const char *name);
