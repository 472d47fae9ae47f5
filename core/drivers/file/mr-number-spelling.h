/* Numbers as people write them: 1234.5, 1.234,5, (12.50), 1e-3. */
#pragma once

#include "base/mr-decimal.h"
#include "drivers/file/mr-sheet.h"

typedef enum
{
  MR_NUMBER_FRACTION = 1 << 0, /* it has the decimal mark */
  MR_NUMBER_GROUPED = 1 << 1,  /* it has the other of point and comma between thousands */
  MR_NUMBER_EXPONENT = 1 << 2,
  MR_NUMBER_NOT_FINITE = 1 << 3,
  MR_NUMBER_LEADING_ZERO = 1 << 4, /* 007 */
  /* +41, 555 123, (12) or 12-: without a fraction, as likely a phone number or a label. */
  MR_NUMBER_CODE_LIKE = 1 << 5,
} MrNumberFlags;

typedef struct
{
  guint flags;
  gboolean negative;
  guint n_whole;   /* the digits before the mark, without leading zeros */
  guint scale;     /* the digits after it */
  MrInt128 digits; /* signed, and without the exponent; only if there are at most 38 */
  MrCell body;     /* the text without its sign */
} MrNumber;

/* Reads the trimmed, non-empty @cell with @mark, a point or a comma, as the decimal mark. */
gboolean mr_number_parse (MrCell cell, char mark, MrNumber *out);
/* Whether @self, such as 1.234, would be another number if its mark stood between thousands. */
gboolean mr_number_reads_two_ways (const MrNumber *self);
/* Fails, with MR_ERROR_MISFIT, rather than lose anything. @type is a number type. */
gboolean mr_number_to_value (const MrNumber *self, char mark, MrType type, MrValue *out_value,
                             GError **error);

/* A column's format shows by example how it is spelled: 1234.5, 1234,5, 1,234.5 or 1.234,5. */
const char *mr_number_format_get (char mark, gboolean grouped);
/* Returns: the decimal mark of @format, or 0 if that is NULL or no number's. */
char mr_number_format_parse (const char *format, gboolean *out_grouped);
