/* The first rows at a component, read in the background and again after each edit. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_PREVIEW_PANEL (mr_preview_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrPreviewPanel, mr_preview_panel, MR, PREVIEW_PANEL, AdwBin)

GtkWidget *mr_preview_panel_new (MrDocument *document);
/* A NULL @component is the first target, or the output. Nothing is read while it is hidden. */
void mr_preview_panel_show (MrPreviewPanel *self, const char *mapping, const char *component);
/* Shows the rows of a datastore instead. */
void mr_preview_panel_show_datastore (MrPreviewPanel *self, const char *datastore);
