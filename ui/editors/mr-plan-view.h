/* The steps that a mapping compiles to, planned in the background. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_PLAN_VIEW (mr_plan_view_get_type ())
G_DECLARE_FINAL_TYPE (MrPlanView, mr_plan_view, MR, PLAN_VIEW, GtkBox)

/* Shows the plan of @mapping in @project; with a @module, only the steps that it wrote. The signal
 * "planned" then passes the GError, or NULL. */
void mr_plan_view_plan (MrPlanView *self, const MrProject *project, const char *mapping,
                        const char *context, const char *module);
/* Shows why there is no plan. */
void mr_plan_view_show_status (MrPlanView *self, const char *title, const char *reason);
