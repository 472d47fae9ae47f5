/* The running of one workflow from the designer. It belongs to the document, so it outlives its
 * tab. The document's `activity` tells of each start and end. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_WORKFLOW_RUNNER (mr_workflow_runner_get_type ())
G_DECLARE_FINAL_TYPE (MrWorkflowRunner, mr_workflow_runner, MR, WORKFLOW_RUNNER, GObject)

/* Returns: (transfer none). It follows renames. */
MrWorkflowRunner *mr_workflow_runner_get (MrDocument *document, const char *name);

/* Does nothing while it runs. */
void mr_workflow_runner_start (MrWorkflowRunner *self, gboolean resume);
void mr_workflow_runner_stop (MrWorkflowRunner *self);
gboolean mr_workflow_runner_is_running (MrWorkflowRunner *self);
/* Returns: (nullable): its last run that has ended, for a document without a history. */
const MrReport *mr_workflow_runner_get_report (MrWorkflowRunner *self);
