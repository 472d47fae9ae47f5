/* Asks for a range of days, and loads it. Closing the dialog stops that after the last whole chunk.
 */
#pragma once

#include "common/mr-document.h"

/* @since (nullable) is that of the mapping's target. */
void mr_backfill_dialog_present (GtkWidget *parent, MrDocument *document, const char *mapping,
                                 const char *since);
