/* Exact arithmetic on integers and decimals. */
#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

__extension__ typedef unsigned __int128 Unsigned128;

/* The whole part and the fraction, most significant byte first, and then the decimal itself. */
typedef struct
{
  guint64 order[4];
  guint64 digits[2];
  guint64 scale;
} Key;

static void
return_if (MrCall *call, gboolean exact, const MrDecimal *result)
{
  if (exact)
    mr_sqlite_result_decimal (call->context, *result);
  else
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

static void
run_integer (MrCall *call)
{
  if (sqlite3_value_type (call->args[0]) == SQLITE_INTEGER)
    sqlite3_result_int64 (call->context, mr_call_integer (call, 0));
  else
    mr_call_fail_range (call, MR_KIND_INTEGER);
}

static void
run_integer_divide (MrCall *call)
{
  gint64 a = mr_call_integer (call, 0), b = mr_call_integer (call, 1);

  if (b == 0)
    mr_call_fail_zero (call);
  else if (b == -1)
    mr_call_return_integer (call, call->variant == '/' ? -(MrInt128) a : 0);
  else
    mr_call_return_integer (call, call->variant == '/' ? a / b : a % b);
}

static void
run_integer_abs (MrCall *call)
{
  MrInt128 value = mr_call_integer (call, 0);

  mr_call_return_integer (call, ABS (value));
}

static void
run_xor (MrCall *call)
{
  mr_call_return_integer (call, mr_call_integer (call, 0) ^ mr_call_integer (call, 1));
}

static void
run_gcd (MrCall *call)
{
  MrInt128 a = mr_call_integer (call, 0), b = mr_call_integer (call, 1);

  while (b != 0)
    {
      MrInt128 rest = a % b;

      a = b;
      b = rest;
    }
  mr_call_return_integer (call, ABS (a));
}

static void
run_add (MrCall *call)
{
  MrDecimal total = mr_call_decimal (call, 0);
  gboolean exact = TRUE;

  for (int i = 1; i < call->n_args && exact; i++)
    exact = (call->variant == '+' ? mr_decimal_add
                                  : mr_decimal_sub) (total, mr_call_decimal (call, i), &total);
  return_if (call, exact, &total);
}

static void
run_multiply (MrCall *call)
{
  static const double powers[] = { 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8 };
  MrDecimal a = mr_call_decimal (call, 0), b = mr_call_decimal (call, 1), product;
  int scale = a.scale + b.scale;
  gint64 digits;

  /* Money times a quantity. With 15 digits at most, the division is whole only if the decimal is.
   */
  if (a.digits == (gint64) a.digits && b.digits == (gint64) b.digits
      && scale < (int) G_N_ELEMENTS (powers)
      && !__builtin_mul_overflow ((gint64) a.digits, (gint64) b.digits, &digits)
      && fabs ((double) digits) < 1e15)
    {
      double real = (double) digits / powers[scale];

      if (real == (double) (gint64) real)
        sqlite3_result_int64 (call->context, (gint64) real);
      else
        sqlite3_result_double (call->context, real);
      return;
    }
  return_if (call, mr_decimal_mul (a, b, &product), &product);
}

static void
run_divide (MrCall *call)
{
  mr_call_return_quotient (call, mr_call_decimal (call, 0), mr_call_decimal (call, 1));
}

static gboolean
divide_whole (MrDecimal a, MrDecimal b, MrDecimal *out)
{
  MrDecimal rest;

  return mr_decimal_mod (a, b, &rest) && mr_decimal_sub (a, rest, &a)
         && mr_decimal_div (a, b, 0, out);
}

static void
run_remainder (MrCall *call)
{
  MrDecimal a = mr_call_decimal (call, 0), b = mr_call_decimal (call, 1), result;

  if (b.digits == 0)
    mr_call_fail_zero (call);
  else
    return_if (call, (call->variant == '%' ? mr_decimal_mod : divide_whole) (a, b, &result),
               &result);
}

static void
run_sign (MrCall *call)
{
  MrDecimal value = mr_call_decimal (call, 0);

  if (call->variant == 's')
    value = (MrDecimal){ (value.digits > 0) - (value.digits < 0), 0 };
  else if (call->variant == '-' || value.digits < 0)
    value.digits = -value.digits;
  mr_sqlite_result_decimal (call->context, value);
}

static void
run_round (MrCall *call)
{
  gint64 places = mr_call_integer_or (call, 1, 0);
  MrDecimal result;

  return_if (call,
             mr_decimal_round (mr_call_decimal (call, 0), (int) CLAMP (places, -100, 100),
                               (MrRounding) call->variant, &result),
             &result);
}

static void
run_inexact (MrCall *call)
{
  mr_call_return_inexact (call, mr_call_decimal (call, 0));
}

static int
count_whole_digits (MrDecimal value)
{
  return mr_decimal_count_digits (value) - value.scale;
}

/* An exact result may need more than 38 digits, of which only 15 are wanted: the operands are then
 * shortened first. */
static gboolean
combine_inexactly (int sign, MrDecimal a, MrDecimal b, MrDecimal *out)
{
  gboolean (*combine) (MrDecimal, MrDecimal, MrDecimal *) =
      sign == '*' ? mr_decimal_mul : mr_decimal_add;
  int a_scale = MR_DECIMAL_MAX_DIGITS - 1 - MAX (count_whole_digits (a), count_whole_digits (b)),
      b_scale = a_scale;

  if (sign == '-')
    b.digits = -b.digits;
  if (combine (a, b, out))
    return TRUE;
  if (sign == '*')
    {
      int a_digits =
          MAX (MR_DECIMAL_MAX_DIGITS / 2, MR_DECIMAL_MAX_DIGITS - mr_decimal_count_digits (b));
      int b_digits =
          MAX (MR_DECIMAL_MAX_DIGITS / 2, MR_DECIMAL_MAX_DIGITS - mr_decimal_count_digits (a));

      a_scale = a_digits - count_whole_digits (a);
      b_scale = b_digits - count_whole_digits (b);
    }
  return mr_decimal_round (a, a_scale, MR_ROUND_NEAREST, &a)
         && mr_decimal_round (b, b_scale, MR_ROUND_NEAREST, &b) && combine (a, b, out);
}

static void
run_inexact_arithmetic (MrCall *call)
{
  MrDecimal result = mr_call_decimal (call, 0);
  gboolean fits = TRUE;

  for (int i = 1; i < call->n_args && fits; i++)
    fits = combine_inexactly (call->variant, result, mr_call_decimal (call, i), &result);
  if (fits)
    mr_call_return_inexact (call, result);
  else
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

static void
run_width_bucket (MrCall *call)
{
  MrDecimal value = mr_call_decimal (call, 0), low = mr_call_decimal (call, 1), width, bucket;
  MrDecimal high = mr_call_decimal (call, 2), count = { mr_call_integer (call, 3), 0 };
  int direction = mr_decimal_compare (high, low);

  if (count.digits <= 0 || direction == 0)
    mr_call_fail (call, _ ("width_bucket needs two different bounds and a count above zero."));
  else if (mr_decimal_compare (value, low) * direction < 0)
    mr_call_return_integer (call, 0);
  else if (mr_decimal_compare (value, high) * direction >= 0)
    mr_call_return_integer (call, count.digits + 1);
  else if (mr_decimal_sub (high, low, &width) && mr_decimal_sub (value, low, &value)
           && mr_decimal_mul (value, count, &value) && divide_whole (value, width, &bucket))
    mr_call_return_integer (call, bucket.digits + 1);
  else
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

static void
run_ticks (MrCall *call)
{
  gint64 scale = mr_call_integer (call, 1);
  MrDecimal value;

  if (scale >= 0 && scale <= MR_DECIMAL_MAX_DIGITS
      && mr_decimal_rescale (mr_call_decimal (call, 0), (int) scale, &value)
      && value.digits == (gint64) value.digits)
    mr_call_return_integer (call, value.digits);
  else
    mr_call_fail (call, _ ("RANGE with an offset takes decimals of up to 18 digits in ORDER BY."));
}

static void
run_key (MrCall *call)
{
  MrDecimal value = mr_decimal_normalize (mr_call_decimal (call, 0));
  MrInt128 unit = mr_decimal_power (value.scale);
  MrInt128 rest = value.digits % unit;
  Unsigned128 whole = (Unsigned128) (value.digits / unit - (rest < 0)) ^ ((Unsigned128) 1 << 127);
  Unsigned128 fraction = (Unsigned128) ((rest < 0 ? rest + unit : rest)
                                        * mr_decimal_power (MR_DECIMAL_MAX_DIGITS - value.scale));
  Key key = { .order = { GUINT64_TO_BE ((guint64) (whole >> 64)), GUINT64_TO_BE ((guint64) whole),
                         GUINT64_TO_BE ((guint64) (fraction >> 64)),
                         GUINT64_TO_BE ((guint64) fraction) },
              .scale = (guint64) value.scale };

  memcpy (key.digits, &value.digits, sizeof key.digits);
  mr_call_return_bytes (call, &key, sizeof key);
}

static void
run_from_key (MrCall *call)
{
  MrValue bytes = mr_call_bytes (call, 0);
  MrDecimal value;
  Key key = { .scale = G_MAXUINT64 };

  if (bytes.length == sizeof key)
    memcpy (&key, bytes.text, sizeof key);
  memcpy (&value.digits, key.digits, sizeof key.digits);
  value.scale = (int) key.scale;
  return_if (call, key.scale <= MR_DECIMAL_MAX_DIGITS, &value);
}

const MrScalar mr_scalars_decimal[] = {
  { "mr_integer", 1, run_integer },
  { "mr_integer_div", 2, run_integer_divide, '/' },
  { "mr_integer_mod", 2, run_integer_divide, '%' },
  { "mr_integer_abs", 1, run_integer_abs },
  { "mr_xor", 2, run_xor },
  { "mr_gcd", 2, run_gcd },
  { "mr_decimal_add", 2, run_add, '+' },
  { "mr_decimal_sub", 2, run_add, '-' },
  { "mr_decimal_mul", 2, run_multiply },
  { "mr_decimal_div", 2, run_divide },
  { "mr_decimal_mod", 2, run_remainder, '%' },
  { "mr_decimal_quotient", 2, run_remainder, '/' },
  { "mr_decimal_neg", 1, run_sign, '-' },
  { "mr_decimal_abs", 1, run_sign, '+' },
  { "mr_decimal_sign", 1, run_sign, 's' },
  { "mr_decimal_round", 1, run_round, MR_ROUND_NEAREST },
  { "mr_decimal_trunc", 1, run_round, MR_ROUND_TRUNCATE },
  { "mr_decimal_floor", 1, run_round, MR_ROUND_FLOOR },
  { "mr_decimal_ceil", 1, run_round, MR_ROUND_CEILING },
  { "mr_inexact", 1, run_inexact },
  { "mr_inexact_add", 2, run_inexact_arithmetic, '+' },
  { "mr_inexact_sub", 2, run_inexact_arithmetic, '-' },
  { "mr_inexact_mul", 2, run_inexact_arithmetic, '*' },
  { "mr_decimal_width_bucket", 4, run_width_bucket },
  { "mr_decimal_ticks", 2, run_ticks },
  { "mr_decimal_key", 1, run_key },
  { "mr_decimal_from_key", 1, run_from_key },
  { NULL },
};
