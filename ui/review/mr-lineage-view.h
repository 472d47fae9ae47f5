/* Where a datastore or one of its columns comes from, and what it feeds. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_LINEAGE_VIEW (mr_lineage_view_get_type ())
G_DECLARE_FINAL_TYPE (MrLineageView, mr_lineage_view, MR, LINEAGE_VIEW, GtkBox)

/* It must lie in @page, which shows a datastore. */
GtkWidget *mr_lineage_view_new (MrPage *page);
/* Turns the MrLineageView @view to the column at that index, or with -1 to the whole datastore. */
void mr_lineage_view_reveal (GtkWidget *view, int column);
/* Opens the view of @datastore, at @column (nullable). */
void mr_lineage_show (MrDocument *document, const char *datastore, const char *column);
