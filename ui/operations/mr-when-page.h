/* The When view of a mapping: its schedule, beside its freshness goal and the advice for that. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_WHEN_PAGE (mr_when_page_get_type ())
G_DECLARE_FINAL_TYPE (MrWhenPage, mr_when_page, MR, WHEN_PAGE, AdwBin)

/* @page shows the mapping, and holds the view. */
GtkWidget *mr_when_page_new (MrPage *page);
