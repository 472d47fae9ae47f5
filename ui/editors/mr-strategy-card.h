/* A strategy to choose, with its latency and what it needs from the source. */
#pragma once

#include "common/mr-ui.h"
#include "model/mr-mapping.h"

#define MR_TYPE_STRATEGY_CARD (mr_strategy_card_get_type ())
G_DECLARE_FINAL_TYPE (MrStrategyCard, mr_strategy_card, MR, STRATEGY_CARD, GtkToggleButton)

GtkWidget *mr_strategy_card_new (MrStrategy strategy);
/* Shows why the strategy cannot be had, in the place of what it does. @reason may be NULL. */
void mr_strategy_card_set_refusal (MrStrategyCard *self, const char *reason);
