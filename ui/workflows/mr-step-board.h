/* The drawing of a workflow, to be put in a GtkViewport. Each gesture applies one edit.
 *
 * Signal: selected (), when the user has chosen another step or none. */
#pragma once

#include "common/mr-page.h"
#include "model/mr-workflow.h"

#define MR_TYPE_STEP_BOARD (mr_step_board_get_type ())
G_DECLARE_FINAL_TYPE (MrStepBoard, mr_step_board, MR, STEP_BOARD, GtkWidget)

/* Draws the workflow of @page, which holds @self, with the states in @report (nullable) and the
 * MrProblem in @problems. */
void mr_step_board_show (MrStepBoard *self, MrPage *page, const MrReport *report,
                         const GPtrArray *problems);

/* Returns: (nullable): the name of the selected step. */
const char *mr_step_board_get_selected (MrStepBoard *self);
/* Gives the step @name the focus as well. NULL selects nothing. */
void mr_step_board_select (MrStepBoard *self, const char *name);

/* Adds a step after the selected one, or else at the end. */
void mr_step_board_add (MrStepBoard *self, MrWorkKind kind);
/* Removes the selected step or link. */
void mr_step_board_remove (MrStepBoard *self);
void mr_step_board_arrange (MrStepBoard *self);
void mr_step_board_zoom_by (MrStepBoard *self, double factor);
void mr_step_board_fit (MrStepBoard *self);

/* Returns: (nullable): the last try of the step @name in @report, which may be NULL. */
const MrStepReport *mr_report_find_last_try (const MrReport *report, const char *name);
/* Returns: (nullable): the first message in @problems about that step of @workflow. */
const char *mr_problems_find_for_step (const GPtrArray *problems, const char *workflow,
                                       const char *name);
