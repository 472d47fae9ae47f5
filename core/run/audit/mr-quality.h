/* Rating the targets of mappings. Calls block. mr_history_list_ratings() gives the past. */
#pragma once

#include "run/mr-history.h"
#include "run/mr-run.h"

typedef struct
{
  char *target;
  MrRating rating;
} MrQuality;

/* Counts each target of @mapping that has been loaded, and records the ratings in @history, which
 * may be NULL. Returns: (transfer full): an MrQuality for each. */
GPtrArray *mr_quality_rate (const MrProject *project, const MrMapping *mapping, MrHistory *history,
                            const MrRunOptions *options, GCancellable *cancellable, GError **error);
/* Records the ratings after @report, which ended well, if its mapping has a freshness goal. A
 * target is counted again only once so much of it has changed that the cost follows the changes. */
gboolean mr_quality_note_run (const MrProject *project, const MrReport *report, MrHistory *history,
                              const MrRunOptions *options, GCancellable *cancellable,
                              GError **error);
