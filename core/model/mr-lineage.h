/* Where each column's values come from and what they affect, across all the mappings of a project.
 * It may name an influence that the data never shows, and docs/lineage.md lists the few it misses.
 *
 * What decides which rows a datastore has bears on all its columns. It is recorded once, as edges
 * into the datastore's field of the kind MR_FIELD_ROWS. */
#pragma once

#include "model/mr-analysis.h"

typedef enum
{
  MR_FIELD_COLUMN,
  MR_FIELD_ROWS, /* which rows a datastore has, and so all its columns */
  MR_FIELD_VARIABLE,
  MR_FIELD_OPAQUE, /* native SQL or a procedure, which is not looked into */
} MrFieldKind;

typedef struct _MrLineageField MrLineageField;

struct _MrLineageField
{
  MrFieldKind kind;
  const char *owner;  /* the datastore or variable; if opaque, the mapping */
  const char *column; /* NULL for rows and a variable; if opaque, the component */
  const char *name;   /* shop.orders.id, shop.orders.*, var('since'), sql(MAPPING.COMPONENT) */
  GPtrArray *sources; /* MrEdge: into it, by mapping and name */
  GPtrArray *readers; /* MrEdge: out of it */
  /* Its datastore, variable or SQL as one node of a second, coarser graph, which can be traced too.
   * NULL in those nodes. A datastore's is of the kind MR_FIELD_ROWS. */
  MrLineageField *whole;
};

typedef enum
{
  /* Direct: the value is made of it. */
  MR_USE_COPY = 1 << 0,
  MR_USE_COMPUTE = 1 << 1,
  MR_USE_AGGREGATE = 1 << 2,
  /* Indirect: it chooses among values or rows. */
  MR_USE_CONDITION = 1 << 3, /* of a CASE, or an aggregate's FILTER */
  MR_USE_WINDOW = 1 << 4,
  MR_USE_JOIN = 1 << 5,
  MR_USE_FILTER = 1 << 6,
  MR_USE_GROUP = 1 << 7,
  MR_USE_SORT = 1 << 8,
  MR_USE_RULE = 1 << 9,
  MR_USE_HISTORY = 1 << 10, /* a change makes a new version */
  MR_USE_ROWS = 1 << 11,    /* its rows are read */
  MR_USE_OPAQUE = 1 << 12,  /* the text of native SQL names the table; or a procedure runs */
} MrUse;

#define MR_USE_DIRECT (MR_USE_COPY | MR_USE_COMPUTE | MR_USE_AGGREGATE)

typedef struct
{
  MrLineageField *from, *to;
  const char *mapping; /* NULL: the query of a variable */
  guint uses;          /* MrUse */
  const char *formula; /* (nullable): the last expression on the way to @to that is no mere name */
} MrEdge;

/* Returns: (transfer full): "copy, join", untranslated. */
char *mr_uses_to_string (guint uses);

typedef struct _MrLineage MrLineage;

/* Never fails: a mapping with errors is followed as far as it can be. Keeps @project. The result is
 * immutable, so threads can share it. */
MrLineage *mr_lineage_new (const MrProject *project);
/* The same, of @mapping alone. */
MrLineage *mr_lineage_new_for_mapping (const MrProject *project, const MrMapping *mapping);
void mr_lineage_free (MrLineage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLineage, mr_lineage_free)

/* Returns: (transfer none) (nullable): the analysis that was made of @mapping. */
MrAnalysis *mr_lineage_get_analysis (const MrLineage *self, const char *mapping);
/* Returns: (transfer none): the names of the mappings and variables that errors keep from being
 * followed in full. */
const GPtrArray *mr_lineage_get_incomplete (const MrLineage *self);

/* Returns: (transfer none): MrLineageField: every node of the coarser graph. */
const GPtrArray *mr_lineage_get_wholes (const MrLineage *self);

/* Names are exact. Returns: (nullable): a column, or with a NULL @column the datastore's rows. */
const MrLineageField *mr_lineage_get_field (const MrLineage *self, const char *datastore,
                                            const char *column);
const MrLineageField *mr_lineage_get_variable (const MrLineage *self, const char *name);
/* Returns: (transfer container): MrLineageField: the columns of @datastore, then its rows. */
GPtrArray *mr_lineage_list_fields (const MrLineage *self, const char *datastore);
/* Returns: (transfer container): the fields that a user means by CONN.TABLE, CONN.TABLE.COLUMN or
 * variable:NAME, in any letter case. */
GPtrArray *mr_lineage_find (const MrLineage *self, const char *text, GError **error);
/* Returns: (transfer container): the fields of targets that a component of @mapping, which may be
 * a reusable one, has a bearing on: through its own @column, or with NULL in any way. */
GPtrArray *mr_lineage_list_fed (const MrLineage *self, const char *mapping, const char *component,
                                const char *column);

typedef enum
{
  MR_TRACE_UPSTREAM = 0,
  MR_TRACE_DOWNSTREAM = 1 << 0,
  MR_TRACE_DIRECT = 1 << 1, /* leave out what only chooses */
} MrTraceFlags;

typedef struct
{
  const MrLineageField *field;
  const MrEdge *edge; /* by which it is reached; NULL for a start */
  guint depth;        /* 0 for a start */
  gboolean direct;    /* every edge from the start is */
  gboolean repeated;  /* another step has the same field, and what lies beyond it */
  gboolean last;      /* among its siblings */
} MrTraceStep;

/* Returns: (transfer full): MrTraceStep: a tree for each of @starts (MrLineageField), parents
 * before their children, no deeper than @max_depth unless that is 0. No edge is taken twice, so
 * cycles end. The steps that are neither starts nor repeated are the impact, or the origins, each
 * once. */
GArray *mr_lineage_trace (const MrLineage *self, const GPtrArray *starts, MrTraceFlags flags,
                          guint max_depth);
