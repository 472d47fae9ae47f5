/* One plain SELECT, clause by clause in the order in which SQL evaluates them. */
#include "model/import/mr-import.h"

static gboolean
bind_results (MrQuery *self)
{
  for (guint i = 0; i < self->select->outputs->len && self->import->error == NULL; i++)
    {
      const MrOutput *output = self->select->outputs->pdata[i];

      if (output->name.text == NULL)
        mr_query_add_star (self, output->expr->qualifier, output->expr->span);
      else if (mr_query_bind (self, output->expr))
        mr_query_add_result (self, output->expr, output->name.text, output->named,
                             output->name.span);
    }
  return self->import->error == NULL;
}

static gboolean
bind_terms (MrQuery *self)
{
  const MrSelect *select = self->select;

  for (guint i = 0; i < select->distinct_on->len && self->import->error == NULL; i++)
    g_ptr_array_add (self->distinct_on,
                     mr_query_bind_term (self, select->distinct_on->pdata[i], FALSE));
  for (guint i = 0; i < select->order->len && self->import->error == NULL; i++)
    {
      MrOrder term = g_array_index (select->order, MrOrder, i);

      term.expr = mr_query_bind_term (self, term.expr, FALSE);
      if (term.expr != NULL && term.expr->kind != MR_EXPR_LITERAL)
        g_array_append_val (self->order, term);
    }
  return self->import->error == NULL;
}

static void
add_once (GPtrArray *list, gpointer item)
{
  if (!g_ptr_array_find (list, item, NULL))
    g_ptr_array_add (list, item);
}

GPtrArray *
mr_query_list_wanted (MrQuery *self)
{
  GPtrArray *wanted = mr_import_list (self->import);

  for (guint i = 0; i < self->results->len; i++)
    g_ptr_array_add (wanted, ((MrResult *) self->results->pdata[i])->expr);
  for (guint i = 0; i < self->distinct_on->len; i++)
    add_once (wanted, self->distinct_on->pdata[i]);
  for (guint i = 0; i < self->order->len; i++)
    add_once (wanted, g_array_index (self->order, MrOrder, i).expr);
  return wanted;
}

const char *
mr_query_name_for (MrQuery *self, MrExpr *expr)
{
  const char *topic;

  for (guint i = 0; i < self->results->len; i++)
    if (mr_expr_equal (((MrResult *) self->results->pdata[i])->expr, expr))
      return ((MrResult *) self->results->pdata[i])->name;
  topic = mr_phrase_get_topic (mr_query_compose (self, expr), NULL);
  if (expr->kind != MR_EXPR_CALL || !g_ascii_isalpha (expr->name[0])
      || strchr (expr->name, ' ') != NULL)
    return topic != NULL ? topic : "value";
  return topic != NULL ? mr_import_printf (self->import, "%s_%s", expr->name, topic) : expr->name;
}

/* Returns: whether a join of two items in FROM took @conjunct as its condition. */
static gboolean
give_to_join (MrQuery *self, MrExpr *conjunct, GHashTable *conditions)
{
  g_autoptr (GPtrArray) pins = g_ptr_array_new ();
  MrPhrase *phrase;

  if (self->open_joins->len == 0 || mr_import_survey (conjunct) != MR_HOLDS_COLUMN)
    return FALSE;
  phrase = mr_query_compose (self, conjunct);
  mr_phrase_list_pins (phrase, pins);
  for (guint i = 0; i < self->open_joins->len; i++)
    {
      MrDraft *join = self->open_joins->pdata[i];
      guint left = mr_draft_count (join->inputs->pdata[0], pins);
      guint right = mr_draft_count (join->inputs->pdata[1], pins);
      MrPhrase *before = g_hash_table_lookup (conditions, join);

      if (left == 0 || right == 0 || left + right < pins->len)
        continue;
      if (before != NULL)
        mr_phrase_append (self->import, before, " AND %c", phrase);
      else
        {
          phrase = mr_phrase_new (self->import, MR_STANDS_BESIDE_AND, "%c", phrase);
          g_hash_table_insert (conditions, join, phrase);
          mr_draft_set (join, "type", "inner");
          mr_draft_set_phrase (join, "condition", phrase);
        }
      return TRUE;
    }
  return FALSE;
}

static void
pull_conjunct (MrQuery *self, MrExpr *conjunct, guint index)
{
  MrLevel *level = self->level;
  MrExpr *inner;

  if (level->correlation == MR_CORRELATION_ROWWISE)
    {
      g_ptr_array_add (level->conditions, mr_query_compose (self, conjunct));
      return;
    }
  inner = level->inner_keys->pdata[index];
  g_ptr_array_add (self->keys, mr_query_compose (self, inner));
  g_ptr_array_add (
      level->partners,
      mr_query_compose (self, conjunct->args->pdata[conjunct->args->pdata[0] == inner]));
}

static gboolean
draw_where (MrQuery *self)
{
  MrExpr *where = self->select->where;
  const GPtrArray *conjuncts = mr_import_split (self->import, where);
  g_autoptr (GHashTable) conditions = g_hash_table_new (NULL, NULL);
  GPtrArray *rest = mr_import_list (self->import);

  if (!mr_query_bind (self, where))
    return FALSE;
  for (guint i = 0; i < conjuncts->len; i++)
    {
      guint index;

      if (g_ptr_array_find (self->level->pulled, conjuncts->pdata[i], &index))
        pull_conjunct (self, conjuncts->pdata[i], index);
      else if (!give_to_join (self, conjuncts->pdata[i], conditions))
        g_ptr_array_add (rest, conjuncts->pdata[i]);
    }
  return mr_query_filter (self, where, rest);
}

static void
compute_as_column (MrQuery *self, MrDraft *draft, MrExpr *expr, const char *name)
{
  MrPin *pin = mr_draft_add_column (draft, MR_ITEM_COLUMN, name, mr_query_compose (self, expr));

  g_hash_table_insert (self->computed, expr, mr_phrase_of_pin (self->import, pin));
}

static gboolean
draw_subqueries_and_windows (MrQuery *self)
{
  const GPtrArray *wanted = mr_query_list_wanted (self);
  MrDraft *window = NULL;

  for (guint i = 0; i < wanted->len; i++)
    if (!mr_query_attach (self, wanted->pdata[i]))
      return FALSE;
  for (guint i = 0; i < wanted->len; i++)
    {
      MrExpr *expr = wanted->pdata[i];
      const char *name;

      if (!(mr_import_survey (expr) & MR_HOLDS_WINDOW))
        continue;
      name = mr_query_name_for (self, expr);
      if (window == NULL)
        window = mr_draft_new_passing (MR_COMPONENT_WINDOW,
                                       mr_import_printf (self->import, "window_%s", name),
                                       self->flow, expr->span);
      compute_as_column (self, window, expr, name);
    }
  self->flow = window != NULL ? window : self->flow;
  return TRUE;
}

static gboolean
draw_distinct (MrQuery *self)
{
  MrImport *import = self->import;
  const GPtrArray *wanted = mr_query_list_wanted (self);
  MrDraft *draft = mr_draft_new (import, MR_COMPONENT_DISTINCT,
                                 mr_import_printf (import, "distinct_%s", self->flow->topic),
                                 self->flow, self->select->span);

  if (wanted->len > self->results->len)
    {
      mr_import_fail (import, ((MrExpr *) wanted->pdata[self->results->len])->span,
                      MR_ERROR_INVALID,
                      _ ("With DISTINCT, rows can be ordered only by what is selected. Add this to "
                         "the select list."));
      return FALSE;
    }
  for (guint i = 0; i < self->results->len; i++)
    compute_as_column (self, draft, wanted->pdata[i], ((MrResult *) self->results->pdata[i])->name);
  for (guint i = 0; i < self->keys->len; i++)
    self->keys->pdata[i] = mr_phrase_of_pin (
        import, mr_draft_add_column (draft, MR_ITEM_COLUMN,
                                     mr_phrase_get_topic (self->keys->pdata[i], "key"),
                                     self->keys->pdata[i]));
  self->flow = draft;
  return TRUE;
}

static void
add_items (MrDraft *draft, MrItemRole role, const GPtrArray *phrases)
{
  for (guint i = 0; i < phrases->len; i++)
    mr_draft_add_item (draft, role, phrases->pdata[i]);
}

static void
draw_distinct_on (MrQuery *self)
{
  MrImport *import = self->import;
  const char *topic = mr_query_name_for (self, self->distinct_on->pdata[0]);
  MrDraft *draft =
      mr_draft_new_passing (MR_COMPONENT_DISTINCT, mr_import_printf (import, "first_per_%s", topic),
                            self->flow, ((MrExpr *) self->distinct_on->pdata[0])->span);
  GArray *order = mr_import_array (import, sizeof (MrOrder));

  for (guint i = 0; i < self->order->len; i++)
    if (!g_ptr_array_find_with_equal_func (self->distinct_on,
                                           g_array_index (self->order, MrOrder, i).expr,
                                           (GEqualFunc) mr_expr_equal, NULL))
      g_array_append_val (order, g_array_index (self->order, MrOrder, i));
  add_items (draft, MR_ITEM_GROUP, self->keys);
  add_items (draft, MR_ITEM_GROUP, mr_query_compose_all (self, self->distinct_on));
  add_items (draft, MR_ITEM_ORDER, mr_query_compose_order (self, order));
  self->flow = draft;
}

/* Leaves @out_count alone if there is none. */
static gboolean
read_count (MrQuery *self, const MrExpr *expr, gint64 *out_count)
{
  if (expr == NULL || (expr->kind == MR_EXPR_LITERAL && expr->value->kind == MR_KIND_NULL))
    return TRUE;
  if (expr->kind == MR_EXPR_LITERAL && expr->value->kind == MR_KIND_INTEGER
      && expr->value->integer >= 0)
    {
      *out_count = expr->value->integer;
      return TRUE;
    }
  mr_import_fail (
      self->import, expr->span, MR_ERROR_INVALID,
      _ ("LIMIT and OFFSET take a whole number, 0 or more. For a computed one, filter on "
         "row_number() instead."));
  return FALSE;
}

static const char *
format_count (MrQuery *self, gint64 count)
{
  return mr_import_printf (self->import, "%" G_GINT64_FORMAT, count);
}

static void
add_rank_test (MrQuery *self, const char *function, const char *operator, gint64 count,
               GPtrArray *tests)
{
  MrImport *import = self->import;
  MrPhrase *call = mr_phrase_new (import, MR_STANDS_ANYWHERE, "%s() OVER ", function);
  MrPin *pin;

  mr_query_open_window (self, call, NULL, self->order);
  mr_phrase_append (import, call, ")");
  pin = mr_draft_add_column (self->flow, MR_ITEM_COLUMN, function, call);
  g_ptr_array_add (tests, mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o %s %s",
                                         mr_phrase_of_pin (import, pin), operator,
                                         format_count (self, count)));
}

/* A limit for each outer row, or one that keeps ties, is a filter on a rank. */
static void
draw_ranked_limit (MrQuery *self, gint64 limit, gint64 offset)
{
  GPtrArray *tests = mr_import_list (self->import);

  self->flow = mr_draft_new_passing (MR_COMPONENT_WINDOW, "ranked", self->flow, self->select->span);
  if (offset > 0)
    add_rank_test (self, "row_number", ">", offset, tests);
  if (limit >= 0)
    add_rank_test (self, self->select->with_ties ? "rank" : "row_number",
                   "<=", limit > 0 ? offset + MIN (limit, G_MAXINT64 - offset) : 0, tests);
  self->flow =
      mr_draft_new_filter (self->flow, mr_phrase_and (self->import, tests), self->select->span);
}

static void
draw_sort (MrQuery *self, gint64 limit, gint64 offset)
{
  const char *name = limit >= 0
                         ? mr_import_printf (self->import, "first_%s", format_count (self, limit))
                         : "sorted";

  self->flow = mr_draft_new_passing (MR_COMPONENT_SORT, name, self->flow, self->select->span);
  if (limit >= 0)
    mr_draft_set (self->flow, "limit", format_count (self, limit));
  if (offset > 0)
    mr_draft_set (self->flow, "offset", format_count (self, offset));
  add_items (self->flow, MR_ITEM_ORDER, mr_query_compose_order (self, self->order));
}

static gboolean
draw_limit (MrQuery *self)
{
  MrLevel *level = self->level;
  gint64 limit = -1;
  gint64 offset = 0;

  if (!read_count (self, self->select->limit, &limit)
      || !read_count (self, self->select->offset, &offset))
    return FALSE;
  if (level->correlation == MR_CORRELATION_ROWWISE)
    {
      level->first_by = limit == 1 ? mr_query_compose_order (self, self->order) : NULL;
      return TRUE;
    }
  if ((limit >= 0 || offset > 0) && (self->keys->len > 0 || self->select->with_ties))
    {
      draw_ranked_limit (self, limit, offset);
      limit = -1;
      offset = 0;
    }
  if (limit >= 0 || offset > 0 || (self->order->len > 0 && level->use == MR_USE_TABLE))
    draw_sort (self, limit, offset);
  return TRUE;
}

static gboolean
draw_rest (MrQuery *self)
{
  /* Where correlation is rowwise, it was found that repeated rows do no harm. */
  gboolean distinct = self->select->distinct && self->level->correlation != MR_CORRELATION_ROWWISE;

  if (!draw_subqueries_and_windows (self) || (distinct && !draw_distinct (self)))
    return FALSE;
  if (self->distinct_on->len > 0)
    draw_distinct_on (self);
  if (!draw_limit (self))
    return FALSE;
  for (guint i = 0; i < self->results->len; i++)
    {
      MrResult *result = self->results->pdata[i];

      result->phrase = mr_query_compose (self, result->expr);
    }
  return TRUE;
}

gboolean
mr_query_draw_tail (MrQuery *self)
{
  return bind_terms (self) && draw_rest (self);
}

gboolean
mr_query_draw_plain (MrQuery *self)
{
  return mr_query_draw_from (self) && bind_results (self) && draw_where (self) && bind_terms (self)
         && (!mr_import_is_grouped (self->select) || mr_query_draw_aggregation (self))
         && draw_rest (self);
}
