/* Adds the rules, the rejects and a cross-reference's grid to the page of a datastore. */
#pragma once

#include "common/mr-page.h"

/* Call it after each change. Each view is made when it is first shown. */
void mr_datastore_views_update (MrPage *page, GtkStack *views);
/* Turns to @view (nullable). For the lineage, @item is a column or -1. */
void mr_datastore_views_reveal (GtkStack *views, const char *view, int item);
