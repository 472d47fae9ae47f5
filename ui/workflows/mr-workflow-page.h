/* A workflow: its drawing, the settings of a step or of the whole, and its runs. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_WORKFLOW_PAGE (mr_workflow_page_get_type ())
G_DECLARE_FINAL_TYPE (MrWorkflowPage, mr_workflow_page, MR, WORKFLOW_PAGE, MrPage)

MrPage *mr_workflow_page_new (MrDocument *document, const char *name);
