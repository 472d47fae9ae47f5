/* to_date() and to_timestamp(). A variant is the kind of the result. */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-time-pattern.h"

#define UNSET (-1)

typedef struct
{
  const char *text;
  int fields[MR_N_FIELDS];
  int zone_sign;
  int n_extra_spaces; /* skipped after a field; they stand in for literals of the format */
} Reader;

static gboolean
is_separator (char c)
{
  return c == ' ' || g_ascii_ispunct (c);
}

static void
skip_spaces (Reader *reader)
{
  for (; g_ascii_isspace (*reader->text); reader->text++)
    reader->n_extra_spaces++;
}

static void
skip_literal (Reader *reader, char literal)
{
  if (is_separator (literal))
    {
      reader->n_extra_spaces -= !is_separator (*reader->text);
      reader->text += is_separator (*reader->text);
    }
  else if (reader->n_extra_spaces > 0)
    reader->n_extra_spaces--;
  else
    reader->text = g_utf8_next_char (reader->text);
}

static int
read_name (Reader *reader, const char *const *names, int width)
{
  for (int i = 0; names[i] != NULL; i++)
    {
      gsize length = MIN (strlen (names[i]), (gsize) width);

      if (g_ascii_strncasecmp (reader->text, names[i], length) == 0)
        {
          reader->text += length;
          return i;
        }
    }
  return UNSET;
}

/* A short year is the nearest one to 2020. */
static int
complete_year (int year)
{
  if (year < 100)
    return year + (year < 70 ? 2000 : 1900);
  return year < 1000 ? year + (year < 520 ? 2000 : 1000) : year;
}

/* With @fixed, digits follow in the format, so the number has exactly its width. */
static int
read_number (Reader *reader, const MrTimeToken *token, gboolean fixed)
{
  int length = (int) MIN (strspn (reader->text, G_CSET_DIGITS), 10), number = 0;

  if (fixed && length < token->width)
    return UNSET;
  length = fixed && token->width > 0 ? token->width : length;
  if (length == 0 || length > (token->field == MR_FIELD_FRACTION ? 6 : 9))
    return UNSET;
  for (int i = 0; i < length; i++)
    number = number * 10 + (*reader->text++ - '0');
  for (int i = 0; i < 2 && token->ordinal != '\0' && g_ascii_isalpha (*reader->text); i++)
    reader->text++;
  if (token->field == MR_FIELD_FRACTION)
    return number * (int) mr_decimal_power (6 - length);
  if ((token->field == MR_FIELD_YEAR || token->field == MR_FIELD_ISO_YEAR) && token->width < 4
      && length < 4)
    return complete_year (number);
  return number;
}

static int
read_field (Reader *reader, const MrTimeToken *token, gboolean fixed)
{
  static const char *const meridiems[][3] = { { "AM", "PM" }, { "A.M.", "P.M." } };

  switch (token->field)
    {
    case MR_FIELD_MONTH_NAME:
      return read_name (reader, mr_month_names, token->width);
    case MR_FIELD_DAY_NAME:
      return read_name (reader, mr_day_names, token->width);
    case MR_FIELD_MERIDIEM:
      return read_name (reader, meridiems[token->width > 2], token->width);
    case MR_FIELD_ZONE_HOUR:
      /* The sign holds for the minutes too. */
      if (*reader->text == '+' || *reader->text == '-')
        reader->zone_sign = *reader->text++ == '-' ? -1 : 1;
      return read_number (reader, token, fixed);
    default:
      return mr_time_field_is_number (token->field) ? read_number (reader, token, fixed) : UNSET;
    }
}

static gboolean
read_fields (Reader *reader, const char *format)
{
  MrTimePattern pattern = { format };
  MrTimeToken token, next;

  while (*reader->text != '\0' && mr_time_pattern_next (&pattern, &token))
    {
      MrTimePattern ahead = pattern;
      gboolean more = mr_time_pattern_next (&ahead, &next);

      if (token.field == MR_FIELD_LITERAL)
        {
          if (!more || next.field != MR_FIELD_ZONE_HOUR || *reader->text != '-'
              || token.text[0] == '-')
            skip_literal (reader, token.text[0]);
          continue;
        }
      skip_spaces (reader);
      reader->fields[token.field] = read_field (
          reader, &token,
          more && !token.compact && token.ordinal == '\0'
              && (mr_time_field_is_number (next.field) || g_ascii_isdigit (next.text[0])));
      if (reader->fields[token.field] == UNSET)
        return FALSE;
      reader->n_extra_spaces = 0;
      skip_spaces (reader);
    }
  return TRUE;
}

static int
get (const Reader *reader, MrTimeField field, int fallback)
{
  return reader->fields[field] != UNSET ? reader->fields[field] : fallback;
}

static gboolean
get_days (const Reader *reader, gint64 *out_days)
{
  MrCivil civil = { get (reader, MR_FIELD_YEAR, get (reader, MR_FIELD_ISO_YEAR, 0)),
                    get (reader, MR_FIELD_MONTH, get (reader, MR_FIELD_MONTH_NAME, 0) + 1),
                    get (reader, MR_FIELD_DAY, 1) };
  gint64 day_of_year = get (reader, MR_FIELD_DAY_OF_YEAR, 1)
                       + (get (reader, MR_FIELD_WEEK, 1) - G_GINT64_CONSTANT (1)) * 7;
  gint64 iso_day = get (reader, MR_FIELD_ISO_DAY_OF_YEAR, get (reader, MR_FIELD_ISO_WEEKDAY, 1))
                   + (get (reader, MR_FIELD_ISO_WEEK, 1) - G_GINT64_CONSTANT (1)) * 7;

  *out_days = reader->fields[MR_FIELD_JULIAN] - 2440588;
  if (reader->fields[MR_FIELD_JULIAN] != UNSET)
    return TRUE;
  if (!mr_civil_is_valid (civil) || reader->fields[MR_FIELD_CENTURY] != UNSET
      || reader->fields[MR_FIELD_WEEK_OF_MONTH] != UNSET)
    return FALSE;
  *out_days = mr_civil_to_days (civil);
  if (reader->fields[MR_FIELD_ISO_YEAR] != UNSET)
    {
      /* The fourth of January is always in week 1. */
      *out_days += 3 - (mr_days_get_weekday ((gint32) *out_days + 3) + 6) % 7 + iso_day - 1;
      return civil.month == 1 && civil.day == 1;
    }
  if (civil.month == 1 && civil.day == 1)
    *out_days += day_of_year - 1;
  return iso_day == 1 && day_of_year >= 1 && day_of_year <= 337 + mr_days_in_month (civil.year, 2);
}

static gboolean
get_time (const Reader *reader, gint64 *out_usec)
{
  int hour = get (reader, MR_FIELD_HOUR12, get (reader, MR_FIELD_HOUR, 0));
  int minute = get (reader, MR_FIELD_MINUTE, 0), second = get (reader, MR_FIELD_SECOND, 0);

  if (reader->fields[MR_FIELD_HOUR12] != UNSET || reader->fields[MR_FIELD_MERIDIEM] != UNSET)
    {
      if (hour < 1 || hour > 12)
        return FALSE;
      hour = hour % 12 + 12 * get (reader, MR_FIELD_MERIDIEM, 0);
    }
  *out_usec = hour * MR_USEC_PER_HOUR + minute * MR_USEC_PER_MINUTE
              + (second + get (reader, MR_FIELD_SECOND_OF_DAY, 0)) * MR_USEC_PER_SECOND
              + get (reader, MR_FIELD_FRACTION, 0);
  return minute < 60 && second < 60 && *out_usec < MR_USEC_PER_DAY;
}

static void
run_parse (MrCall *call)
{
  const char *text = mr_call_text (call, 0), *format = mr_call_text (call, 1);
  Reader reader = { .text = text, .zone_sign = 1 };
  gint64 days, time, usec;

  for (int i = 0; i < MR_N_FIELDS; i++)
    reader.fields[i] = UNSET;
  skip_spaces (&reader);
  if (!read_fields (&reader, format) || !get_days (&reader, &days) || !mr_date_in_range (days)
      || !get_time (&reader, &time) || get (&reader, MR_FIELD_ZONE_HOUR, 0) > 15
      || get (&reader, MR_FIELD_ZONE_MINUTE, 0) > 59)
    {
      mr_call_fail (call, _ ("Cannot read “%s” as a date in the format “%s”."), text, format);
      return;
    }
  usec = days * MR_USEC_PER_DAY + time;
  if (call->variant == MR_KIND_TIMESTAMPTZ && reader.fields[MR_FIELD_ZONE_HOUR] != UNSET)
    usec -= reader.zone_sign
            * (reader.fields[MR_FIELD_ZONE_HOUR] * MR_USEC_PER_HOUR
               + get (&reader, MR_FIELD_ZONE_MINUTE, 0) * MR_USEC_PER_MINUTE);
  else if (call->variant == MR_KIND_TIMESTAMPTZ)
    usec = mr_zone_to_utc (call->zone, usec);
  mr_call_return_moment (call, usec, (MrKind) call->variant);
}

const MrScalar mr_scalars_time_parse[] = {
  { "mr_to_date", 2, run_parse, MR_KIND_DATE },
  { "mr_to_timestamp", 2, run_parse, MR_KIND_TIMESTAMPTZ },
  { NULL },
};
