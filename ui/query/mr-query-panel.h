/* The tab in which a statement is typed and run. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_QUERY_PANEL (mr_query_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrQueryPanel, mr_query_panel, MR, QUERY_PANEL, GtkBox)

GtkWidget *mr_query_panel_new (MrDocument *document);
