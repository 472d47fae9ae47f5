/* An icon that shows while the designer runs a mapping, and tells if its cycles fail. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_RUNNING_MARK (mr_running_mark_get_type ())
G_DECLARE_FINAL_TYPE (MrRunningMark, mr_running_mark, MR, RUNNING_MARK, AdwBin)

GtkWidget *mr_running_mark_new (MrDocument *document);
/* @name may be NULL. */
void mr_running_mark_set_mapping (MrRunningMark *self, const char *name);
