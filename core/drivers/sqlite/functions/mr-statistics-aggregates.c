/* Variances and their kin, from exact sums: nothing cancels, and row order does not matter. */
#include "drivers/sqlite/functions/mr-call.h"
#include "drivers/sqlite/functions/mr-exact-sum.h"

#include <math.h>

/* The doubles that stand for one exact sum in a product. */
#define N_PARTS 4

enum
{
  SAMPLE = 1 << 0,
  ROOT = 1 << 1,
  DECIMAL = 1 << 2,
};

typedef enum
{
  CORRELATION,
  DETERMINATION,
  SLOPE,
  INTERCEPT,
} Fit;

/* With one argument, that is y. */
typedef struct
{
  gint64 count;
  MrExactSum y, yy, x, xx, xy;
} Moments;

static void
add_product (MrCall *call, MrExactSum *sum, double a, double b)
{
  if (!mr_exact_sum_add_product (sum, a, b))
    mr_call_fail_range (call, MR_KIND_FLOAT);
}

static void
step_single (MrCall *call, gpointer state, int sign)
{
  Moments *moments = state;
  double high = mr_call_real (call, 0);

  /* A second double holds what the first one misses of a decimal. */
  if (call->variant & DECIMAL)
    {
      MrDecimal value = mr_call_decimal (call, 0);
      double unit = (double) mr_decimal_power (value.scale), digits = (double) value.digits;

      double low = (fma (-high, unit, digits) + (double) (value.digits - (MrInt128) digits)) / unit;
      add_product (call, &moments->y, low, sign);
      add_product (call, &moments->yy, 2 * high, low * sign);
      add_product (call, &moments->yy, low, low * sign);
    }
  moments->count += sign;
  add_product (call, &moments->y, high, sign);
  add_product (call, &moments->yy, high, high * sign);
}

static void
step_pair (MrCall *call, gpointer state, int sign)
{
  Moments *moments = state;
  double y = mr_call_real (call, 0), x = mr_call_real (call, 1);

  step_single (call, state, sign);
  add_product (call, &moments->x, x, sign);
  add_product (call, &moments->xx, x, x * sign);
  add_product (call, &moments->xy, x, y * sign);
}

static void
split (MrCall *call, const MrExactSum *sum, double *parts)
{
  MrExactSum rest = *sum;

  for (int i = 0; i < N_PARTS; i++)
    {
      parts[i] = mr_exact_sum_get (&rest);
      add_product (call, &rest, parts[i], -1);
    }
}

/* n Σab − Σa Σb */
static double
get_spread (MrCall *call, gint64 count, const MrExactSum *a, const MrExactSum *b,
            const MrExactSum *ab)
{
  double a_parts[N_PARTS], b_parts[N_PARTS], ab_parts[N_PARTS];
  MrExactSum spread = { 0 };
  double result;

  split (call, a, a_parts);
  split (call, b, b_parts);
  split (call, ab, ab_parts);
  for (int i = 0; i < N_PARTS; i++)
    {
      add_product (call, &spread, ab_parts[i], (double) count);
      for (int j = 0; j < N_PARTS; j++)
        add_product (call, &spread, a_parts[i], -b_parts[j]);
    }
  result = mr_exact_sum_get (&spread);
  /* What is left of equal values, beyond the parts. */
  return fabs (result) < fabs (a_parts[0] * b_parts[0]) * 0x1p-200 ? 0 : result;
}

static void
return_spread (MrCall *call, gint64 count, double spread)
{
  gint64 freedom = count - (call->variant & SAMPLE ? 1 : 0);
  double result;

  if (freedom <= 0)
    return;
  result = spread / ((double) count * (double) freedom);
  result = call->variant & ROOT ? sqrt (result) : result;
  if (call->variant & DECIMAL)
    mr_call_return_inexact_real (call, result);
  else
    mr_call_return_real (call, result);
}

static void
result_variance (MrCall *call, gpointer state)
{
  const Moments *m = state;

  return_spread (call, m->count, fmax (get_spread (call, m->count, &m->y, &m->y, &m->yy), 0));
}

static void
result_covariance (MrCall *call, gpointer state)
{
  const Moments *m = state;

  return_spread (call, m->count, get_spread (call, m->count, &m->x, &m->y, &m->xy));
}

static void
result_fit (MrCall *call, gpointer state)
{
  const Moments *m = state;
  double xx = get_spread (call, m->count, &m->x, &m->x, &m->xx);
  double yy = get_spread (call, m->count, &m->y, &m->y, &m->yy);
  double xy = get_spread (call, m->count, &m->x, &m->y, &m->xy);

  if (xx <= 0 || (call->variant == CORRELATION && yy <= 0))
    return;
  if (call->variant == CORRELATION)
    mr_call_return_real (call, (double) (xy / sqrtl ((long double) xx * yy)));
  else if (call->variant == DETERMINATION)
    mr_call_return_real (call, yy > 0 ? xy / xx * (xy / yy) : 1);
  else if (call->variant == SLOPE)
    mr_call_return_real (call, xy / xx);
  else
    mr_call_return_real (call, (mr_exact_sum_get (&m->y) - mr_exact_sum_get (&m->x) * xy / xx)
                                   / (double) m->count);
}

static const MrAccumulator singles = { offsetof (Moments, x), step_single };
static const MrAccumulator pairs = { sizeof (Moments), step_pair };

const MrAggregate mr_aggregates_statistics[] = {
  { "mr_var_pop", 1, &singles, result_variance },
  { "mr_var_samp", 1, &singles, result_variance, SAMPLE },
  { "mr_stddev_pop", 1, &singles, result_variance, ROOT },
  { "mr_stddev_samp", 1, &singles, result_variance, ROOT | SAMPLE },
  { "mr_decimal_var_pop", 1, &singles, result_variance, DECIMAL },
  { "mr_decimal_var_samp", 1, &singles, result_variance, DECIMAL | SAMPLE },
  { "mr_decimal_stddev_pop", 1, &singles, result_variance, DECIMAL | ROOT },
  { "mr_decimal_stddev_samp", 1, &singles, result_variance, DECIMAL | ROOT | SAMPLE },
  { "mr_covar_pop", 2, &pairs, result_covariance },
  { "mr_covar_samp", 2, &pairs, result_covariance, SAMPLE },
  { "mr_corr", 2, &pairs, result_fit, CORRELATION },
  { "mr_regr_r2", 2, &pairs, result_fit, DETERMINATION },
  { "mr_regr_slope", 2, &pairs, result_fit, SLOPE },
  { "mr_regr_intercept", 2, &pairs, result_fit, INTERCEPT },
  { NULL },
};
