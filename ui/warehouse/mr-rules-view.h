/* The rules of a datastore, and the rows that break them as it stands. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_RULES_VIEW (mr_rules_view_get_type ())
G_DECLARE_FINAL_TYPE (MrRulesView, mr_rules_view, MR, RULES_VIEW, AdwBin)

/* It must lie within @page. */
GtkWidget *mr_rules_view_new (MrPage *page);
