/* The freshness goal of a mapping, and the ratings of its targets. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_QUALITY_VIEW (mr_quality_view_get_type ())
G_DECLARE_FINAL_TYPE (MrQualityView, mr_quality_view, MR, QUALITY_VIEW, AdwBin)

/* It must lie within @page. */
GtkWidget *mr_quality_view_new (MrPage *page);
