#include "sql/mr-time-pattern.h"

#include <string.h>

const char *const mr_month_names[] = { "January",  "February", "March",  "April",     "May",
                                       "June",     "July",     "August", "September", "October",
                                       "November", "December", NULL };
const char *const mr_day_names[] = { "Sunday",   "Monday", "Tuesday",  "Wednesday",
                                     "Thursday", "Friday", "Saturday", NULL };

/* A code comes before those that it starts with. */
static const struct
{
  const char *code;
  MrTimeField field;
  int width;
} codes[] = {
  { "YYYY", MR_FIELD_YEAR, 4 },
  { "YYY", MR_FIELD_YEAR, 3 },
  { "YY", MR_FIELD_YEAR, 2 },
  { "Y", MR_FIELD_YEAR, 1 },
  { "MM", MR_FIELD_MONTH, 2 },
  { "MONTH", MR_FIELD_MONTH_NAME, 9 },
  { "MON", MR_FIELD_MONTH_NAME, 3 },
  { "DDD", MR_FIELD_DAY_OF_YEAR, 3 },
  { "DD", MR_FIELD_DAY, 2 },
  { "DAY", MR_FIELD_DAY_NAME, 9 },
  { "DY", MR_FIELD_DAY_NAME, 3 },
  { "D", MR_FIELD_WEEKDAY, 1 },
  { "HH24", MR_FIELD_HOUR, 2 },
  { "HH12", MR_FIELD_HOUR12, 2 },
  { "HH", MR_FIELD_HOUR12, 2 },
  { "MI", MR_FIELD_MINUTE, 2 },
  { "SSSSS", MR_FIELD_SECOND_OF_DAY, 0 },
  { "SSSS", MR_FIELD_SECOND_OF_DAY, 0 },
  { "SS", MR_FIELD_SECOND, 2 },
  { "MS", MR_FIELD_FRACTION, 3 },
  { "US", MR_FIELD_FRACTION, 6 },
  { "FF1", MR_FIELD_FRACTION, 1 },
  { "FF2", MR_FIELD_FRACTION, 2 },
  { "FF3", MR_FIELD_FRACTION, 3 },
  { "FF4", MR_FIELD_FRACTION, 4 },
  { "FF5", MR_FIELD_FRACTION, 5 },
  { "FF6", MR_FIELD_FRACTION, 6 },
  { "AM", MR_FIELD_MERIDIEM, 2 },
  { "PM", MR_FIELD_MERIDIEM, 2 },
  { "A.M.", MR_FIELD_MERIDIEM, 4 },
  { "P.M.", MR_FIELD_MERIDIEM, 4 },
  { "AD", MR_FIELD_ERA, 2 },
  { "BC", MR_FIELD_ERA, 2 },
  { "IYYY", MR_FIELD_ISO_YEAR, 4 },
  { "IYY", MR_FIELD_ISO_YEAR, 3 },
  { "IY", MR_FIELD_ISO_YEAR, 2 },
  { "IW", MR_FIELD_ISO_WEEK, 2 },
  { "IDDD", MR_FIELD_ISO_DAY_OF_YEAR, 3 },
  { "ID", MR_FIELD_ISO_WEEKDAY, 1 },
  { "I", MR_FIELD_ISO_YEAR, 1 },
  { "WW", MR_FIELD_WEEK, 2 },
  { "W", MR_FIELD_WEEK_OF_MONTH, 1 },
  { "CC", MR_FIELD_CENTURY, 2 },
  { "J", MR_FIELD_JULIAN, 0 },
  { "Q", MR_FIELD_QUARTER, 1 },
  { "RM", MR_FIELD_ROMAN_MONTH, 4 },
  { "TZH", MR_FIELD_ZONE_HOUR, 2 },
  { "TZM", MR_FIELD_ZONE_MINUTE, 2 },
  { "TZ", MR_FIELD_ZONE, 0 },
  { "OF", MR_FIELD_OFFSET, 0 },
};

/* A code is all in one case, but a name may also start with a capital. */
static gboolean
starts_with_code (const char *text, const char *code, gboolean is_name)
{
  gsize length = strlen (code);

  if (g_ascii_toupper (text[0]) != code[0] || g_ascii_strncasecmp (text, code, length) != 0)
    return FALSE;
  if (strncmp (text, code, length) == 0)
    return TRUE;
  for (gsize i = is_name ? 1 : 0; i < length; i++)
    if (g_ascii_isupper (text[i]))
      return FALSE;
  return TRUE;
}

static gboolean
take (MrTimePattern *self, const char *code)
{
  gboolean found = starts_with_code (self->rest, code, FALSE);

  self->rest += found ? strlen (code) : 0;
  return found;
}

static gboolean
take_field (MrTimePattern *self, MrTimeToken *token)
{
  for (gsize i = 0; i < G_N_ELEMENTS (codes); i++)
    if (starts_with_code (self->rest, codes[i].code,
                          codes[i].field == MR_FIELD_MONTH_NAME
                              || codes[i].field == MR_FIELD_DAY_NAME))
      {
        *token = (MrTimeToken){ codes[i].field, codes[i].width, self->rest, strlen (codes[i].code),
                                token->compact };
        self->rest += token->length;
        if (take (self, "TH"))
          token->ordinal = self->rest[-2];
        return TRUE;
      }
  return FALSE;
}

gboolean
mr_time_pattern_next (MrTimePattern *self, MrTimeToken *out_token)
{
  *out_token = (MrTimeToken){ MR_FIELD_LITERAL };
  for (;;)
    {
      if (*self->rest == '"')
        {
          self->quoted = !self->quoted;
          self->rest++;
        }
      else if (!self->quoted && (take (self, "FM") || take (self, "TM")))
        out_token->compact = TRUE;
      else if (self->quoted || !take (self, "FX"))
        break;
    }
  if (*self->rest == '\0')
    return FALSE;
  if (!self->quoted && take_field (self, out_token))
    return TRUE;
  if (self->rest[0] == '\\' && (self->rest[1] == '"' || (self->quoted && self->rest[1] != '\0')))
    self->rest++;
  out_token->text = self->rest;
  self->rest = g_utf8_next_char (self->rest);
  out_token->length = (gsize) (self->rest - out_token->text);
  return TRUE;
}

const char *
mr_get_ordinal_suffix (gint64 number, gboolean upper)
{
  static const char *const suffixes[][4] = { { "th", "st", "nd", "rd" },
                                             { "TH", "ST", "ND", "RD" } };
  gint64 last = ABS (number % 10);

  return suffixes[upper != FALSE][ABS (number % 100) / 10 == 1 || last > 3 ? 0 : last];
}
