/* All that a reviewer needs to judge a change of design: what it is, and what follows from it. */
#pragma once

#include "run/mr-run.h"
#include "run/review/mr-compare.h"

typedef enum
{
  MR_RELOAD_NONE,    /* it follows changes, and goes on from where it is */
  MR_RELOAD_BATCH,   /* each run reads in full anyway */
  MR_RELOAD_FIRST,   /* the mapping is new */
  MR_RELOAD_FULL,    /* its state no longer fits, so the next run is a full sync */
  MR_RELOAD_STOPPED, /* the mapping is gone */
  MR_RELOAD_VIRTUAL, /* it stores nothing */
  MR_RELOAD_UNKNOWN, /* a version cannot be planned */
} MrReload;

/* What becomes of the runs of one mapping. */
typedef struct
{
  char *mapping;
  char *former; /* (nullable): its name in the old version, if it is there */
  char *sql;    /* (nullable): how its plan differs, as from mr_lines_diff() */
  MrReload reload;
  char *failure; /* (nullable): why the new version cannot run */
} MrEffect;

/* A target whose rows may come out differently. */
typedef struct
{
  char *datastore;
  GPtrArray *columns;  /* names */
  gboolean rows;       /* which rows it has may change too */
  gboolean downstream; /* it is reached only through another target */
} MrImpact;

/* How the result of a mapping for one target differs, on the sources as they are now. */
typedef struct
{
  char *mapping, *datastore;
  gint64 rows; /* in the new result */
  gint64 added, changed, removed;
  GPtrArray *columns; /* names: those of both versions */
  /* Some rows, each a GPtrArray of texts or NULL: added, removed, before or after; then values. */
  GPtrArray *sample;
  char *failure;    /* (nullable): why there are no figures */
  GPtrArray *stale; /* names: sources that will change, yet could only be read as they are stored */
} MrResultDiff;

typedef struct
{
  MrProject *before, *after;
  char *labels[2];        /* what the two are called */
  GPtrArray *comparisons; /* MrComparison; empty if the two do not differ */
  GPtrArray *effects;     /* MrEffect */
  GPtrArray *impacts;     /* MrImpact */
  GPtrArray *results;     /* (nullable): MrResultDiff */
} MrReview;

/* Connects to nothing. Relative paths in both versions count from the folder of @after. Of
 * @options, the context and the variables are used. @marks (nullable) has those of the two
 * versions' schemas. */
MrReview *mr_review_new (const MrProject *before, const char *before_label, const MrProject *after,
                         const char *after_label, GHashTable *const *marks,
                         const MrRunOptions *options, GError **error);
void mr_review_free (MrReview *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReview, mr_review_free)

/* Fills in the results, by reading the sources. It writes nothing, and fails only if cancelled. */
gboolean mr_review_add_results (MrReview *self, const MrRunOptions *options,
                                GCancellable *cancellable, GError **error);

typedef enum
{
  MR_PAGE_TEXT,
  MR_PAGE_MARKDOWN,
  MR_PAGE_HTML,
} MrPageFormat;

/* These return (transfer full) the report. */
char *mr_review_to_page (const MrReview *self, MrPageFormat format);
char *mr_review_to_json (const MrReview *self);
/* Only the sentences about one object, as text. */
char *mr_comparison_to_text (const MrComparison *self);
/* These return (transfer full) its line of the report. */
char *mr_review_summarize (const MrReview *self);
char *mr_impact_describe (const MrImpact *impact);
char *mr_result_diff_describe (const MrResultDiff *self);
/* Returns: a sentence about the next run. */
const char *mr_reload_describe (MrReload reload);

/* The parts of mr_review_new(), in mr-effects.c and mr-impact.c. Both return (transfer full). */
GPtrArray *mr_review_list_effects (const MrReview *self, const MrRunOptions *options);
GPtrArray *mr_review_list_impacts (const MrReview *self);
/* Sets @out_versions (transfer full) to the old and the new project, in which the affected targets
 * that hold just their mappings' result are virtual. Their readers then see what a load will give.
 */
void mr_review_unfold_upstream (const MrReview *self, MrProject **out_versions);
