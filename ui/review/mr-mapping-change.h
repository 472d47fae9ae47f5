/* How one mapping differs: its two versions on canvases, its SQL, its next run and its rows. */
#pragma once

#include "common/mr-ui.h"
#include "run/review/mr-review.h"

#define MR_TYPE_MAPPING_CHANGE (mr_mapping_change_get_type ())
G_DECLARE_FINAL_TYPE (MrMappingChange, mr_mapping_change, MR, MAPPING_CHANGE, GtkBox)

/* It borrows nothing from @review. */
GtkWidget *mr_mapping_change_new (const MrReview *review, const char *mapping);
/* Selects @component in each version that has it. */
void mr_mapping_change_reveal (MrMappingChange *self, const char *component);
