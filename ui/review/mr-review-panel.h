/* The tab with the changes, the linked folder, all tests and the releases. */
#pragma once

#include "common/mr-document.h"

GtkWidget *mr_review_panel_new (MrDocument *document);
/* @view is changes, link, tests or releases. */
void mr_review_panel_show (GtkWidget *panel, const char *view);
