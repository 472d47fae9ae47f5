/* Aggregates that keep their rows and sort them. The arguments are the aggregate's own (as many as
 * its variant says), a string that describes the order (see mr-print.c), and the terms. */
#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

typedef struct
{
  GArray *values;     /* MrValue, row after row: own arguments, then terms */
  GStringChunk *text; /* what they borrow */
  char *order;
  guint n_own, width;
  guint n_removed; /* rows at the start that have left the window */
  gint64 size;     /* the bytes of the own arguments of the others, where they are to be joined */
} Rows;

static void
clear_rows (gpointer state)
{
  Rows *rows = state;

  g_clear_pointer (&rows->values, g_array_unref);
  g_clear_pointer (&rows->text, g_string_chunk_free);
  g_clear_pointer (&rows->order, g_free);
}

static const char *
get_directions (const Rows *rows)
{
  return rows->order + (rows->order[0] == '!');
}

static void
step_rows (MrCall *call, gpointer state, int sign)
{
  Rows *rows = state;

  if (rows->values == NULL)
    *rows = (Rows){ g_array_new (FALSE, FALSE, sizeof (MrValue)), g_string_chunk_new (256),
                    g_strdup (mr_call_text (call, call->variant)), (guint) call->variant,
                    (guint) call->n_args - 1 };
  if (strlen (get_directions (rows)) != rows->width - rows->n_own)
    mr_call_fail (call, _ ("Function %s has too few arguments."), call->name);
  else if (sign < 0)
    rows->n_removed++;
  else
    for (int i = 0; i < call->n_args; i++)
      {
        MrValue value = mr_sqlite_value_get_raw (call->args[i]);

        if (i == call->variant)
          continue;
        if (mr_kind_is_spelled (value.kind))
          value.text = g_string_chunk_insert_len (rows->text, value.text, value.length);
        g_array_append_val (rows->values, value);
      }
}

static void
step_joined (MrCall *call, gpointer state, int sign)
{
  Rows *rows = state;

  step_rows (call, state, sign);
  for (int i = 0; i < call->variant && !mr_call_is_null (call, 0); i++)
    rows->size += sign * (gint64) mr_call_bytes (call, i).length;
  mr_call_check_size (call, rows->size);
}

/* Rows that are never in a window can be dropped at once when their term is NULL. */
static void
step_terms (MrCall *call, gpointer state, int sign)
{
  if (!mr_call_is_null (call, call->n_args - 1))
    step_rows (call, state, sign);
}

static int
compare_values (const MrValue *a, const MrValue *b, char direction)
{
  int nulls = (a->kind == MR_KIND_NULL) - (b->kind == MR_KIND_NULL);

  if (a->kind == MR_KIND_NULL || b->kind == MR_KIND_NULL)
    return g_ascii_isupper (direction) ? -nulls : nulls;
  return g_ascii_tolower (direction) == 'd' ? mr_raw_compare (b, a) : mr_raw_compare (a, b);
}

static int
compare_own (const Rows *rows, const MrValue *a, const MrValue *b)
{
  int order = 0;

  for (guint i = 0; i < rows->n_own && order == 0; i++)
    order = compare_values (&a[i], &b[i], 'a');
  return order;
}

static int
compare_rows (gconstpointer left, gconstpointer right, gpointer data)
{
  const MrValue *a = *(const MrValue *const *) left, *b = *(const MrValue *const *) right;
  const Rows *rows = data;
  const char *directions = get_directions (rows);
  int order = 0;

  for (guint i = rows->n_own; i < rows->width && order == 0; i++)
    order = compare_values (&a[i], &b[i], directions[i - rows->n_own]);
  return order != 0 ? order : compare_own (rows, a, b);
}

/* Returns: (transfer container): the first value of each row, in order. */
static GPtrArray *
sort_rows (Rows *rows)
{
  GPtrArray *sorted = g_ptr_array_new ();
  guint n_kept = 0;

  if (rows->values == NULL || rows->values->len == 0)
    return sorted;
  for (guint i = rows->n_removed * rows->width; i < rows->values->len; i += rows->width)
    g_ptr_array_add (sorted, &g_array_index (rows->values, MrValue, i));
  if (rows->order[0] != '\0')
    g_ptr_array_sort_with_data (sorted, compare_rows, rows);
  if (rows->order[0] != '!')
    return sorted;
  for (guint i = 0; i < sorted->len; i++)
    if (n_kept == 0 || compare_own (rows, sorted->pdata[n_kept - 1], sorted->pdata[i]) != 0)
      sorted->pdata[n_kept++] = sorted->pdata[i];
  g_ptr_array_set_size (sorted, (int) n_kept);
  return sorted;
}

static void
result_string (MrCall *call, gpointer state)
{
  g_autoptr (GPtrArray) sorted = sort_rows (state);
  GString *out = NULL;

  for (guint i = 0; i < sorted->len; i++)
    {
      const MrValue *row = sorted->pdata[i];

      if (row[0].kind == MR_KIND_NULL)
        continue;
      if (out == NULL)
        out = g_string_new (NULL);
      else
        mr_value_append (&row[1], out);
      mr_value_append (&row[0], out);
    }
  if (out != NULL)
    mr_call_return_string (call, out);
}

static void
result_json (MrCall *call, gpointer state)
{
  g_autoptr (GPtrArray) sorted = sort_rows (state);
  gboolean object = call->variant == 2;
  GString *out;

  if (sorted->len == 0)
    return;
  out = g_string_new (object ? "{ " : "[");
  for (guint i = 0; i < sorted->len; i++)
    {
      const MrValue *value = sorted->pdata[i];

      g_string_append (out, i > 0 ? ", " : "");
      if (object)
        mr_call_append_json_key (call, value++, out);
      g_string_append (out, value->kind == MR_KIND_NULL ? "null" : "");
      mr_value_append (value, out);
    }
  mr_call_return_string (call, g_string_append (out, object ? " }" : "]"));
}

static double
to_real (const MrValue *value)
{
  if (value->kind == MR_KIND_INTEGER)
    return (double) value->integer;
  return value->kind == MR_KIND_FLOAT ? value->real : NAN;
}

static const MrValue *
get_term (const GPtrArray *sorted, double index)
{
  return (const MrValue *) sorted->pdata[(guint) index] + 1;
}

static gboolean
get_fraction (MrCall *call, const GPtrArray *sorted, double *out_fraction)
{
  if (sorted->len == 0 || ((const MrValue *) sorted->pdata[0])->kind == MR_KIND_NULL)
    return FALSE;
  *out_fraction = to_real (sorted->pdata[0]);
  if (*out_fraction >= 0 && *out_fraction <= 1)
    return TRUE;
  mr_call_fail (call, _ ("The percentile %g is not between 0 and 1."), *out_fraction);
  return FALSE;
}

static void
result_discrete (MrCall *call, gpointer state)
{
  g_autoptr (GPtrArray) sorted = sort_rows (state);
  double fraction;

  if (get_fraction (call, sorted, &fraction))
    mr_sqlite_result_raw (call->context,
                          get_term (sorted, fmax (ceil (fraction * sorted->len) - 1, 0)));
}

static void
return_between_intervals (MrCall *call, MrInterval low, MrInterval high, double share)
{
  MrInterval step = { (gint32) ((gint64) high.months - low.months),
                      (gint32) ((gint64) high.days - low.days),
                      (gint64) ((MrInt128) high.microseconds - low.microseconds) };

  step = mr_call_scale_interval (call, step, share, 1);
  mr_call_return_interval (call, (gint64) low.months + step.months, (gint64) low.days + step.days,
                           (MrInt128) low.microseconds + step.microseconds);
}

static void
result_continuous (MrCall *call, gpointer state)
{
  g_autoptr (GPtrArray) sorted = sort_rows (state);
  const MrValue *low, *high;
  double place;

  if (!get_fraction (call, sorted, &place))
    return;
  place *= sorted->len - 1;
  low = get_term (sorted, floor (place));
  high = get_term (sorted, ceil (place));
  if (low->kind == MR_KIND_BYTES)
    return_between_intervals (call, mr_interval_from_key (low), mr_interval_from_key (high),
                              place - floor (place));
  else if (low == high)
    mr_call_return_real (call, to_real (low));
  else
    mr_call_return_real (call, to_real (low)
                                   + (place - floor (place)) * (to_real (high) - to_real (low)));
}

static void
result_mode (MrCall *call, gpointer state)
{
  g_autoptr (GPtrArray) sorted = sort_rows (state);
  guint start = 0, longest = 0;

  for (guint i = 1; i <= sorted->len; i++)
    {
      if (i < sorted->len && mr_raw_compare (sorted->pdata[start], sorted->pdata[i]) == 0)
        continue;
      if (i - start > longest)
        {
          longest = i - start;
          mr_sqlite_result_raw (call->context, sorted->pdata[start]);
        }
      start = i;
    }
}

static const MrAccumulator joined_rows = { sizeof (Rows), step_joined, clear_rows };
static const MrAccumulator terms = { sizeof (Rows), step_terms, clear_rows };

const MrAggregate mr_aggregates_ordered[] = {
  { "mr_string_agg", 3, &joined_rows, result_string, 2, MR_CALL_TAKES_NULL },
  { "mr_json_agg", 2, &joined_rows, result_json, 1, MR_CALL_TAKES_NULL },
  { "mr_json_object_agg", 3, &joined_rows, result_json, 2, MR_CALL_TAKES_NULL },
  { "mr_percentile_disc", 3, &terms, result_discrete, 1, MR_CALL_TAKES_NULL },
  { "mr_percentile_cont", 3, &terms, result_continuous, 1, MR_CALL_TAKES_NULL },
  { "mr_mode", 2, &terms, result_mode, 0, MR_CALL_TAKES_NULL },
  { NULL },
};
