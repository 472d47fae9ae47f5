#include "plan/rel/mr-rel.h"

MrRel *
mr_rel_new (MrPool *pool, MrRelKind kind, const char *name)
{
  MrRel *self = mr_pool_alloc_working (pool, sizeof *self);

  self->kind = kind;
  self->pool = pool;
  self->name = name;
  self->columns = mr_pool_list_working (pool);
  self->inputs = mr_pool_list_working (pool);
  self->hint = "";
  return self;
}

static MrRel *
new_over (MrRel *input, MrRelKind kind)
{
  MrRel *self = mr_rel_new (input->pool, kind, input->name);

  g_ptr_array_add (self->inputs, input);
  return self;
}

static MrExpr *
as_nullable (MrPool *pool, MrExpr *column)
{
  MrExpr *copy;

  if (column->nullable)
    return column;
  copy = mr_pool_expr (pool, mr_expr_copy (column));
  copy->nullable = TRUE;
  return copy;
}

static GPtrArray *
join_columns (const MrRel *self)
{
  GPtrArray *columns = mr_pool_concat (self->pool, mr_rel_input (self, 0)->columns, NULL);
  const GPtrArray *right = mr_rel_input (self, 1)->columns;

  for (guint i = 0; i < right->len; i++)
    if (self->join == MR_JOIN_INNER)
      g_ptr_array_add (columns, right->pdata[i]);
    else if (self->join == MR_JOIN_LEFT)
      g_ptr_array_add (columns, as_nullable (self->pool, right->pdata[i]));
  return columns;
}

MrRel *
mr_rel_copy (const MrRel *self, GPtrArray *inputs)
{
  MrRel *copy = mr_pool_alloc_working (self->pool, sizeof *copy);

  *copy = *self;
  if (inputs == NULL)
    return copy;
  copy->inputs = inputs;
  if (self->kind == MR_REL_FILTER || self->kind == MR_REL_SORT)
    copy->columns = mr_rel_input (copy, 0)->columns;
  else if (self->kind == MR_REL_JOIN)
    copy->columns = join_columns (copy);
  else if (self->kind == MR_REL_WINDOW)
    copy->columns =
        mr_pool_concat (self->pool, mr_rel_input (copy, 0)->columns,
                        mr_pool_slice (self->pool, self->columns,
                                       self->columns->len - self->exprs->len, self->columns->len));
  return copy;
}

static MrRel *
new_stored (MrPool *pool, MrRelKind kind, const char *name, const GPtrArray *stored)
{
  MrRel *self = mr_rel_new (pool, kind, name);

  self->stored = mr_pool_concat (pool, stored, NULL);
  for (guint i = 0; i < stored->len; i++)
    {
      const MrColumn *column = stored->pdata[i];

      g_ptr_array_add (self->columns,
                       mr_pool_column (pool, column->name, column->type,
                                       !column->required || column->required_declared));
    }
  return self;
}

MrRel *
mr_rel_scan (MrPool *pool, const char *name, const MrDatastore *datastore, const GPtrArray *stored)
{
  MrRel *self = new_stored (pool, MR_REL_SCAN, name, stored);

  self->datastore = datastore;
  return self;
}

MrRel *
mr_rel_table (MrPool *pool, const char *name, const char *sql, const GPtrArray *stored)
{
  MrRel *self = new_stored (pool, MR_REL_TABLE, name, stored);

  self->sql = sql;
  return self;
}

MrRel *
mr_rel_values (MrPool *pool, const char *name, GPtrArray *columns, GPtrArray *rows)
{
  MrRel *self = mr_rel_new (pool, MR_REL_VALUES, name);

  self->columns = columns;
  self->exprs = rows;
  return self;
}

MrRel *
mr_rel_unit (MrPool *pool)
{
  return mr_rel_values (pool, "one_row", mr_pool_list (pool),
                        mr_pool_list_of (pool, mr_pool_list (pool), NULL));
}

MrRel *
mr_rel_filter (MrRel *input, MrExpr *condition)
{
  MrRel *self;

  if (condition == NULL)
    return input;
  self = new_over (input, MR_REL_FILTER);
  self->columns = input->columns;
  self->condition = condition;
  return self;
}

MrRel *
mr_rel_project_as (MrRel *input, const GPtrArray *exprs, const GPtrArray *columns)
{
  MrRel *self = new_over (input, MR_REL_PROJECT);

  self->exprs = mr_pool_concat (input->pool, exprs, NULL);
  self->columns = mr_pool_concat (input->pool, columns, NULL);
  return self;
}

MrRel *
mr_rel_project (MrRel *input, const GPtrArray *exprs, const GPtrArray *names)
{
  MrPool *pool = input->pool;
  GPtrArray *columns = mr_pool_list (pool);
  MrSlots *taken = mr_slots_new (pool);

  for (guint i = 0; i < exprs->len; i++)
    {
      MrExpr *expr = exprs->pdata[i];
      const char *name = names != NULL ? names->pdata[i] : NULL;

      if (expr->kind == MR_EXPR_COLUMN && mr_slots_get (taken, expr) == NULL
          && (name == NULL || g_strcmp0 (name, expr->name) == 0))
        {
          mr_slots_set (taken, expr, expr);
          g_ptr_array_add (columns, expr);
        }
      else
        g_ptr_array_add (columns, mr_pool_column_for (pool, name, expr));
    }
  return mr_rel_project_as (input, exprs, columns);
}

static GPtrArray *
new_columns_for (MrPool *pool, const GPtrArray *exprs)
{
  GPtrArray *columns = mr_pool_list (pool);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (columns, mr_pool_column_for (pool, NULL, exprs->pdata[i]));
  return columns;
}

MrRel *
mr_rel_renumber (MrRel *input)
{
  return mr_rel_project_as (input, input->columns, new_columns_for (input->pool, input->columns));
}

MrRel *
mr_rel_join (MrJoinKind kind, MrRel *left, MrRel *right, MrExpr *condition)
{
  MrRel *self = new_over (left, MR_REL_JOIN);

  g_ptr_array_add (self->inputs, right);
  self->join = kind;
  self->condition = condition;
  self->columns = join_columns (self);
  return self;
}

MrRel *
mr_rel_aggregate (MrRel *input, const GPtrArray *groups, const GPtrArray *calls)
{
  MrRel *self = new_over (input, MR_REL_AGGREGATE);

  self->exprs = mr_pool_concat (input->pool, groups, calls);
  self->n_groups = groups->len;
  self->columns = new_columns_for (input->pool, self->exprs);
  return self;
}

MrRel *
mr_rel_union (GPtrArray *inputs)
{
  MrRel *first = inputs->pdata[0];
  MrRel *self;

  if (inputs->len == 1)
    return first;
  self = mr_rel_new (first->pool, MR_REL_UNION, first->name);
  self->inputs = inputs;
  self->columns = new_columns_for (first->pool, first->columns);
  for (guint i = 1; i < inputs->len; i++)
    for (guint c = 0; c < self->columns->len; c++)
      if (((MrExpr *) mr_rel_input (self, i)->columns->pdata[c])->nullable)
        ((MrExpr *) self->columns->pdata[c])->nullable = TRUE;
  return self;
}

MrRel *
mr_rel_window (MrRel *input, GPtrArray *calls)
{
  MrRel *self = new_over (input, MR_REL_WINDOW);

  self->exprs = calls;
  self->columns =
      mr_pool_concat (input->pool, input->columns, new_columns_for (input->pool, calls));
  return self;
}

MrRel *
mr_rel_sort (MrRel *input, GArray *order, gint64 limit, gint64 offset)
{
  MrRel *self = new_over (input, MR_REL_SORT);

  self->columns = input->columns;
  self->order = order != NULL ? order : mr_pool_order (input->pool);
  self->limit = limit;
  self->offset = offset;
  return self;
}

MrSlots *
mr_rel_get_slots (const MrRel *self)
{
  return mr_slots_new_for (self->pool, self->columns, self->columns);
}

static gboolean
scan_is_unique (const MrRel *self, const GPtrArray *columns)
{
  g_auto (GStrv) key = mr_datastore_dup_key (self->datastore);
  const MrProperties *properties = self->datastore->object.properties;
  guint n_found = 0;

  /* Only a key that the database enforces is certain. */
  if (key[0] == NULL || mr_properties_get_boolean (properties, "key-declared")
      || mr_properties_get_boolean (properties, "generated"))
    return FALSE;
  for (guint i = 0; i < self->columns->len; i++)
    if (g_strv_contains ((const char *const *) key, ((MrColumn *) self->stored->pdata[i])->name)
        && mr_exprs_find (columns, self->columns->pdata[i]) >= 0)
      n_found++;
  return n_found == g_strv_length (key);
}

static GPtrArray *
pick_own (const MrRel *rel, const GPtrArray *columns)
{
  GPtrArray *own = mr_pool_list (rel->pool);

  for (guint i = 0; i < columns->len; i++)
    if (mr_exprs_find (rel->columns, columns->pdata[i]) >= 0)
      g_ptr_array_add (own, columns->pdata[i]);
  return own;
}

/* The matches of one left row already agree in what they are joined by. */
static gboolean
join_is_unique (const MrRel *self, const GPtrArray *columns)
{
  const MrRel *left = mr_rel_input (self, 0), *right = mr_rel_input (self, 1);
  GPtrArray *fixed;
  MrJoinTerms terms;

  if (!mr_rel_is_unique (left, pick_own (left, columns)))
    return FALSE;
  if (self->join == MR_JOIN_SEMI || self->join == MR_JOIN_ANTI)
    return TRUE;
  fixed = pick_own (right, columns);
  terms = mr_rel_split_condition (left, right, self->condition);
  for (guint i = 0; i < terms.equalities->len; i++)
    if (mr_expr_is_call (terms.equalities->pdata[i], "="))
      g_ptr_array_add (fixed, terms.right->pdata[i]);
  return mr_rel_is_unique (right, fixed);
}

gboolean
mr_rel_is_unique (const MrRel *self, const GPtrArray *columns)
{
  switch (self->kind)
    {
    case MR_REL_SCAN:
      return scan_is_unique (self, columns);
    case MR_REL_VALUES:
      return self->exprs->len <= 1;
    case MR_REL_PROJECT:
      return mr_rel_is_unique (
          mr_rel_input (self, 0),
          mr_pool_substitute_all (self->pool, columns,
                                  mr_slots_new_for (self->pool, self->columns, self->exprs)));
    case MR_REL_AGGREGATE:
      for (guint i = 0; i < self->n_groups; i++)
        if (mr_exprs_find (columns, self->columns->pdata[i]) < 0)
          return FALSE;
      return TRUE;
    case MR_REL_SORT:
      return self->limit <= 1 || mr_rel_is_unique (mr_rel_input (self, 0), columns);
    case MR_REL_JOIN:
      return join_is_unique (self, columns);
    case MR_REL_FILTER:
    case MR_REL_WINDOW:
      return mr_rel_is_unique (mr_rel_input (self, 0), columns);
    default:
      return FALSE;
    }
}

void
mr_rel_collect (MrRel *self, MrRelKind kind, GPtrArray *found)
{
  if (self->kind == kind)
    g_ptr_array_add (found, self);
  for (guint i = 0; i < self->inputs->len; i++)
    mr_rel_collect (mr_rel_input (self, i), kind, found);
}

static gboolean
add_equality (MrJoinTerms *terms, MrExpr *conjunct, MrSlots *left, MrSlots *right)
{
  if (!mr_expr_is_call (conjunct, "=") && !mr_expr_is_call (conjunct, "is not distinct from"))
    return FALSE;
  for (guint side = 0; side < 2; side++)
    {
      MrExpr *a = conjunct->args->pdata[side];
      MrExpr *b = conjunct->args->pdata[1 - side];

      if (mr_slots_cover (left, a) && mr_slots_cover (right, b))
        {
          g_ptr_array_add (terms->equalities, conjunct);
          g_ptr_array_add (terms->left, a);
          g_ptr_array_add (terms->right, b);
          return TRUE;
        }
    }
  return FALSE;
}

MrJoinTerms
mr_rel_split_condition (const MrRel *left, const MrRel *right, MrExpr *condition)
{
  MrPool *pool = left->pool;
  MrJoinTerms terms = { mr_pool_list (pool), mr_pool_list (pool), mr_pool_list (pool),
                        mr_pool_list (pool), mr_pool_list (pool), mr_pool_list (pool) };
  GPtrArray *conjuncts = mr_pool_conjuncts (pool, condition);
  MrSlots *left_slots = mr_rel_get_slots (left);
  MrSlots *right_slots = mr_rel_get_slots (right);

  for (guint i = 0; i < conjuncts->len; i++)
    {
      MrExpr *conjunct = conjuncts->pdata[i];

      if (mr_slots_cover (left_slots, conjunct))
        g_ptr_array_add (terms.left_only, conjunct);
      else if (mr_slots_cover (right_slots, conjunct))
        g_ptr_array_add (terms.right_only, conjunct);
      else if (!add_equality (&terms, conjunct, left_slots, right_slots))
        g_ptr_array_add (terms.mixed, conjunct);
    }
  return terms;
}

GPtrArray *
mr_join_terms_list_others (MrPool *pool, const MrJoinTerms *self)
{
  return mr_pool_concat (pool, mr_pool_concat (pool, self->left_only, self->right_only),
                         self->mixed);
}

GPtrArray *
mr_join_terms_list_operators (MrPool *pool, const MrJoinTerms *self)
{
  GPtrArray *operators = mr_pool_list (pool);

  for (guint i = 0; i < self->equalities->len; i++)
    g_ptr_array_add (operators, ((MrExpr *) self->equalities->pdata[i])->name);
  return operators;
}

MrRel *
mr_rel_with_a_column (MrRel *input)
{
  MrPool *pool = input->pool;

  if (input->columns->len > 0)
    return input;
  return mr_rel_project (input, mr_pool_list_of (pool, mr_pool_integer (pool, 1), NULL), NULL);
}
