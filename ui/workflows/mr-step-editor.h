/* The settings of one step of a workflow. */
#pragma once

#include "common/mr-page.h"
#include "model/mr-workflow.h"

#define MR_TYPE_STEP_EDITOR (mr_step_editor_get_type ())
G_DECLARE_FINAL_TYPE (MrStepEditor, mr_step_editor, MR, STEP_EDITOR, GtkBox)

/* @page shows the workflow, and holds the editor. */
GtkWidget *mr_step_editor_new (MrPage *page);
/* Saves what is being typed. Call it before showing another step. */
void mr_step_editor_flush (MrStepEditor *self);
void mr_step_editor_show (MrStepEditor *self, const MrWorkflowStep *step);
