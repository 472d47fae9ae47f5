/* The rejects of a target: to search, export, discard and restore. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_REJECTS_VIEW (mr_rejects_view_get_type ())
G_DECLARE_FINAL_TYPE (MrRejectsView, mr_rejects_view, MR, REJECTS_VIEW, GtkBox)

/* It must lie within @page. */
GtkWidget *mr_rejects_view_new (MrPage *page);
