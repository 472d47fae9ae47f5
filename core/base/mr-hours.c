#include "base/mr-hours.h"

#include "base/mr-calendar.h"
#include "base/mr-error.h"

#define MINUTES_PER_DAY (24 * 60)
#define MAX_LENGTH 1000
/* 1970 began on a Thursday. */
#define FIRST_WEEKDAY 3

static gboolean
skip (const char **text, char letter)
{
  gboolean found = **text == letter;

  *text += found;
  return found;
}

static gboolean
read_day (const char **text, int *out)
{
  static const char *const names[] = { "mon", "tue", "wed", "thu", "fri", "sat", "sun" };

  for (int day = 0; day < 7; day++)
    if (g_ascii_strncasecmp (*text, names[day], 3) == 0)
      {
        *text += 3;
        *out = day;
        return TRUE;
      }
  return FALSE;
}

static gboolean
read_digit (const char **text, int *number)
{
  if (!g_ascii_isdigit (**text))
    return FALSE;
  *number = *number * 10 + *(*text)++ - '0';
  return TRUE;
}

static gboolean
read_time (const char **text, int *out)
{
  int hour = 0, minute = 0;

  if (!read_digit (text, &hour))
    return FALSE;
  read_digit (text, &hour);
  if (!skip (text, ':') || !read_digit (text, &minute) || !read_digit (text, &minute))
    return FALSE;
  *out = hour * 60 + minute;
  return minute < 60 && *out <= MINUTES_PER_DAY;
}

static gboolean
add_window (MrHours *self, const char *text)
{
  int first = 0, last = 6, from = 0, to = MINUTES_PER_DAY;

  if (*text == '\0')
    return FALSE;
  if (read_day (&text, &first))
    {
      last = first;
      if (skip (&text, '-') && !read_day (&text, &last))
        return FALSE;
      text += strspn (text, " ");
    }
  if (*text != '\0' && !(read_time (&text, &from) && skip (&text, '-') && read_time (&text, &to)))
    return FALSE;
  to += to < from ? MINUTES_PER_DAY : 0;
  for (int day = first; day <= (last < first ? last + 7 : last); day++)
    for (int minute = from; minute < to; minute++)
      {
        int bit = (day * MINUTES_PER_DAY + minute) % MR_MINUTES_PER_WEEK;

        self->open[bit / 8] |= (guint8) (1U << bit % 8);
      }
  return *text == '\0' && from != to;
}

gboolean
mr_hours_parse (const char *text, MrHours *out, GError **error)
{
  g_auto (GStrv) windows = NULL;
  gboolean good = *text != '\0';

  if (strlen (text) > MAX_LENGTH)
    return mr_fail (error, MR_ERROR_LIMIT, _ ("Time windows may have at most %d characters."),
                    MAX_LENGTH);
  *out = (MrHours){ 0 };
  windows = g_strsplit (text, ",", -1);
  for (guint i = 0; good && windows[i] != NULL; i++)
    good = add_window (out, g_strstrip (windows[i]));
  return good
         || mr_fail (error, MR_ERROR_SYNTAX,
                     _ ("“%s” is not a time window. Write one such as 22:00-06:00, or "
                        "“mon-fri 18:00-08:00, sat-sun”."),
                     text);
}

gint64
mr_hours_next_open (const MrHours *self, GTimeZone *zone, gint64 moment)
{
  while (TRUE)
    {
      gint64 minute = mr_zone_to_local (zone, moment) / MR_USEC_PER_MINUTE;
      int bit = (int) ((minute + (gint64) FIRST_WEEKDAY * 24 * 60) % (gint64) (7 * 24 * 60));

      if ((self->open[bit / 8] >> bit % 8 & 1) != 0)
        return moment;
      moment += MR_USEC_PER_MINUTE - moment % MR_USEC_PER_MINUTE;
    }
}
