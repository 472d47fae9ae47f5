/* The actions that add to the repository, and export and import it. */
#pragma once

#include "common/mr-document.h"

/* Adds them to @map, and keeps them enabled as @document allows. Their dialogs belong to @parent,
 * which they live as long as. */
void mr_document_actions_add (GActionMap *map, GtkWidget *parent, MrDocument *document);
