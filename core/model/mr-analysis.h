/* What a mapping means: the columns, key and checked expressions of each component, and all that is
 * wrong with it. It does no I/O, and takes half-drawn mappings. */
#pragma once

#include "model/mr-project.h"
#include "sql/mr-typing.h"

#define MR_MAPPING_MAX_COMPONENTS 2000
#define MR_MAPPING_MAX_EXPANDED 20000 /* components, with each reusable mapping written out */
#define MR_MAPPING_MAX_DEPTH 256      /* components in a row, through reusable mappings too */
#define MR_MAPPING_MAX_NESTING 16     /* reusable mappings within each other */
#define MR_MAPPING_MAX_COLUMNS 10000  /* going into or coming out of one component */

typedef struct
{
  gboolean warning;     /* it does not stop a run */
  int code;             /* MrError */
  char *object;         /* the mapping or datastore */
  char *component;      /* (nullable) */
  const char *property; /* (nullable): the property at fault */
  int item;             /* the index of the item at fault, or -1 */
  char *item_name;      /* (nullable): that item for a message, such as: column “total” */
  char *text;           /* (nullable): the expression at fault */
  MrSpan where;         /* within @text */
  char *message;        /* cause and remedy */
  gboolean in_workflow; /* @object is one, and @component a step */
} MrProblem;

/* Returns: (transfer full): an error about @object as a whole, for the caller to narrow down. */
MrProblem *mr_problem_new (const char *object, int code, const char *message);
MrProblem *mr_problem_copy (const MrProblem *self);
void mr_problem_free (MrProblem *self);
/* Returns: (transfer full): the object, the place, the message and an excerpt of the text. */
char *mr_problem_to_string (const MrProblem *self);

typedef struct _MrAnalysis MrAnalysis;
typedef struct _MrNode MrNode;

/* One checked item of a component. */
typedef struct
{
  const MrItem *item;
  MrExpr *expr; /* over the node's scope; NULL for a branch without a condition */
} MrTerm;

/* One analysed component. Unless it is @valid, any expression may be missing, and @columns holds
 * what could be worked out, with MR_KIND_NULL for a type that could not. Its arrays borrow their
 * names, which live as long as the analysis. */
struct _MrNode
{
  const MrComponent *component;
  gboolean valid;    /* it and all upstream of it are free of errors */
  GPtrArray *inputs; /* MrNode by port; NULL where unconnected */

  GArray *scope;   /* MrScopeColumn: the columns of all inputs, one input after another */
  GArray *columns; /* MrScopeColumn: what comes out */
  /* int for each of @columns: the slot in @scope that it passes through, or -1 for its own. */
  GArray *passes;
  /* (nullable): int, indexes into @columns that tell its rows apart. Empty: at most one row. */
  GArray *key;

  /* The condition of a filter, join or lookup, an aggregate's having, or a target's scope, which
   * alone is over @columns. NULL where there is none. */
  MrExpr *condition;
  GArray *groups; /* MrTerm */
  /* MrTerm for each column or branch item. A target's are not yet fitted to their columns' types. A
   * pivot's are its aggregate under the FILTER of each column. An unpivot's have one type. */
  GArray *terms;
  GArray *order;   /* MrOrder, from all order items */
  GPtrArray *rows; /* values: an array of MrExpr for each row, in the columns' types */
  /* Set, recursive, reuse: for each input, an array of int: the input's column that feeds each of
   * @columns, or each column of the reusable mapping's input. Its type may differ: cast it for a
   * set or a recursive (it may be text, where it is a string or NULL literal), and fit it for a
   * reuse. */
  GPtrArray *feeds;

  const MrDatastore *datastore; /* source, target */
  gboolean matches_once;        /* lookup: keys prove that no row has several matches */
  MrAnalysis *reused;           /* reuse */
  MrNode *recursion;            /* previous: its recursive node */
};

/* Returns: (transfer full) (nullable): the condition that the property “at” of @lookup stands for.
 */
char *mr_lookup_dup_validity (const MrNode *lookup);

/* Never fails: what is wrong is among the problems. Keeps references to both arguments. @mapping
 * need not be in @project.
 *
 * A target's @columns are its column items, in their order, spelled and typed as in its datastore.
 * Where that is generated or does not exist yet, they have the expressions' types, unless the user
 * declared another; the same goes for a column that the datastore lacks. Its @key is the key
 * property, or else the datastore's own key if it is not a generated one, or else derived. */
MrAnalysis *mr_analysis_new (const MrProject *project, const MrMapping *mapping);
MrAnalysis *mr_analysis_ref (MrAnalysis *self);
void mr_analysis_unref (MrAnalysis *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAnalysis, mr_analysis_unref)

const MrMapping *mr_analysis_get_mapping (const MrAnalysis *self);
const MrProject *mr_analysis_get_project (const MrAnalysis *self);
/* Returns: (nullable): the output node of a reusable mapping. */
const MrNode *mr_analysis_get_output (const MrAnalysis *self);
/* Returns: (transfer container): its input nodes, in the order of the ports that feed them. */
GPtrArray *mr_analysis_list_inputs (const MrAnalysis *self);
/* Returns: (transfer none): MrNode, each after its inputs. */
const GPtrArray *mr_analysis_get_nodes (const MrAnalysis *self);
/* Returns: (nullable): as mr_mapping_find(). */
const MrNode *mr_analysis_find_node (const MrAnalysis *self, const char *name);
/* Returns: (transfer none): MrProblem. */
const GPtrArray *mr_analysis_get_problems (const MrAnalysis *self);
/* Fails with the first problem that is an error. */
gboolean mr_analysis_check (const MrAnalysis *self, GError **error);

/* Returns: the index among a split's terms of the branch that feeds @port, or -1 if no split does.
 */
int mr_node_get_input_branch (const MrNode *self, guint port);
/* Returns: (nullable): the recursive node whose previous round this node's rows are made from. */
const MrNode *mr_node_get_recursion (const MrNode *self);
/* Returns: (transfer none) (nullable): the expression over the scope that gives one of the node's
 * own columns, where a single one does. */
MrExpr *mr_node_get_column_expr (const MrNode *self, guint column);

typedef struct
{
  const MrNode *node;
  guint column; /* an index into its columns */
} MrNodeColumn;

/* Returns: the column of an input that is at @slot of the scope. @out_port may be NULL. */
MrNodeColumn mr_node_locate_slot (const MrNode *self, guint slot, guint *out_port);
/* Returns: (transfer full): MrNodeColumn, each once: the columns directly upstream whose values
 * @column is made from. Conditions, which only choose rows, do not count. */
GArray *mr_node_list_origins (const MrNode *self, guint column);

/* Returns: (nullable): the native type of the source columns whose values @column has unchanged, if
 * they agree on one, and it is for targets of @technology to keep. */
const char *mr_node_find_kept_type (const MrNode *self, guint column, const char *technology);

/* The find_variable of an MrScope whose data is @project. */
gboolean mr_project_find_variable (gconstpointer project, const char *name, const char **out_name,
                                   MrType *out_type, GError **error);
