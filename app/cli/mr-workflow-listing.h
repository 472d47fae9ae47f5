/* Workflows and their runs, as listings. Each returns (transfer full). */
#pragma once

#include "mr-listing.h"
#include "run/workflow/mr-workflows.h"

/* The settings of each step, or of @only (nullable). */
MrListing *mr_listing_new_for_steps (MrFormat format, const MrWorkflow *workflow,
                                     const MrWorkflowStep *only);
/* The steps in their order, with those of workflows within. */
MrListing *mr_listing_new_for_order (MrFormat format, const MrProject *project,
                                     const MrWorkflow *workflow, const char *context,
                                     GError **error);

#define MR_LISTING_OUTCOMES "step work status rows duration error"
/* Adds a row of those columns for each step of a workflow's run. */
void mr_listing_add_outcomes (MrListing *self, const MrReport *report);
