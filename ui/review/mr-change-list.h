/* A review in words: what changed, and what it reaches. */
#pragma once

#include "common/mr-ui.h"
#include "run/review/mr-review.h"

/* @component may be NULL. */
typedef void (*MrChangeChosenFunc) (gpointer owner, const char *mapping, const char *component);

/* Returns: a list that borrows nothing from @review, and tells @owner of a row about a mapping. */
GtkWidget *mr_change_list_new (const MrReview *review, MrChangeChosenFunc chosen, gpointer owner);
