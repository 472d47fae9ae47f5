/* Whether sources are captured from their logs, and what is missing where they cannot be. Private
 * to core/run. */
#pragma once

#include "run/load/mr-load.h"

/* Returns: (transfer full) (nullable): why the log of @place cannot serve the feeds of @plan that
 * ask for it; else NULL without an error. The tables of a connection go one way together, so that
 * they stay consistent. @facts gets a feed -> its MrLogFacts, for those that have a log. */
char *mr_log_find_obstacle (const MrPlan *plan, const MrPlace *place, MrSessions *sessions,
                            GHashTable *facts, GError **error);
/* Returns: (transfer full): an empty table for that. */
GHashTable *mr_log_facts_table_new (void);
/* Whether a mapping that reads @place has picked the log itself. */
gboolean mr_log_is_demanded (const MrPlan *plan, const MrPlace *place);

/* Whether @feed, of an outline, gets triggers. @logged says whether the log serves it. */
gboolean mr_log_leaves_to_triggers (const MrFeed *feed, gboolean logged);
/* Whether its mapping has picked them itself. */
gboolean mr_log_demands_triggers (const MrFeed *feed);

/* Notes in the described sources of @load which are captured from a log, and which cannot
 * have triggers either. */
gboolean mr_log_choose (MrLoad *load, GError **error);
/* Tells the user how each server is captured, where the mappings left that open. */
void mr_log_tell_choice (const MrLoad *load);
/* Returns: (transfer full) (nullable): why @target, which follows changes, gets no watch. */
char *mr_log_explain_unwatched (const MrTarget *target, MrSessions *sessions);
