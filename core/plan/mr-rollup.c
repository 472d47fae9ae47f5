/* One grouping of a query, computed from a stored one.
 *
 * The tables of the stored one are paired with some of the query's. Its conditions must follow from
 * the query's, and all else that the query says of those tables must be said of its groups. */
#include "base/mr-error.h"
#include "plan/mr-flat.h"

/* Pairings that are tried, where a table is read several times. */
#define MAX_PAIRINGS 64

typedef struct
{
  MrPool *pool;
  const MrSummary *summary;
  const MrRel *aggregate;
  MrFlat flat;      /* of the query */
  GPtrArray *asked; /* its groups and calls, over that */
  MrLeaf **pairs;   /* for each leaf of the summary, the query's */
  guint n_pairings;
  const char *obstacle;
  gboolean merged;

  /* For one pairing. All is over the query's columns. */
  MrSlots *covered; /* the columns of the paired leaves */
  MrSlots *classes; /* a column -> one that the summary's joins make equal to it */
  GPtrArray *held;  /* the summary's groups and calls */
  GPtrArray *read;  /* for each of those, its value in the stored table, or NULL */
  MrExpr *missing;  /* (nullable): a column that was needed, and is no group */

  /* Each call is made of parts, which are grouped once more. */
  GPtrArray *values; /* a part, in a stored row */
  GPtrArray *live;   /* the call that gives it for rows of the sources, or NULL */
  GPtrArray *inputs; /* its column */
  GPtrArray *calls, *outputs;
} Match;

static gpointer
refuse (Match *self, const char *obstacle)
{
  self->obstacle = obstacle;
  return NULL;
}

static MrExpr *
find_root (MrSlots *classes, MrExpr *column)
{
  for (MrExpr *next; (next = mr_slots_get (classes, column)) != NULL;)
    column = next;
  return column;
}

static MrSlots *
find_classes (MrPool *pool, const GPtrArray *conjuncts)
{
  MrSlots *classes = mr_slots_new (pool);

  for (guint i = 0; i < conjuncts->len; i++)
    if (mr_expr_equates_columns (conjuncts->pdata[i]))
      {
        const GPtrArray *args = ((MrExpr *) conjuncts->pdata[i])->args;
        MrExpr *a = find_root (classes, args->pdata[0]), *b = find_root (classes, args->pdata[1]);

        if (a->slot != b->slot)
          mr_slots_set (classes, b, a);
      }
  return classes;
}

/* Whether @conjunct equates two different columns of one class. */
static gboolean
is_within_class (MrSlots *classes, const MrExpr *conjunct)
{
  MrExpr **args = mr_expr_equates_columns (conjunct) ? (MrExpr **) conjunct->args->pdata : NULL;

  return args != NULL && args[0]->slot != args[1]->slot
         && find_root (classes, args[0])->slot == find_root (classes, args[1])->slot;
}

static MrExpr *
replace_by_root (MrExpr *expr, gpointer classes)
{
  return expr->kind == MR_EXPR_COLUMN ? mr_expr_ref (find_root (classes, expr)) : NULL;
}

static MrExpr *
normalize (const Match *self, MrExpr *expr)
{
  return mr_pool_expr (self->pool, mr_expr_rewrite (expr, replace_by_root, self->classes));
}

static GPtrArray *
normalize_all (const Match *self, const GPtrArray *exprs)
{
  GPtrArray *result = mr_pool_list (self->pool);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (result, normalize (self, exprs->pdata[i]));
  return result;
}

/* Returns: (nullable): the stored value of the group or call @expr, which is normalized. */
static MrExpr *
find_held (const Match *self, const MrExpr *expr)
{
  for (guint i = 0; i < self->held->len; i++)
    if (self->read->pdata[i] != NULL && mr_expr_equal (self->held->pdata[i], expr))
      return self->read->pdata[i];
  return NULL;
}

static gboolean
only_compares (const MrExpr *expr)
{
  static const char *const names[] = { "=", "<>", "<", "<=", ">", ">=", "in", "is null", NULL };

  return expr->kind == MR_EXPR_CALL && g_strv_contains (names, expr->name);
}

static MrExpr *translate (Match *self, MrExpr *expr, gboolean compared);

typedef struct
{
  Match *match;
  const MrExpr *parent;
} Descent;

static MrExpr *
translate_child (MrExpr *expr, gpointer data)
{
  const Descent *descent = data;

  return expr == descent->parent
             ? NULL
             : mr_expr_ref (translate (descent->match, expr, only_compares (descent->parent)));
}

/* A group stands for all values that equal it. Where those can be told apart, it is of use only as
 * far as it is @compared. */
static MrExpr *
translate (Match *self, MrExpr *expr, gboolean compared)
{
  MrExpr *found = compared || !mr_type_is_loose (expr->type) ? find_held (self, expr) : NULL;

  for (guint i = 0; found == NULL && i < self->summary->n_groups; i++)
    if (self->read->pdata[i] != NULL)
      found = mr_expr_coarsen (self->pool, expr, self->held->pdata[i], self->read->pdata[i]);
  if (found != NULL)
    return found;
  if (expr->kind == MR_EXPR_COLUMN && mr_slots_get (self->covered, expr) != NULL)
    self->missing = expr;
  return expr->kind != MR_EXPR_CALL
             ? expr
             : mr_pool_expr (self->pool,
                             mr_expr_rewrite (expr, translate_child, &(Descent){ self, expr }));
}

/* Returns: (nullable): @expr, which is no aggregate, over the stored groups and the other leaves.
 */
static MrExpr *
express (Match *self, MrExpr *expr, gboolean compared)
{
  self->missing = NULL;
  expr = translate (self, normalize (self, expr), compared);
  return self->missing == NULL
             ? expr
             : refuse (self, mr_pool_printf (self->pool, _ ("it is not grouped by “%s”"),
                                             self->missing->name));
}

static MrExpr *
only_if (MrPool *pool, MrExpr *condition, MrExpr *value)
{
  return condition == NULL || value == NULL ? value
                                            : mr_pool_call (pool, "case", condition, value,
                                                            mr_pool_null (pool, value->type), NULL);
}

/* Returns: the call @name on @argument (nullable), with the filter of @like (nullable). */
static MrExpr *
call_like (MrPool *pool, const char *name, MrExpr *argument, const MrExpr *like)
{
  MrExpr *call = mr_pool_call (pool, name, argument, NULL);

  if (like != NULL && like->filter != NULL)
    call->filter = mr_expr_ref (like->filter);
  return call;
}

static gboolean
is_exact_number (const MrExpr *expr)
{
  return expr->type.kind == MR_KIND_INTEGER || expr->type.kind == MR_KIND_DECIMAL;
}

static gboolean
picks_one (const MrExpr *call)
{
  static const char *const names[] = { "min", "max", "bool_and", "bool_or", NULL };

  return g_strv_contains (names, call->name);
}

/* Returns: (nullable): what a stored row gives to @call, a count, a sum or one that picks a value.
 */
static MrExpr *
find_part (Match *self, MrExpr *call)
{
  MrPool *pool = self->pool;
  MrExpr *argument = call->args->len > 0 ? call->args->pdata[0] : NULL;
  MrExpr *found = find_held (self, normalize (self, call));
  MrExpr *count = find_held (self, mr_pool_call (pool, "count", NULL));
  gboolean counts = mr_expr_is_call (call, "count");

  if (found != NULL)
    return found;
  if (call->filter != NULL)
    {
      MrExpr *filter = express (self, call->filter, TRUE);

      return filter != NULL ? only_if (
                 pool, filter, find_part (self, call_like (pool, call->name, argument, NULL)))
                            : NULL;
    }
  if (counts && argument != NULL && argument->kind == MR_EXPR_COLUMN && !argument->nullable)
    return count;
  /* A summary without groups has a row even where its sources have none. */
  if (argument == NULL || self->summary->n_groups == 0
      || (argument = express (self, argument, counts || picks_one (call))) == NULL)
    return NULL;
  if (picks_one (call))
    return argument;
  if (count == NULL)
    return NULL;
  if (!counts)
    return mr_pool_call (pool, "*", argument, count, NULL);
  return only_if (pool,
                  mr_pool_call (pool, "not", mr_pool_call (pool, "is null", argument, NULL), NULL),
                  count);
}

/* Returns: (nullable): the column of the last grouping that has @name of each @value. */
static MrExpr *
add_part (Match *self, const char *name, MrExpr *value, MrExpr *live)
{
  MrExpr *input, *call, *output;

  if (value == NULL)
    return NULL;
  if (live != NULL && self->merged)
    value = mr_pool_cast (self->pool, value, live->type);
  input = mr_pool_column (self->pool, "part", value->type, TRUE);
  call = mr_pool_call (self->pool, name, input, NULL);
  call->distinct = live == NULL;
  output = mr_pool_column_for (self->pool, name, call);
  g_ptr_array_add (self->values, value);
  g_ptr_array_add (self->live, live);
  g_ptr_array_add (self->inputs, input);
  g_ptr_array_add (self->calls, call);
  g_ptr_array_add (self->outputs, output);
  return output;
}

static MrExpr *
add_sum (Match *self, MrExpr *call)
{
  return add_part (self, "sum", find_part (self, call), call);
}

/* Returns: (nullable): @call, over the outputs of the parts that it adds. */
static MrExpr *
roll_up (Match *self, MrExpr *call)
{
  MrPool *pool = self->pool;
  MrExpr *argument = call->args->len == 1 ? call->args->pdata[0] : NULL;
  gboolean counts = mr_expr_is_call (call, "count");
  MrExpr *sum, *count;

  if (picks_one (call))
    return add_part (self, call->name, find_part (self, call), call);
  if (counts && !call->distinct)
    return (count = add_sum (self, call)) != NULL
               ? mr_pool_call (pool, "coalesce", count, mr_pool_integer (pool, 0), NULL)
               : NULL;
  /* A float sum depends on the order of its terms, so sums of sums would be another. */
  if (argument == NULL
      || (!counts
          && (!is_exact_number (argument)
              || (!mr_expr_is_call (call, "sum") && !mr_expr_is_call (call, "avg")))))
    return NULL;
  if (call->distinct)
    return self->merged || self->summary->n_groups == 0
               ? NULL
               : add_part (self, call->name,
                           express (self, only_if (pool, call->filter, argument), counts), NULL);
  if (mr_expr_is_call (call, "sum"))
    return add_sum (self, call);
  if ((sum = add_sum (self, call_like (pool, "sum", argument, call))) == NULL
      || (count = add_sum (self, call_like (pool, "count", argument, call))) == NULL)
    return NULL;
  if (sum->type.kind == MR_KIND_INTEGER)
    sum = mr_pool_cast (pool, sum, mr_type_decimal (0, 0));
  return mr_pool_call (pool, "/", sum,
                       mr_pool_call (pool, "nullif", count, mr_pool_integer (pool, 0), NULL), NULL);
}

static MrRel *
present (const Match *self, MrRel *rel, const GPtrArray *exprs)
{
  const GPtrArray *columns = self->aggregate->columns;
  GPtrArray *cast = mr_pool_list (self->pool);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (
        cast, mr_pool_cast (self->pool, exprs->pdata[i], ((MrExpr *) columns->pdata[i])->type));
  return mr_rel_project_as (rel, cast, columns);
}

/* Returns: (nullable): the result, if each of @rows is one group of the query, with all its calls.
 */
static MrRel *
read_as_stored (Match *self, MrRel *rows, const GPtrArray *groups)
{
  GPtrArray *asked = normalize_all (self, self->asked);
  GPtrArray *exprs = mr_pool_concat (self->pool, groups, NULL);

  for (guint i = 0; i < self->summary->n_groups; i++)
    if (mr_exprs_find (asked, self->held->pdata[i]) < 0)
      return NULL;
  for (guint i = groups->len; i < asked->len; i++)
    {
      MrExpr *value = find_held (self, asked->pdata[i]);

      if (value == NULL)
        return NULL;
      g_ptr_array_add (exprs, value);
    }
  return present (self, rows, exprs);
}

/* Returns: the parts, from exactly those rows of the sources for which @bounds do not all hold. */
static MrRel *
read_live (Match *self, const GPtrArray *bounds)
{
  MrPool *pool = self->pool;
  GPtrArray *conjuncts = mr_pool_concat (pool, self->flat.conjuncts, NULL);
  MrExpr *bound = mr_pool_and (pool, bounds);
  MrExpr *beyond = mr_pool_call (pool, "not", mr_pool_call (pool, "is true", bound, NULL), NULL);

  /* The same, in a form that an index can serve. */
  if (mr_expr_is_call (bound, "<") && !((MrExpr *) bound->args->pdata[1])->nullable)
    {
      MrExpr *subject = bound->args->pdata[0];

      beyond = mr_pool_callv (pool, ">=", bound->args);
      if (subject->kind != MR_EXPR_COLUMN || subject->nullable)
        beyond =
            mr_pool_call (pool, "or", beyond, mr_pool_call (pool, "is null", subject, NULL), NULL);
    }
  g_ptr_array_add (conjuncts, beyond);
  return mr_rel_aggregate (mr_flat_join (pool, NULL, self->flat.leaves, conjuncts),
                           mr_pool_slice (pool, self->asked, 0, self->aggregate->n_groups),
                           self->live);
}

static MrRel *
regroup (Match *self, MrRel *rows, const GPtrArray *groups, const GPtrArray *bounds)
{
  MrPool *pool = self->pool;
  GPtrArray *keys = mr_pool_list (pool), *values = mr_pool_list (pool),
            *exprs = mr_pool_list (pool);
  GPtrArray *columns;

  self->values = mr_pool_list (pool);
  self->live = mr_pool_list (pool);
  self->inputs = mr_pool_list (pool);
  self->calls = mr_pool_list (pool);
  self->outputs = mr_pool_list (pool);
  for (guint i = groups->len; i < self->asked->len; i++)
    {
      MrExpr *call = self->asked->pdata[i];

      g_ptr_array_add (exprs, roll_up (self, call));
      if (exprs->pdata[exprs->len - 1] == NULL)
        return refuse (self, mr_pool_printf (pool,
                                             _ ("the query’s %s(%s…) cannot be worked out exactly "
                                                "from what it holds"),
                                             call->name, call->distinct ? "DISTINCT " : ""));
    }
  for (guint i = 0; i < groups->len; i++)
    {
      const MrExpr *column = self->aggregate->columns->pdata[i];

      g_ptr_array_add (keys, mr_pool_column (pool, column->name, column->type, TRUE));
      g_ptr_array_add (values, mr_pool_cast (pool, groups->pdata[i], column->type));
    }
  columns = mr_pool_concat (pool, keys, self->inputs);
  rows = mr_rel_project (rows, mr_pool_concat (pool, values, self->values), NULL);
  if (self->merged)
    rows = mr_rel_union (mr_pool_list_of (pool, rows, read_live (self, bounds), NULL));
  rows = mr_rel_aggregate (mr_rel_project_as (rows, rows->columns, columns), keys, self->calls);
  exprs = mr_pool_substitute_all (
      pool, exprs,
      mr_slots_new_for (pool, self->outputs,
                        mr_pool_slice (pool, rows->columns, keys->len, rows->columns->len)));
  return present (self, rows,
                  mr_pool_concat (pool, mr_pool_slice (pool, rows->columns, 0, keys->len), exprs));
}

static gboolean
entail_all (const GPtrArray *given, const GPtrArray *wanted)
{
  for (guint i = 0; i < wanted->len; i++)
    if (!mr_exprs_entail (given, wanted->pdata[i]))
      return FALSE;
  return TRUE;
}

/* Returns: (nullable): each column of the summary's leaves -> the query's. */
static MrSlots *
pair_columns (Match *self)
{
  MrPool *pool = self->pool;
  const GPtrArray *leaves = self->summary->flat.leaves;
  MrSlots *slots = mr_slots_new (pool);

  self->covered = mr_slots_new (pool);
  for (guint i = 0; i < leaves->len; i++)
    {
      const MrLeaf *leaf = leaves->pdata[i];
      GPtrArray *own, *other = mr_pool_conjuncts (pool, self->pairs[i]->condition);

      for (guint c = 0; c < leaf->rel->columns->len; c++)
        {
          MrExpr *column =
              mr_pool_expr (pool, mr_expr_copy (self->pairs[i]->rel->columns->pdata[c]));

          column->nullable |= leaf->kind == MR_JOIN_LEFT;
          mr_slots_set (slots, leaf->rel->columns->pdata[c], column);
          mr_slots_set (self->covered, column, column);
        }
      own = mr_pool_conjuncts (pool, mr_pool_substitute (pool, leaf->condition, slots));
      if (!entail_all (own, other) || !entail_all (other, own))
        return refuse (self, _ ("it joins its tables in another way"));
    }
  return slots;
}

static MrRel *
read_table (Match *self)
{
  const MrSummary *summary = self->summary;
  GPtrArray *stored = mr_pool_list (self->pool);
  MrRel *scan;

  for (guint i = 0; i < summary->stored->len; i++)
    if (summary->stored->pdata[i] != NULL)
      g_ptr_array_add (stored, summary->stored->pdata[i]);
  scan = mr_rel_scan (self->pool, "aggregate", summary->datastore, stored);
  self->read = mr_pool_list (self->pool);
  for (guint i = 0, n_read = 0; i < summary->stored->len; i++)
    g_ptr_array_add (self->read, summary->stored->pdata[i] == NULL
                                     ? NULL
                                     : mr_pool_cast (self->pool, scan->columns->pdata[n_read++],
                                                     ((MrExpr *) self->held->pdata[i])->type));
  return scan;
}

/* Returns: (nullable): those of the summary's @conjuncts that the query does not have. */
static GPtrArray *
list_bounds (Match *self, const GPtrArray *conjuncts)
{
  MrSlots *asked_classes = find_classes (self->pool, self->flat.conjuncts);
  GPtrArray *asked = normalize_all (self, self->flat.conjuncts);
  GPtrArray *bounds = mr_pool_list (self->pool);

  for (guint i = 0; i < conjuncts->len; i++)
    if (is_within_class (self->classes, conjuncts->pdata[i]))
      {
        if (!is_within_class (asked_classes, conjuncts->pdata[i]))
          return refuse (self, _ ("it joins its tables in another way"));
      }
    else if (!mr_exprs_entail (asked, normalize (self, conjuncts->pdata[i])))
      g_ptr_array_add (bounds, conjuncts->pdata[i]);
  return bounds->len == 0 || self->summary->live >= 0
             ? bounds
             : refuse (self, _ ("it filters out rows that the query may need"));
}

/* Returns: (nullable): the query's leaves that have no pair, joined on the stored groups. */
static GPtrArray *
list_others (Match *self)
{
  GPtrArray *others = mr_pool_concat (self->pool, self->flat.leaves, NULL);

  for (guint i = 0; i < self->summary->flat.leaves->len; i++)
    g_ptr_array_remove (others, self->pairs[i]);
  for (guint i = 0; i < others->len; i++)
    {
      MrLeaf *leaf = mr_pool_alloc (self->pool, sizeof *leaf);

      *leaf = *(MrLeaf *) others->pdata[i];
      if (leaf->condition != NULL
          && (leaf->condition = express (self, leaf->condition, TRUE)) == NULL)
        return NULL;
      others->pdata[i] = leaf;
    }
  return others;
}

static MrRel *
try_pairing (Match *self)
{
  MrPool *pool = self->pool;
  const MrSummary *summary = self->summary;
  MrSlots *slots = pair_columns (self);
  GPtrArray *filters = mr_pool_list (pool), *groups = mr_pool_list (pool);
  GPtrArray *conjuncts, *applied, *bounds, *others;
  MrRel *rows, *result;

  if (slots == NULL)
    return NULL;
  conjuncts = mr_pool_substitute_all (pool, summary->flat.conjuncts, slots);
  self->classes = find_classes (pool, conjuncts);
  self->held = normalize_all (self, mr_pool_substitute_all (pool, summary->exprs, slots));
  rows = read_table (self);
  if ((bounds = list_bounds (self, conjuncts)) == NULL || (others = list_others (self)) == NULL)
    return NULL;
  applied = normalize_all (self, conjuncts);
  for (guint i = 0; i < self->flat.conjuncts->len; i++)
    {
      MrExpr *conjunct = self->flat.conjuncts->pdata[i];

      if (!is_within_class (self->classes, conjunct)
          && !mr_exprs_entail (applied, normalize (self, conjunct)))
        g_ptr_array_add (filters, express (self, conjunct, TRUE));
    }
  for (guint i = 0; i < self->aggregate->n_groups; i++)
    g_ptr_array_add (groups, express (self, self->asked->pdata[i], TRUE));
  if (g_ptr_array_find (filters, NULL, NULL) || g_ptr_array_find (groups, NULL, NULL))
    return NULL;
  if (summary->n_groups == 0 && groups->len + others->len + filters->len > 0)
    return refuse (self, _ ("it holds only one total"));
  if (summary->until != NULL)
    {
      MrExpr *group = self->held->pdata[summary->live];
      MrExpr *until = mr_pool_expr (pool, mr_expr_new_literal (summary->until, group->type));

      g_ptr_array_add (filters,
                       mr_pool_call (pool, "<", self->read->pdata[summary->live], until, NULL));
      g_ptr_array_add (bounds, mr_expr_uncut (pool, group, until));
    }
  self->merged = bounds->len > 0;
  rows = mr_flat_join (pool, rows, others, filters);
  result = others->len == 0 && !self->merged ? read_as_stored (self, rows, groups) : NULL;
  return result != NULL ? result : regroup (self, rows, groups, bounds);
}

static MrRel *
pair_from (Match *self, guint index)
{
  const GPtrArray *leaves = self->summary->flat.leaves;
  const MrLeaf *own = index < leaves->len ? leaves->pdata[index] : NULL;
  MrRel *result = NULL;
  gboolean any = FALSE;

  if (own == NULL)
    return try_pairing (self);
  for (guint i = 0; result == NULL && i < self->flat.leaves->len; i++)
    {
      MrLeaf *leaf = self->flat.leaves->pdata[i];
      gboolean fits =
          leaf->kind == own->kind && own->print != NULL && g_strcmp0 (leaf->print, own->print) == 0;

      for (guint k = 0; fits && k < index; k++)
        fits = self->pairs[k] != leaf;
      if (!fits || (any && self->n_pairings++ >= MAX_PAIRINGS))
        continue;
      any = TRUE;
      self->pairs[index] = leaf;
      result = pair_from (self, index + 1);
    }
  if (!any && self->obstacle == NULL)
    self->obstacle = mr_pool_printf (
        self->pool, _ ("it reads “%s”, which the query does not, or not in that way"),
        own->node->kind == MR_REL_SCAN ? own->node->datastore->object.name : own->node->name);
  return result;
}

MrRel *
mr_rollup (const MrRel *aggregate, const MrSummary *summary, gboolean *out_merged,
           const char **out_obstacle)
{
  MrPool *pool = aggregate->pool;
  Match self = { pool, summary, aggregate, mr_flat_new (mr_rel_input (aggregate, 0)) };
  MrRel *result;

  self.asked = mr_pool_substitute_all (pool, aggregate->exprs, self.flat.columns);
  self.pairs = mr_pool_alloc (pool, summary->flat.leaves->len * sizeof (MrLeaf *));
  result = self.asked->len > 0 ? pair_from (&self, 0) : NULL;
  *out_merged = self.merged;
  /* What was found with all tables paired says more than that a table is missing elsewhere. */
  if (result == NULL && self.obstacle != NULL && (*out_obstacle == NULL || self.covered != NULL))
    *out_obstacle = self.obstacle;
  return result;
}
