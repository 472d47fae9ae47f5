/* The joins of a FROM clause. */
#include "model/import/mr-import.h"

static gboolean
is_inner (const MrFrom *join)
{
  return g_str_equal (join->join, "inner") || g_str_equal (join->join, "cross");
}

static gboolean
keeps_right (const MrFrom *join)
{
  return g_str_equal (join->join, "right") || g_str_equal (join->join, "full");
}

/* Whether the rows before @from should be joined to its first table, so that all of it can use
 * their columns. They can be only if no join in it pads that table. */
static gboolean
builds_on_base (const MrQuery *self, const MrFrom *from)
{
  gboolean needed = self->level->domain != NULL;

  for (; from->kind == MR_FROM_JOIN; from = from->left)
    {
      if (keeps_right (from))
        return FALSE;
      needed |= from->left->lateral || from->right->lateral;
    }
  return needed;
}

/* Returns: the index of the column that USING names on one side, or -1. */
static int
find_shared (MrImport *import, const MrNames *side, const MrWord *word)
{
  g_autoptr (GError) error = NULL;
  int index = mr_scope_find (side->columns, NULL, word->text, &error);

  if (index < 0)
    mr_import_fail (import, word->span, MR_ERROR_INVALID,
                    _ ("Each side of the join must have this column once. %s"), error->message);
  return index;
}

static const GArray *
list_shared (MrImport *import, const MrFrom *join, const MrNames *left, const MrNames *right)
{
  GArray *words = mr_import_array (import, sizeof (MrWord));

  if (!join->natural)
    return join->using;
  for (guint i = 0; i < left->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (left->columns, MrScopeColumn, i);

      if (!column->shadowed && mr_names_have (right, column->name))
        g_array_append_val (words, ((MrWord){ column->name, join->span }));
    }
  return words;
}

/* The columns that USING merges. */
typedef struct
{
  MrNames *names;       /* with the pins of the side that is kept */
  GPtrArray *coalesced; /* for a full join: a phrase for each */
} Merged;

static gboolean
merge_columns (MrQuery *self, const MrFrom *join, const MrRelation *left, MrRelation *right,
               Merged *merged)
{
  MrImport *import = self->import;
  const GArray *words = list_shared (import, join, left->names, right->names);

  for (guint i = 0; i < words->len; i++)
    {
      const MrWord *word = &g_array_index (words, MrWord, i);
      int a = find_shared (import, left->names, word);
      int b = find_shared (import, right->names, word);
      MrPhrase *first;
      MrPhrase *second;

      if (a < 0 || b < 0)
        return FALSE;
      first = mr_phrase_of_pin (import, left->names->pins->pdata[a]);
      second = mr_phrase_of_pin (import, right->names->pins->pdata[b]);
      g_ptr_array_add (right->conditions,
                       mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o = %o", first, second));
      mr_names_add (merged->names, NULL,
                    g_array_index (left->names->columns, MrScopeColumn, a).name,
                    mr_phrase_get_pin (keeps_right (join) ? second : first));
      if (g_str_equal (join->join, "full"))
        g_ptr_array_add (merged->coalesced, mr_phrase_new (import, MR_STANDS_ANYWHERE,
                                                           "coalesce(%a, %a)", first, second));
      g_array_index (left->names->columns, MrScopeColumn, a).shadowed = TRUE;
      g_array_index (right->names->columns, MrScopeColumn, b).shadowed = TRUE;
    }
  return TRUE;
}

static void
coalesce_merged (MrQuery *self, const MrFrom *join, Merged *merged)
{
  if (merged->coalesced->len == 0)
    return;
  self->flow = mr_draft_new_passing (MR_COMPONENT_EXPRESSION, "merged", self->flow, join->span);
  for (guint i = 0; i < merged->coalesced->len; i++)
    merged->names->pins->pdata[i] = mr_draft_add_column (
        self->flow, MR_ITEM_COLUMN, g_array_index (merged->names->columns, MrScopeColumn, i).name,
        merged->coalesced->pdata[i]);
}

typedef struct
{
  MrQuery *query;
  MrRelation *left, *right;
} Sides;

/* An outer join cannot be filtered afterwards, so a subquery in its condition is computed first,
 * on the side whose columns it uses. */
static gboolean
attach_to_side (MrExpr *expr, gpointer data)
{
  Sides *sides = data;
  MrQuery *query = sides->query;
  g_autoptr (GPtrArray) pins = g_ptr_array_new ();
  const GPtrArray *refs;
  MrRelation *side;

  if (expr->kind != MR_EXPR_SUBQUERY)
    return TRUE;
  query->flow = sides->left->draft;
  refs = mr_query_find_refs (query, expr->select);
  if (refs == NULL)
    return FALSE;
  for (guint i = 0; i < refs->len; i++)
    g_ptr_array_add (pins, mr_query_resolve (query, refs->pdata[i]));
  for (guint i = 0; i < expr->args->len; i++)
    mr_phrase_list_pins (mr_query_compose (query, expr->args->pdata[i]), pins);
  side = mr_draft_count (sides->right->draft, pins) > 0 ? sides->right : sides->left;
  if (side == sides->right && mr_draft_count (sides->left->draft, pins) > 0)
    mr_import_fail (
        query->import, expr->span, MR_ERROR_INVALID,
        _ ("A subquery in the ON of an outer join can use only one side’s columns. Move "
           "the join into a LATERAL subquery."));
  query->flow = side->draft;
  mr_query_attach (query, expr);
  side->draft = query->flow;
  return FALSE;
}

/* Joins the two in the query's flow. */
static gboolean
draw_condition (MrQuery *self, const MrFrom *join, MrRelation *left, MrRelation *right)
{
  const GPtrArray *conjuncts = mr_import_split (self->import, join->condition);
  GPtrArray *now = mr_import_list (self->import);
  GPtrArray *later = mr_import_list (self->import);
  Sides sides = { self, left, right };

  if (!mr_query_bind (self, join->condition))
    return FALSE;
  if (!is_inner (join))
    mr_expr_walk (join->condition, attach_to_side, &sides);
  for (guint i = 0; i < conjuncts->len; i++)
    {
      gboolean waits =
          is_inner (join) && (mr_import_survey (conjuncts->pdata[i]) & MR_HOLDS_SUBQUERY);

      g_ptr_array_add (waits ? later : now, conjuncts->pdata[i]);
    }
  if (later->len > 0)
    g_ptr_array_extend (right->conditions, mr_query_compose_all (self, now), NULL, NULL);
  else if (join->condition != NULL)
    g_ptr_array_add (right->conditions, mr_query_compose (self, join->condition));

  self->flow =
      mr_draft_new_join (join->join, left->draft, right->draft, right->conditions, join->span);
  self->flow->before = right->lateral ? left->draft : NULL;
  return mr_query_filter (self, join->condition, later);
}

static MrRelation *draw_item (MrQuery *self, const MrFrom *from, MrDraft *base, MrNames *before);

static MrRelation *
draw_right (MrQuery *self, const MrFrom *join, const MrRelation *left, MrNames *before)
{
  MrNames *visible = mr_names_join (self->import, before, left->names, join->left->span);
  MrRelation *right;

  if (visible == NULL)
    return NULL;
  if (join->right->kind == MR_FROM_JOIN)
    return draw_item (self, join->right, NULL, visible);
  self->flow = left->draft;
  right = mr_query_draw_table (self, join->right, visible);
  if (right != NULL && right->lateral && keeps_right (join))
    return mr_import_fail (
        self->import, join->right->span, MR_ERROR_INVALID,
        _ ("A subquery that uses outer columns cannot be in a right or full join. "
           "Use a left join."));
  return right;
}

static MrRelation *
draw_join (MrQuery *self, const MrFrom *join, MrDraft *base, MrNames *before)
{
  MrImport *import = self->import;
  MrRelation *left = draw_item (self, join->left, base, before);
  MrRelation *right = left != NULL ? draw_right (self, join, left, before) : NULL;
  Merged merged = { mr_names_new (import), mr_import_list (import) };

  if (right == NULL || !merge_columns (self, join, left, right, &merged))
    return NULL;
  self->names = mr_names_join (import, left->names, right->names, join->right->span);
  if (self->names == NULL || !draw_condition (self, join, left, right))
    return NULL;
  coalesce_merged (self, join, &merged);

  left->draft = self->flow;
  left->names = mr_names_join (import, merged.names, self->names, join->span);
  if (join->alias.text != NULL)
    left->names = mr_import_alias (import, left->names, join, join->alias.text);
  return import->error == NULL ? left : NULL;
}

/* Returns: the rows of @from, paired with those of @base unless that is NULL. */
static MrRelation *
draw_item (MrQuery *self, const MrFrom *from, MrDraft *base, MrNames *before)
{
  MrRelation *item;

  if (from->kind == MR_FROM_JOIN && builds_on_base (self, from))
    return draw_join (self, from, base, before);
  self->flow = base;
  item = from->kind == MR_FROM_JOIN ? draw_join (self, from, NULL, before)
                                    : mr_query_draw_table (self, from, before);
  if (item == NULL)
    return NULL;
  if (base == NULL && item->lateral)
    base = mr_draft_new_single_row (self->import, from->span);
  if (base != NULL)
    {
      const char *topic = base == self->level->domain ? item->draft->topic : base->topic;

      item->draft = mr_draft_new_join ("inner", base, item->draft, item->conditions, from->span);
      item->draft->before = item->lateral ? base : NULL;
      item->draft->topic = topic;
      if (item->conditions->len == 0)
        g_ptr_array_add (self->open_joins, item->draft);
    }
  item->conditions = mr_import_list (self->import);
  item->lateral = FALSE;
  return item;
}

gboolean
mr_query_draw_from (MrQuery *self)
{
  MrNames *names = self->names;
  MrDraft *flow = self->flow;

  for (guint i = 0; i < self->select->from->len; i++)
    {
      const MrFrom *from = self->select->from->pdata[i];
      const MrRelation *item = draw_item (self, from, flow, names);

      names = item != NULL ? mr_names_join (self->import, names, item->names, from->span) : NULL;
      if (self->import->error != NULL)
        return FALSE;
      flow = item->draft;
    }
  self->names = names;
  self->flow = flow != NULL ? flow : mr_draft_new_single_row (self->import, self->select->span);
  return TRUE;
}
