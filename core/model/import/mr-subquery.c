/* Subqueries in expressions, as semi joins, anti joins and lookups. */
#include "model/import/mr-import.h"

/* EXISTS, ANY or ALL, as a search for a row of the subquery that passes a test. */
/* A drawing outlives what is known of its sources, so any test may be NULL. The planner makes use
 * of the columns that cannot. */
typedef struct
{
  MrQuery *outer, *inner;
  MrSpan span;
  MrPhrase *test;   /* NULL for EXISTS */
  MrPhrase *value;  /* (nullable): the one outer value that is tested… */
  MrPhrase *choice; /* …against this inner one */
  gboolean negated; /* ALL is true where the search finds nothing */
} Search;

static gboolean
check_width (const MrQuery *inner, const MrExpr *expr, guint wanted)
{
  if (inner->results->len != wanted)
    mr_import_fail (
        inner->import, expr->span, MR_ERROR_INVALID,
        _ ("The number of columns in this subquery is %u, but here it must be %u. Change "
           "its select list."),
        inner->results->len, wanted);
  return inner->results->len == wanted;
}

static void
make_test (Search *self, const MrExpr *expr)
{
  MrImport *import = self->outer->import;
  const GPtrArray *values = mr_query_compose_all (self->outer, expr->args);
  GPtrArray *choices = mr_import_list (import);
  gboolean not_in = self->negated && g_str_equal (expr->qualifier, "<>");
  const char *operator= not_in ? "=" : expr->qualifier;
  GPtrArray *parts = mr_import_list (import);

  for (guint i = 0; i < values->len; i++)
    {
      MrPhrase *choice = ((MrResult *) self->inner->results->pdata[i])->phrase;

      g_ptr_array_add (choices, choice);
      g_ptr_array_add (parts, mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o %s %o",
                                             values->pdata[i], operator, choice));
    }
  if (values->len == 1)
    {
      self->value = values->pdata[0];
      self->choice = choices->pdata[0];
    }
  self->test = values->len == 1 || g_str_equal (operator, "=")
                   ? mr_phrase_and (import, parts)
                   : mr_phrase_new (import, MR_STANDS_BESIDE_AND, "(%a) %s (%a)",
                                    mr_phrase_list (import, values), operator,
                                    mr_phrase_list (import, choices));
  if (self->negated && !not_in)
    self->test = mr_phrase_new (import, MR_STANDS_BESIDE_AND, "NOT %o", self->test);
}

static gboolean
open_search (Search *self, MrQuery *outer, const MrExpr *expr)
{
  gboolean exists = g_str_equal (expr->name, "exists");

  *self =
      (Search){ .outer = outer, .span = expr->span, .negated = g_str_equal (expr->name, "all") };
  for (guint i = 0; i < expr->args->len; i++)
    if (!mr_query_attach (outer, expr->args->pdata[i]))
      return FALSE;
  self->inner = mr_query_open (outer, expr->select, exists ? MR_USE_EXISTS : MR_USE_QUANTIFIED);
  if (self->inner == NULL || (!exists && !check_width (self->inner, expr, expr->args->len)))
    return FALSE;
  if (!exists)
    make_test (self, expr);
  return TRUE;
}

/* Returns: the conditions that tie the subquery to an outer row, and @test unless that is NULL. */
static GPtrArray *
list_conditions (const Search *self, MrPhrase *test)
{
  GPtrArray *conditions = mr_import_list (self->outer->import);

  g_ptr_array_extend (conditions, self->inner->level->conditions, NULL, NULL);
  if (test != NULL)
    g_ptr_array_add (conditions, test);
  return conditions;
}

static void
bring (MrQuery *outer, const char *type, MrDraft *rows, const GPtrArray *conditions, MrSpan span)
{
  MrDraft *before = outer->flow;

  outer->flow = mr_draft_new_join (type, before, rows, conditions, span);
  outer->flow->before = before;
}

/* Whether two counts, taken once, tell where the test is NULL. A search for such rows could use no
 * index. */
static gboolean
can_count_nulls (const Search *self)
{
  return self->value != NULL && self->inner->level->correlation == MR_CORRELATION_NONE;
}

/* Returns: one row of counts. @out_unknown is then true where the test is NULL for some row. */
static MrDraft *
count_nulls (const Search *self, MrPhrase **out_unknown)
{
  MrImport *import = self->outer->import;
  const char *name = mr_import_printf (import, "%s_nulls", self->inner->flow->topic);
  MrDraft *counts =
      mr_draft_new (import, MR_COMPONENT_AGGREGATE, name, self->inner->flow, self->span);
  MrPhrase *rows = mr_phrase_of_pin (
      import, mr_draft_add_column (counts, MR_ITEM_COLUMN, "row_count",
                                   mr_phrase_new (import, MR_STANDS_ANYWHERE, "count(*)")));
  MrPhrase *values = mr_phrase_of_pin (
      import,
      mr_draft_add_column (counts, MR_ITEM_COLUMN, "value_count",
                           mr_phrase_new (import, MR_STANDS_ANYWHERE, "count(%a)", self->choice)));

  counts->topic = name;
  *out_unknown = mr_phrase_new (import, MR_STANDS_ALONE, "%o > %o OR (%o > 0 AND %o IS NULL)", rows,
                                values, rows, self->value);
  return counts;
}

/* Keeps the rows for which the search succeeds, or else those for which it plainly fails. */
static void
filter_by_search (const Search *self, gboolean found)
{
  MrImport *import = self->outer->import;
  gboolean unknowns = !found && self->test != NULL;
  MrPhrase *test = self->test;

  if (unknowns && !can_count_nulls (self))
    test = mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o IS NOT FALSE", test);
  bring (self->outer, found ? "semi" : "anti", self->inner->flow, list_conditions (self, test),
         self->span);
  if (unknowns && can_count_nulls (self))
    {
      MrDraft *counts = count_nulls (self, &test);

      bring (self->outer, "anti", counts, list_conditions (self, test), self->span);
    }
}

/* Looks up a row that passes @test, in a draft of its own with just the columns that this takes.
 * Returns: a phrase that is true where there is one. */
static MrPhrase *
look_for (const Search *self, MrPhrase *test, const char *suffix)
{
  MrImport *import = self->outer->import;
  MrDraft *rows = self->inner->flow;
  MrDraft *probe =
      mr_draft_new (import, MR_COMPONENT_EXPRESSION,
                    mr_import_printf (import, "%s_%s", rows->topic, suffix), rows, self->span);
  MrPhrase *condition = mr_phrase_new (import, MR_STANDS_ALONE, "%a",
                                       mr_phrase_and (import, list_conditions (self, test)));
  g_autoptr (GHashTable) copies = g_hash_table_new (NULL, NULL);
  GPtrArray *conditions = mr_import_list (import);
  MrPin *found;

  for (guint i = 0; i < condition->pieces->len; i++)
    {
      MrPiece *piece = &g_array_index (condition->pieces, MrPiece, i);

      if (piece->pin == NULL || !mr_draft_has (rows, piece->pin))
        continue;
      if (!g_hash_table_contains (copies, piece->pin))
        g_hash_table_insert (copies, piece->pin,
                             mr_draft_add_column (probe, MR_ITEM_COLUMN, piece->pin->name,
                                                  mr_phrase_of_pin (import, piece->pin)));
      piece->pin = g_hash_table_lookup (copies, piece->pin);
    }
  found = mr_draft_add_column (probe, MR_ITEM_COLUMN, "found",
                               mr_phrase_new (import, MR_STANDS_ANYWHERE, "TRUE"));
  g_ptr_array_add (conditions, condition);
  bring (self->outer, "first", probe, conditions, self->span);
  return mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o IS NOT NULL",
                        mr_phrase_of_pin (import, found));
}

/* With @only_truth, the caller does not tell NULL from false. */
static MrPhrase *
compute_search (const Search *self, gboolean only_truth)
{
  MrImport *import = self->outer->import;
  MrPhrase *found = look_for (self, self->test, "match");
  MrPhrase *unknown;

  if (self->test == NULL || (only_truth && !self->negated))
    return self->negated ? mr_phrase_new (import, MR_STANDS_BESIDE_AND, "NOT %o", found) : found;
  if (can_count_nulls (self))
    {
      MrDraft *counts = count_nulls (self, &unknown);

      bring (self->outer, "error", counts, list_conditions (self, NULL), self->span);
    }
  else
    unknown = look_for (
        self, mr_phrase_new (import, MR_STANDS_BESIDE_AND, "%o IS NULL", self->test), "unknown");
  return mr_phrase_new (
      import, MR_STANDS_ANYWHERE, "CASE WHEN %a THEN %s WHEN %a THEN NULL ELSE %s END", found,
      self->negated ? "FALSE" : "TRUE", unknown, self->negated ? "TRUE" : "FALSE");
}

/* @guard, which may be NULL, is true for the rows that need the value. */
static MrPhrase *
compute_scalar (MrQuery *self, const MrExpr *expr, MrPhrase *guard)
{
  MrQuery *inner = mr_query_open (self, expr->select, MR_USE_SCALAR);
  const GPtrArray *order;
  MrResult *result;
  MrPhrase *value;

  if (inner == NULL || !check_width (inner, expr, 1))
    return NULL;
  result = inner->results->pdata[0];
  order = inner->level->first_by;
  value = inner->level->total
              ? result->phrase
              : mr_phrase_of_pin (self->import, mr_query_pin_result (inner, result));
  /* Several matches are an error only for those rows, and a lone aggregate never has several. */
  if (guard != NULL && order == NULL
      && (expr->select->grouping_sets->len > 0 || !mr_import_is_grouped (expr->select)))
    g_ptr_array_add (inner->level->conditions, guard);
  bring (self, order != NULL ? "first" : "error", inner->flow, inner->level->conditions,
         expr->span);
  for (guint i = 0; order != NULL && i < order->len; i++)
    mr_draft_add_item (self->flow, MR_ITEM_ORDER, order->pdata[i]);
  return value;
}

static void
compute (MrQuery *self, MrExpr *expr, gboolean only_truth, MrPhrase *guard)
{
  MrPhrase *value = NULL;
  Search search;

  if (g_str_equal (expr->name, "scalar"))
    value = compute_scalar (self, expr, guard);
  else if (open_search (&search, self, expr))
    value = compute_search (&search, only_truth);
  if (value != NULL)
    g_hash_table_insert (self->computed, expr, value);
}

typedef struct
{
  MrQuery *query;
  MrPhrase *guard; /* (nullable): true for the rows for which the expression is evaluated */
} Attachment;

static gboolean attach_node (MrExpr *expr, gpointer data);

/* Returns: the test by which argument @index of a CASE or COALESCE settles its value. */
static MrPhrase *
compose_test (MrQuery *query, const MrExpr *choice, guint index)
{
  MrExpr *arg = choice->args->pdata[index];

  if (mr_expr_is_call (choice, "coalesce"))
    return mr_phrase_new (query->import, MR_STANDS_ALONE, "%o IS NOT NULL",
                          mr_query_compose (query, arg));
  /* In CASE x WHEN 1, the comparison has no text of its own. */
  if (mr_expr_is_call (arg, "="))
    return mr_phrase_new (query->import, MR_STANDS_ALONE, "%o = %o",
                          mr_query_compose (query, arg->args->pdata[0]),
                          mr_query_compose (query, arg->args->pdata[1]));
  return mr_query_compose (query, arg);
}

/* Returns: (nullable): a phrase that is true where a CASE or COALESCE reaches argument @index. */
static MrPhrase *
compose_guard (const Attachment *self, const MrExpr *choice, guint index)
{
  MrImport *import = self->query->import;
  guint stride = mr_expr_is_call (choice, "case") ? 2 : 1;
  gboolean after_then = index % stride == 1;
  MrPhrase *guard = mr_phrase_new (import, MR_STANDS_ANYWHERE, "CASE");

  if (self->guard != NULL)
    mr_phrase_append (import, guard, " WHEN NOT %o THEN FALSE", self->guard);
  for (guint i = 0; i < index; i += stride)
    {
      /* Windows are computed after subqueries. */
      if (mr_import_survey (choice->args->pdata[i]) & MR_HOLDS_WINDOW)
        return self->guard;
      mr_phrase_append (import, guard, " WHEN %a THEN %s", compose_test (self->query, choice, i),
                        after_then && i + 1 == index ? "TRUE" : "FALSE");
    }
  mr_phrase_append (import, guard, " ELSE %s END", after_then ? "FALSE" : "TRUE");
  return guard;
}

static void
attach_branches (const Attachment *self, const MrExpr *choice)
{
  for (guint i = 0; i < choice->args->len && self->query->import->error == NULL; i++)
    if (mr_import_survey (choice->args->pdata[i]) & MR_HOLDS_SUBQUERY)
      mr_expr_walk (
          choice->args->pdata[i], attach_node,
          &(Attachment){ self->query, i > 0 ? compose_guard (self, choice, i) : self->guard });
}

static gboolean
attach_node (MrExpr *expr, gpointer data)
{
  const Attachment *self = data;
  MrQuery *query = self->query;

  if (query->import->error != NULL || g_hash_table_contains (query->computed, expr))
    return FALSE;
  if (expr->kind == MR_EXPR_SUBQUERY)
    compute (query, expr, FALSE, self->guard);
  else if (mr_expr_is_call (expr, "case") || mr_expr_is_call (expr, "coalesce"))
    attach_branches (self, expr);
  /* A window takes in other rows than those that the guard lets through. */
  else if (expr->over != NULL && self->guard != NULL)
    mr_query_attach (query, expr);
  else
    return TRUE;
  return FALSE;
}

gboolean
mr_query_attach (MrQuery *self, MrExpr *expr)
{
  mr_expr_walk (expr, attach_node, &(Attachment){ self });
  return self->import->error == NULL;
}

/* Under the ANDs and ORs of a filter, NULL does what false does. */
static void
attach_condition (MrQuery *self, MrExpr *expr)
{
  if (g_hash_table_contains (self->computed, expr))
    return;
  if (expr->kind == MR_EXPR_SUBQUERY)
    compute (self, expr, TRUE, NULL);
  else if (mr_expr_is_call (expr, "and") || mr_expr_is_call (expr, "or"))
    for (guint i = 0; i < expr->args->len; i++)
      attach_condition (self, expr->args->pdata[i]);
  else
    mr_query_attach (self, expr);
}

/* Returns: whether @conjunct is a search, under any number of NOTs, and so has become a join. */
static gboolean
join_conjunct (MrQuery *self, const MrExpr *conjunct)
{
  gboolean wanted = TRUE;
  Search search;

  for (; mr_expr_is_call (conjunct, "not") && !g_hash_table_contains (self->computed, conjunct);
       conjunct = conjunct->args->pdata[0])
    wanted = !wanted;
  if (conjunct->kind != MR_EXPR_SUBQUERY || g_str_equal (conjunct->name, "scalar")
      || g_hash_table_contains (self->computed, conjunct))
    return FALSE;
  if (open_search (&search, self, conjunct))
    filter_by_search (&search, wanted != search.negated);
  return TRUE;
}

static void
add_filter (MrQuery *self, MrExpr *whole, const GPtrArray *conjuncts)
{
  MrImport *import = self->import;

  if (conjuncts->len == 0 || import->error != NULL)
    return;
  self->flow =
      mr_draft_new_filter (self->flow,
                           conjuncts->len == mr_import_split (import, whole)->len
                               ? mr_query_compose (self, whole)
                               : mr_phrase_and (import, mr_query_compose_all (self, conjuncts)),
                           whole->span);
}

gboolean
mr_query_filter (MrQuery *self, MrExpr *whole, const GPtrArray *conjuncts)
{
  g_autoptr (GPtrArray) plain = g_ptr_array_new ();
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  g_autoptr (GPtrArray) last = g_ptr_array_new ();

  for (guint i = 0; i < conjuncts->len; i++)
    g_ptr_array_add (mr_import_survey (conjuncts->pdata[i]) & MR_HOLDS_SUBQUERY ? others : plain,
                     conjuncts->pdata[i]);
  add_filter (self, whole, plain);
  for (guint i = 0; i < others->len; i++)
    if (!join_conjunct (self, others->pdata[i]))
      g_ptr_array_add (last, others->pdata[i]);
  for (guint i = 0; i < last->len; i++)
    attach_condition (self, last->pdata[i]);
  add_filter (self, whole, last);
  return self->import->error == NULL;
}
