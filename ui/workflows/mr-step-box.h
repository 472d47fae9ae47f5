/* One step on the board, with what it does and how its last try fared. */
#pragma once

#include "common/mr-ui.h"
#include "model/mr-workflow.h"
#include "run/mr-report.h"

#define MR_TYPE_STEP_BOX (mr_step_box_get_type ())
G_DECLARE_FINAL_TYPE (MrStepBox, mr_step_box, MR, STEP_BOX, AdwBin)

/* @last is its last try, and @problem what keeps it from running. Both may be NULL. */
void mr_step_box_show (MrStepBox *self, const MrWorkflowStep *step, const MrStepReport *last,
                       const char *problem);
/* The port that such links leave by, or with MR_N_LINKS the one at which all arrive. */
GtkWidget *mr_step_box_get_port (MrStepBox *self, MrLink link);

/* Makes @image the coloured icon of @kind. */
void mr_image_show_work (GtkImage *image, MrWorkKind kind);
