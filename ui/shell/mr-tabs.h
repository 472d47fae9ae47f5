/* The open pages. Its signal `switched` says that another is in front. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_TABS (mr_tabs_get_type ())
G_DECLARE_FINAL_TYPE (MrTabs, mr_tabs, MR, TABS, GtkBox)

/* It answers the document's `show`. */
GtkWidget *mr_tabs_new (MrDocument *document);
/* Returns: (nullable): the page in front, if that shows an object. */
MrPage *mr_tabs_get_page (MrTabs *self);
void mr_tabs_show_history (MrTabs *self);
void mr_tabs_show_journals (MrTabs *self);
void mr_tabs_show_agent (MrTabs *self);
/* @view is as for mr_review_panel_show(). */
void mr_tabs_show_review (MrTabs *self, const char *view);
void mr_tabs_show_query (MrTabs *self);
void mr_tabs_show_usage (MrTabs *self);
void mr_tabs_close_current (MrTabs *self);
