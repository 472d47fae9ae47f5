/* Exact decimals of up to 38 digits. A function that returns FALSE has no exact result there. */
#pragma once

#include "base/mr-value.h"

/* The value is digits / 10^scale, with a scale from 0 to 38. */
typedef struct
{
  MrInt128 digits;
  int scale;
} MrDecimal;

/* Room for any decimal as text, with its NUL. */
#define MR_DECIMAL_TEXT_SIZE 44

typedef enum
{
  MR_ROUND_NEAREST, /* halves go away from zero */
  MR_ROUND_TRUNCATE,
  MR_ROUND_FLOOR,
  MR_ROUND_CEILING,
} MrRounding;

/* @value is an integer or a decimal. */
static inline MrDecimal
mr_decimal_from_value (const MrValue *value)
{
  if (value->kind == MR_KIND_DECIMAL)
    return (MrDecimal){ value->digits, value->scale };
  return (MrDecimal){ value->integer, 0 };
}

static inline MrValue
mr_value_decimal (MrDecimal decimal)
{
  return (MrValue){ .kind = MR_KIND_DECIMAL,
                    .scale = (guint8) decimal.scale,
                    .digits = decimal.digits };
}

/* 10^@exponent, for 0 to 38. */
MrInt128 mr_decimal_power (int exponent);
/* The digits of @self without leading zeros; 0 for zero. */
int mr_decimal_count_digits (MrDecimal self);
/* Drops the zeros at the end of the fraction. */
MrDecimal mr_decimal_normalize (MrDecimal self);

/* Reads -12.50 or 1.25e3, without spaces, and keeps the scale as written. */
gboolean mr_decimal_parse (const char *text, gsize length, MrDecimal *out);
/* Writes every digit of the scale, and a NUL. Returns: the length. */
gsize mr_decimal_format (MrDecimal self, char *buffer);

int mr_decimal_compare (MrDecimal a, MrDecimal b);
/* These have PostgreSQL's scale, or a smaller one where only zeros would not fit. */
gboolean mr_decimal_add (MrDecimal a, MrDecimal b, MrDecimal *out);
gboolean mr_decimal_sub (MrDecimal a, MrDecimal b, MrDecimal *out);
gboolean mr_decimal_mul (MrDecimal a, MrDecimal b, MrDecimal *out);
/* Rounds the quotient to @scale. This and mr_decimal_mod() also fail where @b is zero. */
gboolean mr_decimal_div (MrDecimal a, MrDecimal b, int scale, MrDecimal *out);
gboolean mr_decimal_mod (MrDecimal a, MrDecimal b, MrDecimal *out);

/* Rounds to @scale, which may be negative. A shorter fraction is left as it is. */
gboolean mr_decimal_round (MrDecimal self, int scale, MrRounding rounding, MrDecimal *out);
/* The same value at exactly @scale. */
gboolean mr_decimal_rescale (MrDecimal self, int scale, MrDecimal *out);
/* The same value in the precision and scale of @type, as far as it has them. */
gboolean mr_decimal_fit (MrDecimal self, MrType type, MrDecimal *out);

gboolean mr_decimal_to_integer (MrDecimal self, gint64 *out);
/* Rounds to 15 significant digits. The result is normalized. */
gboolean mr_decimal_from_double (double real, MrDecimal *out);
/* The nearest double. */
double mr_decimal_to_double (MrDecimal self);
/* Whether it has at most 15 significant digits, and so survives a trip through a double. */
gboolean mr_decimal_is_narrow (MrDecimal self);
