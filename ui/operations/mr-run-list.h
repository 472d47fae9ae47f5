/* A few runs, to choose from. Signal: picked (gint64 run), when the user does. */
#pragma once

#include "common/mr-ui.h"

#define MR_TYPE_RUN_LIST (mr_run_list_get_type ())
G_DECLARE_FINAL_TYPE (MrRunList, mr_run_list, MR, RUN_LIST, AdwBin)

/* Shows the MrReport in @runs, and selects the one with the id @chosen. */
void mr_run_list_show (MrRunList *self, const GPtrArray *runs, gint64 chosen);
