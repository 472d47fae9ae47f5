/* What shows while no tab is open: the steps from an empty repository to a loaded table. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_START_PAGE (mr_start_page_get_type ())
G_DECLARE_FINAL_TYPE (MrStartPage, mr_start_page, MR, START_PAGE, AdwBin)

GtkWidget *mr_start_page_new (MrDocument *document);
