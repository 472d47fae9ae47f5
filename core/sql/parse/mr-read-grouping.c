/* GROUP BY, with ROLLUP, CUBE and GROUPING SETS spelled out as lists of sets. */
#include "sql/parse/mr-parser.h"

static GPtrArray *
sets_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
}

static void
extend_set (GPtrArray *set, const GPtrArray *more)
{
  for (guint i = 0; i < more->len; i++)
    g_ptr_array_add (set, mr_expr_ref (more->pdata[i]));
}

static gboolean
check_count (MrParser *self, gsize n_sets)
{
  if (n_sets <= MR_SELECT_MAX_GROUPING_SETS)
    return TRUE;
  mr_parser_fail (self, self->select->span, MR_ERROR_LIMIT,
                  _ ("GROUP BY makes more than %d grouping sets. List only those that you need."),
                  MR_SELECT_MAX_GROUPING_SETS);
  return FALSE;
}

/* An expression, or several in brackets. */
static gboolean
read_unit (MrParser *self, PgQuery__Node *node, GPtrArray *set)
{
  if (node->node_case == MR_PG_NODE (ROW_EXPR))
    return mr_read_exprs (self, node->row_expr->args, node->row_expr->n_args, set);
  return mr_read_exprs (self, &node, 1, set);
}

static gboolean
read_subsets (MrParser *self, const PgQuery__GroupingSet *node, GPtrArray *sets)
{
  gboolean cube = node->kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_CUBE;
  gsize n = node->n_content;
  gsize n_sets = cube ? (gsize) 1 << MIN (n, 30) : n + 1;

  if (!check_count (self, sets->len + n_sets))
    return FALSE;
  for (gsize i = 0; i < n_sets; i++)
    {
      GPtrArray *set = mr_exprs_new ();

      g_ptr_array_add (sets, set);
      for (gsize j = 0; j < n; j++)
        if ((cube ? (i >> (n - 1 - j)) % 2 == 0 : j < n - i)
            && !read_unit (self, node->content[j], set))
          return FALSE;
    }
  return TRUE;
}

static gboolean
read_item (MrParser *self, PgQuery__Node *node, GPtrArray *sets)
{
  const PgQuery__GroupingSet *group = node->grouping_set;

  if (node->node_case != MR_PG_NODE (GROUPING_SET))
    {
      g_ptr_array_add (sets, mr_exprs_new ());
      return read_unit (self, node, sets->pdata[sets->len - 1]);
    }
  if (group->kind != PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SETS)
    return read_subsets (self, group, sets);
  for (gsize i = 0; i < group->n_content; i++)
    if (!read_item (self, group->content[i], sets))
      return FALSE;
  return TRUE;
}

/* Makes @sets the union of each of them with each of @factors. */
static void
multiply (GPtrArray *sets, const GPtrArray *factors)
{
  guint n = sets->len;

  for (guint i = 0; i < n; i++)
    {
      for (guint j = 1; j < factors->len; j++)
        {
          GPtrArray *set = mr_exprs_new ();

          extend_set (set, sets->pdata[i]);
          extend_set (set, factors->pdata[j]);
          g_ptr_array_add (sets, set);
        }
      extend_set (sets->pdata[i], factors->pdata[0]);
    }
}

static gboolean
is_subset (GPtrArray *a, GPtrArray *b)
{
  for (guint i = 0; i < a->len; i++)
    if (!g_ptr_array_find_with_equal_func (b, a->pdata[i], (GEqualFunc) mr_expr_equal, NULL))
      return FALSE;
  return TRUE;
}

static void
remove_repeats (GPtrArray *sets)
{
  for (guint i = 0; i < sets->len; i++)
    for (guint j = sets->len - 1; j > i; j--)
      if (is_subset (sets->pdata[i], sets->pdata[j]) && is_subset (sets->pdata[j], sets->pdata[i]))
        g_ptr_array_remove_index (sets, j);
}

gboolean
mr_read_grouping (MrParser *self, const PgQuery__SelectStmt *node, GPtrArray *sets)
{
  if (node->n_group_clause > 0)
    g_ptr_array_add (sets, mr_exprs_new ());
  for (gsize i = 0; i < node->n_group_clause; i++)
    {
      g_autoptr (GPtrArray) factors = sets_new ();

      if (!read_item (self, node->group_clause[i], factors)
          || !check_count (self, (gsize) sets->len * factors->len))
        return FALSE;
      multiply (sets, factors);
    }
  if (node->group_distinct)
    remove_repeats (sets);
  return TRUE;
}
