/* Floats, and the functions of decimals that have no exact result. */
#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

/* Added to a variant whose arguments and result are decimals. */
#define DECIMAL 0x100

typedef enum
{
  ROUND,
  TRUNC,
  CEIL,
  FLOOR,
  SQRT,
  CBRT,
  EXP,
  LN,
  LOG,
  DEGREES,
  RADIANS,
  SIN,
  COS,
  TAN,
  COT,
  ASIN,
  ACOS,
  ATAN,
  SINH,
  COSH,
  TANH,
} Unary;

static double
to_degrees (double radians)
{
  return radians / (G_PI / 180);
}

static double
to_radians (double degrees)
{
  return degrees * (G_PI / 180);
}

static double
cotangent (double radians)
{
  return 1 / tan (radians);
}

static double (*const unary[]) (double) = {
  [ROUND] = rint,         [TRUNC] = trunc, [CEIL] = ceil, [FLOOR] = floor, [SQRT] = sqrt,
  [CBRT] = cbrt,          [EXP] = exp,     [LN] = log,    [LOG] = log10,   [DEGREES] = to_degrees,
  [RADIANS] = to_radians, [SIN] = sin,     [COS] = cos,   [TAN] = tan,     [COT] = cotangent,
  [ASIN] = asin,          [ACOS] = acos,   [ATAN] = atan, [SINH] = sinh,   [COSH] = cosh,
  [TANH] = tanh,
};

static void
return_checked (MrCall *call, double result, gboolean may_be_infinite)
{
  if (isinf (result) && !may_be_infinite)
    mr_call_fail (call, _ ("The result of %s is out of range."), call->name + strlen ("mr_"));
  else if (call->variant & DECIMAL)
    mr_call_return_inexact_real (call, result);
  else
    mr_call_return_real (call, result);
}

static void
run_unary (MrCall *call)
{
  Unary which = call->variant & ~DECIMAL;
  double value = mr_call_real (call, 0);

  if (which == LOG && call->n_args == 2)
    return_checked (call, value > 0 ? (double) (logl (mr_call_real (call, 1)) / logl (value)) : NAN,
                    FALSE);
  else
    return_checked (call, unary[which](value),
                    isinf (value) || which == COT || which == SINH || which == COSH);
}

static double
apply (MrCall *call, double a, double b)
{
  switch (call->variant & ~DECIMAL)
    {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      if (b == 0)
        mr_call_fail_zero (call);
      return b != 0 ? a / b : 0;
    case '^':
      return pow (a, b);
    default:
      return atan2 (a, b);
    }
}

static void
run_binary (MrCall *call)
{
  double result = mr_call_real (call, 0);
  gboolean infinite = isinf (result);

  for (int i = 1; i < call->n_args; i++)
    {
      double operand = mr_call_real (call, i);

      infinite |= isinf (operand) != 0;
      result = apply (call, result, operand);
    }
  return_checked (call, result, infinite);
}

/* With a double as the base, a high power would multiply its error into the 15 digits. */
static void
run_decimal_power (MrCall *call)
{
  MrDecimal base = mr_call_decimal (call, 0), exponent = mr_call_decimal (call, 1);

  return_checked (
      call,
      (double) powl ((long double) base.digits / (long double) mr_decimal_power (base.scale),
                     (long double) exponent.digits
                         / (long double) mr_decimal_power (exponent.scale)),
      FALSE);
}

static void
run_pi (MrCall *call)
{
  mr_call_return_real (call, G_PI);
}

static void
run_width_bucket (MrCall *call)
{
  double value = mr_call_real (call, 0), low = mr_call_real (call, 1),
         high = mr_call_real (call, 2);
  MrInt128 count = mr_call_integer (call, 3);

  if (count <= 0 || low == high || !isfinite (high - low))
    mr_call_fail (call, _ ("width_bucket needs two different bounds and a count above zero."));
  else if (low < high ? value < low : value > low)
    mr_call_return_integer (call, 0);
  else if (low < high ? value >= high : value <= high)
    mr_call_return_integer (call, count + 1);
  else
    mr_call_return_integer (
        call,
        (MrInt128) MIN ((double) count * (value - low) / (high - low), (double) count - 1) + 1);
}

const MrScalar mr_scalars_math[] = {
  { "mr_round", 1, run_unary, ROUND },
  { "mr_trunc", 1, run_unary, TRUNC },
  { "mr_ceil", 1, run_unary, CEIL },
  { "mr_floor", 1, run_unary, FLOOR },
  { "mr_sqrt", 1, run_unary, SQRT },
  { "mr_cbrt", 1, run_unary, CBRT },
  { "mr_exp", 1, run_unary, EXP },
  { "mr_ln", 1, run_unary, LN },
  { "mr_log", 1, run_unary, LOG },
  { "mr_degrees", 1, run_unary, DEGREES },
  { "mr_radians", 1, run_unary, RADIANS },
  { "mr_sin", 1, run_unary, SIN },
  { "mr_cos", 1, run_unary, COS },
  { "mr_tan", 1, run_unary, TAN },
  { "mr_cot", 1, run_unary, COT },
  { "mr_asin", 1, run_unary, ASIN },
  { "mr_acos", 1, run_unary, ACOS },
  { "mr_atan", 1, run_unary, ATAN },
  { "mr_sinh", 1, run_unary, SINH },
  { "mr_cosh", 1, run_unary, COSH },
  { "mr_tanh", 1, run_unary, TANH },
  { "mr_decimal_sqrt", 1, run_unary, SQRT | DECIMAL },
  { "mr_decimal_exp", 1, run_unary, EXP | DECIMAL },
  { "mr_decimal_ln", 1, run_unary, LN | DECIMAL },
  { "mr_decimal_log", 1, run_unary, LOG | DECIMAL },
  { "mr_float_add", 2, run_binary, '+' },
  { "mr_float_sub", 2, run_binary, '-' },
  { "mr_float_mul", 2, run_binary, '*' },
  { "mr_float_div", 2, run_binary, '/' },
  { "mr_power", 2, run_binary, '^' },
  { "mr_atan2", 2, run_binary, 'a' },
  { "mr_decimal_power", 2, run_decimal_power, DECIMAL },
  { "mr_pi", 0, run_pi },
  { "mr_width_bucket", 4, run_width_bucket },
  { NULL },
};
