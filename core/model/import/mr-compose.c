/* Parsed expressions as phrases: the author's text, with only the spans replaced that must be. */
#include "model/import/mr-import.h"
#include "sql/mr-function.h"

MrHolds
mr_import_classify (const MrExpr *expr)
{
  const MrFunction *function;

  if (expr->kind == MR_EXPR_COLUMN)
    return MR_HOLDS_COLUMN;
  if (expr->kind == MR_EXPR_SUBQUERY)
    return MR_HOLDS_SUBQUERY;
  if (expr->kind != MR_EXPR_CALL)
    return 0;
  if (expr->over != NULL)
    return MR_HOLDS_WINDOW;
  if (mr_expr_is_call (expr, "grouping"))
    return MR_HOLDS_GROUPING;
  function = mr_function_find (expr->name);
  return function != NULL && (function->flags & MR_FUNCTION_AGGREGATE) ? MR_HOLDS_AGGREGATE : 0;
}

static gboolean
note_kind (MrExpr *expr, gpointer data)
{
  *(MrHolds *) data |= mr_import_classify (expr);
  return TRUE;
}

MrHolds
mr_import_survey (MrExpr *expr)
{
  MrHolds holds = 0;

  mr_expr_walk (expr, note_kind, &holds);
  return holds;
}

MrHolds
mr_import_survey_select (const MrSelect *select)
{
  MrHolds holds = mr_import_survey (select->having);

  for (guint i = 0; i < select->outputs->len; i++)
    holds |= mr_import_survey (((MrOutput *) select->outputs->pdata[i])->expr);
  for (guint i = 0; i < select->distinct_on->len; i++)
    holds |= mr_import_survey (select->distinct_on->pdata[i]);
  for (guint i = 0; i < select->order->len; i++)
    holds |= mr_import_survey (g_array_index (select->order, MrOrder, i).expr);
  return holds;
}

gboolean
mr_import_is_grouped (const MrSelect *select)
{
  return select->grouping_sets->len > 0 || select->having != NULL
         || (mr_import_survey_select (select) & MR_HOLDS_AGGREGATE);
}

GPtrArray *
mr_import_split (MrImport *self, MrExpr *condition)
{
  GPtrArray *conjuncts = mr_import_keep (self, mr_exprs_new (), (GDestroyNotify) g_ptr_array_unref);

  if (condition != NULL)
    mr_expr_split_and (condition, conjuncts);
  return conjuncts;
}

GPtrArray *
mr_query_compose_all (MrQuery *self, const GPtrArray *exprs)
{
  GPtrArray *phrases = mr_import_list (self->import);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (phrases, mr_query_compose (self, exprs->pdata[i]));
  return phrases;
}

GPtrArray *
mr_query_compose_order (MrQuery *self, const GArray *order)
{
  GPtrArray *phrases = mr_import_list (self->import);

  for (guint i = 0; i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);
      MrPhrase *phrase =
          mr_phrase_new (self->import, MR_STANDS_ALONE, "%a%s", mr_query_compose (self, term->expr),
                         term->descending ? " DESC" : "");

      if (term->nulls_first != term->descending)
        mr_phrase_append (self->import, phrase, term->nulls_first ? " NULLS FIRST" : " NULLS LAST");
      g_ptr_array_add (phrases, phrase);
    }
  return phrases;
}

void
mr_query_open_window (MrQuery *self, MrPhrase *out, const GPtrArray *partition, const GArray *order)
{
  MrImport *import = self->import;
  GPtrArray *terms = mr_import_list (import);

  g_ptr_array_extend (terms, self->keys, NULL, NULL);
  if (partition != NULL)
    g_ptr_array_extend (terms, mr_query_compose_all (self, partition), NULL, NULL);
  mr_phrase_append (import, out, terms->len > 0 ? "(PARTITION BY %a" : "(",
                    mr_phrase_list (import, terms));
  if (order->len > 0)
    mr_phrase_append (import, out, "%sORDER BY %a", terms->len > 0 ? " " : "",
                      mr_phrase_list (import, mr_query_compose_order (self, order)));
}

static void
append_bound (MrQuery *self, MrPhrase *out, MrBound bound, MrExpr *offset)
{
  static const char *const formats[] = {
    [MR_BOUND_UNBOUNDED_PRECEDING] = "UNBOUNDED PRECEDING",
    [MR_BOUND_PRECEDING] = "%o PRECEDING",
    [MR_BOUND_CURRENT_ROW] = "CURRENT ROW",
    [MR_BOUND_FOLLOWING] = "%o FOLLOWING",
    [MR_BOUND_UNBOUNDED_FOLLOWING] = "UNBOUNDED FOLLOWING",
  };

  mr_phrase_append (self->import, out, formats[bound],
                    offset != NULL ? mr_query_compose (self, offset) : NULL);
}

static MrPhrase *
compose_window (MrQuery *self, const MrWindow *window)
{
  static const char *const modes[] = {
    [MR_FRAME_RANGE] = "RANGE", [MR_FRAME_ROWS] = "ROWS", [MR_FRAME_GROUPS] = "GROUPS"
  };
  static const char *const exclusions[] = {
    [MR_EXCLUDE_NOTHING] = "",
    [MR_EXCLUDE_CURRENT_ROW] = " EXCLUDE CURRENT ROW",
    [MR_EXCLUDE_GROUP] = " EXCLUDE GROUP",
    [MR_EXCLUDE_TIES] = " EXCLUDE TIES",
  };
  MrPhrase *out = mr_phrase_new (self->import, MR_STANDS_ANYWHERE, "");

  mr_query_open_window (self, out, window->partition, window->order);
  if (window->mode != MR_FRAME_RANGE || window->start != MR_BOUND_UNBOUNDED_PRECEDING
      || window->end != MR_BOUND_CURRENT_ROW || window->exclusion != MR_EXCLUDE_NOTHING)
    {
      mr_phrase_append (self->import, out, " %s BETWEEN ", modes[window->mode]);
      append_bound (self, out, window->start, window->start_offset);
      mr_phrase_append (self->import, out, " AND ");
      append_bound (self, out, window->end, window->end_offset);
      mr_phrase_append (self->import, out, "%s", exclusions[window->exclusion]);
    }
  mr_phrase_append (self->import, out, ")");
  return out;
}

/* Returns: (nullable): what stands for the whole of @expr. */
static MrPhrase *
find_replacement (MrQuery *self, MrExpr *expr)
{
  MrPhrase *phrase = g_hash_table_lookup (self->computed, expr);
  MrPiece piece = { .origin = expr->span };

  if (phrase == NULL && mr_expr_is_call (expr, "not"))
    {
      /* The NOT of NOT IN lies within the span of its operand, and would go with it. */
      const MrExpr *operand = expr->args->pdata[0];

      phrase = g_hash_table_lookup (self->computed, operand);
      return phrase != NULL && operand->span.start == expr->span.start
                 ? mr_phrase_new (self->import, MR_STANDS_BESIDE_AND, "NOT %o", phrase)
                 : NULL;
    }
  if (phrase == NULL && expr->kind != MR_EXPR_COLUMN)
    return NULL;
  if (phrase != NULL && mr_phrase_get_pin (phrase) == NULL)
    return phrase;

  piece.pin = phrase != NULL ? mr_phrase_get_pin (phrase)
                             : mr_query_follow (self, self->import->pins->pdata[expr->slot]);
  piece.typed = phrase == NULL && expr->name != NULL ? expr : NULL;
  phrase = mr_phrase_new (self->import, MR_STANDS_ANYWHERE, "");
  g_array_append_val (phrase->pieces, piece);
  return phrase;
}

typedef struct
{
  MrSpan span;
  MrPhrase *phrase;
} Edit;

typedef struct
{
  MrQuery *query;
  GArray *edits;
} Editor;

static gboolean
find_edits (MrExpr *expr, gpointer data)
{
  Editor *editor = data;
  Edit edit = { expr->span, find_replacement (editor->query, expr) };
  gboolean replaced = edit.phrase != NULL;

  if (!replaced && expr->over != NULL && (expr->over->named || editor->query->keys->len > 0))
    edit = (Edit){ expr->over->span, compose_window (editor->query, expr->over) };
  if (edit.phrase != NULL)
    g_array_append_val (editor->edits, edit);
  return !replaced;
}

static int
compare_edits (gconstpointer a, gconstpointer b)
{
  return ((const Edit *) a)->span.start - ((const Edit *) b)->span.start;
}

static MrStanding
find_standing (const MrExpr *expr)
{
  const MrFunction *function = expr->kind == MR_EXPR_CALL ? mr_function_find (expr->name) : NULL;

  if (expr->kind == MR_EXPR_LITERAL
      || (function != NULL && !(function->flags & MR_FUNCTION_OPERATOR)
          && !mr_expr_is_call (expr, "timezone")))
    return MR_STANDS_ANYWHERE;
  return mr_expr_is_call (expr, "or") ? MR_STANDS_ALONE : MR_STANDS_BESIDE_AND;
}

static void
append_typed (MrPhrase *out, int start, int end)
{
  MrPiece piece = { .origin = { start, end } };

  if (start < end)
    g_array_append_val (out->pieces, piece);
}

static gboolean
touches_word (char c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '"' || (guchar) c >= 0x80;
}

MrPhrase *
mr_query_compose (MrQuery *self, MrExpr *expr)
{
  g_autoptr (GArray) edits = g_array_new (FALSE, FALSE, sizeof (Edit));
  const char *sql = self->import->sql;
  MrPhrase *out = find_replacement (self, expr);
  Editor editor = { self, edits };
  int done = expr->span.start;

  if (out != NULL)
    return out;
  out = mr_phrase_new (self->import, find_standing (expr), "");
  mr_expr_walk (expr, find_edits, &editor);
  g_array_sort (edits, compare_edits);
  for (guint i = 0; i < edits->len; i++)
    {
      const Edit *edit = &g_array_index (edits, Edit, i);
      gboolean glued_before;
      gboolean glued_after;

      /* The tree repeats some text, and a named window's lies elsewhere. */
      if (edit->span.start < done || edit->span.end > expr->span.end)
        continue;
      /* In WHEN(SELECT 1)THEN, a name that replaces the brackets needs blanks. */
      glued_before = edit->span.start > done && touches_word (sql[edit->span.start - 1]);
      glued_after = edit->span.end < expr->span.end && touches_word (sql[edit->span.end]);
      append_typed (out, done, edit->span.start);
      mr_phrase_append (self->import, out, "%s%o%s", glued_before ? " " : "", edit->phrase,
                        glued_after ? " " : "");
      done = edit->span.end;
    }
  append_typed (out, done, expr->span.end);
  return out;
}
