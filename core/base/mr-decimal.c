#include "base/mr-decimal.h"

#include <math.h>

__extension__ typedef unsigned __int128 Magnitude;

#define MAX_DIGITS MR_DECIMAL_MAX_DIGITS
#define E18 ((MrInt128) 1000000000000000000)
#define NINE_POWERS(from)                                                                          \
  (from), (from) *10, (from) *100, (from) *1000, (from) *10000, (from) *100000, (from) *1000000,   \
      (from) *10000000, (from) *100000000
#define BILLION ((MrInt128) 1000000000)

static const MrInt128 powers[MAX_DIGITS + 1] = {
  NINE_POWERS ((MrInt128) 1),
  NINE_POWERS (BILLION),
  NINE_POWERS (E18),
  NINE_POWERS ((E18) * (BILLION)),
  (E18) * (E18),
  (E18) * (E18) *10,
  (E18) * (E18) *100,
};

/* The powers of ten that a double holds exactly. */
static const double exact_powers[] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };

static inline MrInt128
absolute (MrInt128 digits)
{
  return digits < 0 ? -digits : digits;
}

/* 128-bit division is a library call, so it pays to test for this first. */
static inline gboolean
is_small (MrInt128 digits)
{
  return digits == (gint64) digits;
}

static inline gboolean
in_range (MrInt128 digits)
{
  return digits < powers[MAX_DIGITS] && digits > -powers[MAX_DIGITS];
}

/* Multiplies by 10^@places. */
static inline gboolean
shift (MrInt128 digits, int places, MrInt128 *out)
{
  if (places == 0 || digits == 0)
    {
      *out = digits;
      return TRUE;
    }
  if (places > MAX_DIGITS || absolute (digits) >= powers[MAX_DIGITS - places])
    return FALSE;
  *out = digits * powers[places];
  return TRUE;
}

MrInt128
mr_decimal_power (int exponent)
{
  return powers[exponent];
}

int
mr_decimal_count_digits (MrDecimal self)
{
  MrInt128 magnitude = absolute (self.digits);
  int count = 0;

  while (count < MAX_DIGITS && magnitude >= powers[count])
    count++;
  return count;
}

MrDecimal
mr_decimal_normalize (MrDecimal self)
{
  if (is_small (self.digits))
    {
      gint64 digits = (gint64) self.digits;

      for (; self.scale > 0 && digits % 10 == 0; self.scale--)
        digits /= 10;
      return (MrDecimal){ digits, self.scale };
    }
  for (; self.scale > 0 && self.digits % 10 == 0; self.scale--)
    self.digits /= 10;
  return self;
}

static gboolean
parse_exponent (const char *p, const char *end, gint64 *out)
{
  gboolean negative = p < end && *p == '-';
  gint64 exponent = 0;

  if (p < end && (*p == '-' || *p == '+'))
    p++;
  if (p == end)
    return FALSE;
  for (; p < end; p++)
    {
      if (*p < '0' || *p > '9' || exponent > G_MAXINT)
        return FALSE;
      exponent = exponent * 10 + (*p - '0');
    }
  *out = negative ? -exponent : exponent;
  return TRUE;
}

/* Zeros are held back until another digit follows, as those at the end need not fit. */
static gboolean
parse_long (const char *p, const char *end, MrDecimal *out)
{
  MrInt128 digits = 0;
  gint64 zeros = 0, scale = 0, exponent = 0;
  gboolean point = FALSE, any = FALSE;

  for (; p < end && *p != 'e' && *p != 'E'; p++)
    {
      if (*p == '.' && !point)
        {
          point = TRUE;
          continue;
        }
      if (*p < '0' || *p > '9')
        return FALSE;
      any = TRUE;
      scale += point;
      zeros++;
      if (*p == '0')
        continue;
      if (!shift (digits, (int) MIN (zeros, 99), &digits))
        return FALSE;
      digits += *p - '0';
      zeros = 0;
    }
  if (!any || (p < end && !parse_exponent (p + 1, end, &exponent)))
    return FALSE;

  scale -= exponent;
  for (gint64 kept = CLAMP (scale, 0, MAX_DIGITS); kept >= 0; kept--)
    {
      gint64 places = digits == 0 ? 0 : zeros + kept - scale;

      if (places < 0)
        return FALSE;
      out->scale = (int) kept;
      if (shift (digits, (int) MIN (places, 99), &out->digits))
        return TRUE;
    }
  return FALSE;
}

static inline gboolean
parse_short (const char *p, const char *end, MrDecimal *out)
{
  const char *start = p, *point = NULL;
  gint64 digits = 0;

  if (end - p > 18)
    return FALSE;
  for (; p < end; p++)
    {
      if (*p >= '0' && *p <= '9')
        digits = digits * 10 + (*p - '0');
      else if (*p == '.' && point == NULL)
        point = p;
      else
        return FALSE;
    }
  *out = (MrDecimal){ digits, point != NULL ? (int) (end - point - 1) : 0 };
  return end - start > (point != NULL);
}

gboolean
mr_decimal_parse (const char *text, gsize length, MrDecimal *out)
{
  const char *end = text + length;
  gboolean negative = length > 0 && *text == '-';

  if (negative || (length > 0 && *text == '+'))
    text++;
  if (!parse_short (text, end, out) && !parse_long (text, end, out))
    return FALSE;
  if (negative)
    out->digits = -out->digits;
  return TRUE;
}

gsize
mr_decimal_format (MrDecimal self, char *buffer)
{
  char reversed[MR_DECIMAL_TEXT_SIZE];
  MrInt128 magnitude = absolute (self.digits);
  char *p = buffer;
  int count = 0;

  for (; !is_small (magnitude); magnitude /= 10)
    reversed[count++] = (char) ('0' + (int) (magnitude % 10));
  for (guint64 rest = (guint64) magnitude; rest != 0 || count <= self.scale; rest /= 10)
    reversed[count++] = (char) ('0' + rest % 10);

  if (self.digits < 0)
    *p++ = '-';
  for (; count > 0; count--)
    {
      if (count == self.scale)
        *p++ = '.';
      *p++ = reversed[count - 1];
    }
  *p = '\0';
  return (gsize) (p - buffer);
}

int
mr_decimal_compare (MrDecimal a, MrDecimal b)
{
  if (a.scale < b.scale && !shift (a.digits, b.scale - a.scale, &a.digits))
    return a.digits < 0 ? -1 : 1;
  if (b.scale < a.scale && !shift (b.digits, a.scale - b.scale, &b.digits))
    return b.digits < 0 ? 1 : -1;
  return (a.digits > b.digits) - (a.digits < b.digits);
}

static inline gboolean
add_aligned (MrDecimal a, MrDecimal b, MrDecimal *out)
{
  int scale = MAX (a.scale, b.scale);
  MrInt128 sum;

  if (!shift (a.digits, scale - a.scale, &a.digits) || !shift (b.digits, scale - b.scale, &b.digits)
      || __builtin_add_overflow (a.digits, b.digits, &sum) || !in_range (sum))
    return FALSE;
  *out = (MrDecimal){ sum, scale };
  return TRUE;
}

gboolean
mr_decimal_add (MrDecimal a, MrDecimal b, MrDecimal *out)
{
  return add_aligned (a, b, out)
         || add_aligned (mr_decimal_normalize (a), mr_decimal_normalize (b), out);
}

gboolean
mr_decimal_sub (MrDecimal a, MrDecimal b, MrDecimal *out)
{
  return mr_decimal_add (a, (MrDecimal){ -b.digits, b.scale }, out);
}

/* Divides the product by ten, by taking a 2 and a 5 out of whichever factors have them. */
static gboolean
cancel_ten (MrInt128 *a, MrInt128 *b)
{
  MrInt128 *even = *a % 2 == 0 ? a : b;
  MrInt128 *fivefold = *a % 5 == 0 ? a : b;

  if (*even % 2 != 0 || *fivefold % 5 != 0)
    return FALSE;
  *even /= 2;
  *fivefold /= 5;
  return TRUE;
}

gboolean
mr_decimal_mul (MrDecimal a, MrDecimal b, MrDecimal *out)
{
  int scale = a.scale + b.scale;
  MrInt128 product;

  for (; __builtin_mul_overflow (a.digits, b.digits, &product) || !in_range (product)
         || scale > MAX_DIGITS;
       scale--)
    if (scale == 0 || !cancel_ten (&a.digits, &b.digits))
      return FALSE;
  *out = (MrDecimal){ product, scale };
  return TRUE;
}

/* One step of long division. Ten times the remainder may overflow, so it is added up instead. */
static int
next_digit (Magnitude *remainder, Magnitude divisor)
{
  Magnitude sum = 0;
  int digit = 0;

  for (int i = 0; i < 10; i++)
    {
      sum += *remainder;
      if (sum >= divisor)
        {
          sum -= divisor;
          digit++;
        }
    }
  *remainder = sum;
  return digit;
}

gboolean
mr_decimal_div (MrDecimal a, MrDecimal b, int scale, MrDecimal *out)
{
  MrInt128 dividend = absolute (a.digits), divisor = absolute (b.digits), quotient;
  int places = scale + b.scale - a.scale;
  Magnitude remainder;

  if (divisor == 0 || scale < 0 || scale > MAX_DIGITS)
    return FALSE;
  if (places < 0)
    return mr_decimal_round ((MrDecimal){ a.digits / b.digits, a.scale - b.scale }, scale,
                             MR_ROUND_NEAREST, out);

  if (shift (dividend, places, &dividend))
    places = 0;
  quotient = dividend / divisor;
  remainder = (Magnitude) (dividend - quotient * divisor);
  for (; places > 0; places--)
    {
      if (!shift (quotient, 1, &quotient))
        return FALSE;
      quotient += next_digit (&remainder, (Magnitude) divisor);
    }
  quotient += remainder * 2 >= (Magnitude) divisor;
  *out = (MrDecimal){ (a.digits < 0) != (b.digits < 0) ? -quotient : quotient, scale };
  return in_range (quotient);
}

gboolean
mr_decimal_mod (MrDecimal a, MrDecimal b, MrDecimal *out)
{
  int scale = MAX (a.scale, b.scale);
  MrInt128 divisor = absolute (b.digits);
  Magnitude remainder;

  if (divisor == 0)
    return FALSE;
  if (!shift (divisor, scale - b.scale, &divisor))
    {
      *out = a;
      return TRUE;
    }
  remainder = (Magnitude) (absolute (a.digits) % divisor);
  for (int places = scale - a.scale; places > 0; places--)
    next_digit (&remainder, (Magnitude) divisor);
  *out = (MrDecimal){ a.digits < 0 ? -(MrInt128) remainder : (MrInt128) remainder, scale };
  return TRUE;
}

gboolean
mr_decimal_round (MrDecimal self, int scale, MrRounding rounding, MrDecimal *out)
{
  MrInt128 quotient = 0, remainder = self.digits;
  gboolean half = FALSE;
  int places;

  if (scale >= self.scale)
    {
      *out = self;
      return TRUE;
    }
  scale = MAX (scale, -2 * MAX_DIGITS);
  places = self.scale - scale;
  if (places <= MAX_DIGITS)
    {
      quotient = is_small (self.digits) && places <= 18
                     ? (gint64) self.digits / (gint64) powers[places]
                     : self.digits / powers[places];
      remainder = self.digits - quotient * powers[places];
      half = absolute (remainder) >= powers[places - 1] * 5;
    }
  if (rounding == MR_ROUND_NEAREST && half)
    quotient += remainder < 0 ? -1 : 1;
  else if (rounding == MR_ROUND_FLOOR)
    quotient -= remainder < 0;
  else if (rounding == MR_ROUND_CEILING)
    quotient += remainder > 0;

  out->scale = MAX (scale, 0);
  return shift (quotient, MAX (-scale, 0), &out->digits);
}

gboolean
mr_decimal_rescale (MrDecimal self, int scale, MrDecimal *out)
{
  if (self.scale > scale)
    self = mr_decimal_normalize (self);
  if (self.scale > scale || scale > MAX_DIGITS
      || !shift (self.digits, scale - self.scale, &self.digits))
    return FALSE;
  *out = (MrDecimal){ self.digits, scale };
  return TRUE;
}

gboolean
mr_decimal_fit (MrDecimal self, MrType type, MrDecimal *out)
{
  if (type.scale != MR_SCALE_ANY && type.scale != self.scale
      && !mr_decimal_rescale (self, type.scale, &self))
    return FALSE;
  *out = self;
  return type.precision == 0 || absolute (self.digits) < powers[type.precision];
}

gboolean
mr_decimal_to_integer (MrDecimal self, gint64 *out)
{
  self = mr_decimal_normalize (self);
  *out = (gint64) self.digits;
  return self.scale == 0 && is_small (self.digits);
}

/* A decimal of at most 15 digits that converts back to @real is the one that @real rounds to. */
static inline gboolean
guess_scale (double real, int scale, MrDecimal *out)
{
  double scaled = real * exact_powers[scale];
  gint64 digits;

  if (!(fabs (scaled) < 999999999999999.0))
    return FALSE;
  digits = (gint64) (scaled + copysign (0.5, scaled));
  if ((double) digits / exact_powers[scale] != real)
    return FALSE;
  *out = mr_decimal_normalize ((MrDecimal){ digits, scale });
  return TRUE;
}

gboolean
mr_decimal_from_double (double real, MrDecimal *out)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (guess_scale (real, 2, out))
    return TRUE;
  for (int scale = 4; scale <= 16; scale += 2)
    if (guess_scale (real, scale, out))
      return TRUE;

  g_ascii_formatd (text, sizeof text, "%.14e", real);
  if (!mr_decimal_parse (text, strlen (text), out))
    return FALSE;
  *out = mr_decimal_normalize (*out);
  return TRUE;
}

double
mr_decimal_to_double (MrDecimal self)
{
  char text[MR_DECIMAL_TEXT_SIZE];

  /* With both operands exact, the division rounds only once. */
  if (absolute (self.digits) <= (G_GINT64_CONSTANT (1) << 53)
      && self.scale < (int) G_N_ELEMENTS (exact_powers))
    return (double) (gint64) self.digits / exact_powers[self.scale];
  mr_decimal_format (self, text);
  return g_ascii_strtod (text, NULL);
}

gboolean
mr_decimal_is_narrow (MrDecimal self)
{
  MrInt128 magnitude = absolute (self.digits);

  return magnitude < powers[MR_DECIMAL_NARROW_DIGITS]
         || magnitude % powers[mr_decimal_count_digits (self) - MR_DECIMAL_NARROW_DIGITS] == 0;
}
