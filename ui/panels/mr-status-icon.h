/* How a run stands, told by shape as well as by colour. */
#pragma once

#include "common/mr-ui.h"
#include "run/mr-report.h"

void mr_image_show_status (GtkImage *image, MrStatus status);
/* The same for a try of a workflow's step. */
void mr_image_show_outcome (GtkImage *image, MrStepOutcome outcome);
/* Translated. */
const char *mr_outcome_get_title (MrStepOutcome outcome);
