/* What is wrong in the repository, kept up to date off the main thread. Its signal `changed`
 * follows each new list. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_PROBLEMS_PANEL (mr_problems_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrProblemsPanel, mr_problems_panel, MR, PROBLEMS_PANEL, GtkBox)

GtkWidget *mr_problems_panel_new (MrDocument *document);
/* Looks at the sources too, as `millrace check` does. That list stands until the next change. */
void mr_problems_panel_check (MrProblemsPanel *self);
guint mr_problems_panel_count (MrProblemsPanel *self, gboolean warnings);
