/* What the files of the analysis share. */
#pragma once

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/analysis/mr-column-index.h"
#include "model/analysis/mr-facts.h"
#include "model/mr-analysis.h"

typedef struct _MrWork MrWork;

/* A node, with what it takes to work it out. */
struct _MrWork
{
  MrNode node;
  MrAnalysis *analysis;

  GArray *branches; /* int by port: as mr_node_get_input_branch() */
  GPtrArray *exprs; /* by column: as mr_node_get_column_expr() */
  MrFacts *facts;
  MrColumnIndex *index; /* of the scope, once a name has been looked up */

  gboolean scope_partial; /* a fault upstream hides some of the columns that come in */
  gboolean partial;       /* the same for those that come out */
  gboolean used;          /* another component reads it */
  guint depth;

  gboolean entered, ordered;
  MrWork *round;    /* the previous node whose rows it is made from, until a recursive takes them */
  gboolean in_step; /* it lies between that node and its recursive */
};

/* What the analyses of a mapping and of all that it reuses have in common while they are made. */
typedef struct
{
  GPtrArray *path;    /* MrMapping: those being analysed, outermost first */
  GHashTable *reused; /* MrMapping -> MrAnalysis */
} MrSession;

struct _MrAnalysis
{
  MrProject *project;
  MrMapping *mapping;
  GPtrArray *nodes;
  GHashTable *by_component; /* MrComponent -> MrWork, which it owns */
  GPtrArray *problems;
  MrWork *output;
  guint n_expanded;

  MrSession *session;
  /* Recursive component -> an array of MrType, where its step gives wider types than its seed. The
   * mapping is then analysed again. */
  GHashTable *widened;
  gboolean again;
  guint n_passes;
};

/* The part of a component that a problem is about. */
typedef struct
{
  const char *property;
  int item;
  const char *text;
} MrPlace;

#define MR_WHOLE ((MrPlace){ NULL, -1, NULL })

/* How to read an expression. */
typedef struct
{
  MrAllow allow;
  MrKind wanted;
  const MrColumnIndex *index; /* NULL: that of the node's scope */
  const GArray *columns;      /* what @index is of */
  const char *synonym;        /* (nullable): another qualifier for the node's own columns */
  gboolean own_names;         /* a bare name may be one of the node's own columns so far */
  gboolean grouped;           /* outside aggregates, only the node's groups can be used */
} MrReading;

static inline MrWork *
mr_work_get_input (const MrWork *self, guint port)
{
  return self->node.inputs->pdata[port];
}

static inline const MrItem *
mr_work_get_item (const MrWork *self, guint index)
{
  return self->node.component->items->pdata[index];
}

static inline const char *
mr_work_get (const MrWork *self, const char *property)
{
  return mr_component_get (self->node.component, property);
}

static inline MrScopeColumn *
mr_column_at (const GArray *columns, guint index)
{
  return &g_array_index (columns, MrScopeColumn, index);
}

/* mr-analysis.c */
MrAnalysis *mr_analysis_new_within (const MrProject *project, const MrMapping *mapping,
                                    MrSession *session);

/* mr-links.c: makes the nodes, joins them and puts them in order. */
void mr_analysis_link (MrAnalysis *self);

/* mr-work.c */
MrWork *mr_work_new (MrAnalysis *analysis, const MrComponent *component);
void mr_work_free (MrWork *self);
GArray *mr_ints_new (void);
gboolean mr_is_blank (const char *text);
MrPlace mr_work_at_item (const MrWork *self, guint index);
MrPlace mr_work_at_property (const MrWork *self, const char *property);
/* Both return: (transfer none): the new problem. The node is no longer valid. */
MrProblem *mr_work_fail (MrWork *self, MrPlace place, MrError code, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
MrProblem *mr_work_fail_with (MrWork *self, MrPlace place, const GError *error);
/* Returns: (nullable): the value of a property that must be set. */
const char *mr_work_require (MrWork *self, const char *property);
gconstpointer mr_work_require_object (MrWork *self, const char *property, MrObjectKind kind);
gboolean mr_work_require_items (MrWork *self, MrItemRole role);
/* Returns: the item's name, or "" if it lacks one. */
const char *mr_work_require_name (MrWork *self, guint item);
void mr_work_pass_slot (MrWork *self, guint slot);
/* Passes the columns of one input through. */
void mr_work_pass_input (MrWork *self, guint port, gboolean padded);
/* Adds a column of the node's own. @name and @expr, which may be NULL, are borrowed. */
void mr_work_add_column (MrWork *self, const char *name, MrType type, gboolean nullable,
                         MrExpr *expr);
/* Takes @expr, which may be NULL, as the term of an item, and gives it a column. */
void mr_work_add_term (MrWork *self, guint item, MrExpr *expr);
/* Reads each item of @role into a term and a column. */
void mr_work_add_terms (MrWork *self, MrItemRole role, MrReading reading);
/* Returns: (transfer full): the facts of the only input, carried over to the node's columns. */
MrFacts *mr_work_project_facts (const MrWork *self);

/* mr-reading.c: these report what is wrong, unless it stems from a fault already reported, and
 * then return NULL. */
MrExpr *mr_work_parse (MrWork *self, MrPlace place);
MrExpr *mr_work_check (MrWork *self, MrPlace place, MrExpr *parsed, MrReading reading);
MrExpr *mr_work_read (MrWork *self, MrPlace place, MrReading reading);
MrExpr *mr_work_read_condition (MrWork *self, MrPlace place, MrReading reading);
void mr_work_read_order (MrWork *self);
/* A reading in which no column can be named. */
MrReading mr_reading_of_constants (void);

/* mr-common-type.c: the type of a column that several expressions or columns feed. */
typedef struct
{
  MrType type;
  const MrExpr *expr; /* (nullable): a string or NULL literal takes the type of the others */
} MrFeed;

/* @feeds is an array of MrFeed, and @out_fault an index into it. */
gboolean mr_find_common_type (const GArray *feeds, MrType *out_type, guint *out_fault,
                              GError **error);
/* Takes @expr, one of the feeds that gave @type. */
MrExpr *mr_convert_feed (MrExpr *expr, MrType type);

/* The kinds of component. Each fills in the columns and the expressions, and the facts if the node
 * is still valid by then. */
void mr_analyse_source (MrWork *self);
void mr_analyse_declared (MrWork *self);
void mr_analyse_native (MrWork *self);
void mr_analyse_values (MrWork *self);
void mr_analyse_filter (MrWork *self);
void mr_analyse_expression (MrWork *self);
void mr_analyse_window (MrWork *self);
void mr_analyse_sort (MrWork *self);
void mr_analyse_split (MrWork *self);
void mr_analyse_unpivot (MrWork *self);
void mr_analyse_join (MrWork *self);
void mr_analyse_lookup (MrWork *self);
/* Adds to the condition of a lookup what its property “at” asks for. */
void mr_analyse_as_of (MrWork *self);
void mr_analyse_aggregate (MrWork *self);
void mr_analyse_distinct (MrWork *self);
void mr_analyse_pivot (MrWork *self);
void mr_analyse_set (MrWork *self);
void mr_analyse_recursive (MrWork *self);
void mr_analyse_previous (MrWork *self);
void mr_analyse_reuse (MrWork *self);
void mr_analyse_output (MrWork *self);
void mr_analyse_target (MrWork *self);
