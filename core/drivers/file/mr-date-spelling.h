/* Dates and times as people write them: 2024-01-31, 31/01/2024 1:05 PM, 31 Jan 2024. */
#pragma once

#include "base/mr-calendar.h"
#include "base/mr-value.h"
#include "drivers/file/mr-sheet.h"

/* A date, a time or both, taken apart. */
typedef struct
{
  MrKind kind;         /* date, time, timestamp or timestamptz */
  int parts[3];        /* of the date */
  MrDateOrder order;   /* of @parts, if the spelling shows it */
  gboolean short_year; /* two digits, which could be the first part or the last */
  char separator;      /* between the parts; 0 where the month is named */
  gint64 time;         /* microseconds */
  gint64 offset;       /* microseconds east of UTC */
} MrMoment;

/* Reads the trimmed, non-empty @cell. The date may still be one that no calendar has. */
gboolean mr_moment_parse (MrCell cell, MrMoment *out);
/* Whether the date exists if it is read in @order, which counts only where the spelling leaves it
 * open. With an unknown one, the date must not read two ways. */
gboolean mr_moment_get_date (const MrMoment *self, MrDateOrder order, MrCivil *out_date);
/* Whether it takes the user's word to read the date: 01/02/2024, or a year of two digits. */
gboolean mr_moment_reads_two_ways (const MrMoment *self);
/* FALSE where the date does not exist, or @kind would lose something. */
gboolean mr_moment_to_value (const MrMoment *self, MrDateOrder order, MrKind kind, GTimeZone *zone,
                             MrScratch *scratch, MrValue *out_value);

/* Returns: (transfer full): a column's format, such as DD/MM/YYYY. */
char *mr_date_format_new (MrDateOrder order, char separator, gboolean short_year);
/* Returns: the order in @format, which may be NULL or no date's. */
MrDateOrder mr_date_format_get_order (const char *format);
