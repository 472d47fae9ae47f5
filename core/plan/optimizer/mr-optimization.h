/* The optimiser's choices, as plans show them and as users switch them off. */
#pragma once

#include "plan/mr-plan.h"

typedef enum
{
  /* What is sent to a source, as far as it can do it: */
  MR_OPTIMIZE_FILTERS = 1 << 0,
  MR_OPTIMIZE_PROJECTIONS = 1 << 1,
  MR_OPTIMIZE_JOINS = 1 << 2,
  MR_OPTIMIZE_AGGREGATES = 1 << 3,
  MR_OPTIMIZE_WINDOWS = 1 << 4,
  MR_OPTIMIZE_LIMITS = 1 << 5, /* and sorts */
  MR_OPTIMIZE_KEYS = 1 << 6,   /* those of the small side of a join */
  /* How a query over several sources is rewritten: */
  MR_OPTIMIZE_IMPLIED = 1 << 7,    /* filters follow equalities */
  MR_OPTIMIZE_REORDER = 1 << 8,    /* the tables of one connection are joined first */
  MR_OPTIMIZE_GROUPING = 1 << 9,   /* rows are grouped before they cross */
  MR_OPTIMIZE_STITCHING = 1 << 10, /* so are those of several facts, which are then joined */
  MR_OPTIMIZE_ALL = (1 << 11) - 1,
  /* They compute on rows that a join may drop. Where a value does not fit, only a plan without them
   * can tell whether that matters. */
  MR_OPTIMIZE_MAY_OVERFLOW = MR_OPTIMIZE_GROUPING,
  /* `unique` rules are judged in passing. Only a run switches it off, once it has failed. */
  MR_OPTIMIZE_CENSUS = 1 << 11,
} MrOptimization;

/* Reads names such as "keys,grouping", or "all", into MrOptimization flags. */
gboolean mr_optimizations_parse (const char *text, guint *out_flags, GError **error);
/* Returns: (transfer full): the names of @flags, between commas. */
char *mr_optimizations_to_string (guint flags);

#define MR_DRIVE_MAX_KEYS 3

/* The values that one column of a flow must have, for a row to find a partner in a join. */
typedef struct
{
  MrFlow *values;     /* each of them once, without NULL, from the engine */
  const char *marker; /* stands for their list in the queries */
  guint most;         /* with more, they are not worth sending */
} MrDriveKey;

/* How a flow fetches only the rows that it needs. Its own query is the read without any keys. */
struct _MrDrive
{
  GPtrArray *after; /* MrTable: work tables that must be filled before the keys are read */
  const MrDialect *dialect;
  guint batch; /* the most values in one list */
  guint n_keys;
  MrDriveKey keys[MR_DRIVE_MAX_KEYS];
  /* By a bit for each key that it has. The last in use has all, and is the one to show. */
  const char *queries[1 << MR_DRIVE_MAX_KEYS];
};

/* Returns: the query that @flow is expected to send. */
const char *mr_flow_get_shown_sql (const MrFlow *flow);
