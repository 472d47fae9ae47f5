/* Two versions of the design, compared again after each edit. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_CHANGES_VIEW (mr_changes_view_get_type ())
G_DECLARE_FINAL_TYPE (MrChangesView, mr_changes_view, MR, CHANGES_VIEW, GtkBox)

GtkWidget *mr_changes_view_new (MrDocument *document);
/* Each is the id of an MrKnownVersion. */
void mr_changes_view_choose (MrChangesView *self, const char *before, const char *after);
