/* The formats of to_char(), to_date() and to_timestamp(). */
#pragma once

#include <glib.h>

typedef enum
{
  MR_FIELD_LITERAL,
  MR_FIELD_YEAR,
  MR_FIELD_ISO_YEAR,
  MR_FIELD_CENTURY,
  MR_FIELD_QUARTER,
  MR_FIELD_MONTH,
  MR_FIELD_WEEK,
  MR_FIELD_ISO_WEEK,
  MR_FIELD_WEEK_OF_MONTH,
  MR_FIELD_DAY,
  MR_FIELD_DAY_OF_YEAR,
  MR_FIELD_ISO_DAY_OF_YEAR,
  MR_FIELD_WEEKDAY,
  MR_FIELD_ISO_WEEKDAY,
  MR_FIELD_JULIAN,
  MR_FIELD_HOUR,
  MR_FIELD_HOUR12,
  MR_FIELD_MINUTE,
  MR_FIELD_SECOND,
  MR_FIELD_SECOND_OF_DAY,
  MR_FIELD_FRACTION,
  MR_FIELD_ZONE_MINUTE,
  /* The rest are not plain numbers. */
  MR_FIELD_ZONE_HOUR,
  MR_FIELD_OFFSET,
  MR_FIELD_ZONE,
  MR_FIELD_MERIDIEM,
  MR_FIELD_ERA,
  MR_FIELD_MONTH_NAME,
  MR_FIELD_DAY_NAME,
  MR_FIELD_ROMAN_MONTH,
  MR_N_FIELDS,
} MrTimeField;

typedef struct
{
  MrTimeField field;
  int width;        /* digits, or letters of a name */
  const char *text; /* as typed */
  gsize length;
  gboolean compact; /* FM: no padding */
  char ordinal;     /* T for TH, t for th, or NUL */
} MrTimeToken;

typedef struct
{
  const char *rest;
  gboolean quoted;
} MrTimePattern;

gboolean mr_time_pattern_next (MrTimePattern *self, MrTimeToken *out_token);

/* Up to a NULL. The days start with Sunday. */
extern const char *const mr_month_names[], *const mr_day_names[];

static inline gboolean
mr_time_field_is_number (MrTimeField field)
{
  return field != MR_FIELD_LITERAL && field < MR_FIELD_ZONE_HOUR;
}

/* "st", "nd", "rd" or "th". */
const char *mr_get_ordinal_suffix (gint64 number, gboolean upper);
