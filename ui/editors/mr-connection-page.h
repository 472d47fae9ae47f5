/* A connection: where it leads in each context, and its tables or files. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_CONNECTION_PAGE (mr_connection_page_get_type ())
G_DECLARE_FINAL_TYPE (MrConnectionPage, mr_connection_page, MR, CONNECTION_PAGE, MrPage)

MrPage *mr_connection_page_new (MrDocument *document, const char *name);
