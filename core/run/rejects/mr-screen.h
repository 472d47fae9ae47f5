/* Verdicts for rows in passing. Most rows are seen to pass without asking the database. Private to
 * core/run. */
#pragma once

#include "plan/target/mr-plan-check.h"

/* Takes @rows. Returns: (transfer full): them, each followed by the verdict that @flow gives in
 * @session. */
MrReader *mr_screen_new (MrReader *rows, const MrFlow *flow, MrSession *session, GError **error);
