/* The steps that make sure of what a plain database holds after it was written. Little is known of
 * such a product: it may round a value, cut it, or take two texts for the same. */
#pragma once

#include "run/load/mr-sessions.h"

/* Runs an MR_STEP_FILL, with the rows of @reader. */
gboolean mr_publish_fill (const MrStep *step, MrSession *session, MrReader *reader,
                          gint64 *out_rows, GError **error);
/* Runs an MR_STEP_MEND or an MR_STEP_CONFIRM. */
gboolean mr_publish_check (const MrStep *step, MrSessions *sessions, GError **error);
