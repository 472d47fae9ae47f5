/* One side of a control: its query, and the totals that it gives. Private to core/run. */
#pragma once

#include "run/mr-run.h"

typedef enum
{
  MR_SIDE_TARGET,
  MR_SIDE_AGAINST,
} MrSide;

/* Rows have the groups' values, and then the totals. */
typedef struct
{
  const MrObject *control;
  const MrDatastore *datastore;
  char *sql;
  guint n_groups;
  GPtrArray *labels; /* each total, as typed */
  GArray *kinds;     /* MrKind, by column */
} MrTotalsQuery;

MrTotalsQuery *mr_totals_query_new (const MrProject *project, const MrObject *control, MrSide side,
                                    GError **error);
void mr_totals_query_free (MrTotalsQuery *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTotalsQuery, mr_totals_query_free)

typedef struct
{
  MrRows *rows;
  GHashTable *groups; /* text that is the same for equal groups -> its totals, among @rows */
} MrTotals;

MrTotals *mr_totals_read (const MrProject *project, const MrTotalsQuery *query,
                          const MrRunOptions *options, GCancellable *cancellable, GError **error);
void mr_totals_free (MrTotals *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTotals, mr_totals_free)

/* Each may be NULL, for a group that is missing. */
gboolean mr_total_equal (const MrValue *a, const MrValue *b);
