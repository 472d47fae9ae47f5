/* The query of a variable: typed with completion, tried, and saved. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_QUERY_GROUP (mr_query_group_get_type ())
G_DECLARE_FINAL_TYPE (MrQueryGroup, mr_query_group, MR, QUERY_GROUP, AdwPreferencesGroup)

/* It must lie within @page. */
GtkWidget *mr_query_group_new (MrPage *page);
