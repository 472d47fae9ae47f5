/* Runs the search for unseen changes that plan/delta/mr-unseen.h describes. Private to core/run. */
#pragma once

#include "run/capture/mr-capture.h"

/* Adds what it finds to the touched rows of the feeds, and keeps @filled, the rows of each table,
 * true. The sources' snapshots must be those that capture read. @out_resync gets (transfer full)
 * (nullable): why a full sync is needed. */
gboolean mr_unseen_run (const MrStep *step, MrSessions *sessions, const MrFeedPosition *positions,
                        gint64 *filled, char **out_resync, GError **error);
