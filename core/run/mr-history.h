/* The history of runs: a SQLite file of its own, which several processes may write at once.
 *
 * It is a record for people, and no load depends on it. So it is not flushed to disk run by run,
 * and a power cut can lose its last entries. */
#pragma once

#include "base/mr-error.h"
#include "run/audit/mr-rating.h"
#include "run/mr-report.h"

/* The newest runs that are kept of each mapping, so that a busy one crowds out no other. */
#define MR_HISTORY_RUNS_PER_MAPPING 1000
#define MR_HISTORY_RATINGS_PER_TARGET 10000

/* For one thread at a time. */
typedef struct _MrHistory MrHistory;

/* The file at @path is made by the first mr_history_begin(); until then the history is empty. */
MrHistory *mr_history_open (const char *path, GError **error);
/* Runs that it began and did not finish show as stopped from then on. */
void mr_history_free (MrHistory *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrHistory, mr_history_free)

/* Records @reports as running, and sets their ids. Several may be running at once. */
gboolean mr_history_begin (MrHistory *self, MrReport *const *reports, guint n_reports,
                           GError **error);
/* Records the memo of @report, which is running, and @steps of it, all at once. */
gboolean mr_history_save (MrHistory *self, const MrReport *report, MrStepReport *const *steps,
                          guint n_steps, GError **error);
/* Records how @reports, which @self began, ended: status, duration, counts, error and steps. */
gboolean mr_history_finish (MrHistory *self, MrReport *const *reports, guint n_reports,
                            GError **error);

/* Returns: (transfer full): the last @limit (0: all) MrReport of @mapping (NULL: of any), newest
 * first, without their steps. A run whose process died is stopped. */
GPtrArray *mr_history_list (MrHistory *self, const char *mapping, guint limit, GError **error);
/* Returns: (transfer full): run @id with its steps, or MR_ERROR_NOT_FOUND. */
MrReport *mr_history_get (MrHistory *self, gint64 id, GError **error);

gboolean mr_history_add_rating (MrHistory *self, const char *mapping, const char *target,
                                const char *context, const MrRating *rating, GError **error);
/* Returns: (transfer full): the last @limit (0: all) MrRating of @target, newest first. */
GArray *mr_history_list_ratings (MrHistory *self, const char *mapping, const char *target,
                                 const char *context, guint limit, GError **error);

/* Forgets the runs that began before @moment and have ended. Their room is used again. */
gboolean mr_history_prune (MrHistory *self, gint64 moment, GError **error);

/* Whether any run began, ended or died since the last call; TRUE the first time that there is a
 * file. Cheap enough to call from a timer. */
gboolean mr_history_poll (MrHistory *self);
