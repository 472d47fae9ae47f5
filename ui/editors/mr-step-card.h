/* One step of a plan: where and when it runs, and its SQL. */
#pragma once

#include "common/mr-ui.h"
#include "plan/mr-plan.h"

#define MR_TYPE_STEP_CARD (mr_step_card_get_type ())
G_DECLARE_FINAL_TYPE (MrStepCard, mr_step_card, MR, STEP_CARD, GtkBox)

void mr_step_card_show (MrStepCard *self, const MrStep *step, guint number, gboolean folded);
