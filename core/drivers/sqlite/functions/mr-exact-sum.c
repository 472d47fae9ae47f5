#include "drivers/sqlite/functions/mr-exact-sum.h"

#include <math.h>

#define LIMB_MASK G_GINT64_CONSTANT (0xffffffff)
#define LOWEST_EXPONENT (-1074)

__extension__ typedef unsigned __int128 Unsigned128;

/* Leaves every limb but the last within 32 bits, and not negative. */
static void
carry (MrExactSum *self)
{
  for (int i = 0; i + 1 < MR_EXACT_SUM_LIMBS; i++)
    {
      self->limbs[i + 1] += self->limbs[i] >> 32;
      self->limbs[i] &= LIMB_MASK;
    }
  self->n_uncarried = 0;
}

void
mr_exact_sum_add (MrExactSum *self, double value)
{
  GDoubleIEEE754 parts = { .v_double = value };
  guint exponent = parts.mpn.biased_exponent;
  guint64 mantissa = (guint64) (exponent > 0) << 52 | (guint64) parts.mpn.mantissa_high << 32
                     | parts.mpn.mantissa_low;
  guint place = exponent > 0 ? exponent - 1 : 0;
  Unsigned128 bits = (Unsigned128) mantissa << (place % 32);
  gint64 sign = parts.mpn.sign ? -1 : 1;

  for (guint i = 0; i < 3; i++)
    self->limbs[place / 32 + i] += sign * (gint64) (guint32) (bits >> (32 * i));
  if (++self->n_uncarried == 1U << 30)
    carry (self);
}

gboolean
mr_exact_sum_add_product (MrExactSum *self, double a, double b)
{
  double product = a * b;

  if (!isfinite (product))
    return FALSE;
  mr_exact_sum_add (self, product);
  mr_exact_sum_add (self, fma (a, b, -product));
  return TRUE;
}

double
mr_exact_sum_get (const MrExactSum *self)
{
  MrExactSum sum = *self;
  int top = MR_EXACT_SUM_LIMBS - 1;
  Unsigned128 bits = 0;
  double sign = 1;

  carry (&sum);
  if (sum.limbs[top] < 0)
    {
      sign = -1;
      for (int i = 0; i <= top; i++)
        sum.limbs[i] = -sum.limbs[i];
      carry (&sum);
    }
  while (top > 2 && sum.limbs[top] == 0)
    top--;
  for (int i = top; i >= top - 2; i--)
    bits = bits << 32 | (guint64) sum.limbs[i];
  /* Anything further down can only break a tie. */
  for (int i = 0; i < top - 2; i++)
    bits |= sum.limbs[i] != 0;
  return sign * ldexp ((double) bits, 32 * (top - 2) + LOWEST_EXPONENT);
}
