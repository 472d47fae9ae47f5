#include "base/mr-cron.h"

#include "base/mr-calendar.h"
#include "base/mr-error.h"

#define N_FIELDS 5
#define ALL_HOURS 0xffffff
#define LEAP_YEAR 2000
/* No zone has put its clocks back by more than this. */
#define LONGEST_REPEAT (3 * MR_USEC_PER_HOUR)

typedef struct
{
  const char *title;
  guint lowest, highest;
  const char *names; /* three letters for each value */
} Field;

static const Field fields[N_FIELDS] = {
  { N_ ("minute"), 0, 59, "" },
  { N_ ("hour"), 0, 23, "" },
  { N_ ("day of the month"), 1, 31, "" },
  { N_ ("month"), 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec" },
  { N_ ("day of the week"), 0, 7, "sunmontuewedthufrisat" },
};

static const char *const shorthands[][2] = {
  { "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
  { "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
  { "@annually", "0 0 1 1 *" },
};

static gboolean
has (guint64 bits, gint64 value)
{
  return (bits >> value & 1) != 0;
}

static gboolean
read_number (const char **text, guint lowest, guint highest, guint *out)
{
  char *end;
  guint64 number;

  if (!g_ascii_isdigit (**text))
    return FALSE;
  number = g_ascii_strtoull (*text, &end, 10);
  *text = end;
  *out = (guint) number;
  return number >= lowest && number <= highest;
}

static gboolean
read_value (const Field *field, const char **text, guint *out)
{
  for (gsize i = 0; field->names[3 * i] != '\0'; i++)
    if (g_ascii_strncasecmp (*text, field->names + 3 * i, 3) == 0)
      {
        *text += 3;
        *out = field->lowest + (guint) i;
        return TRUE;
      }
  return read_number (text, field->lowest, field->highest, out);
}

static gboolean
read_range (const Field *field, const char *text, guint64 *bits)
{
  guint from = field->lowest, to = field->highest, step = 1;

  if (*text == '*')
    text++;
  else if (!read_value (field, &text, &from))
    return FALSE;
  else if (*text == '-')
    {
      text++;
      if (!read_value (field, &text, &to))
        return FALSE;
    }
  else if (*text != '/')
    to = from;
  if (*text == '/')
    {
      text++;
      if (!read_number (&text, 1, field->highest, &step))
        return FALSE;
    }
  /* As in sat-sun. */
  if (field == &fields[N_FIELDS - 1] && to == 0 && from > 0)
    to = field->highest;
  for (guint value = from; value <= to; value += step)
    *bits |= G_GUINT64_CONSTANT (1) << value;
  return *text == '\0' && from <= to;
}

static gboolean
read_field (MrCron *self, guint index, const char *line, const char *text, GError **error)
{
  guint64 *const bits[N_FIELDS] = { &self->minutes, &self->hours, &self->days, &self->months,
                                    &self->weekdays };
  const Field *field = &fields[index];
  g_auto (GStrv) ranges = g_strsplit (text, ",", -1);

  for (guint i = 0; ranges[i] != NULL; i++)
    if (bits[index] == &self->days && g_ascii_strcasecmp (ranges[i], "L") == 0)
      self->last_day = TRUE;
    else if (!read_range (field, ranges[i], bits[index]))
      return mr_fail (error, MR_ERROR_SYNTAX,
                      _ ("In the cron line “%s”, the %s cannot be “%s”. Write * or values from %u "
                         "to %u, as in 3, 1-5, 2,4 or */2."),
                      line, _ (field->title), text, field->lowest, field->highest);
  return TRUE;
}

static gboolean
has_a_day (const MrCron *self)
{
  for (int month = 1; month <= 12; month++)
    for (int day = 1; has (self->months, month) && day <= mr_days_in_month (LEAP_YEAR, month);
         day++)
      if (has (self->days, day))
        return TRUE;
  return self->last_day || self->either_day;
}

gboolean
mr_cron_parse (const char *text, MrCron *out, GError **error)
{
  g_autofree char *line = NULL;
  g_auto (GStrv) pieces = NULL;
  const char *words[N_FIELDS];
  guint n_words = 0;

  if (strnlen (text, MR_CRON_MAX_LENGTH + 1) > MR_CRON_MAX_LENGTH)
    return mr_fail (error, MR_ERROR_LIMIT, _ ("A cron line may have at most %d characters."),
                    MR_CRON_MAX_LENGTH);
  text = line = g_strstrip (g_utf8_make_valid (text, -1));
  for (gsize i = 0; i < G_N_ELEMENTS (shorthands); i++)
    if (g_ascii_strcasecmp (line, shorthands[i][0]) == 0)
      text = shorthands[i][1];
  pieces = g_strsplit_set (text, " \t", -1);
  for (guint i = 0; pieces[i] != NULL; i++)
    if (*pieces[i] != '\0' && n_words++ < N_FIELDS)
      words[n_words - 1] = pieces[i];
  if (n_words != N_FIELDS)
    return mr_fail (error, MR_ERROR_SYNTAX,
                    _ ("The cron line “%s” needs five fields: minute, hour, day of the month, "
                       "month and day of the week, as in “30 2 * * mon-fri”."),
                    line);

  *out = (MrCron){ .either_day = *words[2] != '*' && *words[4] != '*' };
  for (guint i = 0; i < N_FIELDS; i++)
    if (!read_field (out, i, line, words[i], error))
      return FALSE;
  out->weekdays |= out->weekdays >> 7;
  return has_a_day (out)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The cron line “%s” is never due, as its months have no such day. For the "
                        "last day of a month, write L."),
                     line);
}

static gboolean
fits_day (const MrCron *self, gint32 days)
{
  MrCivil civil = mr_civil_from_days (days);
  gboolean by_date = has (self->days, civil.day)
                     || (self->last_day && civil.day == mr_days_in_month (civil.year, civil.month));
  gboolean by_weekday = has (self->weekdays, (days % 7 + 11) % 7);

  return has (self->months, civil.month)
         && (self->either_day ? by_date || by_weekday : by_date && by_weekday);
}

static gboolean
fits (const MrCron *self, gint64 local)
{
  gint64 time;
  gint32 days = mr_timestamp_split (local, &time);

  return has (self->minutes, time / MR_USEC_PER_MINUTE % 60)
         && has (self->hours, time / MR_USEC_PER_HOUR) && fits_day (self, days);
}

gint64
mr_cron_next (const MrCron *self, GTimeZone *zone, gint64 after)
{
  gint64 moment = after - after % MR_USEC_PER_MINUTE;
  gint64 shown = G_MININT64; /* the latest time that the clocks have shown */

  for (gint64 back = 0; back <= LONGEST_REPEAT; back += MR_USEC_PER_MINUTE)
    shown = MAX (shown, mr_zone_to_local (zone, moment - back));
  while (TRUE)
    {
      gint64 local;
      gint32 days;

      moment += MR_USEC_PER_MINUTE;
      local = mr_zone_to_local (zone, moment);
      if (self->hours == ALL_HOURS)
        shown = local - MR_USEC_PER_MINUTE;
      while (shown < local)
        {
          shown += MR_USEC_PER_MINUTE;
          if (fits (self, shown))
            return moment;
        }
      days = mr_timestamp_split (local, NULL);
      if (!fits_day (self, days) && !fits_day (self, days + 1))
        {
          moment += MR_USEC_PER_DAY - LONGEST_REPEAT;
          shown = mr_zone_to_local (zone, moment);
        }
    }
}
