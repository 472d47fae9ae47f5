/* Between SQLite's values and Millrace's. mr-dialect.h defines the working and the stored form.
 * A *raw* value is an MrValue whose kind is a storage class: NULL, integer, float, text or bytes.
 */
#pragma once

#include "base/mr-decimal.h"
#include "base/mr-error.h"

#include <math.h>
#include <sqlite3.h>

/* The result code of a SQL function that met a bad value. It arrives as MR_ERROR_MISFIT. */
#define MR_SQLITE_MISFIT SQLITE_CONSTRAINT_FUNCTION

/* Borrows from @value. */
MrValue mr_sqlite_value_get_raw (sqlite3_value *value);
/* Reads @raw, in either form or as another program wrote it, as @type. A decimal takes the scale of
 * @type. A timestamptz without an offset is in @zone (NULL: UTC). */
gboolean mr_sqlite_from_raw (const MrValue *raw, MrType type, GTimeZone *zone, MrScratch *scratch,
                             MrValue *out_value, GError **error);
/* Both steps in one, for the arguments of a function. */
gboolean mr_sqlite_value_get (sqlite3_value *value, MrType type, MrScratch *scratch,
                              MrValue *out_value, GError **error);
/* The quickest way to a decimal, in any scale. FALSE for NULL and for what is no decimal. */
gboolean mr_sqlite_value_get_decimal (sqlite3_value *value, MrDecimal *out);

/* Both give a raw value, and fail on NaN, which SQLite would turn into NULL. */
gboolean mr_sqlite_to_working (const MrValue *value, MrScratch *scratch, MrValue *out_raw,
                               GError **error);
/* @value is of @type. This also fails on a decimal with too many digits for a number. */
gboolean mr_sqlite_to_stored (const MrValue *value, MrType type, MrScratch *scratch,
                              MrValue *out_raw, GError **error);

/* @lifetime is SQLITE_STATIC or SQLITE_TRANSIENT. Returns: SQLite's result code. */
int mr_sqlite_bind_raw (sqlite3_stmt *statement, int index, const MrValue *raw,
                        sqlite3_destructor_type lifetime);

/* Each sets the result of a function, and copies any text. */
void mr_sqlite_result_raw (sqlite3_context *context, const MrValue *raw);
/* These two give the working form. */
void mr_sqlite_result (sqlite3_context *context, const MrValue *value);
void mr_sqlite_result_decimal (sqlite3_context *context, MrDecimal decimal);

/* Each makes the statement fail with MR_ERROR_MISFIT and that message. @error is not freed. */
void mr_sqlite_raise (sqlite3_context *context, const GError *error);

/* The decimals of one type that a number holds as they are: fewer than @limit times 1 / @unit. With
 * 15 digits at most, such a quotient stands for just one decimal, and is whole only if that is. */
typedef struct
{
  double unit;
  gint64 limit; /* 0 if the type has no such values */
} MrSqliteAmounts;

MrSqliteAmounts mr_sqlite_amounts_of (MrType type);

static inline gboolean
mr_sqlite_count_units (MrSqliteAmounts amounts, double real, gint64 *out_units)
{
  double units = real * amounts.unit;

  if (!(fabs (units) < (double) (amounts.limit - 1)))
    return FALSE;
  *out_units = (gint64) (units + copysign (0.5, units));
  return (double) *out_units / amounts.unit == real;
}
