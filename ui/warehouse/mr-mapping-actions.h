/* The actions mapping.turn, mapping.backfill and mapping.infer, of a mapping's page. */
#pragma once

#include "common/mr-page.h"

void mr_mapping_actions_install (GtkWidgetClass *page_class);
/* Enables those that suit the mapping as it is now. */
void mr_mapping_actions_update (MrPage *page);
