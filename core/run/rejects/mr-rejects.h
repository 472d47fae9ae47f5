/* The rejects of targets: listing, discarding, and finding them without a load. Calls block. */
#pragma once

#include "run/mr-run.h"

/* Each member that is NULL or 0 lets all through. */
typedef struct
{
  const char *rule;   /* it is among the rules broken */
  const char *text;   /* it is within the values, the reason or the file's name */
  gint64 run;         /* that first rejected it */
  const GArray *ids;  /* gint64 */
  gboolean discarded; /* those that are discarded, instead of those that wait */
} MrRejectFilter;

/* Where rejects are streamed to. */
typedef struct
{
  /* Takes one, valid during the call, with the columns that mr_rejects_fields_new() lists. */
  gboolean (*take) (const MrValue *row, gpointer data, GError **error);
  gpointer data;
  guint limit; /* 0: all */
  gint64 n_taken;
  gboolean more; /* the limit cut them short */
} MrRejectTaker;

/* Returns: (transfer full): id, target, rule, reason, original (the values, as a JSON object),
 * file, line, copies, run and rejected_at. */
GArray *mr_rejects_fields_new (void);
#define MR_REJECTS_ORIGINAL 4
#define MR_REJECTS_COPIES 7

/* In all of these, @name is a mapping, a load group or a target. */

/* Streams the kept rejects. */
gboolean mr_rejects_list (const MrProject *project, const char *name, const MrRejectFilter *filter,
                          MrRejectTaker *taker, const MrRunOptions *options,
                          GCancellable *cancellable, GError **error);
/* Discards the waiting rejects that match, or brings back the discarded ones that do. A discarded
 * reject is neither listed nor counted against the limit, for as long as its row stays the same.
 * Returns: how many rows that was, or -1. */
gint64 mr_rejects_discard (const MrProject *project, const char *name, const MrRejectFilter *filter,
                           const MrRunOptions *options, GCancellable *cancellable, GError **error);

/* Streams what a full load of @mapping would reject. Writes nothing. */
gboolean mr_rejects_preview (const MrProject *project, const MrMapping *mapping,
                             MrRejectTaker *taker, const MrRunOptions *options,
                             GCancellable *cancellable, GError **error);
/* The same for the rows that break the rules of @datastore, as it stands. */
gboolean mr_rejects_find_in_table (const MrProject *project, const char *datastore,
                                   MrRejectTaker *taker, const MrRunOptions *options,
                                   GCancellable *cancellable, GError **error);
