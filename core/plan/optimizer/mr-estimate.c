/* How many rows each operator gives, from the statistics of the sources. Values are taken to be
 * spread evenly, and columns to be independent. */
#include "drivers/mr-statistics.h"
#include "plan/optimizer/mr-optimizer.h"

/* What a source does not tell, such as the size of a view, is better taken for too much. */
#define UNKNOWN_ROWS 100000
#define ROWS_PER_UNKNOWN_VALUE 10
#define UNKNOWN_SHARE (1.0 / 3)
#define PATTERN_SHARE 0.1
#define VALUES_PER_UNIT_OF_TIME 30
#define RECURSION_GROWTH 10
#define MAX_ROWS 1e18

static MrEstimate *
estimate_new (MrPool *pool, double rows, double work)
{
  MrEstimate *self = mr_pool_alloc (pool, sizeof *self);

  self->rows = CLAMP (rows, 1, MAX_ROWS);
  self->work = MAX (work, self->rows);
  self->spreads = mr_slots_new (pool);
  return self;
}

static void
set_spread (MrPool *pool, MrEstimate *self, const MrExpr *column, MrSpread spread)
{
  MrSpread *kept = mr_pool_alloc (pool, sizeof *kept);

  *kept = spread;
  kept->distinct = MAX (kept->distinct, 1);
  if (column->kind == MR_EXPR_COLUMN)
    g_hash_table_insert (self->spreads, GINT_TO_POINTER (column->slot), kept);
}

static void
copy_spreads (MrEstimate *self, const MrEstimate *from)
{
  GHashTableIter iter;
  gpointer slot, spread;

  for (g_hash_table_iter_init (&iter, from->spreads);
       g_hash_table_iter_next (&iter, &slot, &spread);)
    g_hash_table_insert (self->spreads, slot, spread);
}

static MrEstimate *
estimate_like (MrPool *pool, const MrEstimate *from)
{
  MrEstimate *self = estimate_new (pool, from->rows, from->work);

  copy_spreads (self, from);
  return self;
}

static MrExpr *
skip_casts (MrExpr *expr)
{
  return mr_expr_is_call (expr, "cast") ? skip_casts (expr->args->pdata[0]) : expr;
}

MrSpread
mr_estimate_get_spread (const MrEstimate *self, MrExpr *expr)
{
  MrSpread spread = { 1, 1 };
  const MrSpread *known;

  if (mr_expr_is_call (expr, "cast"))
    {
      spread = mr_estimate_get_spread (self, expr->args->pdata[0]);
      spread.indexed = FALSE;
      return spread;
    }
  if (expr->kind == MR_EXPR_COLUMN)
    {
      known = g_hash_table_lookup (self->spreads, GINT_TO_POINTER (expr->slot));
      return known != NULL ? *known : (MrSpread){ self->rows, self->rows };
    }
  for (guint i = 0; expr->kind == MR_EXPR_CALL && i < expr->args->len; i++)
    spread.distinct =
        MAX (spread.distinct, mr_estimate_get_spread (self, expr->args->pdata[i]).distinct);
  if (mr_expr_is_call (expr, "extract") || mr_expr_is_call (expr, "date_trunc"))
    spread.distinct = MAX (spread.distinct / VALUES_PER_UNIT_OF_TIME, 1);
  if (expr->type.kind == MR_KIND_BOOLEAN)
    spread.distinct = MIN (spread.distinct, 2);
  spread.domain = spread.distinct;
  return spread;
}

double
mr_estimate_count_values (const MrEstimate *self, MrExpr *expr)
{
  return MIN (mr_estimate_get_spread (self, expr).distinct, self->rows);
}

/* Returns: how many combinations of values the first @count of @exprs have. */
static double
count_combinations (const MrEstimate *self, const GPtrArray *exprs, guint count)
{
  double product = 1;

  for (guint i = 0; i < count; i++)
    product = MIN (product * mr_estimate_count_values (self, exprs->pdata[i]), self->rows);
  return product;
}

static MrSpread
spread_of_stored (MrPlanner *self, const MrRel *scan, guint index, const MrStatistics *statistics,
                  double rows)
{
  const MrColumn *stored = scan->stored->pdata[index];
  const MrSyntax *syntax = mr_planner_find_place (self, scan)->driver->syntax;
  const MrColumnStatistics *known =
      statistics != NULL ? g_hash_table_lookup (statistics->columns, stored->name) : NULL;
  g_auto (GStrv) key = mr_datastore_dup_key (scan->datastore);
  MrSpread spread = { MAX (rows / ROWS_PER_UNKNOWN_VALUE, MIN (rows, ROWS_PER_UNKNOWN_VALUE)) };
  gboolean plain = TRUE;

  if (known != NULL)
    spread = (MrSpread){ known->distinct > 0 ? known->distinct : spread.distinct,
                         .nulls = known->nulls,
                         .low = known->low,
                         .high = known->high,
                         .measured = known->distinct > 0,
                         .has_range = known->has_range,
                         .indexed = known->indexed };
  if (key[0] != NULL && key[1] == NULL && g_str_equal (key[0], stored->name))
    {
      spread.distinct = rows;
      spread.measured = TRUE;
    }
  if (spread.has_range && stored->type.kind == MR_KIND_INTEGER)
    spread.distinct = MIN (spread.distinct, spread.high - spread.low + 1);
  if (stored->type.kind == MR_KIND_BOOLEAN)
    spread.distinct = 2;
  /* An index does not serve a column that must be converted to be compared. */
  if (spread.indexed && syntax != NULL)
    g_free (syntax->read_column (scan->datastore, stored, "c", &plain));
  spread.indexed &= plain;
  spread.table_rows = rows;
  spread.domain = spread.distinct = MIN (spread.distinct, rows);
  return spread;
}

static MrEstimate *
estimate_scan (MrPlanner *self, const MrRel *rel)
{
  const MrStatistics *statistics =
      self->options->statistics != NULL
          ? g_hash_table_lookup (self->options->statistics, rel->datastore->object.name)
          : NULL;
  MrEstimate *result = estimate_new (
      self->pool, statistics != NULL && statistics->rows >= 0 ? statistics->rows : UNKNOWN_ROWS, 0);

  for (guint i = 0; i < rel->columns->len; i++)
    set_spread (self->pool, result, rel->columns->pdata[i],
                spread_of_stored (self, rel, i, statistics, result->rows));
  return result;
}

static gboolean
is_constant (MrPool *pool, MrExpr *expr)
{
  return mr_pool_used_columns (pool, expr)->len == 0;
}

/* Returns: the share of the values of @spread that are on one side of @bound, to which it shrinks.
 */
static double
cut_range (MrSpread *spread, MrExpr *bound, gboolean keeps_low)
{
  const MrValue *value = mr_expr_get_constant (skip_casts (bound));
  double width = spread->high - spread->low;
  double step = width / MAX (spread->distinct - 1, 1);
  double at, share;

  if (value == NULL || !spread->has_range || !mr_value_get_position (value, &at))
    share = UNKNOWN_SHARE;
  else if (keeps_low ? at < spread->low : at > spread->high)
    share = 0;
  else
    {
      spread->high = keeps_low ? MIN (spread->high, at) : spread->high;
      spread->low = keeps_low ? spread->low : MAX (spread->low, at);
      share = width > 0 ? (spread->high - spread->low + step) / (width + step) : 1;
    }
  spread->distinct *= share;
  return share;
}

/* Returns: the share of rows in which the comparison @call holds, and narrows its @spread. */
static double
compare (const MrExpr *call, MrExpr *other, gboolean swapped, MrSpread *spread)
{
  double share = UNKNOWN_SHARE;

  if (mr_expr_is_call (call, "=") || mr_expr_is_call (call, "in")
      || mr_expr_is_call (call, "is not distinct from"))
    {
      share = MIN ((call->args->len - 1) / spread->distinct, 1);
      spread->distinct *= share;
    }
  else if (mr_expr_is_call (call, "<>"))
    share = 1 - 1 / MAX (spread->distinct, 2);
  else if (mr_expr_is_call (call, "between") && !swapped)
    {
      share = cut_range (spread, other, FALSE);
      share *= cut_range (spread, call->args->pdata[2], TRUE);
    }
  else if (mr_expr_is_call (call, "<") || mr_expr_is_call (call, "<="))
    share = cut_range (spread, other, !swapped);
  else if (mr_expr_is_call (call, ">") || mr_expr_is_call (call, ">="))
    share = cut_range (spread, other, swapped);
  else if (strstr (call->name, "like") != NULL)
    share = PATTERN_SHARE;
  share *= 1 - spread->nulls;
  spread->nulls = 0;
  return share;
}

/* Returns: the share of the rows of @self that pass @condition, by which its spreads narrow. */
static double
apply (MrPool *pool, MrEstimate *self, MrExpr *condition)
{
  const GPtrArray *args = condition->args;
  gboolean both = mr_expr_is_call (condition, "and");
  double share = 1;
  gboolean swapped;
  MrSpread spread;

  if (condition->kind != MR_EXPR_CALL || args->len == 0)
    return condition->kind == MR_EXPR_COLUMN ? 0.5 : 1;
  if (both || mr_expr_is_call (condition, "or") || mr_expr_is_call (condition, "not"))
    {
      for (guint i = 0; i < args->len; i++)
        share *= both ? apply (pool, self, args->pdata[i])
                      : 1 - apply (pool, estimate_like (pool, self), args->pdata[i]);
      return mr_expr_is_call (condition, "or") ? 1 - share : share;
    }
  swapped = args->len == 2 && is_constant (pool, args->pdata[0]);
  spread = mr_estimate_get_spread (self, args->pdata[swapped]);
  if (mr_expr_is_call (condition, "is null"))
    return spread.measured ? spread.nulls : PATTERN_SHARE;
  if (args->len < 2 || !is_constant (pool, args->pdata[!swapped]))
    return mr_expr_is_call (condition, "=") ? 1 / spread.distinct : UNKNOWN_SHARE;
  share = compare (condition, args->pdata[!swapped], swapped, &spread);
  set_spread (pool, self, args->pdata[swapped], spread);
  return share;
}

static MrEstimate *
estimate_filter (MrPlanner *self, const MrRel *rel, const MrEstimate *input)
{
  MrEstimate *result = estimate_like (self->pool, input);
  double share = apply (self->pool, result, rel->condition);

  result->rows = MAX (input->rows * share, 1);
  /* A source passes over the rows of a table far more quickly than it hands them on. */
  if (mr_rel_input (rel, 0)->kind == MR_REL_SCAN)
    result->work = result->rows;
  for (guint i = 0; i < rel->columns->len; i++)
    {
      MrSpread spread = mr_estimate_get_spread (result, rel->columns->pdata[i]);

      spread.distinct = MIN (spread.distinct, result->rows);
      set_spread (self->pool, result, rel->columns->pdata[i], spread);
    }
  return result;
}

static MrEstimate *
estimate_computed (MrPlanner *self, const MrRel *rel, const MrEstimate *input)
{
  gboolean groups = rel->kind == MR_REL_AGGREGATE;
  MrEstimate *result = estimate_new (
      self->pool, groups ? count_combinations (input, rel->exprs, rel->n_groups) : input->rows,
      input->work);

  for (guint i = 0; i < (groups ? rel->n_groups : rel->exprs->len); i++)
    set_spread (self->pool, result, rel->columns->pdata[i],
                mr_estimate_get_spread (input, rel->exprs->pdata[i]));
  return result;
}

/* Returns: how many @keys @self has. One that was not measured is taken to refer to its partner.
 * If neither was, as in two files, the smaller table is taken to have each key once. */
static double
count_keys (const MrEstimate *self, const GPtrArray *keys, const MrEstimate *other,
            const GPtrArray *partners)
{
  double count = count_combinations (self, keys, keys->len);
  MrSpread own, partner;

  if (keys->len != 1 || (own = mr_estimate_get_spread (self, keys->pdata[0])).measured)
    return count;
  partner = mr_estimate_get_spread (other, partners->pdata[0]);
  if (partner.measured)
    return CLAMP (partner.domain, 1, count);
  if (own.table_rows > 0 && partner.table_rows > 0 && own.distinct > 1)
    return MIN (MIN (own.table_rows, partner.table_rows), self->rows);
  return count;
}

/* The side with fewer keys is taken to have none that the other lacks. */
static MrEstimate *
estimate_join (MrPlanner *self, const MrRel *rel, const MrEstimate *left)
{
  MrPool *pool = self->pool;
  const MrEstimate *right = mr_planner_estimate (self, mr_rel_input (rel, 1));
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (rel, 0), mr_rel_input (rel, 1), rel->condition);
  GPtrArray *others = mr_join_terms_list_others (pool, &terms);
  MrEstimate *result = estimate_like (pool, left);
  double n_left = count_keys (left, terms.left, right, terms.right);
  double n_right = count_keys (right, terms.right, left, terms.left);
  double rows = left->rows * right->rows / MAX (n_left, n_right);
  double matched = left->rows * MIN (n_right / n_left, 1);

  copy_spreads (result, right);
  for (guint i = 0; i < others->len; i++)
    rows *= apply (pool, estimate_like (pool, result), others->pdata[i]);
  for (guint i = 0; rel->join != MR_JOIN_LEFT && rel->join != MR_JOIN_ANTI && i < terms.left->len;
       i++)
    {
      MrExpr *sides[] = { terms.left->pdata[i], terms.right->pdata[i] };
      double common = MIN (mr_estimate_count_values (left, sides[0]),
                           mr_estimate_count_values (right, sides[1]));

      for (int s = 0; s < 2; s++)
        {
          MrSpread spread = mr_estimate_get_spread (result, sides[s]);

          spread.distinct = common;
          set_spread (pool, result, sides[s], spread);
        }
    }
  matched = MIN (matched, rows);
  if (rel->join == MR_JOIN_LEFT)
    rows = MAX (rows, left->rows);
  else if (rel->join != MR_JOIN_INNER)
    rows = rel->join == MR_JOIN_SEMI ? matched : MAX (left->rows - matched, left->rows / 10);
  result->rows = CLAMP (rows, 1, MAX_ROWS);
  result->work = MAX (MAX (left->work, right->work), result->rows);
  return result;
}

static MrEstimate *
estimate_union (MrPlanner *self, const MrRel *rel)
{
  MrEstimate *result = estimate_new (self->pool, 1, 1);
  double rows = 0, work = 0;

  for (guint i = 0; i < rel->inputs->len; i++)
    {
      const MrRel *arm = mr_rel_input (rel, i);
      const MrEstimate *input = mr_planner_estimate (self, arm);

      rows += input->rows;
      work += input->work;
      for (guint c = 0; c < rel->columns->len; c++)
        {
          MrSpread spread = mr_estimate_get_spread (input, arm->columns->pdata[c]);

          spread.has_range = FALSE;
          spread.indexed &= rel->kind == MR_REL_UNION;
          if (i == 0
              || spread.distinct > mr_estimate_get_spread (result, rel->columns->pdata[c]).distinct)
            set_spread (self->pool, result, rel->columns->pdata[c], spread);
        }
    }
  result->rows = MIN (rel->kind == MR_REL_RECURSIVE ? rows * RECURSION_GROWTH : rows, MAX_ROWS);
  result->work = MAX (work, result->rows);
  return result;
}

/* A window or a limit needs all its input, so no index finds some of its rows. */
static MrEstimate *
estimate_ordered (MrPlanner *self, const MrRel *rel, const MrEstimate *input)
{
  gboolean cut = rel->kind == MR_REL_SORT && rel->limit != MR_NO_LIMIT;
  MrEstimate *result = cut ? estimate_new (self->pool, MIN (input->rows, (double) rel->limit), 0)
                           : estimate_new (self->pool, input->rows, input->work);

  for (guint i = 0; i < rel->columns->len; i++)
    {
      MrSpread spread = mr_estimate_get_spread (input, rel->columns->pdata[i]);

      spread.indexed = FALSE;
      spread.distinct = MIN (spread.distinct, result->rows);
      set_spread (self->pool, result, rel->columns->pdata[i], spread);
    }
  return result;
}

static const MrEstimate *
compute (MrPlanner *self, const MrRel *rel)
{
  const MrEstimate *input =
      rel->inputs->len > 0 ? mr_planner_estimate (self, mr_rel_input (rel, 0)) : NULL;

  if (input == NULL && rel->kind == MR_REL_SCAN)
    return estimate_scan (self, rel);
  if (input == NULL)
    return estimate_new (self->pool,
                         rel->kind == MR_REL_VALUES   ? rel->exprs->len
                         : rel->kind == MR_REL_NATIVE ? UNKNOWN_ROWS
                                                      : MR_FEW_ROWS,
                         0);
  switch (rel->kind)
    {
    case MR_REL_FILTER:
      return estimate_filter (self, rel, input);
    case MR_REL_PROJECT:
    case MR_REL_AGGREGATE:
      return estimate_computed (self, rel, input);
    case MR_REL_JOIN:
      return estimate_join (self, rel, input);
    case MR_REL_UNION:
    case MR_REL_RECURSIVE:
      return estimate_union (self, rel);
    default:
      return estimate_ordered (self, rel, input);
    }
}

void
mr_planner_set_estimate (MrPlanner *self, const MrRel *rel, const MrEstimate *estimate)
{
  g_hash_table_insert (self->estimates, (gpointer) rel, (gpointer) estimate);
}

const MrEstimate *
mr_planner_estimate (MrPlanner *self, const MrRel *rel)
{
  const MrEstimate *estimate = g_hash_table_lookup (self->estimates, rel);

  if (estimate == NULL)
    mr_planner_set_estimate (self, rel, estimate = compute (self, rel));
  return estimate;
}

const MrEstimate *
mr_estimate_restrict (MrPool *pool, const MrEstimate *self, MrExpr *expr, double n_values,
                      double share)
{
  MrEstimate *result = estimate_like (pool, self);
  MrSpread spread = mr_estimate_get_spread (self, expr);

  result->rows = MAX (self->rows * share, 1);
  result->work = MAX (self->work * share, 1);
  spread.distinct = MIN (spread.distinct, n_values);
  set_spread (pool, result, expr, spread);
  return result;
}

gint64
mr_estimate_round (const MrEstimate *self)
{
  return (gint64) (self->rows + 0.5);
}
