/* The last rating of one target, and a chart of those before it. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_RATING_CARD (mr_rating_card_get_type ())
G_DECLARE_FINAL_TYPE (MrRatingCard, mr_rating_card, MR, RATING_CARD, GtkBox)

/* @ratings holds at least one MrRating, newest first. @document must outlive the card. */
GtkWidget *mr_rating_card_new (MrDocument *document, const char *target, const GArray *ratings);
