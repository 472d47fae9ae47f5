/* A sum of doubles without any rounding, so that it does not depend on their order. */
#pragma once

#include <glib.h>

#define MR_EXACT_SUM_LIMBS 68

/* Starts as zeros. Limb i counts units of 2^(32 i - 1074). */
typedef struct
{
  gint64 limbs[MR_EXACT_SUM_LIMBS];
  guint32 n_uncarried;
} MrExactSum;

/* @value must be finite. */
void mr_exact_sum_add (MrExactSum *self, double value);
/* Adds @a × @b, unless that overflows. */
gboolean mr_exact_sum_add_product (MrExactSum *self, double a, double b);
/* The nearest double, which is infinite on overflow. */
double mr_exact_sum_get (const MrExactSum *self);
