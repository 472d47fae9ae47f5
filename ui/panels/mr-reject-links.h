/* Buttons that lead from a run's count of rejects to the rejects themselves. */
#pragma once

#include "common/mr-document.h"

/* Gives @box a button for each target of @mappings (MrMapping) that can have some, and shows it.
 * With NULL @mappings, it is hidden. @document must outlive @box. */
void mr_reject_links_fill (GtkBox *box, MrDocument *document, const GPtrArray *mappings);
