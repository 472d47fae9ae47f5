/* The frames and offsets of window calls. */
#include "base/mr-calendar.h"
#include "base/mr-names.h"
#include "sql/mr-typing-private.h"

static gboolean
refuse (MrChecker *checker, const MrExpr *at, const char *message)
{
  mr_checker_fail (checker, at, "%s", message);
  return FALSE;
}

static gboolean
convert_offset (MrChecker *checker, MrExpr **offset, MrKind kind)
{
  MrKind given = (*offset)->type.kind;

  if (given != MR_KIND_NULL && given != kind
      && !(mr_kind_is_number (given) && mr_kind_is_number (kind) && given < kind))
    {
      mr_checker_fail (checker, *offset, _ ("This offset must be of type %s, not %s."),
                       mr_kind_get_name (kind), mr_kind_get_name (given));
      return FALSE;
    }
  if (mr_expr_get_constant (*offset) == NULL)
    return refuse (checker, *offset,
                   _ ("This offset must be a constant, such as 3 or interval '7 days'."));
  *offset = mr_checker_convert (checker, *offset, kind);
  return *offset != NULL;
}

static gboolean
check_range_offset (MrChecker *checker, const MrWindow *window, MrExpr **offset)
{
  MrType key;

  if (window->order->len != 1)
    return refuse (checker, *offset,
                   _ ("RANGE with an offset needs exactly one term in ORDER BY."));
  key = g_array_index (window->order, MrOrder, 0).expr->type;
  if (key.kind == MR_KIND_DECIMAL && key.scale == MR_SCALE_ANY)
    return refuse (
        checker, *offset,
        _ ("RANGE with an offset needs a decimal of known scale. Round the term in ORDER BY."));
  if (mr_kind_is_number (key.kind))
    return convert_offset (checker, offset, key.kind);
  if (key.kind < MR_KIND_DATE || key.kind > MR_KIND_TIMESTAMPTZ)
    return refuse (
        checker, *offset,
        _ ("RANGE with an offset needs a number, date or time in ORDER BY. Use ROWS or GROUPS."));
  return convert_offset (checker, offset, MR_KIND_INTERVAL);
}

static gboolean
check_offset (MrChecker *checker, const MrWindow *window, MrExpr **offset)
{
  const MrValue zero = mr_value_integer (0);
  const MrValue *value;
  MrInterval interval;

  if (*offset == NULL)
    return TRUE;
  if (window->mode == MR_FRAME_RANGE ? !check_range_offset (checker, window, offset)
                                     : !convert_offset (checker, offset, MR_KIND_INTEGER))
    return FALSE;
  value = mr_expr_get_constant (*offset);
  if (value == NULL)
    return refuse (checker, *offset,
                   _ ("This offset must be a constant, such as 3 or interval '7 days'."));
  if (value->kind == MR_KIND_INTERVAL ? memchr (value->text, '-', value->length) != NULL
                                      : mr_value_compare (value, &zero) < 0)
    return refuse (checker, *offset, _ ("The offset of a frame must not be negative."));
  if (value->kind == MR_KIND_INTERVAL && mr_interval_parse (value->text, value->length, &interval)
      && interval.months != 0)
    return refuse (checker, *offset,
                   _ ("A frame cannot span months or years, whose length varies. Count in days, or "
                      "order by extract(year FROM d) * 12 + extract(month FROM d)."));
  return TRUE;
}

/* lag(x, -1) is lead(x, 1), which every dialect can say. */
static gboolean
check_neighbour (MrChecker *checker, MrExpr *call)
{
  MrExpr *offset = g_ptr_array_index (call->args, 1);
  const MrValue *value = mr_expr_get_constant (offset);

  if (value == NULL || value->integer == G_MININT64)
    return refuse (checker, offset, _ ("The offset of lag and lead must be a constant."));
  if (value->integer < 0)
    {
      mr_set_string (&call->name, mr_expr_is_call (call, "lag") ? "lead" : "lag");
      call->function = mr_function_find (call->name);
      call->args->pdata[1] = mr_expr_new_integer (-value->integer);
      mr_expr_unref (offset);
    }
  return TRUE;
}

gboolean
mr_checker_check_window (MrChecker *checker, MrExpr *call)
{
  MrWindow *window = call->over;

  if (window->mode == MR_FRAME_GROUPS && window->order->len == 0)
    return refuse (checker, call, _ ("A frame in GROUPS needs an ORDER BY."));
  if ((mr_expr_is_call (call, "lag") || mr_expr_is_call (call, "lead")) && call->args->len > 1
      && !check_neighbour (checker, call))
    return FALSE;
  return check_offset (checker, window, &window->start_offset)
         && check_offset (checker, window, &window->end_offset);
}
