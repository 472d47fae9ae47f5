/* generate_series(), as a recursion whose rows are: the value, the stop, the step if one is given,
 * and the query's keys. */
#include "model/import/mr-import.h"

enum
{
  VALUE,
  STOP,
  STEP,
};

static const char *const names[] = { [VALUE] = "value", [STOP] = "stop", [STEP] = "step" };

static MrPhrase *
column_at (const MrDraft *draft, guint index)
{
  return mr_phrase_of_pin (draft->import, draft->pins->pdata[index]);
}

/* Multiplying by 0 gives the zero of numbers and of intervals alike. */
static MrDraft *
keep_in_range (MrDraft *rows, gboolean stepped)
{
  MrPhrase *value = column_at (rows, VALUE);
  MrPhrase *stop = column_at (rows, STOP);
  MrPhrase *step = stepped ? column_at (rows, STEP) : NULL;

  return mr_draft_new_filter (
      rows,
      stepped ? mr_phrase_new (
          rows->import, MR_STANDS_ANYWHERE,
          "CASE WHEN %o >= %o * 0 THEN %o <= %o WHEN %o < %o * 0 THEN %o >= %o END", step, step,
          value, stop, step, step, value, stop)
              : mr_phrase_new (rows->import, MR_STANDS_BESIDE_AND, "%o <= %o", value, stop),
      rows->span);
}

/* Beside a step, a string without a type is a moment or an interval, as in PostgreSQL. */
static MrPhrase *
compose_argument (MrQuery *self, const GPtrArray *args, guint index)
{
  MrExpr *arg = args->pdata[index];
  MrPhrase *phrase = mr_query_compose (self, arg);

  if (args->len <= STEP || arg->kind != MR_EXPR_LITERAL || arg->value == NULL
      || arg->value->kind != MR_KIND_TEXT)
    return phrase;
  return mr_phrase_new (self->import, MR_STANDS_ANYWHERE, "CAST(%a AS %s)", phrase,
                        index == STEP ? "interval" : "timestamptz");
}

static MrDraft *
draw_start (MrQuery *self, const GPtrArray *args)
{
  MrImport *import = self->import;
  MrDraft *start = mr_draft_new (import, MR_COMPONENT_EXPRESSION, "series_start", self->flow,
                                 self->select->span);

  start->topic = "series";
  for (guint i = 0; i < args->len; i++)
    {
      MrPhrase *phrase = compose_argument (self, args, i);

      /* The first value must have the type of those that follow. */
      if (i == VALUE && args->len > STEP)
        phrase = mr_phrase_new (import, MR_STANDS_ALONE, "%o + %o * 0", phrase,
                                compose_argument (self, args, STEP));
      mr_draft_add_column (start, MR_ITEM_COLUMN, names[i], phrase);
    }
  for (guint i = 0; i < self->keys->len; i++)
    mr_draft_add_column (start, MR_ITEM_COLUMN, mr_phrase_get_topic (self->keys->pdata[i], "key"),
                         self->keys->pdata[i]);
  return start;
}

static MrDraft *
draw_recursion (MrDraft *start, gboolean stepped)
{
  MrImport *import = start->import;
  MrDraft *previous =
      mr_draft_new (import, MR_COMPONENT_PREVIOUS, "previous_series", NULL, start->span);
  MrDraft *next =
      mr_draft_new (import, MR_COMPONENT_EXPRESSION, "series_next", previous, start->span);
  GPtrArray *inputs = mr_import_list (import);

  for (guint i = 0; i < start->pins->len; i++)
    mr_draft_add_pin (previous, ((MrPin *) start->pins->pdata[i])->name);
  mr_draft_add_column (next, MR_ITEM_COLUMN, names[VALUE],
                       mr_phrase_new (import, MR_STANDS_ALONE, "%o + %o",
                                      column_at (previous, VALUE),
                                      stepped ? column_at (previous, STEP)
                                              : mr_phrase_new (import, MR_STANDS_ANYWHERE, "1")));
  for (guint i = STOP; i < previous->pins->len; i++)
    mr_draft_add_column (next, MR_ITEM_COLUMN, ((MrPin *) previous->pins->pdata[i])->name,
                         column_at (previous, i));
  g_ptr_array_add (inputs, keep_in_range (start, stepped));
  g_ptr_array_add (inputs, keep_in_range (next, stepped));
  previous->recursion =
      mr_draft_new_stack (MR_COMPONENT_RECURSIVE, "union all", inputs, start->span);
  return previous->recursion;
}

gboolean
mr_query_draw_series (MrQuery *self)
{
  const GPtrArray *args = self->select->rows->pdata[0];
  const MrExpr *step = args->len > STEP ? args->pdata[STEP] : NULL;
  MrSpan span = self->select->span;

  if (step != NULL && step->kind == MR_EXPR_LITERAL && step->value != NULL
      && step->value->kind == MR_KIND_INTEGER && step->value->integer == 0)
    {
      mr_import_fail (self->import, step->span, MR_ERROR_INVALID,
                      _ ("With a step of 0 the series would never end. Give another step."));
      return FALSE;
    }
  if (self->flow == NULL)
    self->flow = mr_draft_new_single_row (self->import, span);
  for (guint i = 0; i < args->len; i++)
    if (!mr_query_bind (self, args->pdata[i]) || !mr_query_attach (self, args->pdata[i]))
      return FALSE;

  self->flow = draw_recursion (draw_start (self, args), step != NULL);
  mr_query_add_result (self, args->pdata[VALUE], names[VALUE], FALSE, span);
  ((MrResult *) self->results->pdata[0])->phrase = column_at (self->flow, VALUE);
  for (guint i = 0; i < self->keys->len; i++)
    self->keys->pdata[i] = column_at (self->flow, args->len + i);
  return self->import->error == NULL;
}
