/* Counting the rows that a cycle captures. Private to core/run. */
#pragma once

#include "run/load/mr-load.h"
#include "run/load/mr-step-run.h"

/* Adds what @step took in to @report, its own, or to those of all that share its source. */
void mr_balance_note_step (const MrLoad *load, const MrStep *step, const MrStepResult *result,
                           MrReport *report);
