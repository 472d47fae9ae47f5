/* A datastore: its columns, its rows and their profile. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_DATASTORE_PAGE (mr_datastore_page_get_type ())
G_DECLARE_FINAL_TYPE (MrDatastorePage, mr_datastore_page, MR, DATASTORE_PAGE, MrPage)

MrPage *mr_datastore_page_new (MrDocument *document, const char *name);
