/* The rows of a cross-reference, as a grid of entries. Each change is written at once. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_CROSS_REFERENCE_VIEW (mr_cross_reference_view_get_type ())
G_DECLARE_FINAL_TYPE (MrCrossReferenceView, mr_cross_reference_view, MR, CROSS_REFERENCE_VIEW,
                      GtkBox)

/* It must lie within @page. */
GtkWidget *mr_cross_reference_view_new (MrPage *page);
