/* What the advisor recommends for a mapping and why, with a button that applies it. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_ADVICE_GROUP (mr_advice_group_get_type ())
G_DECLARE_FINAL_TYPE (MrAdviceGroup, mr_advice_group, MR, ADVICE_GROUP, AdwPreferencesGroup)

/* @page shows the mapping, and holds the group. */
GtkWidget *mr_advice_group_new (MrPage *page);
/* Call it after each change of the document, and after a run. */
void mr_advice_group_show (MrAdviceGroup *self);
