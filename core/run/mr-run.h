/* Running mappings. Every call blocks, so the designer makes them on a worker thread. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"
#include "drivers/mr-driver.h"
#include "model/mr-project.h"
#include "run/mr-report.h"

typedef struct
{
  const char *mapping;
  const char *step;
  guint step_index, n_steps;
  gint64 rows;     /* of this step, so far */
  double fraction; /* of this step, or negative where it is unknown */
} MrProgress;

/* One cycle. A real-time one counts if it found changes, was the first or followed a failure. */
typedef struct
{
  const char *mapping;
  guint member; /* its place in its load group, from 0; each member hears of each cycle */
  MrCounts counts;
  gint64 changes;  /* captured, for all its load group */
  gint64 duration; /* microseconds */
  gint64 lag;      /* microseconds from the first sign of the changes to their commit */
} MrCycleNews;

/* The rows that stand rejected at one target of one mapping, which @target tells from others. */
typedef struct
{
  const char *target;
  gint64 n_rows;
} MrStandingNews;

typedef enum
{
  MR_ACTIVITY_WAITING, /* for a time window or for its turn, as the text says */
  MR_ACTIVITY_WORKING,
  MR_ACTIVITY_RESTING, /* after a cycle; the text, unless NULL, says why that failed */
} MrActivity;

typedef struct _MrWorkload MrWorkload;

/* Each may be NULL, and is called on the thread that runs. */
typedef struct
{
  void (*progress) (const MrProgress *progress, gpointer data);
  /* Something that the user should hear of, such as a column added to a target. */
  void (*notice) (const char *message, gpointer data);
  /* A mapping's run ended, well or not. */
  void (*report) (const MrReport *report, gpointer data);
  /* File types widened or a source was followed, and @after should be saved in place of @before
   * where that can be done. */
  void (*widened) (const MrProject *before, const MrProject *after, gpointer data);
  gpointer data;
  void (*cycle) (const MrCycleNews *news, gpointer data);
  void (*activity) (MrActivity activity, const char *text, gpointer data);
  /* May refuse a session that has just been opened. */
  gboolean (*admit) (MrSession *session, gpointer data, GError **error);
  /* A step of a workflow began or ended. */
  void (*step) (const MrStepReport *step, gpointer data);
  /* After a load's first cycle, and each that may have changed the count. */
  void (*standing) (const MrStandingNews *news, gpointer data);
} MrRunCallbacks;

/* Whether a workflow goes on from where its last run ended. */
typedef enum
{
  MR_RESUME_NEVER,
  MR_RESUME_ALWAYS,     /* an error if that ended well */
  MR_RESUME_IF_CUT_OFF, /* if that was stopped or killed, and its next run is not due yet */
} MrResume;

typedef struct
{
  const char *context;   /* (nullable) */
  GHashTable *variables; /* (nullable): name -> text, over the stored values */
  MrStrategy strategy;   /* unset: each mapping's own */
  gint64 every;          /* microseconds between the starts of cycles, MR_EVERY_AUTO, or 0 */
  gboolean until_idle;   /* real-time loads end once they have caught up */
  gboolean full;
  gboolean dry_run;
  gboolean adopt;
  gboolean allow_deletes;
  gboolean
      can_ask; /* the caller offers those two itself, so refusals name no option and are final */
  const char *history; /* (nullable): the path of the history file */
  MrRunCallbacks callbacks;
  guint nesting; /* callers leave it 0: the queries of variables that this call is made for */
  const struct _MrChunk *chunk; /* (nullable): set by mr_backfill() */
  const char *state; /* (nullable): the folder through which runners share their limits */
  gboolean now;      /* time windows do not count */
  /* Quick cycles are recorded a minute at a time, and failures are tried again ever less often. */
  gboolean unattended;
  guint turns;     /* unless 0, it closes its connections after each cycle, as this many loads do */
  const char *tag; /* (nullable): as in MrLocation */
  MrWorkload *workload; /* (nullable): set by mr_run() */
  MrResume resume;
  const gint64 *clock;                /* (nullable): what now() is, in microseconds since 1970 */
  const struct _MrShipment *shipment; /* (nullable): set by mr_ferry_carry() */
} MrRunOptions;

/* Runs the mappings and load groups in @names (NULL: all), each after those that fill its sources.
 * After a failure, what does not depend on it still runs; the error is the first one.
 * With real-time loads among them, or with @every, it goes on until it is cancelled.
 * @names may instead be one workflow. */
gboolean mr_run (const MrProject *project, const char *const *names, const MrRunOptions *options,
                 GCancellable *cancellable, GError **error);

/* Rows with their columns. */
typedef struct
{
  GArray *fields; /* MrField */
  MrBatch *rows;
  gboolean more; /* a limit cut them short */
} MrRows;

void mr_rows_free (MrRows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrRows, mr_rows_free)

/* The first @limit rows (0: all) at @component (NULL: the first target, or the output) of @mapping,
 * which need not be in @project, nor be valid downstream. Writes nothing. */
MrRows *mr_preview (const MrProject *project, const MrMapping *mapping, const char *component,
                    guint limit, const MrRunOptions *options, GCancellable *cancellable,
                    GError **error);

/* The same for the rows of a datastore. */
MrRows *mr_preview_datastore (const MrProject *project, const char *datastore, guint limit,
                              const MrRunOptions *options, GCancellable *cancellable,
                              GError **error);

/* How one target differs from a fresh full result. */
typedef struct
{
  char *datastore;
  gint64 rows;    /* in the result */
  gint64 missing; /* rows of the result that the target lacks */
  gint64 extra;   /* rows of the target that should not be there */
  MrRows *sample; /* some of them; the first column says "missing" or "extra" */
} MrDifference;

/* Returns: (transfer full): an MrDifference for each target. Writes nothing. */
GPtrArray *mr_verify (const MrProject *project, const char *mapping, const MrRunOptions *options,
                      GCancellable *cancellable, GError **error);

/* Returns: (transfer full): every MrProblem of the mappings in @names (NULL: all): types, keys,
 * modules, targets that clash, and sources that have drifted. Loads nothing. */
GPtrArray *mr_check (const MrProject *design, const char *const *named, const MrRunOptions *options,
                     GCancellable *cancellable, GError **error);
