/* Driving-table joins: the small side is fetched first, and the large one is asked only for the
 * rows with its keys. The join is still done in full, so keys may be left out at any point. */
#include "plan/mr-support.h"
#include "plan/optimizer/mr-optimizer.h"
#include "plan/rel/mr-optimize.h"

#define MARKER "mr_keys"
#define MAX_KEYS 100000
/* Without an index, each batch costs a pass over the table. */
#define MAX_UNINDEXED_BATCHES 5
/* Keys pay if they leave no more than this share of the rows. */
#define MAX_SHARE 0.5
/* Keys are taken from an earlier point, which is ready sooner, if they are hardly more there. */
#define MAX_SURPLUS 1.5

/* Those whose literals are exact, and equal only where the values are. */
static gboolean
can_list (const MrExpr *key)
{
  MrKind kind = key->type.kind;

  return kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL || kind == MR_KIND_TEXT
         || kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ
         || kind == MR_KIND_UUID;
}

/* Returns: the share of the rows of @large that the values of @key in @small leave. */
static double
find_share (const MrEstimate *large, MrExpr *expr, const MrEstimate *small, MrExpr *key)
{
  MrSpread spread = mr_estimate_get_spread (large, expr);
  double n_keys = mr_estimate_count_values (small, key);

  if (large->work < MR_FEW_ROWS || small->rows > large->work || n_keys > MAX_KEYS)
    return 1;
  /* A column that refers to another has about the values of that. */
  if (!spread.measured)
    spread.distinct =
        MAX (spread.distinct, MIN (mr_estimate_get_spread (small, key).domain, large->rows));
  return MIN (n_keys / spread.distinct, 1);
}

/* Returns: the MrRestriction that the input @source of @join puts on that at @index. */
static GPtrArray *
list_own (const MrRel *join, guint index, MrRel *source)
{
  GPtrArray *own = mr_pool_list (join->pool);
  MrJoinTerms terms;

  if (join->kind != MR_REL_JOIN || mr_rel_contains (join, MR_REL_PREVIOUS)
      || (index == 0
          && (join->order != NULL || join->join == MR_JOIN_LEFT || join->join == MR_JOIN_ANTI)))
    return own;
  terms = mr_rel_split_condition (mr_rel_input (join, index), source, join->condition);
  for (guint i = 0; i < terms.equalities->len; i++)
    {
      MrRestriction *restriction = mr_pool_alloc (join->pool, sizeof *restriction);

      *restriction = (MrRestriction){ terms.left->pdata[i], source, terms.right->pdata[i] };
      if (mr_expr_is_call (terms.equalities->pdata[i], "=") && can_list (restriction->key)
          && restriction->key->type.kind == restriction->expr->type.kind
          && mr_expr_is_harmless (restriction->key))
        g_ptr_array_add (own, restriction);
    }
  return own;
}

/* Returns: the rows that the input at @index of @join is spared if the other comes first. */
static double
find_gain (MrPlanner *self, const MrRel *join, guint index)
{
  GPtrArray *own = list_own (join, index, mr_rel_input (join, 1 - index));
  const MrEstimate *large = mr_planner_estimate (self, mr_rel_input (join, index));
  double share = 1;

  for (guint i = 0; i < own->len; i++)
    {
      const MrRestriction *each = own->pdata[i];

      share = MIN (share, find_share (large, each->expr, mr_planner_estimate (self, each->source),
                                      each->key));
    }
  return share <= MAX_SHARE ? large->work * (1 - share) : 0;
}

static gboolean
may_drive (MrPlanner *self)
{
  return self->options->statistics != NULL && self->plan->engine == NULL
         && mr_planner_allows (self, NULL, MR_OPTIMIZE_KEYS);
}

guint
mr_planner_choose_first (MrPlanner *self, const MrRel *rel)
{
  return rel->kind == MR_REL_JOIN && may_drive (self)
         && find_gain (self, rel, 0) > find_gain (self, rel, 1);
}

/* Returns: (nullable): @expr, which is over @rel, in terms of the input at @index, if each row of
 * @rel has the value that its rows there have. */
static MrExpr *
restate (const MrRel *rel, guint index, MrExpr *expr)
{
  MrPool *pool = rel->pool;
  const MrRel *input = mr_rel_input (rel, index);
  MrSlots *below;

  if (rel->kind == MR_REL_PROJECT)
    below = mr_slots_new_for (pool, rel->columns, rel->exprs);
  else if (rel->kind == MR_REL_AGGREGATE)
    below =
        mr_slots_new_for (pool, mr_pool_slice (pool, rel->columns, 0, rel->n_groups), rel->exprs);
  else if (rel->kind == MR_REL_UNION)
    below = mr_slots_new_for (pool, rel->columns, input->columns);
  else if (rel->kind == MR_REL_FILTER
           || (rel->kind == MR_REL_JOIN
               && (index == 0 || (rel->join == MR_JOIN_INNER && rel->order == NULL))))
    below = mr_rel_get_slots (input);
  else
    return NULL;
  expr = mr_slots_cover (below, expr) ? mr_pool_substitute (pool, expr, below) : NULL;
  return expr != NULL && mr_pool_used_columns (pool, expr)->len > 0 && mr_expr_is_harmless (expr)
             ? expr
             : NULL;
}

static void
take_keys_early (MrPlanner *self, MrRestriction *restriction)
{
  double most = MAX_SURPLUS
                * mr_estimate_count_values (mr_planner_estimate (self, restriction->source),
                                            restriction->key);

  for (guint i = 0;
       restriction->source->kind != MR_REL_UNION && i < restriction->source->inputs->len;)
    {
      MrRel *input = mr_rel_input (restriction->source, i);
      MrExpr *key = restate (restriction->source, i++, restriction->key);

      /* A filter needs no table that its input does not. */
      if (key == NULL || restriction->source->kind == MR_REL_FILTER
          || mr_estimate_count_values (mr_planner_estimate (self, input), key) > most)
        continue;
      restriction->source = input;
      restriction->key = key;
      i = 0;
    }
}

GPtrArray *
mr_planner_restrict_input (MrPlanner *self, const MrRel *rel, guint index,
                           const GPtrArray *inherited, MrRel *other)
{
  GPtrArray *all =
      other != NULL && may_drive (self) ? list_own (rel, index, other) : mr_pool_list (self->pool);

  for (guint i = 0; i < all->len; i++)
    take_keys_early (self, all->pdata[i]);
  for (guint i = 0; i < inherited->len; i++)
    {
      MrRestriction *restriction = mr_pool_alloc (self->pool, sizeof *restriction);

      *restriction = *(MrRestriction *) inherited->pdata[i];
      if ((restriction->expr = restate (rel, index, restriction->expr)) != NULL)
        g_ptr_array_add (all, restriction);
    }
  return all;
}

typedef struct
{
  const MrRestriction *restriction;
  double share;
  MrExpr *condition;
} Candidate;

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  double first = (*(Candidate *const *) a)->share;
  double second = (*(Candidate *const *) b)->share;

  return (first > second) - (first < second);
}

/* Returns: the Candidate for those of @restrictions that pay, the best first. */
static GPtrArray *
list_candidates (MrPlanner *self, const MrRel *rel, const GPtrArray *restrictions,
                 const MrPlace *engine)
{
  GPtrArray *candidates = mr_pool_list (self->pool);

  for (guint i = 0; i < restrictions->len; i++)
    {
      const MrRestriction *each = restrictions->pdata[i];
      Candidate *candidate = mr_pool_alloc (self->pool, sizeof *candidate);

      *candidate =
          (Candidate){ each, find_share (mr_planner_estimate (self, rel), each->expr,
                                         mr_planner_estimate (self, each->source), each->key) };
      /* There, the join might see rows of the engine's own tables that the keys did not. */
      if (engine->driver->syntax->writes_read_latest
          && (mr_rel_contains (each->source, MR_REL_SCAN)
              || mr_rel_contains (each->source, MR_REL_NATIVE)))
        continue;
      if (candidate->share <= MAX_SHARE && mr_expr_is_harmless (each->expr))
        g_ptr_array_add (candidates, candidate);
    }
  g_ptr_array_sort (candidates, compare_shares);
  return candidates;
}

/* Whether each @marker in @sql is the whole of a list, so that more values can take its place. */
static gboolean
stands_alone (const char *sql, const char *marker, const char *name)
{
  static const char before[] = " IN (";
  gsize lead = strlen (before) + (gsize) (strstr (marker, name) - marker);

  for (const char *at = strstr (sql, name); at != NULL; at = strstr (at + 1, name))
    if ((gsize) (at - sql) < lead || !g_str_has_prefix (at - lead, before)
        || !g_str_has_prefix (at - lead + strlen (before), marker)
        || (at - lead)[strlen (before) + strlen (marker)] != ')')
      return FALSE;
  return strstr (sql, name) != NULL;
}

/* Returns: (nullable): the query of @flow for the rows of @rel that meet @conjuncts. */
static const char *
write_query (MrPlanner *self, const MrFlow *flow, MrRel *rel, const GPtrArray *conjuncts)
{
  const MrDriver *driver = flow->place->driver;

  rel = mr_push_filters (mr_rel_filter (rel, mr_pool_and (self->pool, conjuncts)));
  if (!mr_planner_runs_in (self, rel, flow->place))
    return NULL;
  return driver->is_plain ? mr_rel_to_plain_sql (rel, driver->syntax)
                          : mr_rel_to_sql (rel, driver->syntax,
                                           mr_columns_name_uniquely (self->pool, rel->columns));
}

/* Adds the queries that have the key of @candidate, after those of @chosen, if they can be made. */
static gboolean
add_queries (MrPlanner *self, const MrFlow *flow, MrRel *rel, MrDrive *drive, Candidate *candidate,
             const GPtrArray *chosen)
{
  MrPool *pool = self->pool;
  MrExpr *list = mr_pool_expr (pool, mr_expr_new (MR_EXPR_PARAMETER));
  GString *marker = mr_pool_string (pool);
  guint bit = 1U << chosen->len;

  list->name = g_strdup_printf (MARKER "_%u", chosen->len + 1);
  list->type = candidate->restriction->key->type;
  candidate->condition = mr_pool_call (pool, "in", candidate->restriction->expr, list, NULL);
  mr_print_expr (&(MrPrinter){ drive->dialect }, list, marker);
  drive->keys[chosen->len].marker = marker->str;
  for (guint others = 0; others < bit; others++)
    {
      GPtrArray *conjuncts = mr_pool_list (pool);
      const char *sql;

      for (guint k = 0; k < chosen->len; k++)
        if ((others & 1U << k) != 0)
          g_ptr_array_add (conjuncts, ((Candidate *) chosen->pdata[k])->condition);
      g_ptr_array_add (conjuncts, candidate->condition);
      sql = write_query (self, flow, rel, conjuncts);
      if (sql == NULL || !stands_alone (sql, marker->str, list->name))
        return FALSE;
      drive->queries[bit | others] = sql;
    }
  return TRUE;
}

static void
add_key (MrPlanner *self, MrDrive *drive, const MrRestriction *restriction, MrSpread spread,
         MrPlace *engine)
{
  MrPool *pool = self->pool;
  MrDriveKey *key = &drive->keys[drive->n_keys++];
  MrExpr *missing = mr_pool_call (pool, "is null", restriction->key, NULL);
  MrRel *rows = mr_rel_filter (restriction->source, mr_pool_call (pool, "not", missing, NULL));
  GPtrArray *tables = mr_pool_list (pool);
  double most = spread.indexed ? MAX_KEYS : (double) MAX_UNINDEXED_BATCHES * drive->batch;

  key->values = mr_planner_flow_in (
      self, mr_rel_aggregate (rows, mr_pool_list_of (pool, restriction->key, NULL), NULL), NULL,
      engine);
  key->values->from_source = FALSE;
  if (spread.measured)
    most = MIN (most, MAX (spread.distinct * MAX_SHARE, drive->batch));
  key->most = (guint) MIN (most, MAX_KEYS);
  mr_rel_collect (restriction->source, MR_REL_TABLE, tables);
  for (guint t = 0; t < self->plan->tables->len; t++)
    for (guint i = 0; i < tables->len; i++)
      {
        MrTable *table = self->plan->tables->pdata[t];

        if (g_str_equal (table->name, ((MrRel *) tables->pdata[i])->sql)
            && !g_ptr_array_find (drive->after, table, NULL))
          g_ptr_array_add (drive->after, table);
      }
}

static guint
get_batch (MrPlanner *self, const MrPlace *place)
{
  const MrObject *connection =
      mr_project_find (self->project, MR_OBJECT_CONNECTION, place->connection, NULL);
  guint64 batch =
      connection != NULL ? g_ascii_strtoull (mr_object_get (connection, "key-batch"), NULL, 10) : 0;

  return (guint) MIN (batch, MAX_KEYS);
}

const MrEstimate *
mr_planner_drive (MrPlanner *self, MrFlow *flow, MrRel *rel, const GPtrArray *restrictions,
                  MrPlace *engine)
{
  MrPool *pool = self->pool;
  const MrEstimate *whole = mr_planner_estimate (self, rel);
  const MrEstimate *estimate = whole;
  GPtrArray *chosen = mr_pool_list (pool);
  GPtrArray *candidates;
  MrDrive *drive;

  /* A user's own text could pass for a marker. */
  if (restrictions->len == 0 || flow->file != NULL || flow->place->embedded
      || !mr_planner_allows (self, flow->place, MR_OPTIMIZE_KEYS)
      || strstr (flow->sql, MARKER) != NULL)
    return whole;
  drive = mr_pool_alloc (pool, sizeof *drive);
  *drive = (MrDrive){ mr_pool_list (pool), mr_driver_get_dialect (flow->place->driver, pool),
                      get_batch (self, flow->place), .queries = { flow->sql } };
  candidates = list_candidates (self, rel, restrictions, engine);
  for (guint i = 0; drive->batch > 0 && i < candidates->len && chosen->len < MR_DRIVE_MAX_KEYS; i++)
    {
      Candidate *candidate = candidates->pdata[i];
      const MrRestriction *each = candidate->restriction;
      const MrEstimate *small = mr_planner_estimate (self, each->source);

      /* Further keys are not worth waiting for once few rows are left. */
      if (estimate->work < MR_FEW_ROWS || !add_queries (self, flow, rel, drive, candidate, chosen))
        continue;
      g_ptr_array_add (chosen, candidate);
      add_key (self, drive, each, mr_estimate_get_spread (whole, each->expr), engine);
      estimate =
          mr_estimate_restrict (pool, estimate, each->expr,
                                mr_estimate_count_values (small, each->key), candidate->share);
    }
  if (chosen->len > 0)
    {
      flow->drive = drive;
      flow->estimate = mr_estimate_round (estimate);
    }
  return estimate;
}
