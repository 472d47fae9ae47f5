/* Mappings that share a table: each owns the rows that meet its scope, and no row meets two. */
#include "plan/target/mr-target.h"

#include "plan/rel/mr-optimize.h"
#include "sql/mr-parse.h"

/* The most combinations of constants that are tried against two scopes. */
#define MAX_WITNESSES 10000

static MrExpr *
drop_qualifier (MrExpr *expr, gpointer data)
{
  MrExpr *copy;

  if (expr->kind != MR_EXPR_COLUMN)
    return NULL;
  copy = mr_expr_copy (expr);
  g_clear_pointer (&copy->qualifier, g_free);
  return copy;
}

MrExpr *
mr_target_plan_bind (const MrTargetPlan *self, const char *text, const GPtrArray *columns,
                     MrKind wanted, GError **error)
{
  MrPool *pool = self->planner->pool;
  g_autoptr (GArray) names = mr_scope_columns_new ();
  MrScope scope = { names, MR_ALLOW_SCALAR, mr_project_find_variable, self->planner->project };
  MrSlots *slots = mr_slots_new (pool);
  MrExpr *expr = mr_pool_expr (pool, mr_parse_expr (text, NULL, error));

  for (guint i = 0; i < columns->len; i++)
    {
      const MrExpr *column = columns->pdata[i];
      MrScopeColumn name = { g_strdup (""), g_strdup (self->names->pdata[i]), column->type, TRUE };

      g_array_append_val (names, name);
      g_hash_table_insert (slots, GUINT_TO_POINTER (i), columns->pdata[i]);
    }
  if (expr != NULL)
    expr = mr_pool_expr (pool, mr_expr_rewrite (expr, drop_qualifier, NULL));
  if (expr != NULL)
    expr = mr_pool_expr (pool, mr_expr_check (expr, &scope, wanted, NULL, error));
  return mr_pool_substitute (pool, expr, slots);
}

/* Returns: the scope @text as a condition over @columns (MrExpr), which match the target's. */
static MrExpr *
bind_scope (const MrTargetPlan *self, const char *text, const GPtrArray *columns, GError **error)
{
  MrExpr *expr = mr_target_plan_bind (self, text, columns, MR_KIND_BOOLEAN, error);

  if (expr == NULL)
    g_prefix_error (error,
                    _ ("The scope “%s” of “%s” must be about columns that this mapping fills: "),
                    text, self->node->datastore->object.name);
  return expr;
}

static MrExpr *
is_not_true (MrPool *pool, MrExpr *condition)
{
  return mr_pool_call (pool, "not", mr_pool_call (pool, "is true", condition, NULL), NULL);
}

static const char *const *
other_scopes (const MrTargetPlan *self)
{
  static const char *const none[] = { NULL };

  return self->facts != NULL ? (const char *const *) self->facts->other_scopes : none;
}

/* Rows that were loaded under an earlier scope stay this mapping's, until another claims them. */
static gboolean
add_former_scope (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *conjuncts = mr_pool_list (pool);
  MrExpr *former = bind_scope (self, self->facts->former_scope, self->stored->columns, NULL);

  if (former == NULL)
    return TRUE;
  g_ptr_array_add (conjuncts, former);
  for (const char *const *text = other_scopes (self); *text != NULL; text++)
    {
      MrExpr *other = bind_scope (self, *text, self->stored->columns, error);

      if (other == NULL)
        return FALSE;
      g_ptr_array_add (conjuncts, is_not_true (pool, other));
    }
  self->owned = mr_pool_call (pool, "or", self->owned, mr_pool_and (pool, conjuncts), NULL);
  return TRUE;
}

gboolean
mr_scope_apply (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  const char *text = self->target->scope;
  const char *name = self->node->datastore->object.name;
  MrExpr *scope;

  if (text == NULL)
    return TRUE;
  scope = bind_scope (self, text, self->result->columns, error);
  if (scope == NULL)
    return FALSE;
  self->result = mr_rel_filter (
      self->result,
      mr_pool_forbid (pool, is_not_true (pool, scope),
                      mr_pool_printf (pool,
                                      "The row with {row} lies outside the scope “%s” of “%s”. "
                                      "Filter it out, or widen the scope.",
                                      text, name),
                      mr_pool_used_columns (pool, scope)));
  for (const char *const *other = other_scopes (self); *other != NULL; other++)
    {
      MrExpr *theirs = bind_scope (self, *other, self->result->columns, error);

      if (theirs == NULL)
        return FALSE;
      self->result = mr_rel_filter (
          self->result,
          mr_pool_forbid (pool, theirs,
                          mr_pool_printf (pool,
                                          "The row with {row} also lies in the scope “%s” of "
                                          "another mapping into “%s”. Make the scopes disjoint.",
                                          *other, name),
                          mr_pool_used_columns (pool, theirs)));
    }
  self->owned = bind_scope (self, text, self->stored->columns, NULL);
  return self->facts == NULL || self->facts->former_scope == NULL || add_former_scope (self, error);
}

static gboolean
collect_literals (MrExpr *expr, gpointer literals)
{
  if (expr->kind == MR_EXPR_LITERAL && expr->value->kind != MR_KIND_NULL
      && mr_exprs_find (literals, expr) < 0)
    g_ptr_array_add (literals, expr);
  return TRUE;
}

/* Returns: values of @column at and beside each constant of the scopes. */
static MrRel *
list_candidates (MrPool *pool, MrExpr *column, const GPtrArray *literals)
{
  GPtrArray *values = mr_pool_list (pool);
  GPtrArray *rows = mr_pool_list (pool);
  MrKind kind = column->type.kind;

  if (column->nullable)
    g_ptr_array_add (values, mr_pool_null (pool, column->type));
  for (int truth = 0; kind == MR_KIND_BOOLEAN && truth < 2; truth++)
    g_ptr_array_add (values, mr_pool_boolean (pool, truth));
  if (kind == MR_KIND_TEXT)
    g_ptr_array_add (values, mr_pool_expr (pool, mr_expr_new_text ("other")));
  for (guint i = 0; i < literals->len; i++)
    {
      MrExpr *literal = literals->pdata[i];

      if (literal->type.kind != kind)
        continue;
      g_ptr_array_add (values, literal);
      for (int step = -1; (mr_kind_is_number (kind) || kind == MR_KIND_DATE) && step < 2; step += 2)
        g_ptr_array_add (values,
                         mr_pool_call (pool, "+", literal, mr_pool_integer (pool, step), NULL));
    }
  for (guint i = 0; i < values->len; i++)
    g_ptr_array_add (rows, mr_pool_list_of (pool, values->pdata[i], NULL));
  return mr_rel_values (pool, "candidates", mr_pool_list_of (pool, column, NULL), rows);
}

/* Returns: (nullable): made-up rows, among which is one that meets @both if simple scopes allow it.
 */
static MrRel *
list_witnesses (MrPool *pool, MrExpr *both)
{
  GPtrArray *columns = mr_pool_used_columns (pool, both);
  GPtrArray *literals = mr_pool_list (pool);
  MrRel *rel = mr_rel_unit (pool);
  guint64 n_rows = 1;

  mr_expr_walk (both, collect_literals, literals);
  for (guint i = 0; i < columns->len && n_rows <= MAX_WITNESSES; i++)
    {
      MrRel *candidates = list_candidates (pool, columns->pdata[i], literals);

      n_rows *= candidates->exprs->len;
      rel = mr_rel_join (MR_JOIN_INNER, rel, candidates, NULL);
    }
  return n_rows <= MAX_WITNESSES ? rel : NULL;
}

static gboolean
find_fallible (MrExpr *expr, gpointer found)
{
  static const char *const safe[] = { "and",     "or",      "not",      "=",
                                      "<>",      "<",       "<=",       ">",
                                      ">=",      "in",      "between",  "like",
                                      "is null", "is true", "is false", "is not distinct from",
                                      NULL };

  if (expr->kind == MR_EXPR_CALL && !g_strv_contains (safe, expr->name))
    *(gboolean *) found = TRUE;
  return TRUE;
}

static void
add_guard (MrTargetPlan *self, const char *name, MrRel *rows, MrExpr *both, const char *other)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  MrRel *shared =
      mr_rel_project (mr_rel_filter (rows, both), mr_pool_used_columns (pool, both), NULL);
  MrStep *step = mr_planner_add_step (planner, MR_STEP_ASSERT, name, self->target->engine);

  step->read = mr_planner_flow_in (planner, mr_rel_sort (shared, NULL, 1, 0), NULL, step->place);
  step->message =
      mr_pool_printf (pool,
                      _ ("The scope “%s” overlaps the scope “%s” of another mapping into "
                         "“%s”: both hold for a row with {row}. Make them disjoint."),
                      self->target->scope, other, self->node->datastore->object.name);
}

gboolean
mr_scope_add_guards (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  const GPtrArray *columns = self->stored->columns;

  for (const char *const *text = other_scopes (self); self->owned != NULL && *text != NULL; text++)
    {
      MrExpr *other = bind_scope (self, *text, columns, error);
      gboolean fallible = FALSE;
      MrExpr *both;
      MrRel *witnesses;

      if (other == NULL)
        return FALSE;
      both = mr_pool_call (pool, "and", bind_scope (self, self->target->scope, columns, NULL),
                           other, NULL);
      mr_expr_walk (both, find_fallible, &fallible);
      witnesses = fallible ? NULL : list_witnesses (pool, both);
      if (witnesses != NULL)
        add_guard (self, _ ("Check that the scopes are disjoint"), witnesses, both, *text);
      add_guard (self, _ ("Check that no row lies in two scopes"), self->stored, both, *text);
    }
  return TRUE;
}
