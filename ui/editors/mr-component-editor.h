/* The side pane of a mapping: the editor of the selected component. It scrolls by itself. */
#pragma once

#include "common/mr-document.h"

#include <adwaita.h>

#define MR_TYPE_COMPONENT_EDITOR (mr_component_editor_get_type ())
G_DECLARE_FINAL_TYPE (MrComponentEditor, mr_component_editor, MR, COMPONENT_EDITOR, AdwBin)

/* The signal "component-renamed" (old name, new name) follows a rename made in the pane. */
GtkWidget *mr_component_editor_new (MrDocument *document);
/* A NULL @component shows the mapping's own properties. */
void mr_component_editor_show (MrComponentEditor *self, const char *mapping, const char *component);
/* Opens the item at that index and moves the focus to it; with -1, to the first fault or field. */
void mr_component_editor_focus_item (MrComponentEditor *self, int item);
