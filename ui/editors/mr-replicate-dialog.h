/* Makes a mapping for each of many tables at once. */
#pragma once

#include "common/mr-document.h"

void mr_replicate_dialog_present (GtkWidget *parent, MrDocument *document);
