/* Draws a subquery so that a join can take the place of its references to outer columns. */
#include "model/import/mr-import.h"

GPtrArray *
mr_query_find_refs (MrQuery *self, const MrSelect *select)
{
  GPtrArray *refs = g_hash_table_lookup (self->import->outer_refs, select);
  g_autoptr (GHashTable) seen = NULL;
  MrLevel *trial;

  if (refs != NULL || self->import->error != NULL)
    return self->import->error == NULL ? refs : NULL;
  trial = mr_level_new (self->import, self, MR_USE_TABLE);
  if (mr_import_select (trial, self->with, select) == NULL)
    return NULL;

  refs = mr_import_list (self->import);
  seen = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < trial->refs->len; i++)
    if (g_hash_table_add (seen, trial->refs->pdata[i]))
      g_ptr_array_add (refs, trial->refs->pdata[i]);
  g_hash_table_insert (self->import->outer_refs, (gpointer) select, refs);
  return refs;
}

typedef struct
{
  GHashTable *refs;
  guint outer, inner;
} Tally;

static gboolean
count_column (MrExpr *expr, gpointer data)
{
  Tally *tally = data;

  if (expr->kind == MR_EXPR_COLUMN)
    ++*(g_hash_table_contains (tally->refs, expr) ? &tally->outer : &tally->inner);
  return TRUE;
}

static Tally
count_columns (GHashTable *refs, MrExpr *expr)
{
  Tally tally = { refs, 0, 0 };

  mr_expr_walk (expr, count_column, &tally);
  return tally;
}

/* Returns: (nullable): the inner operand, if @conjunct is INNER = OUTER either way round. */
static MrExpr *
find_inner_key (GHashTable *refs, const MrExpr *conjunct)
{
  for (guint i = 0; i < 2 && mr_expr_is_call (conjunct, "="); i++)
    {
      MrExpr *operand = conjunct->args->pdata[i];
      Tally own = count_columns (refs, operand);

      if (own.inner > 0 && own.outer == 0 && !mr_expr_is_call (operand, "row")
          && count_columns (refs, conjunct->args->pdata[1 - i]).inner == 0)
        return operand;
    }
  return NULL;
}

/* Returns: whether all outer columns are in conjuncts of WHERE, which it lists. */
static gboolean
find_pulled (MrLevel *level, const MrSelect *select, GHashTable *refs)
{
  const GPtrArray *conjuncts = mr_import_split (level->import, select->where);
  guint found = 0;

  for (guint i = 0; i < conjuncts->len; i++)
    {
      MrExpr *conjunct = conjuncts->pdata[i];
      guint n = count_columns (refs, conjunct).outer;

      if (n == 0 || mr_import_survey (conjunct) != MR_HOLDS_COLUMN)
        continue;
      found += n;
      g_ptr_array_add (level->pulled, conjunct);
      g_ptr_array_add (level->inner_keys, find_inner_key (refs, conjunct));
    }
  return found == g_hash_table_size (refs);
}

/* Whether each row of the subquery counts the same whichever other rows it has. */
static gboolean
is_rowwise (const MrSelect *select, MrUse use)
{
  const MrExpr *limit = select->limit;
  gboolean takes_one = limit != NULL && limit->kind == MR_EXPR_LITERAL
                       && limit->value->kind == MR_KIND_INTEGER && limit->value->integer == 1;

  if (mr_import_is_grouped (select) || select->distinct_on->len > 0 || select->offset != NULL
      || select->with_ties
      || (mr_import_survey_select (select) & (MR_HOLDS_WINDOW | MR_HOLDS_SUBQUERY)))
    return FALSE;
  if (limit != NULL)
    return takes_one && (use == MR_USE_SCALAR || use == MR_USE_EXISTS);
  return !select->distinct || use == MR_USE_EXISTS || use == MR_USE_QUANTIFIED;
}

/* Whether it gives a row even where its WHERE leaves none. */
static gboolean
has_grand_total (const MrSelect *select)
{
  for (guint i = 0; i < select->grouping_sets->len; i++)
    if (((GPtrArray *) select->grouping_sets->pdata[i])->len == 0)
      return TRUE;
  return select->grouping_sets->len == 0 && mr_import_is_grouped (select);
}

/* Whether it is one value made of aggregates, which the outer query can work out from them. */
static gboolean
is_total (const MrSelect *select, MrUse use, GHashTable *refs)
{
  return use == MR_USE_SCALAR && select->outputs->len == 1 && select->grouping_sets->len == 0
         && select->having == NULL && select->limit == NULL && select->offset == NULL
         && !select->distinct && select->distinct_on->len == 0
         && (mr_import_survey_select (select) & ~MR_HOLDS_COLUMN) == MR_HOLDS_AGGREGATE
         && count_columns (refs, ((MrOutput *) select->outputs->pdata[0])->expr).outer == 0;
}

static MrCorrelation
choose_correlation (MrLevel *level, const MrSelect *select, const GPtrArray *ref_list)
{
  g_autoptr (GHashTable) refs = g_hash_table_new (NULL, NULL);

  if (ref_list->len == 0)
    return MR_CORRELATION_NONE;
  for (guint i = 0; i < ref_list->len; i++)
    g_hash_table_add (refs, ref_list->pdata[i]);
  level->total = is_total (select, level->use, refs);
  if (find_pulled (level, select, refs))
    {
      if (is_rowwise (select, level->use))
        return MR_CORRELATION_ROWWISE;
      if (!g_ptr_array_find (level->inner_keys, NULL, NULL)
          && (level->total || !has_grand_total (select)))
        return MR_CORRELATION_KEYED;
    }
  g_ptr_array_set_size (level->pulled, 0);
  return MR_CORRELATION_DOMAIN;
}

/* The domain is taken from before earlier subqueries, which would otherwise be evaluated again for
 * it, but after filters, which may guard against values that make the subquery fail. */
static void
draw_domain (MrLevel *level, const GPtrArray *refs, MrSpan span)
{
  MrImport *import = level->import;
  MrDraft *rows =
      level->outer->flow != NULL ? level->outer->flow : mr_draft_new_single_row (import, span);
  GPtrArray *pins = level->outer_pins;

  for (guint i = 0; i < refs->len; i++)
    {
      const MrExpr *ref = refs->pdata[i];
      MrPin *pin = mr_query_resolve (level->outer, refs->pdata[i]);
      MrPhrase *phrase = mr_phrase_of_pin (import, pin);

      if (pin == NULL || g_ptr_array_find (pins, pin, NULL))
        continue;
      g_array_index (phrase->pieces, MrPiece, 0).origin = ref->span;
      g_ptr_array_add (pins, pin);
      g_ptr_array_add (level->partners, phrase);
    }
  while (rows->before != NULL && mr_draft_count (rows->before, pins) == pins->len)
    rows = rows->before;

  level->domain = mr_draft_new (import, MR_COMPONENT_DISTINCT,
                                mr_import_printf (import, "each_%s", rows->topic), rows, span);
  for (guint i = 0; i < pins->len; i++)
    mr_draft_add_column (level->domain, MR_ITEM_COLUMN, ((MrPin *) pins->pdata[i])->name,
                         level->partners->pdata[i]);
}

MrQuery *
mr_query_open (MrQuery *self, const MrSelect *select, MrUse use)
{
  const GPtrArray *refs = mr_query_find_refs (self, select);
  MrLevel *level = mr_level_new (self->import, self, use);
  MrQuery *query;

  if (refs == NULL)
    return NULL;
  level->correlation = choose_correlation (level, select, refs);
  if (level->correlation == MR_CORRELATION_DOMAIN)
    draw_domain (level, refs, select->span);
  query = mr_import_select (level, self->with, select);

  for (guint i = 0; query != NULL && i < query->keys->len; i++)
    {
      const MrPhrase *partner = level->partners->pdata[i];
      gboolean nulls_match = level->domain != NULL;

      g_ptr_array_add (level->conditions,
                       mr_phrase_new (self->import, MR_STANDS_BESIDE_AND,
                                      nulls_match ? "%o IS NOT DISTINCT FROM %o" : "%o = %o",
                                      query->keys->pdata[i], partner));
    }
  return query;
}

MrPin *
mr_query_pin_result (MrQuery *self, MrResult *result)
{
  MrPin *pin = mr_phrase_get_pin (result->phrase);

  if (pin != NULL)
    return pin;
  /* One draft serves all results. Only this function ends a subquery in one with a @before. */
  if (self->flow->kind != MR_COMPONENT_EXPRESSION || self->flow->before == NULL)
    {
      MrDraft *input = self->flow;

      self->flow = mr_draft_new_passing (MR_COMPONENT_EXPRESSION,
                                         mr_import_printf (self->import, "from_%s", input->topic),
                                         input, result->span);
      self->flow->before = input;
    }
  return mr_draft_add_column (self->flow, MR_ITEM_COLUMN,
                              g_str_equal (result->name, "?column?") ? "value" : result->name,
                              result->phrase);
}
