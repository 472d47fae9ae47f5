/* Sums and averages. All are exact, so rows can leave a window and their order does not matter. */
#include "drivers/sqlite/functions/mr-call.h"
#include "drivers/sqlite/functions/mr-exact-sum.h"

#include <math.h>

typedef enum
{
  SUM,
  AVERAGE,
} Variant;

typedef struct
{
  MrDecimal total;
  gint64 count;
} DecimalSum;

typedef struct
{
  MrExactSum total;
  gint64 count;
  gint64 n_infinite[2]; /* negative, positive */
} FloatSum;

typedef struct
{
  MrInt128 months, days, usec;
  gint64 count;
} IntervalSum;

static void
step_integer (MrCall *call, gpointer state, int sign)
{
  DecimalSum *sum = state;

  sum->total.digits += (MrInt128) mr_call_integer (call, 0) * sign;
  sum->count += sign;
}

static inline void
add_decimal (MrCall *call, DecimalSum *sum, MrDecimal value, int sign)
{
  sum->count += sign;
  if (value.scale == sum->total.scale && value.digits == (gint64) value.digits
      && sum->total.digits == (gint64) sum->total.digits)
    sum->total.digits += sign > 0 ? value.digits : -value.digits;
  else if (!(sign > 0 ? mr_decimal_add : mr_decimal_sub) (sum->total, value, &sum->total))
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

static void
step_decimal (MrCall *call, gpointer state, int sign)
{
  add_decimal (call, state, mr_call_decimal (call, 0), sign);
}

static void
step_product (MrCall *call, gpointer state, int sign)
{
  MrDecimal a = mr_call_decimal (call, 0), b = mr_call_decimal (call, 1), product;

  /* Money times a quantity, which has the scale of the total so far. */
  if (a.digits == (gint32) a.digits && b.digits == (gint32) b.digits
      && a.scale + b.scale == ((DecimalSum *) state)->total.scale)
    add_decimal (call, state,
                 (MrDecimal){ (gint64) a.digits * (gint64) b.digits, a.scale + b.scale }, sign);
  else if (mr_decimal_mul (a, b, &product))
    add_decimal (call, state, mr_decimal_normalize (product), sign);
  else
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

static void
result_integer (MrCall *call, gpointer state)
{
  const DecimalSum *sum = state;

  if (sum->count > 0)
    mr_call_return_integer (call, sum->total.digits);
}

static void
result_decimal (MrCall *call, gpointer state)
{
  const DecimalSum *sum = state;

  if (sum->count > 0 && call->variant == AVERAGE)
    mr_call_return_quotient (call, sum->total, (MrDecimal){ sum->count, 0 });
  else if (sum->count > 0)
    mr_sqlite_result_decimal (call->context, sum->total);
}

static void
step_float (MrCall *call, gpointer state, int sign)
{
  FloatSum *sum = state;
  double value = mr_call_real (call, 0);

  sum->count += sign;
  if (isinf (value))
    sum->n_infinite[value > 0] += sign;
  else
    mr_exact_sum_add (&sum->total, value * sign);
}

static void
result_float (MrCall *call, gpointer state)
{
  const FloatSum *sum = state;
  double total = mr_exact_sum_get (&sum->total);

  if (sum->n_infinite[0] > 0 || sum->n_infinite[1] > 0)
    mr_call_return_real (call, (sum->n_infinite[0] > 0 ? -INFINITY : 0)
                                   + (sum->n_infinite[1] > 0 ? INFINITY : 0));
  else if (isinf (total))
    mr_call_fail_range (call, MR_KIND_FLOAT);
  else if (sum->count > 0)
    mr_call_return_real (call, call->variant == AVERAGE ? total / (double) sum->count : total);
}

static void
step_interval (MrCall *call, gpointer state, int sign)
{
  IntervalSum *sum = state;
  MrInterval value = mr_call_interval (call, 0);

  sum->months += (MrInt128) value.months * sign;
  sum->days += (MrInt128) value.days * sign;
  sum->usec += (MrInt128) value.microseconds * sign;
  sum->count += sign;
}

static void
result_interval (MrCall *call, gpointer state)
{
  const IntervalSum *sum = state;

  if (sum->count == 0)
    return;
  mr_call_return_interval (call, sum->months, sum->days, sum->usec);
  if (call->variant == AVERAGE)
    mr_call_return_scaled_interval (
        call, (MrInterval){ (gint32) sum->months, (gint32) sum->days, (gint64) sum->usec }, 1,
        (double) sum->count);
}

static const MrAccumulator integers = { sizeof (DecimalSum), step_integer };
static const MrAccumulator decimals = { sizeof (DecimalSum), step_decimal };
static const MrAccumulator products = { sizeof (DecimalSum), step_product };
static const MrAccumulator floats = { sizeof (FloatSum), step_float };
static const MrAccumulator intervals = { sizeof (IntervalSum), step_interval };

const MrAggregate mr_aggregates_sum[] = {
  { "mr_integer_sum", 1, &integers, result_integer },
  { "mr_decimal_sum", 1, &decimals, result_decimal, SUM },
  { "mr_decimal_sum_of_products", 2, &products, result_decimal, SUM },
  { "mr_decimal_avg", 1, &decimals, result_decimal, AVERAGE },
  { "mr_float_sum", 1, &floats, result_float, SUM },
  { "mr_float_avg", 1, &floats, result_float, AVERAGE },
  { "mr_interval_sum", 1, &intervals, result_interval, SUM },
  { "mr_interval_avg", 1, &intervals, result_interval, AVERAGE },
  { NULL },
};
