/* The journals of every connection in the present context, and the starting and stopping of
 * capture.
 */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_JOURNALS_PANEL (mr_journals_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrJournalsPanel, mr_journals_panel, MR, JOURNALS_PANEL, AdwBin)

GtkWidget *mr_journals_panel_new (MrDocument *document);
