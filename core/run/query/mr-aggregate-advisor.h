/* Which aggregates are worth making or dropping, by the usage that has been recorded. */
#pragma once

#include "edit/mr-edit.h"
#include "run/mr-run.h"

typedef struct
{
  gboolean drop;
  char *name;               /* of the mapping */
  char *reason;             /* a sentence or two */
  char *sql, *key;          /* only to create one, as are all that follow */
  gint64 n_runs;            /* of the queries that it would have answered */
  gint64 spent, gain;       /* the microseconds that those took, and that it would have saved */
  gint64 rows, source_rows; /* that it would hold, and that they stand for */
} MrAggregateAdvice;

/* Returns: (transfer full): each MrAggregateAdvice, the greatest gain first, from the usage beside
 * the history of @options. It blocks, as it counts the rows of each proposal in the sources. */
GPtrArray *mr_aggregates_advise (const MrProject *project, const MrRunOptions *options,
                                 GCancellable *cancellable, GError **error);
/* Adds the mapping, with its table in the connection @into (NULL: where most targets are), or
 * removes it. After saving, the caller runs the one, or calls mr_mapping_retire() for the other. */
gboolean mr_aggregate_advice_apply (const MrAggregateAdvice *self, MrEdit *edit, const char *into,
                                    GError **error);
