#include "plan/rel/mr-lower.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-virtual.h"
#include "plan/delta/mr-feed-events.h"
#include "plan/rel/mr-compose.h"
#include "plan/rel/mr-unfold.h"
#include "sql/mr-sql-skip.h"

struct _MrLowering
{
  MrPool *pool;
  GHashTable *done; /* MrNode -> MrRel */
  MrLowering *root; /* itself, unless it is that of a reusable mapping */
  GError *failure;  /* the first virtual source that could not be written out */
};

/* One node being lowered. */
typedef struct
{
  MrPool *pool;
  const MrNode *node;
  const MrComponent *component;
  GPtrArray *inputs; /* MrRel */
  MrRel *input;      /* the first */
  MrSlots *scope;    /* a slot of the node's scope -> its column */
  MrLowering *root;
} Site;

MrLowering *
mr_lowering_new (MrPool *pool)
{
  MrLowering *self = mr_pool_alloc (pool, sizeof *self);

  self->pool = pool;
  self->done = mr_slots_new (pool);
  self->root = self;
  return self;
}

gboolean
mr_lowering_check (const MrLowering *self, GError **error)
{
  if (self->failure != NULL)
    g_propagate_error (error, g_error_copy (self->failure));
  return self->failure == NULL;
}

void
mr_lowering_replace (MrLowering *self, const MrNode *node, MrRel *rel)
{
  g_hash_table_insert (self->done, (gpointer) node, rel);
}

static const MrScopeColumn *
output_at (const MrNode *node, guint index)
{
  return &g_array_index (node->columns, MrScopeColumn, index);
}

static MrExpr *
bind_expr (const Site *site, MrExpr *expr)
{
  return mr_pool_substitute (site->pool, expr, site->scope);
}

static GPtrArray *
bind_terms (const Site *site, const GArray *terms)
{
  GPtrArray *exprs = mr_pool_list (site->pool);

  for (guint i = 0; terms != NULL && i < terms->len; i++)
    g_ptr_array_add (exprs, bind_expr (site, g_array_index (terms, MrTerm, i).expr));
  return exprs;
}

static GArray *
bind_order (const Site *site)
{
  return mr_pool_substitute_order (site->pool, site->node->order, site->scope);
}

/* Returns: (nullable): the columns that tell the rows of an input apart. */
static GPtrArray *
input_key (const Site *site, guint port)
{
  const MrNode *node = site->node->inputs->pdata[port];
  const MrRel *rel = site->inputs->pdata[port];
  GPtrArray *key = node->key != NULL ? mr_pool_list (site->pool) : NULL;

  for (guint i = 0; key != NULL && i < node->key->len; i++)
    g_ptr_array_add (key, rel->columns->pdata[g_array_index (node->key, int, i)]);
  return key;
}

/* Gives the node's columns: those that pass through, and @own for the others. */
static MrRel *
project_outputs (const Site *site, MrRel *rel, const GPtrArray *own)
{
  GPtrArray *exprs = mr_pool_list (site->pool);
  GPtrArray *names = mr_pool_list (site->pool);
  guint n_own = 0;

  for (guint i = 0; i < site->node->columns->len; i++)
    {
      int passes = g_array_index (site->node->passes, int, i);

      g_ptr_array_add (exprs, passes < 0
                                  ? own->pdata[n_own++]
                                  : g_hash_table_lookup (site->scope, GINT_TO_POINTER (passes)));
      g_ptr_array_add (names, output_at (site->node, i)->name);
    }
  return mr_rel_project (rel, exprs, names);
}

static GPtrArray *
new_columns (const Site *site)
{
  GPtrArray *columns = mr_pool_list (site->pool);

  for (guint i = 0; i < site->node->columns->len; i++)
    {
      const MrScopeColumn *column = output_at (site->node, i);

      g_ptr_array_add (columns,
                       mr_pool_column (site->pool, column->name, column->type, column->nullable));
    }
  return columns;
}

/* Arranges an input as the node's feeds say, in the types of the columns of @into. */
static MrRel *
feed (const Site *site, guint port, const MrNode *into)
{
  const GArray *feeds = site->node->feeds->pdata[port];
  MrRel *input = site->inputs->pdata[port];
  GPtrArray *exprs = mr_pool_list (site->pool);

  for (guint i = 0; i < feeds->len; i++)
    {
      MrExpr *column = mr_expr_ref (input->columns->pdata[g_array_index (feeds, int, i)]);
      MrType type = output_at (into, i)->type;

      g_ptr_array_add (exprs,
                       mr_pool_expr (site->pool, into == site->node ? mr_expr_cast (column, type)
                                                                    : mr_expr_fit (column, type)));
    }
  return mr_rel_project (input, exprs, NULL);
}

/* Returns: (transfer full): @sql without the semicolons and comments at its end, fit for brackets.
 */
static char *
dup_statement (const char *sql)
{
  const char *end = sql;

  for (const char *at = sql; *(at = mr_sql_skip_blanks (at, MR_COMMENTS_PLAIN)) != '\0';)
    if (*at == ';')
      at++;
    else
      end = at = strchr ("'\"`[", *at) != NULL ? mr_sql_skip_quoted (at, FALSE) : at + 1;
  return g_strndup (sql, (gsize) (end - sql));
}

static MrRel *
lower_native (const Site *site)
{
  MrPool *pool = site->pool;
  MrDatastore *shape = mr_pool_keep (
      pool,
      mr_datastore_new (mr_component_get (site->component, "connection"), site->component->name),
      mr_object_unref);
  char *sql = dup_statement (mr_component_get (site->component, "sql"));
  MrRel *rel;

  for (guint i = 0; i < site->node->columns->len; i++)
    {
      const MrScopeColumn *column = output_at (site->node, i);

      /* Nothing is known of how the query spells its values. */
      mr_datastore_add_column (shape, column->name, column->type)->native = g_strdup ("");
    }
  rel = mr_rel_scan (pool, site->component->name, shape, shape->columns);
  rel->kind = MR_REL_NATIVE;
  rel->sql = mr_pool_text (pool, sql);
  return rel;
}

static MrRel *
lower_source (const Site *site)
{
  const MrProject *project = mr_pool_get_project (site->pool);
  const MrDatastore *datastore = site->node->datastore;
  GError *failure = NULL;
  MrRel *rel;

  if (project == NULL || site->root->failure != NULL
      || mr_project_get_virtual (project, datastore->object.name) == NULL)
    return mr_events_scan (site->pool, site->component->name, datastore);
  if ((rel = mr_unfold (site->pool, datastore, &failure)) != NULL)
    return rel;
  site->root->failure = mr_pool_keep (site->pool, failure, (GDestroyNotify) g_error_free);
  return lower_source (site);
}

static MrRel *
lower_values (const Site *site)
{
  if (site->node->columns->len == 0)
    return mr_rel_unit (site->pool);
  return mr_rel_values (site->pool, site->component->name, new_columns (site), site->node->rows);
}

/* Returns: @test, which is a conjunct, without a care for NULLs that its operands cannot hold. */
static MrExpr *
drop_care_for_nulls (MrPool *pool, MrExpr *test)
{
  MrExpr *first = test->kind == MR_EXPR_CALL && test->args->len > 0 ? test->args->pdata[0] : NULL;

  if (first == NULL)
    return test;
  if (mr_expr_is_call (test, "is not distinct from") && !first->nullable
      && !((MrExpr *) test->args->pdata[1])->nullable)
    return mr_pool_callv (pool, "=", test->args);
  if (mr_expr_is_call (test, "not") && mr_expr_is_call (first, "is false")
      && !((MrExpr *) first->args->pdata[0])->nullable)
    return first->args->pdata[0];
  return test;
}

/* Subqueries are drawn for columns that may come to hold NULLs, which would hide their equalities.
 */
static MrExpr *
bind_join_condition (const Site *site)
{
  MrExpr *condition = bind_expr (site, site->node->condition);
  GPtrArray *conjuncts = mr_pool_conjuncts (site->pool, condition);
  gboolean changed = FALSE;

  for (guint i = 0; i < conjuncts->len; i++)
    {
      MrExpr *plain = drop_care_for_nulls (site->pool, conjuncts->pdata[i]);

      changed |= plain != conjuncts->pdata[i];
      conjuncts->pdata[i] = plain;
    }
  return changed ? mr_pool_and (site->pool, conjuncts) : condition;
}

static MrRel *
lower_join (const Site *site)
{
  const char *type = mr_component_get (site->component, "type");
  MrRel *left = site->inputs->pdata[0];
  MrRel *right = site->inputs->pdata[1];
  MrExpr *condition = bind_join_condition (site);

  if (g_str_equal (type, "right"))
    return mr_compose_right_join (left, right, condition);
  if (g_str_equal (type, "full"))
    return mr_compose_full_join (left, right, condition);
  return mr_rel_join (g_str_equal (type, "left")   ? MR_JOIN_LEFT
                      : g_str_equal (type, "semi") ? MR_JOIN_SEMI
                      : g_str_equal (type, "anti") ? MR_JOIN_ANTI
                                                   : MR_JOIN_INNER,
                      left, right, condition);
}

static MrRel *
lower_lookup (const Site *site)
{
  MrLookup lookup = {
    .name = site->component->name,
    .condition = bind_join_condition (site),
    .order = bind_order (site),
    .key = input_key (site, 1),
    .strict = g_str_equal (mr_component_get (site->component, "multiple"), "error"),
  };

  return mr_compose_lookup (site->input, site->inputs->pdata[1], &lookup);
}

static MrRel *
lower_aggregate (const Site *site)
{
  GPtrArray *groups = bind_terms (site, site->node->groups);
  GPtrArray *exprs = mr_pool_concat (site->pool, groups, bind_terms (site, site->node->terms));
  MrExpr *having = bind_expr (site, site->node->condition);
  MrRel *rel;

  if (having != NULL)
    g_ptr_array_add (exprs, having);
  rel = mr_compose_aggregate (site->input, groups, exprs);
  rel->name = site->component->name;
  if (having != NULL)
    rel = mr_rel_filter (rel, exprs->pdata[exprs->len - 1]);
  return project_outputs (site, rel, exprs);
}

static MrRel *
lower_distinct (const Site *site)
{
  GPtrArray *groups = bind_terms (site, site->node->groups);
  GPtrArray *exprs = bind_terms (site, site->node->terms);
  MrRel *rel;

  if (groups->len > 0)
    return mr_compose_first (site->input, groups, bind_order (site), input_key (site, 0));
  if (exprs->len == 0)
    return mr_rel_aggregate (site->input, site->input->columns, NULL);
  rel = mr_rel_aggregate (site->input, exprs, NULL);
  return project_outputs (site, rel, rel->columns);
}

static MrRel *
lower_set (const Site *site)
{
  const char *operation = mr_component_get (site->component, "operation");
  gboolean all = g_str_has_suffix (operation, " all");
  GPtrArray *inputs = mr_pool_list (site->pool);
  MrRel *rel;

  for (guint i = 0; i < site->inputs->len; i++)
    g_ptr_array_add (inputs, feed (site, i, site->node));
  if (g_str_has_prefix (operation, "union"))
    {
      rel = mr_rel_union (inputs);
      return all ? rel : mr_rel_aggregate (rel, rel->columns, NULL);
    }
  rel = inputs->pdata[0];
  for (guint i = 1; i < inputs->len; i++)
    rel = mr_compose_set (g_str_has_prefix (operation, "except") ? MR_JOIN_ANTI : MR_JOIN_SEMI, rel,
                          inputs->pdata[i], all);
  return rel;
}

static MrRel *
lower_window (const Site *site)
{
  GPtrArray *exprs = bind_terms (site, site->node->terms);

  return project_outputs (site, mr_compose_window (site->input, exprs, input_key (site, 0)), exprs);
}

static gint64
get_count (const MrComponent *component, const char *property, gint64 fallback)
{
  const char *text = mr_component_get (component, property);

  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : fallback;
}

static MrRel *
lower_sort (const Site *site)
{
  GArray *order = bind_order (site);
  GPtrArray *key = input_key (site, 0);
  MrRel *rel = mr_rel_sort (site->input, order, get_count (site->component, "limit", MR_NO_LIMIT),
                            get_count (site->component, "offset", 0));

  mr_order_break_ties (order, key, NULL);
  rel->tied = key == NULL;
  return rel;
}

static MrRel *
lower_branch (const Site *site, const char *branch)
{
  MrPool *pool = site->pool;
  const GArray *terms = site->node->terms;
  gboolean first = g_str_equal (mr_component_get (site->component, "match"), "first");
  GPtrArray *conjuncts = mr_pool_list (pool);
  guint own = 0;
  MrExpr *condition;

  if (branch == NULL)
    return site->input;
  while (own + 1 < terms->len
         && !mr_name_equal (g_array_index (terms, MrTerm, own).item->name, branch))
    own++;
  condition = bind_expr (site, g_array_index (terms, MrTerm, own).expr);
  for (guint i = 0; i < terms->len; i++)
    {
      MrExpr *other = bind_expr (site, g_array_index (terms, MrTerm, i).expr);

      if (other != NULL && (condition == NULL || (first && i < own)))
        g_ptr_array_add (
            conjuncts,
            mr_pool_call (pool, "not", mr_pool_call (pool, "is true", other, NULL), NULL));
    }
  if (condition != NULL)
    g_ptr_array_add (conjuncts, condition);
  return mr_rel_filter (site->input, mr_pool_and (pool, conjuncts));
}

static MrRel *
lower_unpivot (const Site *site)
{
  MrPool *pool = site->pool;
  const GArray *terms = site->node->terms;
  MrExpr *label = mr_pool_column (pool, "label", mr_type_of (MR_KIND_TEXT), FALSE);
  GPtrArray *rows = mr_pool_list (pool);
  GPtrArray *cases = mr_pool_list (pool);
  MrRel *rel;

  for (guint i = 0; i < terms->len; i++)
    {
      const MrTerm *term = &g_array_index (terms, MrTerm, i);
      MrExpr *text = mr_pool_expr (pool, mr_expr_new_text (term->item->name));

      g_ptr_array_add (rows, mr_pool_list_of (pool, text, NULL));
      g_ptr_array_add (cases, mr_pool_call (pool, "=", label, text, NULL));
      g_ptr_array_add (cases, bind_expr (site, term->expr));
    }
  g_ptr_array_add (cases, mr_pool_null (pool, ((MrExpr *) cases->pdata[1])->type));
  rel = mr_rel_values (pool, site->component->name, mr_pool_list_of (pool, label, NULL), rows);
  rel = project_outputs (site, mr_rel_join (MR_JOIN_INNER, site->input, rel, NULL),
                         mr_pool_list_of (pool, label, mr_pool_callv (pool, "case", cases), NULL));
  if (mr_properties_get_boolean (site->component->properties, "keep-nulls"))
    return rel;
  return mr_rel_filter (
      rel, mr_pool_call (pool, "not",
                         mr_pool_call (pool, "is null", mr_rel_last_column (rel), NULL), NULL));
}

static MrRel *
lower_reuse (const Site *site)
{
  g_autoptr (GPtrArray) arguments = mr_analysis_list_inputs (site->node->reused);
  MrLowering *inner = mr_lowering_new (site->pool);

  inner->root = site->root;
  for (guint port = 0; port < arguments->len; port++)
    g_hash_table_insert (inner->done, arguments->pdata[port],
                         feed (site, port, arguments->pdata[port]));
  return mr_lower (inner, mr_analysis_get_output (site->node->reused), NULL);
}

static MrRel *
lower_target (const Site *site)
{
  MrPool *pool = site->pool;
  GPtrArray *exprs = bind_terms (site, site->node->terms);
  const GArray *key = site->node->key;
  GArray *order = bind_order (site);
  GPtrArray *partition = mr_pool_list (pool);
  MrRel *rel = site->input;

  for (guint i = 0; key != NULL && i < key->len; i++)
    g_ptr_array_add (partition, exprs->pdata[g_array_index (key, int, i)]);
  if (order->len > 0 && partition->len > 0)
    rel = mr_compose_first (rel, partition, order, NULL);
  else if (order->len > 0)
    rel = mr_rel_sort (rel, order, MR_NO_LIMIT, 0);
  return project_outputs (site, rel, exprs);
}

static MrRel *
lower_recursive (const Site *site, MrRel *seed, MrRel *step)
{
  MrRel *rel = mr_rel_new (site->pool, MR_REL_RECURSIVE, site->component->name);

  rel->inputs = mr_pool_list_of (site->pool, seed, step, NULL);
  rel->columns = new_columns (site);
  rel->recursion = site->node;
  rel->distinct = g_str_equal (mr_component_get (site->component, "operation"), "union");
  return rel;
}

static MrRel *
lower_previous (const Site *site)
{
  MrRel *rel = mr_rel_new (site->pool, MR_REL_PREVIOUS, site->component->name);

  rel->columns = new_columns (site);
  rel->recursion = site->node->recursion;
  return rel;
}

static MrRel *
lower_site (const Site *site, const char *branch)
{
  const MrNode *node = site->node;

  switch (site->component->kind)
    {
    case MR_COMPONENT_SOURCE:
      return lower_source (site);
    case MR_COMPONENT_TARGET:
      return lower_target (site);
    case MR_COMPONENT_FILTER:
      return mr_rel_filter (site->input, bind_expr (site, node->condition));
    case MR_COMPONENT_EXPRESSION:
    case MR_COMPONENT_OUTPUT:
      return project_outputs (site, site->input, bind_terms (site, node->terms));
    case MR_COMPONENT_JOIN:
      return lower_join (site);
    case MR_COMPONENT_LOOKUP:
      return lower_lookup (site);
    case MR_COMPONENT_AGGREGATE:
    case MR_COMPONENT_PIVOT:
      return lower_aggregate (site);
    case MR_COMPONENT_DISTINCT:
      return lower_distinct (site);
    case MR_COMPONENT_SET:
      return lower_set (site);
    case MR_COMPONENT_WINDOW:
      return lower_window (site);
    case MR_COMPONENT_SORT:
      return lower_sort (site);
    case MR_COMPONENT_SPLIT:
      return lower_branch (site, branch);
    case MR_COMPONENT_UNPIVOT:
      return lower_unpivot (site);
    case MR_COMPONENT_REUSE:
      return lower_reuse (site);
    case MR_COMPONENT_INPUT:
      /* Outside any use of its mapping, an argument has no rows. */
      return mr_rel_values (site->pool, site->component->name, new_columns (site),
                            mr_pool_list (site->pool));
    case MR_COMPONENT_NATIVE:
      return lower_native (site);
    case MR_COMPONENT_VALUES:
      return lower_values (site);
    case MR_COMPONENT_RECURSIVE:
      return lower_recursive (site, feed (site, 0, node), feed (site, 1, node));
    case MR_COMPONENT_PREVIOUS:
      return lower_previous (site);
    default:
      g_assert_not_reached ();
    }
}

MrRel *
mr_lower (MrLowering *self, const MrNode *node, const char *branch)
{
  MrPool *pool = self->pool;
  Site site = { pool,      node, node->component, mr_pool_list (pool), NULL, mr_slots_new (pool),
                self->root };
  MrRel *rel = g_hash_table_lookup (self->done, node);
  int slot = 0;

  if (rel != NULL)
    return rel;
  for (guint port = 0; port < node->inputs->len; port++)
    {
      const char *dot = strchr (node->component->inputs->pdata[port], '.');
      MrRel *input = mr_lower (self, node->inputs->pdata[port], dot != NULL ? dot + 1 : NULL);

      /* Two inputs may come from one component. */
      if (port > 0)
        input = mr_rel_renumber (input);
      g_ptr_array_add (site.inputs, input);
      for (guint i = 0; i < input->columns->len; i++)
        g_hash_table_insert (site.scope, GINT_TO_POINTER (slot++), input->columns->pdata[i]);
    }
  site.input = site.inputs->len > 0 ? site.inputs->pdata[0] : NULL;
  rel = mr_rel_copy (lower_site (&site, branch), NULL);
  rel->name = node->component->name;
  if (node->component->kind != MR_COMPONENT_SPLIT)
    g_hash_table_insert (self->done, (gpointer) node, rel);
  return rel;
}
