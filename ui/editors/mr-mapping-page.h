/* The tab of a mapping: its drawing, its SQL, how it is loaded, and its runs. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_MAPPING_PAGE (mr_mapping_page_get_type ())
G_DECLARE_FINAL_TYPE (MrMappingPage, mr_mapping_page, MR, MAPPING_PAGE, MrPage)

MrPage *mr_mapping_page_new (MrDocument *document, const char *name);
