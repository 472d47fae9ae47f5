/* The rows, chart and explanation of an answer, or a message in their place.
 * Its button for all rows activates query.count. */
#pragma once

#include "common/mr-ui.h"
#include "run/query/mr-asking.h"

#define MR_TYPE_ANSWER_VIEW (mr_answer_view_get_type ())
G_DECLARE_FINAL_TYPE (MrAnswerView, mr_answer_view, MR, ANSWER_VIEW, GtkBox)

/* Takes @answer. */
void mr_answer_view_show (MrAnswerView *self, MrQueryAnswer *answer);
/* Drops the answer. */
void mr_answer_view_tell (MrAnswerView *self, const char *message, gboolean failed);
/* Dims what it shows while there is a @status (nullable). */
void mr_answer_view_set_busy (MrAnswerView *self, const char *status);
