#include "sql/mr-time-unit.h"

#include "base/mr-names.h"

static const struct
{
  const char *name;
  MrTimeUnit unit;
} units[] = {
  { "year", MR_UNIT_YEAR },
  { "month", MR_UNIT_MONTH },
  { "day", MR_UNIT_DAY },
  { "week", MR_UNIT_WEEK },
  { "quarter", MR_UNIT_QUARTER },
  { "hour", MR_UNIT_HOUR },
  { "minute", MR_UNIT_MINUTE },
  { "second", MR_UNIT_SECOND },
  { "epoch", MR_UNIT_EPOCH },
  { "dow", MR_UNIT_DOW },
  { "isodow", MR_UNIT_ISODOW },
  { "doy", MR_UNIT_DOY },
  { "isoyear", MR_UNIT_ISOYEAR },
  { "millisecond", MR_UNIT_MILLISECOND },
  { "microsecond", MR_UNIT_MICROSECOND },
  { "decade", MR_UNIT_DECADE },
  { "century", MR_UNIT_CENTURY },
  { "centuries", MR_UNIT_CENTURY },
  { "millennium", MR_UNIT_MILLENNIUM },
  { "millennia", MR_UNIT_MILLENNIUM },
  { "timezone", MR_UNIT_TIMEZONE },
  { "timezone_hour", MR_UNIT_TIMEZONE_HOUR },
  { "timezone_minute", MR_UNIT_TIMEZONE_MINUTE },
  { "yr", MR_UNIT_YEAR },
  { "qtr", MR_UNIT_QUARTER },
  { "mon", MR_UNIT_MONTH },
  { "hr", MR_UNIT_HOUR },
  { "min", MR_UNIT_MINUTE },
  { "sec", MR_UNIT_SECOND },
  { "ms", MR_UNIT_MILLISECOND },
  { "us", MR_UNIT_MICROSECOND },
};

static gboolean
fail_unknown (const char *text, gsize length, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *name = g_utf8_make_valid (text, (gssize) MIN (length, 40));
  g_autofree char *suggestion = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (units); i++)
    g_ptr_array_add (names, (gpointer) units[i].name);
  suggestion = mr_name_suggest (names, NULL, name);
  return mr_fail (error, MR_ERROR_MISFIT, _ ("“%s” is not a unit of time, such as year or day.%s"),
                  name, suggestion);
}

gboolean
mr_time_unit_parse (const char *text, gsize length, MrTimeUnit *out_unit, GError **error)
{
  gsize singular = length > 0 && g_ascii_tolower (text[length - 1]) == 's' ? length - 1 : length;

  for (gsize i = 0; i < G_N_ELEMENTS (units); i++)
    {
      gsize n = strlen (units[i].name);

      if ((n == length || n == singular) && g_ascii_strncasecmp (text, units[i].name, n) == 0)
        {
          *out_unit = units[i].unit;
          return TRUE;
        }
    }
  return fail_unknown (text, length, error);
}
