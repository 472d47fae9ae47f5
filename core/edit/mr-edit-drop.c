/* What it means to drop a column on a component. */
#include "edit/mr-edit-gesture.h"
#include "edit/mr-edit-private.h"
#include "model/mr-proposal.h"
#include "sql/mr-parse.h"

typedef struct
{
  MrEdit *edit;
  const char *mapping;
  const MrAnalysis *analysis; /* from before the drop */
  MrNodeColumn from;
  const MrNode *to;
  const char *onto;
  char *changed;
} Drop;

static const MrScopeColumn *
get_column (MrNodeColumn at)
{
  return &g_array_index (at.node->columns, MrScopeColumn, at.column);
}

static char *
format (MrNodeColumn at)
{
  return mr_format_column (get_column (at)->qualifier, get_column (at)->name);
}

static int
find_column (const GArray *columns, const char *qualifier, const char *name)
{
  for (guint i = 0; i < columns->len; i++)
    if (g_str_equal (g_array_index (columns, MrScopeColumn, i).name, name)
        && g_strcmp0 (g_array_index (columns, MrScopeColumn, i).qualifier, qualifier) == 0)
      return (int) i;
  return -1;
}

static gboolean
holds (const GArray *columns, MrNodeColumn at)
{
  return find_column (columns, get_column (at)->qualifier, get_column (at)->name) >= 0;
}

static gboolean
gives (const MrNode *node, MrNodeColumn at)
{
  return node != NULL && holds (node->columns, at);
}

static gboolean
is_upstream (const Drop *drop, const MrNode *first, const MrNode *later)
{
  return mr_mapping_depends_on (mr_analysis_get_mapping (drop->analysis), later->component,
                                first->component);
}

/* Returns: (nullable): the one node that @node feeds. */
static const MrNode *
find_sole_reader (const Drop *drop, const MrNode *node)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (drop->analysis);
  const MrNode *found = NULL;
  guint count = 0;

  for (guint i = 0; i < nodes->len; i++)
    if (g_ptr_array_find (((const MrNode *) nodes->pdata[i])->inputs, node, NULL) && count++ == 0)
      found = nodes->pdata[i];
  return count == 1 ? found : NULL;
}

/* Returns: the last node of the branch that still gives the column, short of anything that @other
 * feeds. */
static const MrNode *
find_tail (const Drop *drop, MrNodeColumn at, const MrNode *other)
{
  const MrNode *tail = at.node;

  for (const MrNode *next = find_sole_reader (drop, tail);
       gives (next, at) && next->component->kind != MR_COMPONENT_SPLIT
       && !is_upstream (drop, other, next);
       next = find_sole_reader (drop, tail))
    tail = next;
  return tail;
}

/* Returns: (transfer full): @condition AND @more, with brackets where an OR would bind wrongly. */
static char *
conjoin (const char *condition, const char *more)
{
  g_autoptr (MrExpr) parsed =
      mr_is_empty (condition) ? NULL : mr_parse_expr (condition, NULL, NULL);
  const char *gap;

  if (mr_is_empty (condition))
    return g_strdup (more);
  gap = strstr (condition, "--") != NULL ? "\n" : "";
  if (parsed != NULL && mr_expr_is_call (parsed, "or"))
    return g_strdup_printf ("(%s%s) AND %s", condition, gap, more);
  return g_strdup_printf ("%s%s AND %s", condition, gap, more);
}

static char *
format_equality (MrNodeColumn left, MrNodeColumn right)
{
  g_autofree char *first = format (left);
  g_autofree char *second = format (right);

  return g_strdup_printf ("%s = %s", first, second);
}

static gboolean
is_join (const MrNode *node)
{
  return node->component->kind == MR_COMPONENT_JOIN || node->component->kind == MR_COMPONENT_LOOKUP;
}

static gboolean
equates (const MrNode *join, const char *equality, const char *mirrored)
{
  const char *condition = mr_component_get (join->component, "condition");
  g_autoptr (MrExpr) parsed = condition != NULL ? mr_parse_expr (condition, NULL, NULL) : NULL;
  g_autoptr (MrExpr) one = mr_parse_expr (equality, NULL, NULL);
  g_autoptr (MrExpr) other = mr_parse_expr (mirrored, NULL, NULL);
  g_autoptr (GPtrArray) conjuncts = mr_exprs_new ();

  if (parsed == NULL || one == NULL || other == NULL)
    return FALSE;
  mr_expr_split_and (parsed, conjuncts);
  for (guint i = 0; i < conjuncts->len; i++)
    if (mr_expr_equal (conjuncts->pdata[i], one) || mr_expr_equal (conjuncts->pdata[i], other))
      return TRUE;
  return FALSE;
}

static char *
extend_join (Drop *drop, const MrNode *join, MrNodeColumn left, MrNodeColumn right, GError **error)
{
  const MrComponent *component = join->component;
  g_autofree char *equality = format_equality (left, right);
  g_autofree char *mirrored = format_equality (right, left);
  g_autofree char *condition = conjoin (mr_component_get (component, "condition"), equality);

  if (equates (join, equality, mirrored))
    return mr_fail_null (error, MR_ERROR_EXISTS, _ ("“%s” joins on %s already."), component->name,
                         equality);
  if (component->kind == MR_COMPONENT_JOIN
      && g_str_equal (mr_component_get (component, "type"), "cross")
      && !mr_edit_set_component (drop->edit, drop->mapping, component->name, "type", NULL, error))
    return NULL;
  if (!mr_edit_set_component (drop->edit, drop->mapping, component->name, "condition", condition,
                              error))
    return NULL;
  drop->changed = g_strdup (component->name);
  return g_strdup_printf (_ ("Join on %s"), equality);
}

/* Fills the free port of a half-drawn join that gives the column @inside. */
static char *
complete_join (Drop *drop, const MrNode *join, MrNodeColumn inside, MrNodeColumn outside,
               GError **error)
{
  guint port = join->inputs->pdata[0] == NULL ? 0 : 1;

  if (!mr_edit_link (drop->edit, drop->mapping, find_tail (drop, outside, join)->component->name,
                     join->component->name, port, error))
    return NULL;
  return extend_join (drop, join, port == 0 ? outside : inside, port == 0 ? inside : outside,
                      error);
}

static char *
add_join (Drop *drop, MrNodeColumn left, MrNodeColumn right, GError **error)
{
  const char *after[] = { find_tail (drop, left, right.node)->component->name,
                          find_tail (drop, right, left.node)->component->name, NULL };
  g_autofree char *equality = format_equality (left, right);

  drop->changed = mr_edit_insert (drop->edit, drop->mapping, MR_COMPONENT_JOIN, NULL,
                                  &(MrSpot){ .after = after }, error);
  if (drop->changed == NULL
      || !mr_edit_set_component (drop->edit, drop->mapping, drop->changed, "condition", equality,
                                 error))
    return NULL;
  return g_strdup_printf (_ ("Join on %s"), equality);
}

static char *
join_columns (Drop *drop, MrNodeColumn a, MrNodeColumn b, GError **error)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (drop->analysis);

  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];

      if (is_join (node) && gives (node->inputs->pdata[0], a) && gives (node->inputs->pdata[1], b))
        return extend_join (drop, node, a, b, error);
      if (is_join (node) && gives (node->inputs->pdata[0], b) && gives (node->inputs->pdata[1], a))
        return extend_join (drop, node, b, a, error);
    }
  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];

      if (is_join (node) && g_ptr_array_find (node->inputs, NULL, NULL)
          && gives (node, a) != gives (node, b))
        return gives (node, a) ? complete_join (drop, node, a, b, error)
                               : complete_join (drop, node, b, a, error);
    }
  /* The branch that is further along stays on the left, so that a chain of joins reads in order. */
  if (find_tail (drop, a, b.node) == a.node && find_tail (drop, b, a.node) != b.node)
    return add_join (drop, b, a, error);
  return add_join (drop, a, b, error);
}

/* Makes the dragged column one of those that come into the component that it is dropped on. */
static gboolean
bring_into_scope (Drop *drop, GError **error)
{
  const MrComponent *to = drop->to->component;
  const MrNode *input = drop->to->inputs->pdata[0];
  const MrNode *tail = find_tail (drop, drop->from, drop->to);
  const char *after[] = { to->inputs->pdata[0], tail->component->name, NULL };
  g_autofree char *condition = NULL;
  g_autofree char *join = NULL;

  if (holds (drop->to->scope, drop->from))
    return TRUE;
  if (input == NULL)
    return mr_edit_link (drop->edit, drop->mapping, tail->component->name, to->name, 0, error);
  if (is_upstream (drop, drop->from.node, drop->to))
    return mr_fail (
        error, MR_ERROR_INVALID,
        _ ("Column “%s” does not get as far as “%s”. Add it to the components in between first."),
        get_column (drop->from)->name, to->name);

  condition = mr_propose_join (input, tail);
  if (condition == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” is not joined to what feeds “%s”. Drag a column of one onto its match "
                       "in the other first."),
                    drop->from.node->component->name, to->name);
  join = mr_edit_insert (drop->edit, drop->mapping, MR_COMPONENT_JOIN, NULL,
                         &(MrSpot){ .after = after, .before = to->name }, error);
  return join != NULL;
}

static char *
add_item (Drop *drop, MrItemRole role, const char *name, const char *text, GError **error)
{
  const MrComponent *to = drop->to->component;

  if (mr_edit_add_item (drop->edit, drop->mapping, to->name, role, name, text, error) < 0)
    return NULL;
  if (role == MR_ITEM_GROUP)
    return g_strdup_printf (_ ("Group by %s"), text);
  if (role == MR_ITEM_ORDER)
    return g_strdup_printf (_ ("Sort by %s"), text);
  return g_strdup_printf (_ ("Add %s as “%s”"), text, name);
}

static char *
fill_item (Drop *drop, const MrItem *item, const char *text, GError **error)
{
  const MrComponent *to = drop->to->component;
  guint index = 0;

  g_ptr_array_find (to->items, item, &index);
  if (!mr_edit_set_item (drop->edit, drop->mapping, to->name, index, text, error))
    return NULL;
  return g_strdup_printf (_ ("Fill “%s” from %s"), item->name, text);
}

/* A table that exists takes only the columns that it has. */
static char *
map_to_target (Drop *drop, const char *text, GError **error)
{
  const MrDatastore *datastore = drop->to->datastore;
  gboolean fixed = datastore != NULL && !mr_datastore_is_generated (datastore);
  const char *name = drop->onto != NULL ? drop->onto : get_column (drop->from)->name;
  const MrItem *item = mr_component_find_item (drop->to->component, MR_ITEM_COLUMN, name);
  const MrColumn *stored = fixed ? mr_datastore_find_column (datastore, name) : NULL;

  if (item != NULL && (fixed || drop->onto != NULL))
    return fill_item (drop, item, text, error);
  if (fixed && stored == NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("“%s” has no column “%s”. Drop it on the column to fill."),
                         datastore->object.name, name);
  return add_item (drop, MR_ITEM_COLUMN, stored != NULL ? stored->name : name, text, error);
}

/* Amounts are summed; anything else is something to group by. */
static char *
map_to_aggregate (Drop *drop, const MrItem *blank, const char *text, GError **error)
{
  const MrScopeColumn *column = get_column (drop->from);
  gboolean amount = column->type.kind == MR_KIND_DECIMAL || column->type.kind == MR_KIND_FLOAT;
  g_autofree char *total =
      g_strdup_printf ("%s(%s)", mr_kind_is_number (column->type.kind) ? "sum" : "count", text);

  if (blank != NULL)
    return fill_item (drop, blank, total, error);
  return add_item (drop, amount ? MR_ITEM_COLUMN : MR_ITEM_GROUP, column->name,
                   amount ? total : text, error);
}

static gboolean
takes_columns (const MrNode *node)
{
  MrComponentKind kind = node->component->kind;

  return kind == MR_COMPONENT_TARGET || kind == MR_COMPONENT_OUTPUT
         || kind == MR_COMPONENT_EXPRESSION || kind == MR_COMPONENT_AGGREGATE
         || kind == MR_COMPONENT_DISTINCT || kind == MR_COMPONENT_SORT || kind == MR_COMPONENT_PIVOT
         || kind == MR_COMPONENT_UNPIVOT;
}

static char *
map_column (Drop *drop, GError **error)
{
  const MrComponent *to = drop->to->component;
  const char *name = get_column (drop->from)->name;
  const MrItem *item =
      drop->onto != NULL ? mr_component_find_item (to, MR_ITEM_COLUMN, drop->onto) : NULL;
  g_autofree char *text = format (drop->from);

  if (!bring_into_scope (drop, error))
    return NULL;
  drop->changed = g_strdup (to->name);
  if (to->kind == MR_COMPONENT_TARGET)
    return map_to_target (drop, text, error);
  if (to->kind == MR_COMPONENT_AGGREGATE)
    return map_to_aggregate (drop, item != NULL && *item->text == '\0' ? item : NULL, text, error);
  if (to->kind == MR_COMPONENT_SORT)
    return add_item (drop, MR_ITEM_ORDER, NULL, text, error);
  if (to->kind == MR_COMPONENT_PIVOT)
    return add_item (drop, MR_ITEM_GROUP, name, text, error);
  /* A formula that someone typed is not written over. */
  if (item != NULL && (*item->text == '\0' || mr_text_is_column (item->text)))
    return fill_item (drop, item, text, error);
  return add_item (drop, MR_ITEM_COLUMN, name, text, error);
}

static char *
decide (Drop *drop, GError **error)
{
  const MrComponent *from = drop->from.node->component;
  const MrComponent *to = drop->to->component;
  gboolean downstream = is_upstream (drop, drop->from.node, drop->to);
  int onto = drop->onto != NULL ? find_column (drop->to->columns, to->name, drop->onto) : -1;
  gboolean ends = to->kind == MR_COMPONENT_TARGET || to->kind == MR_COMPONENT_OUTPUT;

  if (from->kind == MR_COMPONENT_TARGET || from->kind == MR_COMPONENT_OUTPUT
      || is_upstream (drop, drop->to, drop->from.node))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Rows do not go from “%s” to “%s”. Drag columns towards the target."),
                         from->name, to->name);
  if (takes_columns (drop->to)
      && (ends || downstream || onto < 0 || drop->to->inputs->pdata[0] == NULL))
    return map_column (drop, error);
  if (onto >= 0 && !downstream)
    return join_columns (drop, drop->from, (MrNodeColumn){ drop->to, (guint) onto }, error);
  return mr_fail_null (error, MR_ERROR_INVALID,
                       _ ("“%s” takes no columns. Drop it on a column of another table to join "
                          "them, or on a target, expression or aggregate."),
                       to->name);
}

char *
mr_edit_drop_column (MrEdit *self, const char *mapping, const char *from, const char *column,
                     const char *to, const char *onto, char **out_changed, GError **error)
{
  g_autoptr (MrAnalysis) analysis = mr_edit_analyse (self, mapping, error);
  Drop drop = { self, mapping, analysis, .onto = onto };
  g_autofree char *changed = NULL;
  char *outcome;
  int index;

  if (analysis == NULL
      || mr_mapping_require (mr_analysis_get_mapping (analysis), from, error) == NULL
      || mr_mapping_require (mr_analysis_get_mapping (analysis), to, error) == NULL)
    return NULL;
  drop.from.node = mr_analysis_find_node (analysis, from);
  drop.to = mr_analysis_find_node (analysis, to);
  index = drop.from.node != NULL && drop.to != NULL
              ? find_column (drop.from.node->columns, drop.from.node->component->name, column)
              : -1;
  if (index < 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("“%s” gives no column “%s”."), from, column);
  drop.from.column = (guint) index;

  outcome = decide (&drop, error);
  changed = drop.changed;
  if (outcome != NULL && out_changed != NULL)
    *out_changed = g_steal_pointer (&changed);
  return outcome;
}
