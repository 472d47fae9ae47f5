#include "base/mr-calendar.h"

#include <string.h>

#define DAYS_PER_400_YEARS 146097
/* From 0000-03-01 to 1970-01-01. Years that start in March have their leap day last. */
#define MARCH_EPOCH 719468

typedef struct
{
  const char *p;
  const char *end;
} Cursor;

int
mr_days_in_month (int year, int month)
{
  static const guint8 days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

  return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

gboolean
mr_civil_is_valid (MrCivil civil)
{
  return civil.year >= 1 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12
         && civil.day >= 1
         && (civil.day <= 28 || civil.day <= mr_days_in_month (civil.year, civil.month));
}

static inline int
days_before_year (int year)
{
  return year * 365 + year / 4 - year / 100 + year / 400;
}

static inline int
days_before_month (int months_since_march)
{
  return (153 * months_since_march + 2) / 5;
}

gint32
mr_civil_to_days (MrCivil civil)
{
  return days_before_year (civil.year - (civil.month <= 2))
         + days_before_month ((civil.month + 9) % 12) + civil.day - 1 - MARCH_EPOCH;
}

/* Inlined where dates are printed in bulk: returning the struct costs more than working it out. */
G_ALWAYS_INLINE static inline MrCivil
split_days (gint32 days)
{
  int rest = days + MARCH_EPOCH;
  int year = (int) (((gint64) rest + 2) * 400 / DAYS_PER_400_YEARS);
  int month;

  if (days_before_year (year) > rest)
    year--;
  rest -= days_before_year (year);
  month = (5 * rest + 2) / 153;
  return (MrCivil){ year + (month >= 10), (month + 2) % 12 + 1,
                    rest - days_before_month (month) + 1 };
}

MrCivil
mr_civil_from_days (gint32 days)
{
  return split_days (days);
}

static inline gboolean
at_digit (const Cursor *cursor)
{
  return cursor->p < cursor->end && *cursor->p >= '0' && *cursor->p <= '9';
}

static inline gboolean
take (Cursor *cursor, char wanted)
{
  if (cursor->p == cursor->end || *cursor->p != wanted)
    return FALSE;
  cursor->p++;
  return TRUE;
}

static inline gboolean
take_number (Cursor *cursor, int fewest, int most, int *out)
{
  int count = 0, number = 0;

  for (; count < most && at_digit (cursor); count++)
    number = number * 10 + (*cursor->p++ - '0');
  *out = number;
  return count >= fewest;
}

static inline gboolean
take_word (Cursor *cursor, const char *word)
{
  gsize length = strlen (word);

  if ((gsize) (cursor->end - cursor->p) < length
      || g_ascii_strncasecmp (cursor->p, word, length) != 0)
    return FALSE;
  /* The "am" of America is no word. */
  if (cursor->p + length < cursor->end && g_ascii_isalpha (cursor->p[length]))
    return FALSE;
  cursor->p += length;
  return TRUE;
}

static inline void
skip_spaces (Cursor *cursor)
{
  while (cursor->p < cursor->end && *cursor->p == ' ')
    cursor->p++;
}

static inline gboolean
take_date (Cursor *cursor, MrCivil *out)
{
  gboolean parsed;

  if (!take_number (cursor, 4, 4, &out->year))
    return FALSE;
  if (take (cursor, '-'))
    parsed = take_number (cursor, 1, 2, &out->month) && take (cursor, '-')
             && take_number (cursor, 1, 2, &out->day);
  else
    parsed = take_number (cursor, 2, 2, &out->month) && take_number (cursor, 2, 2, &out->day);
  return parsed && !at_digit (cursor) && mr_civil_is_valid (*out);
}

static inline gboolean
take_fraction (Cursor *cursor, int *out_usec)
{
  int weight = 100000;

  for (; at_digit (cursor); cursor->p++, weight /= 10)
    {
      if (weight == 0 && *cursor->p != '0')
        return FALSE;
      *out_usec += (*cursor->p - '0') * weight;
    }
  return TRUE;
}

static inline gboolean
take_time (Cursor *cursor, gint64 *out_usec)
{
  int hour, minute, second = 0, usec = 0;
  gboolean afternoon;

  if (!take_number (cursor, 1, 2, &hour) || !take (cursor, ':')
      || !take_number (cursor, 2, 2, &minute))
    return FALSE;
  if (take (cursor, ':')
      && (!take_number (cursor, 2, 2, &second)
          || (take (cursor, '.') && !take_fraction (cursor, &usec))))
    return FALSE;
  skip_spaces (cursor);
  afternoon = take_word (cursor, "pm");
  if (afternoon || take_word (cursor, "am"))
    {
      if (hour > 12)
        return FALSE;
      hour = hour % 12 + (afternoon ? 12 : 0);
      skip_spaces (cursor);
    }
  *out_usec = ((hour * 60 + minute) * 60 + second) * MR_USEC_PER_SECOND + usec;
  return minute < 60 && second < 60 && *out_usec <= MR_USEC_PER_DAY;
}

static gboolean
take_timestamp (Cursor *cursor, gint64 *out_usec)
{
  MrCivil civil;
  gint64 time = 0;
  gboolean marked;

  if (!take_date (cursor, &civil))
    return FALSE;
  skip_spaces (cursor);
  marked = take (cursor, 'T') || take (cursor, 't');
  if ((marked || at_digit (cursor)) && !take_time (cursor, &time))
    return FALSE;
  *out_usec = mr_civil_to_days (civil) * MR_USEC_PER_DAY + time;
  return TRUE;
}

static gboolean
take_offset (Cursor *cursor, gint64 *out_usec)
{
  gboolean negative = take (cursor, '-');
  int hour, minute = 0, second = 0;

  *out_usec = 0;
  if (!negative && !take (cursor, '+'))
    return take_word (cursor, "z") || take_word (cursor, "utc") || take_word (cursor, "gmt");
  if (!take_number (cursor, 1, 2, &hour))
    return FALSE;
  if ((take (cursor, ':') || at_digit (cursor)) && !take_number (cursor, 2, 2, &minute))
    return FALSE;
  if (take (cursor, ':') && !take_number (cursor, 2, 2, &second))
    return FALSE;
  *out_usec =
      ((hour * 60 + minute) * 60 + second) * (negative ? -MR_USEC_PER_SECOND : MR_USEC_PER_SECOND);
  return hour < 16 && minute < 60 && second < 60;
}

/* Takes the rest of the text as a name such as Europe/Paris. */
static gboolean
convert_from_named_zone (const Cursor *cursor, gint64 *usec)
{
  gsize length = (gsize) (cursor->end - cursor->p);
  g_autofree char *name = g_strndup (cursor->p, length);
  g_autoptr (GTimeZone) zone = NULL;

  /* GLib would also take a path or a POSIX rule, whose sign is the reverse of ISO's. */
  if (!g_ascii_isalpha (name[0]) || strchr (name, '/') == NULL
      || strspn (name, G_CSET_A_2_Z G_CSET_a_2_z "/_-") != length)
    return FALSE;
  zone = g_time_zone_new_identifier (name);
  *usec = mr_zone_to_utc (zone, *usec);
  return zone != NULL;
}

/* Returns: the number that two digits spell, or else one far below zero. */
static inline int
read_pair (const char *text)
{
  guint tens = (guint) (text[0] - '0'), ones = (guint) (text[1] - '0');

  return tens <= 9 && ones <= 9 ? (int) (tens * 10 + ones) : -10000;
}

gboolean
mr_date_is_canonical (const char *text, gsize length)
{
  return length == 10 && text[4] == '-' && text[7] == '-'
         && mr_civil_is_valid ((MrCivil){ read_pair (text) * 100 + read_pair (text + 2),
                                          read_pair (text + 5), read_pair (text + 8) });
}

gboolean
mr_date_parse (const char *text, gsize length, gint32 *out_days)
{
  gint64 usec, time;

  if (!mr_timestamp_parse (text, length, &usec))
    return FALSE;
  *out_days = mr_timestamp_split (usec, &time);
  return time == 0;
}

gboolean
mr_time_parse (const char *text, gsize length, gint64 *out_usec)
{
  Cursor cursor = { text, text + length };

  return take_time (&cursor, out_usec) && cursor.p == cursor.end;
}

gboolean
mr_timestamp_parse (const char *text, gsize length, gint64 *out_usec)
{
  Cursor cursor = { text, text + length };

  return take_timestamp (&cursor, out_usec) && cursor.p == cursor.end
         && mr_timestamp_in_range (*out_usec);
}

gboolean
mr_timestamptz_parse (const char *text, gsize length, GTimeZone *zone, gint64 *out_usec)
{
  Cursor cursor = { text, text + length }, suffix;
  gint64 offset;

  if (!take_timestamp (&cursor, out_usec))
    return FALSE;
  suffix = cursor;
  if (cursor.p == cursor.end)
    *out_usec = mr_zone_to_utc (zone, *out_usec);
  else if (take_offset (&cursor, &offset) && cursor.p == cursor.end)
    *out_usec -= offset;
  else if (!convert_from_named_zone (&suffix, out_usec))
    return FALSE;
  return mr_timestamp_in_range (*out_usec);
}

static inline char *
put_pair (char *p, guint number, char after)
{
  p[0] = (char) ('0' + number / 10);
  p[1] = (char) ('0' + number % 10);
  p[2] = after;
  return p + 3;
}

gsize
mr_date_format (gint32 days, char *buffer)
{
  MrCivil civil = split_days (days);

  put_pair (buffer, (guint) civil.year / 100, '\0');
  put_pair (buffer + 2, (guint) civil.year % 100, '-');
  put_pair (buffer + 5, (guint) civil.month, '-');
  put_pair (buffer + 8, (guint) civil.day, '\0');
  return 10;
}

gsize
mr_time_format (gint64 usec, char *buffer)
{
  guint seconds = (guint) (usec / MR_USEC_PER_SECOND);
  guint fraction = (guint) (usec % MR_USEC_PER_SECOND);
  char *p = buffer;

  p = put_pair (p, seconds / 3600, ':');
  p = put_pair (p, seconds / 60 % 60, ':');
  p = put_pair (p, seconds % 60, '.');
  if (fraction == 0)
    p--;
  for (; fraction != 0; fraction = fraction % 100000 * 10)
    *p++ = (char) ('0' + fraction / 100000);
  *p = '\0';
  return (gsize) (p - buffer);
}

gsize
mr_timestamp_format (gint64 usec, char *buffer)
{
  gint64 time;
  gsize length = mr_date_format (mr_timestamp_split (usec, &time), buffer);

  buffer[length++] = ' ';
  return length + mr_time_format (time, buffer + length);
}

gsize
mr_timestamptz_format (gint64 usec, char *buffer)
{
  return (gsize) (g_stpcpy (buffer + mr_timestamp_format (usec, buffer), "+00:00") - buffer);
}

static gint64
offset_at (GTimeZone *zone, gint64 utc)
{
  gint64 seconds = utc / MR_USEC_PER_SECOND - (utc % MR_USEC_PER_SECOND < 0);

  if (zone == NULL)
    return 0;
  return g_time_zone_get_offset (zone,
                                 g_time_zone_find_interval (zone, G_TIME_TYPE_UNIVERSAL, seconds))
         * MR_USEC_PER_SECOND;
}

gint64
mr_zone_to_local (GTimeZone *zone, gint64 utc)
{
  return utc + offset_at (zone, utc);
}

gint64
mr_zone_to_utc (GTimeZone *zone, gint64 local)
{
  gint64 after = offset_at (zone, local + MR_USEC_PER_DAY);

  if (offset_at (zone, local - after) == after)
    return local - after;
  return local - offset_at (zone, local - MR_USEC_PER_DAY);
}

gint32
mr_days_add_months (gint32 days, int months)
{
  MrCivil civil = mr_civil_from_days (days);

  months += civil.year * 12 + civil.month - 1;
  civil.year = months / 12;
  civil.month = months % 12 + 1;
  civil.day = MIN (civil.day, mr_days_in_month (civil.year, civil.month));
  return mr_civil_to_days (civil);
}
