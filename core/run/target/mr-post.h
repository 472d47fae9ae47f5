/* Turning the changes of a cycle into messages, within its transaction. Their ids and bodies are
 * settled here, so that they are the same however often they are sent. */
#pragma once

#include "plan/mr-plan.h"

/* Runs an MR_STEP_POST, with the rows of @reader. @out_rows counts the messages. */
gboolean mr_post_changes (const MrStep *step, MrSession *session, MrReader *reader,
                          gint64 *out_rows, GError **error);
