/* The units and fields that date_trunc() and extract() take. */
#pragma once

#include "base/mr-error.h"

typedef enum
{
  MR_UNIT_MICROSECOND,
  MR_UNIT_MILLISECOND,
  MR_UNIT_SECOND,
  MR_UNIT_MINUTE,
  MR_UNIT_HOUR,
  MR_UNIT_DAY,
  MR_UNIT_WEEK,
  MR_UNIT_MONTH,
  MR_UNIT_QUARTER,
  MR_UNIT_YEAR,
  MR_UNIT_DECADE,
  MR_UNIT_CENTURY,
  MR_UNIT_MILLENNIUM,
  /* The rest can be extracted, but not truncated to. */
  MR_UNIT_DOW,
  MR_UNIT_ISODOW,
  MR_UNIT_DOY,
  MR_UNIT_ISOYEAR,
  MR_UNIT_EPOCH,
  MR_UNIT_TIMEZONE,
  MR_UNIT_TIMEZONE_HOUR,
  MR_UNIT_TIMEZONE_MINUTE,
} MrTimeUnit;

gboolean mr_time_unit_parse (const char *text, gsize length, MrTimeUnit *out_unit, GError **error);
