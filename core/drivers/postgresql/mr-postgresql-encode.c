/* Values for the server. It would round or cut some without a word, so each is checked here. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-error.h"
#include "drivers/postgresql/mr-postgresql-value.h"

#include <math.h>

#define NUMERIC_NEGATIVE 0x4000
#define MOST_GROUPS 12

/* Dates and times become numbers, which count as the server does. */
static gboolean
count_time (const MrValue *value, gint64 *out)
{
  gint32 days = 0;
  gboolean valid;

  if (value->kind == MR_KIND_TIME)
    return mr_time_parse (value->text, value->length, out);
  if (value->kind == MR_KIND_DATE)
    {
      valid = mr_date_parse (value->text, value->length, &days);
      *out = days - MR_POSTGRESQL_EPOCH_DAYS;
      return valid;
    }
  valid = value->kind == MR_KIND_TIMESTAMP
              ? mr_timestamp_parse (value->text, value->length, out)
              : mr_timestamptz_parse (value->text, value->length, NULL, out);
  *out -= MR_POSTGRESQL_EPOCH_DAYS * MR_USEC_PER_DAY;
  return valid;
}

static gboolean
keeps_fraction (gint64 usec, int digits)
{
  return digits < 0 || digits >= 6 || usec % (gint64) mr_decimal_power (6 - digits) == 0;
}

/* A type such as “interval day to minute” drops all that is below its last field. */
static gboolean
keeps_fields (MrInterval value, int typmod)
{
  enum
  {
    MONTH = 1 << 17,
    DAY = 1 << 19,
    HOUR = 1 << 26,
    MINUTE = 1 << 27,
    SECOND = 1 << 28,
  };

  if ((typmod & SECOND) != 0)
    return keeps_fraction (value.microseconds, typmod & 0xffff);
  if ((typmod & (MINUTE | HOUR)) != 0)
    return value.microseconds % ((typmod & MINUTE) != 0 ? MR_USEC_PER_MINUTE : MR_USEC_PER_HOUR)
           == 0;
  return value.microseconds == 0
         && ((typmod & DAY) != 0
             || (value.days == 0 && ((typmod & MONTH) != 0 || value.months % 12 == 0)));
}

/* Nothing is lost if the real is the same number, or prints as it. */
static gboolean
fits_single (double real)
{
  static const char *const formats[] = { "%.1g", "%.2g", "%.3g", "%.4g", "%.5g",
                                         "%.6g", "%.7g", "%.8g", "%.9g" };
  float single = (float) real;
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (isnan (real) || (double) single == real)
    return TRUE;
  for (gsize i = isnormal (single) ? 5 : 0; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, formats[i], single), NULL) == real)
      return TRUE;
  return FALSE;
}

static gboolean
fits_numeric (const MrValue *value, int typmod)
{
  int scale = (((typmod - 4) & 0x7ff) ^ 1024) - 1024;

  return typmod < 4 || scale >= 0 || value->digits == 0
         || (-scale <= MR_DECIMAL_MAX_DIGITS && value->digits % mr_decimal_power (-scale) == 0);
}

/* Whether the column holds @value, which has its kind. @out_number gets a date or time. */
static gboolean
holds (const MrPostgresqlSlot *slot, const MrValue *value, gint64 *out_number)
{
  MrInterval interval;

  switch (slot->oid)
    {
    case MR_OID_INT2:
      return value->integer == (gint16) value->integer;
    case MR_OID_INT4:
      return value->integer == (gint32) value->integer;
    case MR_OID_OID:
      return value->integer == (guint32) value->integer;
    case MR_OID_FLOAT4:
      return fits_single (value->real);
    case MR_OID_NUMERIC:
      return fits_numeric (value, slot->typmod);
    case MR_OID_MONEY:
      return mr_decimal_normalize (mr_decimal_from_value (value)).scale <= slot->typmod;
    case MR_OID_NAME:
      return value->length < 64;
    case MR_OID_DATE:
    case MR_OID_TIME:
    case MR_OID_TIMESTAMP:
    case MR_OID_TIMESTAMPTZ:
      return count_time (value, out_number) && keeps_fraction (*out_number, slot->typmod);
    case MR_OID_INTERVAL:
      return mr_interval_parse (value->text, value->length, &interval)
             && keeps_fields (interval, slot->typmod);
    default:
      return TRUE;
    }
}

static inline void
put_number (GString *out, gint64 number, gsize size)
{
  char *field = mr_postgresql_extend (out, 4 + size);

  mr_postgresql_set (field, size, 4);
  mr_postgresql_set (field + 4, (guint64) number, size);
}

static void
put_bytes (GString *out, const char *data, gsize length)
{
  char *field = mr_postgresql_extend (out, 4 + length);

  mr_postgresql_set (field, length, 4);
  memcpy (field + 4, data, length);
}

static inline guint16
take_digits (MrInt128 *rest, guint64 divisor)
{
  MrInt128 whole = *rest;

  *rest = whole <= G_MAXINT64 ? (MrInt128) ((guint64) whole / divisor) : whole / (gint64) divisor;
  return (guint16) (whole - *rest * (gint64) divisor);
}

static void
put_numeric (GString *out, const MrValue *value)
{
  static const guint16 powers[] = { 1, 10, 100, 1000, 10000 };
  MrInt128 rest = value->digits < 0 ? -value->digits : value->digits;
  int odd = value->scale % 4;
  guint16 groups[MOST_GROUPS];
  int count = 0;

  if (odd > 0)
    groups[count++] = take_digits (&rest, powers[odd]) * powers[4 - odd];
  while (rest > 0)
    groups[count++] = take_digits (&rest, 10000);
  mr_postgresql_put (out, 8 + 2 * (gsize) count, 4);
  mr_postgresql_put (out, (guint64) count, 2);
  mr_postgresql_put (out, (guint64) (count - 1 - (value->scale + 3) / 4), 2);
  mr_postgresql_put (out, value->digits < 0 ? NUMERIC_NEGATIVE : 0, 2);
  mr_postgresql_put (out, value->scale, 2);
  while (count > 0)
    mr_postgresql_put (out, groups[--count], 2);
}

static void
put_uuid (GString *out, const char *text)
{
  mr_postgresql_put (out, 16, 4);
  for (int i = 0; i < 16; i++, text += 2)
    {
      text += *text == '-';
      *mr_postgresql_extend (out, 1) =
          (char) (g_ascii_xdigit_value (text[0]) * 16 + g_ascii_xdigit_value (text[1]));
    }
}

static void
put_interval (GString *out, const MrValue *value)
{
  MrInterval interval = { 0 };

  mr_interval_parse (value->text, value->length, &interval);
  mr_postgresql_put (out, 16, 4);
  mr_postgresql_put (out, (guint64) interval.microseconds, 8);
  mr_postgresql_put (out, (guint32) interval.days, 4);
  mr_postgresql_put (out, (guint32) interval.months, 4);
}

static void
put_single (GString *out, float single)
{
  gint32 bits;

  memcpy (&bits, &single, sizeof bits);
  put_number (out, bits, 4);
}

static void
put_binary (GString *out, Oid oid, const MrValue *value, gint64 time)
{
  switch (oid)
    {
    case MR_OID_BOOL:
      put_number (out, value->integer, 1);
      break;
    case MR_OID_INT2:
      put_number (out, value->integer, 2);
      break;
    case MR_OID_INT4:
    case MR_OID_OID:
      put_number (out, value->integer, 4);
      break;
    case MR_OID_INT8:
    case MR_OID_FLOAT8: /* the same bits */
      put_number (out, value->integer, 8);
      break;
    case MR_OID_FLOAT4:
      put_single (out, (float) value->real);
      break;
    case MR_OID_NUMERIC:
      put_numeric (out, value);
      break;
    case MR_OID_DATE:
      put_number (out, time, 4);
      break;
    case MR_OID_TIME:
    case MR_OID_TIMESTAMP:
    case MR_OID_TIMESTAMPTZ:
      put_number (out, time, 8);
      break;
    case MR_OID_INTERVAL:
      put_interval (out, value);
      break;
    case MR_OID_UUID:
      put_uuid (out, value->text);
      break;
    case MR_OID_JSONB:
      mr_postgresql_put (out, value->length + 1, 4);
      mr_postgresql_put (out, 1, 1);
      memcpy (mr_postgresql_extend (out, value->length), value->text, value->length);
      break;
    default:
      put_bytes (out, value->text, value->length);
    }
}

static void
put_text (GString *out, const MrValue *value)
{
  static const char special[] = "\\\t\n\r";

  if (value->kind == MR_KIND_BYTES)
    g_string_append_c (out, '\\');
  if (value->kind != MR_KIND_TEXT && value->kind != MR_KIND_JSON)
    {
      mr_value_append (value, out);
      return;
    }
  for (gsize i = 0; i < value->length; i++)
    {
      const char *found = strchr (special, value->text[i]);

      if (found != NULL)
        g_string_append_c (out, '\\');
      g_string_append_c (out, found != NULL ? "\\tnr"[found - special] : value->text[i]);
    }
}

/* The server would skip a point that is not its locale's, as one between thousands. */
static void
put_money (GString *out, const MrValue *value, char point)
{
  MrValue amount = mr_value_decimal (mr_decimal_normalize (mr_decimal_from_value (value)));

  mr_value_append (&amount, out);
  if (amount.scale > 0)
    out->str[out->len - amount.scale - 1] = point;
}

static gboolean
fail_to_hold (const MrValue *value, gboolean has_nul, GError **error)
{
  g_autofree char *shown = mr_value_describe (value);

  return mr_fail (
      error, MR_ERROR_MISFIT,
      has_nul ? _ ("The text %s holds a NUL character, which PostgreSQL cannot store. Remove it in "
                   "the source, or make the column bytes.")
              : _ ("%s is too large or too precise for the column. Widen the column, or round it."),
      shown);
}

G_GNUC_NO_INLINE static gboolean
encode_any (const MrPostgresqlSlot *slot, gboolean binary, const MrValue *value, GString *out,
            GError **error)
{
  MrScratch scratch;
  MrValue fitted;
  gint64 time = 0;

  if (value->kind == MR_KIND_NULL)
    {
      memcpy (mr_postgresql_extend (out, binary ? 4 : 2), binary ? "\xff\xff\xff\xff" : "\\N",
              binary ? 4 : 2);
      return TRUE;
    }
  if (value->kind != slot->type.kind || (slot->type.length > 0 && value->length > slot->type.length)
      || (value->kind == MR_KIND_DECIMAL
          && !mr_postgresql_decimal_suits (value->digits, value->scale, slot->type)))
    {
      if (!mr_value_fit (value, slot->type, &scratch, &fitted, error))
        return FALSE;
      value = &fitted;
    }
  if ((value->kind == MR_KIND_TEXT || value->kind == MR_KIND_JSON)
      && memchr (value->text, 0, value->length) != NULL)
    return fail_to_hold (value, TRUE, error);
  if (!holds (slot, value, &time))
    return fail_to_hold (value, FALSE, error);
  if (binary)
    put_binary (out, slot->oid, value, time);
  else if (slot->oid == MR_OID_MONEY)
    put_money (out, value, slot->point);
  else
    put_text (out, value);
  return TRUE;
}

static int
read_pair (const char *text)
{
  return (text[0] - '0') * 10 + text[1] - '0';
}

/* @text is in the canonical spelling. */
static void
put_date (GString *out, const char *text)
{
  MrCivil civil = { read_pair (text) * 100 + read_pair (text + 2), read_pair (text + 5),
                    read_pair (text + 8) };

  put_number (out, mr_civil_to_days (civil) - MR_POSTGRESQL_EPOCH_DAYS, 4);
}

/* The most common values need no checks, or just one. */
gboolean
mr_postgresql_encode (const MrPostgresqlSlot *slot, gboolean binary, const MrValue *value,
                      GString *out, GError **error)
{
  if (binary && value->kind == MR_KIND_INTEGER && slot->oid == MR_OID_INT8)
    put_number (out, value->integer, 8);
  else if (binary && value->kind == MR_KIND_TEXT && slot->oid == MR_OID_TEXT
           && memchr (value->text, 0, value->length) == NULL)
    put_bytes (out, value->text, value->length);
  else if (binary && value->kind == MR_KIND_DATE && slot->oid == MR_OID_DATE && value->length == 10)
    put_date (out, value->text);
  else
    return encode_any (slot, binary, value, out, error);
  return TRUE;
}
