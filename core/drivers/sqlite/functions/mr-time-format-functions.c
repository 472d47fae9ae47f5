/* to_char() for times and intervals. A variant is the kind of the value. */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-time-pattern.h"

typedef struct
{
  gint64 fields[MR_N_FIELDS];
  const char *zone;
} Parts;

static void
set_clock (gint64 *fields, gint64 time)
{
  gint64 hour = time / MR_USEC_PER_HOUR;

  fields[MR_FIELD_HOUR] = hour;
  fields[MR_FIELD_HOUR12] = hour % 12 == 0 ? 12 : hour % 12;
  fields[MR_FIELD_MINUTE] = time / MR_USEC_PER_MINUTE % 60;
  fields[MR_FIELD_SECOND] = time / MR_USEC_PER_SECOND % 60;
  fields[MR_FIELD_SECOND_OF_DAY] = time / MR_USEC_PER_SECOND;
  fields[MR_FIELD_FRACTION] = time % MR_USEC_PER_SECOND;
}

static void
set_date (gint64 *fields, gint32 days)
{
  MrCivil civil = mr_civil_from_days (days);
  int iso_year;

  fields[MR_FIELD_YEAR] = civil.year;
  fields[MR_FIELD_CENTURY] = (civil.year + 99) / 100;
  fields[MR_FIELD_QUARTER] = (civil.month + 2) / 3;
  fields[MR_FIELD_MONTH] = civil.month;
  fields[MR_FIELD_DAY] = civil.day;
  fields[MR_FIELD_DAY_OF_YEAR] = days - mr_civil_to_days ((MrCivil){ civil.year, 1, 1 }) + 1;
  fields[MR_FIELD_WEEK] = (fields[MR_FIELD_DAY_OF_YEAR] + 6) / 7;
  fields[MR_FIELD_WEEK_OF_MONTH] = (civil.day + 6) / 7;
  fields[MR_FIELD_WEEKDAY] = mr_days_get_weekday (days) + 1;
  fields[MR_FIELD_ISO_WEEKDAY] = (mr_days_get_weekday (days) + 6) % 7 + 1;
  fields[MR_FIELD_ISO_WEEK] = mr_days_get_iso_week (days, &iso_year);
  fields[MR_FIELD_ISO_YEAR] = iso_year;
  fields[MR_FIELD_ISO_DAY_OF_YEAR] =
      (fields[MR_FIELD_ISO_WEEK] - 1) * 7 + fields[MR_FIELD_ISO_WEEKDAY];
  fields[MR_FIELD_JULIAN] = days + 2440588;
}

static void
read_moment (MrCall *call, Parts *parts)
{
  GTimeZone *zone = call->variant == MR_KIND_TIMESTAMPTZ ? call->zone : NULL;
  gint64 usec = mr_call_moment (call, 0, (MrKind) call->variant),
         local = mr_zone_to_local (zone, usec), time;

  set_date (parts->fields, mr_timestamp_split (local, &time));
  set_clock (parts->fields, time);
  parts->fields[MR_FIELD_OFFSET] = (local - usec) / MR_USEC_PER_MINUTE;
  parts->fields[MR_FIELD_ZONE_MINUTE] = ABS (parts->fields[MR_FIELD_OFFSET]) % 60;
  parts->zone = call->variant == MR_KIND_TIMESTAMPTZ ? "UTC" : "";
  if (zone != NULL)
    parts->zone = g_time_zone_get_abbreviation (
        zone, g_time_zone_find_interval (zone, G_TIME_TYPE_UNIVERSAL, usec / MR_USEC_PER_SECOND));
}

static void
read_interval (MrCall *call, Parts *parts)
{
  MrInterval interval = mr_call_interval (call, 0);

  parts->fields[MR_FIELD_YEAR] = interval.months / 12;
  parts->fields[MR_FIELD_MONTH] = interval.months % 12;
  parts->fields[MR_FIELD_DAY] = interval.days;
  parts->fields[MR_FIELD_DAY_OF_YEAR] = (gint64) interval.months * 30 + interval.days;
  set_clock (parts->fields, interval.microseconds);
}

static gboolean
is_in_interval (MrTimeField field)
{
  return field == MR_FIELD_YEAR || field == MR_FIELD_MONTH || field == MR_FIELD_DAY
         || field == MR_FIELD_DAY_OF_YEAR || field == MR_FIELD_MERIDIEM
         || (field >= MR_FIELD_HOUR && field <= MR_FIELD_FRACTION);
}

static void
append_number (const MrTimeToken *token, gint64 number, GString *out)
{
  gboolean fraction = token->field == MR_FIELD_FRACTION;

  if (fraction)
    number /= (gint64) mr_decimal_power (6 - token->width);
  else if ((token->field == MR_FIELD_YEAR || token->field == MR_FIELD_ISO_YEAR) && token->width < 4)
    number %= (gint64) mr_decimal_power (token->width);
  g_string_append_printf (out, "%0*" G_GINT64_FORMAT,
                          token->compact && !fraction ? 0 : token->width + (number < 0), number);
  if (token->ordinal != '\0')
    g_string_append (out, mr_get_ordinal_suffix (number, token->ordinal == 'T'));
}

/* In the letter case of the code. */
static void
append_name (const MrTimeToken *token, const char *name, GString *out)
{
  int length = token->width > 0 ? MIN (token->width, (int) strlen (name)) : (int) strlen (name);

  for (int i = 0; i < length; i++)
    g_string_append_c (out, g_ascii_islower (token->text[i > 0 && token->text[1] != '.'])
                                ? g_ascii_tolower (name[i])
                                : g_ascii_toupper (name[i]));
  for (int i = length; i < token->width && !token->compact; i++)
    g_string_append_c (out, ' ');
}

static void
append_field (const MrTimeToken *token, const Parts *parts, GString *out)
{
  static const char *const roman[] = { "I",   "II",   "III", "IV", "V",  "VI",
                                       "VII", "VIII", "IX",  "X",  "XI", "XII" };
  static const char *const meridiems[] = { "AM", "PM", "A.M.", "P.M." };
  const gint64 *fields = parts->fields;

  switch (token->field)
    {
    case MR_FIELD_ZONE_HOUR:
      g_string_append_printf (out, "%c%02d", fields[MR_FIELD_OFFSET] < 0 ? '-' : '+',
                              (int) ABS (fields[MR_FIELD_OFFSET]) / 60);
      break;
    case MR_FIELD_OFFSET:
      mr_append_zone_offset (fields[MR_FIELD_OFFSET] * 60, out);
      break;
    case MR_FIELD_ZONE:
      append_name (token, parts->zone, out);
      break;
    case MR_FIELD_MERIDIEM:
      append_name (token, meridiems[token->width - 2 + (fields[MR_FIELD_HOUR] % 24 >= 12)], out);
      break;
    case MR_FIELD_ERA:
      append_name (token, "AD", out);
      break;
    case MR_FIELD_MONTH_NAME:
      append_name (token, mr_month_names[fields[MR_FIELD_MONTH] - 1], out);
      break;
    case MR_FIELD_DAY_NAME:
      append_name (token, mr_day_names[fields[MR_FIELD_WEEKDAY] - 1], out);
      break;
    case MR_FIELD_ROMAN_MONTH:
      append_name (token, roman[fields[MR_FIELD_MONTH] - 1], out);
      break;
    default:
      append_number (token, fields[token->field], out);
    }
}

static void
run_to_char (MrCall *call)
{
  MrTimePattern pattern = { mr_call_text (call, 1) };
  gboolean interval = call->variant == MR_KIND_INTERVAL;
  Parts parts = { .zone = "" };
  MrTimeToken token;
  GString *out;

  if (*pattern.rest == '\0')
    return;
  (interval ? read_interval : read_moment) (call, &parts);
  out = g_string_new (NULL);
  while (mr_time_pattern_next (&pattern, &token))
    if (token.field == MR_FIELD_LITERAL)
      g_string_append_len (out, token.text, (gssize) token.length);
    else if (interval && !is_in_interval (token.field))
      mr_call_fail (call, _ ("The format code %.*s needs a date, not an interval."),
                    (int) token.length, token.text);
    else
      append_field (&token, &parts, out);
  mr_call_return_string (call, out);
}

const MrScalar mr_scalars_time_format[] = {
  { "mr_to_char", 2, run_to_char, MR_KIND_TIMESTAMP },
  { "mr_to_char_tz", 2, run_to_char, MR_KIND_TIMESTAMPTZ },
  { "mr_interval_to_char", 2, run_to_char, MR_KIND_INTERVAL },
  { NULL },
};
