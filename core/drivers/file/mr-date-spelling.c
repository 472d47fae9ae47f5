#include "drivers/file/mr-date-spelling.h"

/* As in POSIX, a year of two digits lies between 1969 and 2068. */
#define FIRST_SHORT_YEAR 69

typedef struct
{
  const char *at, *end;
} Cursor;

static inline gboolean
take (Cursor *self, char character)
{
  if (self->at == self->end || *self->at != character)
    return FALSE;
  self->at++;
  return TRUE;
}

static gboolean
take_word (Cursor *self, const char *word, gsize length)
{
  if ((gsize) (self->end - self->at) < length || g_ascii_strncasecmp (self->at, word, length) != 0)
    return FALSE;
  self->at += length;
  return TRUE;
}

/* Returns: how many digits there were, up to @most. */
static inline int
take_number (Cursor *self, int most, int *out)
{
  int n = 0;
  int value = 0;

  for (; n < most && self->at < self->end && (guchar) (*self->at - '0') <= 9; n++)
    value = value * 10 + (*self->at++ - '0');
  *out = value;
  return n;
}

static gboolean
take_month_name (Cursor *self, int *out)
{
  static const char *const names[] = { "january",   "february", "march",    "april",
                                       "may",       "june",     "july",     "august",
                                       "september", "october",  "november", "december" };
  gsize length = 0;

  while (self->at + length < self->end && g_ascii_isalpha (self->at[length]))
    length++;
  for (int i = 0; i < 12 && length >= 3; i++)
    if ((*self->at | 0x20) == *names[i] && take_word (self, names[i], length))
      {
        *out = i + 1;
        take (self, '.');
        return TRUE;
      }
  return FALSE;
}

static gboolean
take_last_year (Cursor *self, MrMoment *out)
{
  int n_digits = take_number (self, 4, &out->parts[2]);

  out->short_year = n_digits == 2;
  return n_digits == 2 || n_digits == 4;
}

/* Jan 31, 2024 */
static gboolean
take_date_from_name (Cursor *self, MrMoment *out)
{
  out->order = MR_DATE_ORDER_MDY;
  if (!take_month_name (self, &out->parts[0]) || !take (self, ' ')
      || take_number (self, 2, &out->parts[1]) == 0)
    return FALSE;
  take (self, ',');
  return take (self, ' ') && take_last_year (self, out);
}

static gboolean
take_date (Cursor *self, MrMoment *out)
{
  int n_first = take_number (self, 4, &out->parts[0]);
  int n_second;
  char separator;

  if (n_first == 0)
    return take_date_from_name (self, out);
  if (n_first == 3 || self->at == self->end)
    return FALSE;
  separator = *self->at++;
  if (separator != '-' && separator != '/' && separator != '.' && separator != ' ')
    return FALSE;

  n_second = take_number (self, 2, &out->parts[1]);
  if (n_second > 0 ? separator == ' ' : !take_month_name (self, &out->parts[1]))
    return FALSE;
  if (!take (self, separator))
    return FALSE;
  out->separator = n_second > 0 ? separator : 0;

  if (n_first == 4)
    {
      out->order = MR_DATE_ORDER_YMD;
      return take_number (self, 2, &out->parts[2]) > 0;
    }
  out->order = n_second > 0 ? MR_DATE_ORDER_UNKNOWN : MR_DATE_ORDER_DMY;
  /* 1.2.10 is a version. */
  return take_last_year (self, out)
         && !(out->short_year && separator == '.' && n_first + n_second < 4);
}

static gboolean
take_fraction (Cursor *self, int *out_microseconds)
{
  int n_digits = take_number (self, 6, out_microseconds);

  for (int i = n_digits; i < 6; i++)
    *out_microseconds *= 10;
  while (take (self, '0'))
    continue;
  return n_digits > 0;
}

static gboolean
take_half_day (Cursor *self, int *hour)
{
  Cursor ahead = *self;
  gboolean afternoon;

  if (self->at == self->end)
    return TRUE;
  /* Recent systems put a narrow no-break space here. */
  if (!take (&ahead, ' '))
    take_word (&ahead, "\xe2\x80\xaf", 3);
  afternoon = take_word (&ahead, "pm", 2);
  if (!afternoon && !take_word (&ahead, "am", 2))
    return TRUE;
  if (*hour < 1 || *hour > 12)
    return FALSE;
  *hour = *hour % 12 + (afternoon ? 12 : 0);
  *self = ahead;
  return TRUE;
}

static gboolean
take_time (Cursor *self, MrMoment *out)
{
  int hour, minute, second = 0, fraction = 0;

  if (take_number (self, 2, &hour) == 0 || !take (self, ':') || take_number (self, 2, &minute) != 2)
    return FALSE;
  if (take (self, ':')
      && (take_number (self, 2, &second) != 2
          || ((take (self, '.') || take (self, ',')) && !take_fraction (self, &fraction))))
    return FALSE;
  if (!take_half_day (self, &hour))
    return FALSE;

  out->time = ((hour * 60 + minute) * 60 + second) * MR_USEC_PER_SECOND + fraction;
  return hour < 24 && minute < 60 && second < 60;
}

static gboolean
take_offset (Cursor *self, MrMoment *out)
{
  int hours, minutes = 0;
  gboolean west;

  take (self, ' ');
  if (take_word (self, "z", 1) || take_word (self, "utc", 3) || take_word (self, "gmt", 3))
    return TRUE;
  west = take (self, '-');
  if ((!west && !take (self, '+')) || take_number (self, 2, &hours) != 2)
    return FALSE;
  if ((take (self, ':') || self->at < self->end) && take_number (self, 2, &minutes) != 2)
    return FALSE;

  out->offset = (west ? -1 : 1) * (hours * MR_USEC_PER_HOUR + minutes * MR_USEC_PER_MINUTE);
  return hours < 16 && minutes < 60;
}

gboolean
mr_moment_parse (MrCell cell, MrMoment *out)
{
  Cursor cursor = { cell.text, cell.text + cell.length };

  *out = (MrMoment){ .kind = MR_KIND_TIME };
  if (cell.length > 3 && (cell.text[1] == ':' || cell.text[2] == ':'))
    return take_time (&cursor, out) && cursor.at == cursor.end;

  out->kind = MR_KIND_DATE;
  if (!take_date (&cursor, out))
    return FALSE;
  if (cursor.at == cursor.end)
    return TRUE;

  out->kind = MR_KIND_TIMESTAMP;
  take (&cursor, ',');
  if ((!take (&cursor, ' ') && !take (&cursor, 'T')) || !take_time (&cursor, out))
    return FALSE;
  if (cursor.at == cursor.end)
    return TRUE;

  out->kind = MR_KIND_TIMESTAMPTZ;
  return take_offset (&cursor, out) && cursor.at == cursor.end;
}

static gboolean
read_in_order (const MrMoment *self, MrDateOrder order, MrCivil *out)
{
  const int *parts = self->parts;

  if (order == MR_DATE_ORDER_YMD)
    *out = (MrCivil){ parts[0], parts[1], parts[2] };
  else if (order == MR_DATE_ORDER_DMY)
    *out = (MrCivil){ parts[2], parts[1], parts[0] };
  else
    *out = (MrCivil){ parts[2], parts[0], parts[1] };
  if (self->short_year)
    out->year += out->year < FIRST_SHORT_YEAR ? 2000 : 1900;
  return mr_civil_is_valid (*out);
}

gboolean
mr_moment_reads_two_ways (const MrMoment *self)
{
  MrCivil date;

  if (self->kind == MR_KIND_TIME || self->order != MR_DATE_ORDER_UNKNOWN)
    return FALSE;
  if (self->short_year)
    return read_in_order (self, MR_DATE_ORDER_DMY, &date)
           || read_in_order (self, MR_DATE_ORDER_MDY, &date)
           || read_in_order (self, MR_DATE_ORDER_YMD, &date);
  return self->parts[0] != self->parts[1] && read_in_order (self, MR_DATE_ORDER_DMY, &date)
         && read_in_order (self, MR_DATE_ORDER_MDY, &date);
}

gboolean
mr_moment_get_date (const MrMoment *self, MrDateOrder order, MrCivil *out_date)
{
  if (self->order != MR_DATE_ORDER_UNKNOWN)
    return read_in_order (self, self->order, out_date);
  if (order != MR_DATE_ORDER_UNKNOWN)
    return read_in_order (self, order, out_date);
  return !mr_moment_reads_two_ways (self)
         && (read_in_order (self, MR_DATE_ORDER_DMY, out_date)
             || read_in_order (self, MR_DATE_ORDER_MDY, out_date));
}

static gsize
format_dated (const MrMoment *self, gint32 days, MrKind kind, GTimeZone *zone, char *buffer)
{
  gint64 moment = days * MR_USEC_PER_DAY + self->time;
  gboolean zoned = self->kind == MR_KIND_TIMESTAMPTZ;

  if (kind == MR_KIND_TIMESTAMPTZ)
    {
      moment = zoned ? moment - self->offset : mr_zone_to_utc (zone, moment);
      return mr_timestamp_in_range (moment) ? mr_timestamptz_format (moment, buffer) : 0;
    }
  if (kind == MR_KIND_TIMESTAMP && !zoned)
    return mr_timestamp_format (moment, buffer);
  return kind == MR_KIND_DATE && !zoned && self->time == 0 ? mr_date_format (days, buffer) : 0;
}

gboolean
mr_moment_to_value (const MrMoment *self, MrDateOrder order, MrKind kind, GTimeZone *zone,
                    MrScratch *scratch, MrValue *out_value)
{
  gsize length = 0;
  MrCivil date;

  if (self->kind == MR_KIND_TIME)
    length = kind == MR_KIND_TIME ? mr_time_format (self->time, scratch->text) : 0;
  else if (mr_moment_get_date (self, order, &date))
    length = format_dated (self, mr_civil_to_days (date), kind, zone, scratch->text);

  *out_value = (MrValue){ .kind = kind, .length = (guint32) length, .text = scratch->text };
  return length > 0;
}

char *
mr_date_format_new (MrDateOrder order, char separator, gboolean short_year)
{
  const char *year = short_year ? "YY" : "YYYY";

  if (order == MR_DATE_ORDER_YMD)
    return g_strdup_printf ("%s%cMM%cDD", year, separator, separator);
  if (order == MR_DATE_ORDER_DMY)
    return g_strdup_printf ("DD%cMM%c%s", separator, separator, year);
  return g_strdup_printf ("MM%cDD%c%s", separator, separator, year);
}

MrDateOrder
mr_date_format_get_order (const char *format)
{
  if (format == NULL)
    return MR_DATE_ORDER_UNKNOWN;
  if (g_str_has_prefix (format, "DD"))
    return MR_DATE_ORDER_DMY;
  if (g_str_has_prefix (format, "MM"))
    return MR_DATE_ORDER_MDY;
  if (g_str_has_prefix (format, "YY") && !g_str_has_prefix (format, "YYYY"))
    return MR_DATE_ORDER_YMD;
  return MR_DATE_ORDER_UNKNOWN;
}
