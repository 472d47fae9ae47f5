/* The bins of a column's profile. Pointing at a bar tells what it holds. */
#pragma once

#include "common/mr-ui.h"
#include "run/inspect/mr-profile.h"

#define MR_TYPE_HISTOGRAM (mr_histogram_get_type ())
G_DECLARE_FINAL_TYPE (MrHistogram, mr_histogram, MR, HISTOGRAM, GtkWidget)

void mr_histogram_set_column (MrHistogram *self, const MrColumnProfile *column);
