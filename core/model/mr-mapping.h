/* A mapping: a graph of components from sources to targets. */
#pragma once

#include "model/mr-object.h"

/* Each component gives rows of columns, and each column is qualified by the component that made it.
 * A column that passes through keeps its qualifier, so line.price is still line.price after joins
 * and filters. Below: inputs; properties; items; then what comes out. */
typedef enum
{
  /* None; datastore. Its columns. */
  MR_COMPONENT_SOURCE,
  /* input; datastore, key, module (sync), scope; column (the target's column = expression), order
   * (picks the winner among rows of one key), option (the module's option = value). Its columns.
   * The scope is a condition on the target's own columns: the rows that this mapping owns. */
  MR_COMPONENT_TARGET,
  /* input; condition. The input's columns. */
  MR_COMPONENT_FILTER,
  /* input; keep (false); column. Its own columns, after the input's if keep is true. */
  MR_COMPONENT_EXPRESSION,
  /* left, right; type (inner, left, right, full, cross, semi, anti), condition. The columns of
   * both, or of the left for semi and anti. */
  MR_COMPONENT_JOIN,
  /* input, table; condition (unset: true), multiple (error, first); order (says which is first).
   * A left join that never multiplies rows. The columns of both. */
  MR_COMPONENT_LOOKUP,
  /* input; having; group, column. The groups, then the columns. Columns and having are over the
   * input: aggregates, group expressions, and anything made of those. */
  MR_COMPONENT_AGGREGATE,
  /* input; none; either column (the distinct rows of those; with none, of all the input's), or
   * group and order (DISTINCT ON: the first whole input row of each group). */
  MR_COMPONENT_DISTINCT,
  /* Two or more inputs; operation (union all, union, intersect, intersect all, except, except all),
   * match (position, name). Columns named as the first input's, under its own qualifier. */
  MR_COMPONENT_SET,
  /* input; none; column, with window functions. The input's columns, then its own. */
  MR_COMPONENT_WINDOW,
  /* input; limit, offset (both counts); order. The input's columns. */
  MR_COMPONENT_SORT,
  /* input; match (first, all); branch (name = condition; an empty one takes the rows that no other
   * does). Each branch is an output, named SPLIT.BRANCH, with the input's columns. */
  MR_COMPONENT_SPLIT,
  /* input; on (an expression), value (an aggregate); group, column (name = the value of on that
   * goes there). The groups, then the columns. */
  MR_COMPONENT_PIVOT,
  /* input; name-column (name), value-column (value), keep-nulls (false); column (label =
   * expression). The input's columns that no item uses, then the label and the value. */
  MR_COMPONENT_UNPIVOT,
  /* One input for each input component of the reusable mapping, in order, with columns matched by
   * name; mapping. The columns of that mapping's output. */
  MR_COMPONENT_REUSE,
  /* None; none; column (name = type). An argument of a reusable mapping. */
  MR_COMPONENT_INPUT,
  /* input; none; column. The result of a reusable mapping. */
  MR_COMPONENT_OUTPUT,
  /* None; connection, sql (in that database's own dialect); column (name = type). */
  MR_COMPONENT_NATIVE,
  /* None; none; column (name only), row (a list of constants). With no items: one row of no
   * columns, which is what a SELECT without FROM reads. */
  MR_COMPONENT_VALUES,
  /* seed, step; operation (union all, union). The seed's rows, then those that the step makes of
   * the previous round's, until there are none. Columns named as the seed's. */
  MR_COMPONENT_RECURSIVE,
  /* None; of (a recursive component). The rows of its previous round. */
  MR_COMPONENT_PREVIOUS,
  MR_N_COMPONENT_KINDS,
} MrComponentKind;

typedef enum
{
  MR_ITEM_GROUP,
  MR_ITEM_COLUMN,
  MR_ITEM_ORDER, /* no name; "price DESC NULLS LAST" */
  MR_ITEM_BRANCH,
  MR_ITEM_ROW, /* no name */
  MR_ITEM_OPTION,
  MR_N_ITEM_ROLES,
} MrItemRole;

typedef struct
{
  MrItemRole role;
  char *name; /* (nullable) */
  char *text; /* as its author typed it; "" while there is none */
} MrItem;

typedef struct
{
  MrComponentKind kind;
  const char *name;  /* the XML element */
  const char *title; /* untranslated, as is @help */
  const char *help;
  const char *const *ports; /* the names of its inputs, up to a NULL; none if @variadic */
  gboolean variadic;        /* any number of inputs instead */
  const MrPropertySpec *properties;
  const char *body; /* (nullable): the property that is the element's text in the XML */
  guint roles;      /* 1 << role, for each role that its items can have */
} MrComponentSpec;

typedef struct
{
  MrComponentKind kind;
  char *name;        /* unique in the mapping in any letter case; has no dot */
  GPtrArray *inputs; /* by port: a component's name, SPLIT.BRANCH, or "" while unconnected */
  MrProperties *properties;
  GPtrArray *items; /* MrItem */

  gboolean placed; /* whether x and y are set */
  int x, y;
  gboolean collapsed;
} MrComponent;

typedef enum
{
  MR_STRATEGY_UNSET,
  MR_STRATEGY_BATCH,
  MR_STRATEGY_MINI,
  MR_STRATEGY_MICRO,
  MR_STRATEGY_REALTIME,
  MR_STRATEGY_VIRTUAL, /* stores nothing, and so is never that of a load */
  MR_N_STRATEGIES,
} MrStrategy;

/* The texts are untranslated. */
typedef struct
{
  const char *title;
  const char *help;
  const char *latency;
  const char *needs;   /* from the source */
  const char *capture; /* the module that it uses unless another is chosen */
} MrStrategySpec;

/* Properties: strategy (batch), capture and load (modules; unset: chosen by Millrace), group (its
 * load group), formerly (the names that it had before, by which targets still know it). */
typedef struct
{
  MrObject object;
  GPtrArray *components; /* MrComponent */
} MrMapping;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrMapping, mr_object_unref)

const MrComponentSpec *mr_component_kind_get_spec (MrComponentKind kind);
const char *mr_item_role_get_name (MrItemRole role);
const MrStrategySpec *mr_strategy_get_spec (MrStrategy strategy);
const char *mr_strategy_get_name (MrStrategy strategy);
gboolean mr_strategy_parse (const char *text, MrStrategy *out_strategy, GError **error);

/* @name may be NULL, and a NULL @text is "". */
MrItem *mr_item_new (MrItemRole role, const char *name, const char *text);

/* The new component has "" on each of its ports. A set starts with two, and a reuse with none. */
MrComponent *mr_component_new (MrComponentKind kind, const char *name);
MrComponent *mr_component_copy (const MrComponent *self);
void mr_component_free (MrComponent *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrComponent, mr_component_free)
/* An MrNameFunc. */
const char *mr_component_get_name (gconstpointer self);
/* Shorthand for mr_properties_get(). */
const char *mr_component_get (const MrComponent *self, const char *property);
/* Adds ports up to @port if need be. */
void mr_component_set_input (MrComponent *self, guint port, const char *input);
/* Returns: (transfer none): the new last item. */
MrItem *mr_component_add_item (MrComponent *self, MrItemRole role, const char *name,
                               const char *text);
guint mr_component_count_items (const MrComponent *self, MrItemRole role);

MrMapping *mr_mapping_new (const char *name);
/* Returns: (nullable): the component that @name names; SPLIT.BRANCH names the split. */
MrComponent *mr_mapping_find (const MrMapping *self, const char *name);
/* Returns: (transfer none): a new last component, named @name or as near to it as is free. */
MrComponent *mr_mapping_add (MrMapping *self, MrComponentKind kind, const char *name);
/* Whether it has an output component: it then runs only as a part of other mappings. */
gboolean mr_mapping_is_reusable (const MrMapping *self);
MrStrategy mr_mapping_get_strategy (const MrMapping *self);

static inline gboolean
mr_mapping_is_virtual (const MrMapping *self)
{
  return mr_mapping_get_strategy (self) == MR_STRATEGY_VIRTUAL;
}
