/* Which strategy and interval meet a freshness goal at the least cost. Times are microseconds. */
#pragma once

#include "edit/mr-edit.h"
#include "run/mr-run.h"

typedef enum
{
  MR_EVIDENCE_NONE,
  MR_EVIDENCE_ESTIMATED, /* from the runs of another strategy */
  MR_EVIDENCE_MEASURED,
} MrEvidence;

/* What one strategy would do. The figures mean something only with evidence. */
typedef struct
{
  MrStrategy strategy;
  MrEvidence evidence;
  gboolean meets;   /* the goal */
  gint64 every;     /* 0 for real-time */
  gint64 cycle;     /* how long one takes */
  gint64 staleness; /* the age that data can reach */
  double busy;      /* the cost: the share of the time spent in cycles */
  char *reason;
} MrProspect;

typedef struct
{
  char *name; /* of the mapping, or of its load group */
  GStrv mappings;
  MrStrategy present;
  gint64 goal;                           /* 0: it has none */
  double rate;                           /* changes a second, or negative where that is unknown */
  MrProspect prospects[MR_N_STRATEGIES]; /* by strategy, from batch on */
  const MrProspect *best;                /* (nullable) */
  char *verdict;                         /* a sentence or two */
  GPtrArray *reasons;                    /* strings */
} MrAdvice;

/* "none", "estimated", "measured": untranslated. */
const char *mr_evidence_get_name (MrEvidence evidence);

/* Returns: (transfer full): an MrAdvice for each mapping or load group in @names (NULL: all), from
 * the history of @options. @goal, unless 0, stands in for their own. Blocks, and writes nothing. */
GPtrArray *mr_advise (const MrProject *project, const char *const *names, gint64 goal,
                      const MrRunOptions *options, GCancellable *cancellable, GError **error);
/* Gives the mappings of @self its best strategy and interval. */
gboolean mr_advice_apply (const MrAdvice *self, MrEdit *edit, GError **error);
