/* Values from the server. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-error.h"
#include "drivers/postgresql/mr-postgresql-value.h"

#include <float.h>
#include <math.h>

#define NUMERIC_NEGATIVE 0x4000
#define NUMERIC_NAN 0xC000
#define NUMERIC_INFINITY 0xD000
#define EPOCH_USEC (MR_POSTGRESQL_EPOCH_DAYS * MR_USEC_PER_DAY)

static const struct
{
  Oid oid;
  MrKind kind;
} types[] = {
  /* The first of each kind is its working form. */
  { MR_OID_BOOL, MR_KIND_BOOLEAN },
  { MR_OID_INT8, MR_KIND_INTEGER },
  { MR_OID_INT4, MR_KIND_INTEGER },
  { MR_OID_INT2, MR_KIND_INTEGER },
  { MR_OID_OID, MR_KIND_INTEGER },
  { MR_OID_NUMERIC, MR_KIND_DECIMAL },
  { MR_OID_FLOAT8, MR_KIND_FLOAT },
  { MR_OID_FLOAT4, MR_KIND_FLOAT },
  { MR_OID_TEXT, MR_KIND_TEXT },
  { MR_OID_VARCHAR, MR_KIND_TEXT },
  { MR_OID_BPCHAR, MR_KIND_TEXT },
  { MR_OID_NAME, MR_KIND_TEXT },
  { MR_OID_BYTEA, MR_KIND_BYTES },
  { MR_OID_DATE, MR_KIND_DATE },
  { MR_OID_TIME, MR_KIND_TIME },
  { MR_OID_TIMESTAMP, MR_KIND_TIMESTAMP },
  { MR_OID_TIMESTAMPTZ, MR_KIND_TIMESTAMPTZ },
  { MR_OID_UUID, MR_KIND_UUID },
  { MR_OID_JSON, MR_KIND_JSON },
  { MR_OID_JSONB, MR_KIND_JSON },
  { MR_OID_INTERVAL, MR_KIND_INTERVAL },
};

MrKind
mr_postgresql_get_kind (Oid oid)
{
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].oid == oid)
      return types[i].kind;
  return MR_KIND_NULL;
}

Oid
mr_postgresql_get_working_oid (MrKind kind)
{
  for (gsize i = 0; kind != MR_KIND_JSON && i < G_N_ELEMENTS (types); i++)
    if (types[i].kind == kind)
      return types[i].oid;
  return kind == MR_KIND_JSON ? MR_OID_TEXT : 0;
}

MrType
mr_postgresql_get_type (Oid oid, int typmod)
{
  MrKind kind = oid == MR_OID_MONEY ? MR_KIND_DECIMAL : mr_postgresql_get_kind (oid);
  MrType type = mr_type_of (kind != MR_KIND_NULL ? kind : MR_KIND_TEXT);
  int modifier = typmod - 4;
  int precision = modifier >> 16;
  int scale = ((modifier & 0x7ff) ^ 1024) - 1024;

  if (modifier >= 0 && (oid == MR_OID_VARCHAR || oid == MR_OID_BPCHAR))
    type.length = (guint32) modifier;
  if (modifier < 0 || oid != MR_OID_NUMERIC || scale > MR_DECIMAL_MAX_DIGITS)
    return type;
  /* A scale may be negative, or exceed the precision. */
  precision = MAX (precision - MIN (scale, 0), scale);
  return mr_type_decimal (precision <= MR_DECIMAL_MAX_DIGITS ? precision : 0, MAX (scale, 0));
}

static MrValue
spelled (MrKind kind, const char *text, gsize length)
{
  return (MrValue){ .kind = (guint8) kind, .length = (guint32) length, .text = text };
}

static int
get_group (const char *data, int index)
{
  return index >= 0 && index < mr_postgresql_get (data, 2)
             ? (int) mr_postgresql_get (data + 8 + 2 * (gsize) index, 2)
             : 0;
}

/* For the numbers that 128 bits may not hold. */
static MrValue
spell_numeric (const char *data, MrBatch *batch)
{
  int weight = (int) mr_postgresql_get (data + 2, 2);
  int sign = (guint16) mr_postgresql_get (data + 4, 2);
  int scale = (int) mr_postgresql_get (data + 6, 2);
  g_autoptr (GString) text = g_string_new (sign == NUMERIC_NEGATIVE ? "-" : "");
  MrValue value;
  gsize end;

  if (sign >= NUMERIC_NAN)
    return mr_value_text (sign == NUMERIC_NAN        ? "NaN"
                          : sign == NUMERIC_INFINITY ? "Infinity"
                                                     : "-Infinity");
  for (int i = MIN (weight, 0); i <= weight; i++)
    g_string_append_printf (text, i > 0 ? "%04d" : "%d", get_group (data, i));
  end = text->len + (scale > 0 ? (gsize) scale + 1 : 0);
  g_string_append_c (text, '.');
  for (int i = weight + 1; text->len < end; i++)
    g_string_append_printf (text, "%04d", get_group (data, i));
  value = spelled (MR_KIND_TEXT, text->str, end);
  mr_batch_keep (batch, &value);
  return value;
}

/* Groups of four digits, of which the first counts 10000^weight. */
static gboolean
read_numeric (const char *data, MrValue *out)
{
  int count = (int) mr_postgresql_get (data, 2);
  int weight = (int) mr_postgresql_get (data + 2, 2);
  int sign = (guint16) mr_postgresql_get (data + 4, 2);
  int scale = (int) mr_postgresql_get (data + 6, 2);
  int shift = (weight + 1 - count) * 4 + scale;
  MrInt128 digits = 0;

  if (sign > NUMERIC_NEGATIVE || scale > MR_DECIMAL_MAX_DIGITS || count < 0 || count > 9
      || shift < -3 || count * 4 + shift > MR_DECIMAL_MAX_DIGITS)
    return FALSE;
  for (int i = 0; i < count; i++)
    digits = digits * 10000 + mr_postgresql_get (data + 8 + 2 * (gsize) i, 2);
  if (shift >= 0)
    digits *= mr_decimal_power (shift);
  else if (count <= 4)
    digits = (gint64) digits / (gint64) mr_decimal_power (-shift);
  else
    digits /= mr_decimal_power (-shift);
  out->kind = MR_KIND_DECIMAL;
  out->scale = (guint8) scale;
  out->digits = sign != 0 ? -digits : digits;
  return TRUE;
}

/* The float that prints as @single does, so that 0.1 stays 0.1. */
static double
widen (float single)
{
  static const char *const formats[] = { "%.6g", "%.7g", "%.8g", "%.9g" };
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  double real = single;

  if (fpclassify (single) == FP_SUBNORMAL)
    for (char format[] = "%.1g"; format[2] < '6'; format[2]++)
      if ((float) (real =
                       g_ascii_strtod (g_ascii_formatd (text, sizeof text, format, single), NULL))
          == single)
        return real;
  for (gsize i = 0; isfinite (single) && i < G_N_ELEMENTS (formats); i++)
    {
      real = g_ascii_strtod (g_ascii_formatd (text, sizeof text, formats[i], single), NULL);
      if ((float) real == single)
        break;
    }
  return real;
}

static MrValue
decode_float (const char *data, gsize length)
{
  gint64 bits = length == 4 ? mr_postgresql_get (data, 4) : mr_postgresql_get (data, 8);
  gint32 narrow_bits = (gint32) bits;
  MrValue value = { .kind = MR_KIND_FLOAT };
  float single;

  memcpy (&value.real, &bits, sizeof bits);
  memcpy (&single, &narrow_bits, sizeof single);
  if (length == 4)
    value.real = widen (single);
  return value;
}

/* A day outside the years 1 to 9999 is text, which fits no date or timestamp. */
static MrValue
spell_far_day (gint64 days, gboolean endless, MrScratch *scratch)
{
  /* The calendar repeats itself every 400 years. */
  gint64 cycles = days / 146097;
  MrCivil civil = mr_civil_from_days ((gint32) (days % 146097));
  int year = civil.year + (int) cycles * 400;

  if (endless)
    return mr_value_text (days < 0 ? "-infinity" : "infinity");
  g_snprintf (scratch->text, sizeof scratch->text, "%04d-%02d-%02d%s", year > 0 ? year : 1 - year,
              civil.month, civil.day, year > 0 ? "" : " BC");
  return mr_value_text (scratch->text);
}

static MrValue
decode_date (gint64 days, MrScratch *scratch)
{
  gint64 shifted = days + MR_POSTGRESQL_EPOCH_DAYS;

  if (!mr_date_in_range (shifted))
    return spell_far_day (shifted, days == G_MININT32 || days == G_MAXINT32, scratch);
  return spelled (MR_KIND_DATE, scratch->text, mr_date_format ((gint32) shifted, scratch->text));
}

static MrValue
decode_timestamp (gboolean zoned, gint64 usec, MrScratch *scratch)
{
  gboolean endless = usec == G_MININT64 || usec == G_MAXINT64;
  gint64 shifted, time;
  MrValue far;

  if (!__builtin_add_overflow (usec, EPOCH_USEC, &shifted) && mr_timestamp_in_range (shifted))
    return zoned ? spelled (MR_KIND_TIMESTAMPTZ, scratch->text,
                            mr_timestamptz_format (shifted, scratch->text))
                 : spelled (MR_KIND_TIMESTAMP, scratch->text,
                            mr_timestamp_format (shifted, scratch->text));
  if (endless)
    return spell_far_day (usec < 0 ? -1 : 1, TRUE, scratch);
  far = spell_far_day (mr_timestamp_split (usec, &time) + MR_POSTGRESQL_EPOCH_DAYS, FALSE, scratch);
  scratch->text[far.length++] = ' ';
  far.length += (guint32) mr_time_format (time, scratch->text + far.length);
  return far;
}

/* From version 17 on, one with all its parts at their limits is infinite. */
static MrValue
decode_interval (const char *data, MrScratch *scratch)
{
  MrInterval value = { (gint32) mr_postgresql_get (data + 12, 4),
                       (gint32) mr_postgresql_get (data + 8, 4), mr_postgresql_get (data, 8) };
  gboolean negative = value.months < 0;

  if (value.months == (negative ? G_MININT32 : G_MAXINT32) && value.days == value.months
      && value.microseconds == (negative ? G_MININT64 : G_MAXINT64))
    return mr_value_text (negative ? "-infinity" : "infinity");
  return spelled (MR_KIND_INTERVAL, scratch->text, mr_interval_format (value, scratch->text));
}

static MrValue
decode_uuid (const char *data, MrScratch *scratch)
{
  char *out = scratch->text;

  for (int i = 0; i < 16; i++)
    {
      if (i == 4 || i == 6 || i == 8 || i == 10)
        *out++ = '-';
      *out++ = "0123456789abcdef"[(guchar) data[i] >> 4];
      *out++ = "0123456789abcdef"[data[i] & 15];
    }
  return spelled (MR_KIND_UUID, scratch->text, 36);
}

/* PostgreSQL too drops the padding of a char(n) wherever that meets text. */
static MrValue
decode_text (Oid oid, const char *data, gsize length)
{
  while (oid == MR_OID_BPCHAR && length > 0 && data[length - 1] == ' ')
    length--;
  return spelled (MR_KIND_TEXT, data, length);
}

static MrValue
decode_binary (Oid oid, const char *data, gsize length, MrScratch *scratch, MrBatch *batch)
{
  MrValue number = { 0 };

  switch (oid)
    {
    case MR_OID_BOOL:
      return (MrValue){ .kind = MR_KIND_BOOLEAN, .integer = *data != 0 };
    case MR_OID_INT2:
      return mr_value_integer (mr_postgresql_get (data, 2));
    case MR_OID_INT4:
      return mr_value_integer (mr_postgresql_get (data, 4));
    case MR_OID_OID:
      return mr_value_integer ((guint32) mr_postgresql_get (data, 4));
    case MR_OID_INT8:
      return mr_value_integer (mr_postgresql_get (data, 8));
    case MR_OID_NUMERIC:
      return read_numeric (data, &number) ? number : spell_numeric (data, batch);
    case MR_OID_FLOAT4:
    case MR_OID_FLOAT8:
      return decode_float (data, length);
    case MR_OID_BYTEA:
      return spelled (MR_KIND_BYTES, data, length);
    case MR_OID_DATE:
      return decode_date (mr_postgresql_get (data, 4), scratch);
    case MR_OID_TIME:
      return spelled (MR_KIND_TIME, scratch->text,
                      mr_time_format (mr_postgresql_get (data, 8), scratch->text));
    case MR_OID_TIMESTAMP:
    case MR_OID_TIMESTAMPTZ:
      return decode_timestamp (oid == MR_OID_TIMESTAMPTZ, mr_postgresql_get (data, 8), scratch);
    case MR_OID_INTERVAL:
      return decode_interval (data, scratch);
    case MR_OID_UUID:
      return decode_uuid (data, scratch);
    case MR_OID_JSON:
      return spelled (MR_KIND_JSON, data, length);
    case MR_OID_JSONB:
      return spelled (MR_KIND_JSON, data + 1, length - 1);
    default:
      return decode_text (oid, data, length);
    }
}

/* A quotient has as many digits as the server cares to give it, and may lose those past the 38th.
 */
static gboolean
shorten_quotient (MrValue *value)
{
  const char *point = memchr (value->text, '.', value->length);
  gsize lead = (gsize) (value->text[0] == '-');
  gsize room;
  MrDecimal decimal;

  lead += value->text[lead] == '0';
  room = MIN (value->length, lead + MR_DECIMAL_MAX_DIGITS + 1);
  if (point == NULL || point + 1 >= value->text + room
      || !mr_decimal_parse (value->text, room, &decimal)
      || !mr_decimal_round (decimal, decimal.scale - 1, MR_ROUND_NEAREST, &decimal))
    return FALSE;
  *value = mr_value_decimal (decimal);
  return TRUE;
}

/* Reads text as the kind of @oid, or leaves it text if it is none of ours, such as 'infinity'. */
static void
recognize (Oid oid, MrType type, MrScratch *scratch, MrValue *value)
{
  MrKind kind = mr_postgresql_get_kind (oid);
  MrValue parsed;

  if (kind == MR_KIND_JSON)
    value->kind = MR_KIND_JSON;
  else if (kind == MR_KIND_NULL || kind == MR_KIND_TEXT)
    return;
  else if (mr_value_parse (mr_type_of (kind), value->text, value->length, NULL, scratch, &parsed,
                           NULL))
    *value = parsed;
  else if (kind == MR_KIND_DECIMAL && type.inexact)
    shorten_quotient (value);
}

G_GNUC_NO_INLINE static gboolean
decode_any (Oid oid, gboolean binary, const char *data, gsize length, MrType type, MrBatch *batch,
            MrValue *out, GError **error)
{
  MrScratch scratch, fitted;
  MrValue value =
      binary ? decode_binary (oid, data, length, &scratch, batch) : decode_text (oid, data, length);

  if (value.kind == MR_KIND_TEXT && type.kind != MR_KIND_TEXT && (!binary || oid == MR_OID_NUMERIC))
    recognize (oid, type, &scratch, &value);
  if (!mr_value_fit (&value, type, &fitted, out, error))
    return FALSE;
  mr_batch_keep (batch, out);
  return TRUE;
}

/* The most common values are written straight to their place, which is several times quicker. */
static gboolean
decode_common (Oid oid, const char *data, gsize length, MrType type, MrBatch *batch, MrValue *out)
{
  gint64 days;
  char *text;

  out->kind = type.kind;
  out->scale = 0;
  out->length = 0;
  switch (type.kind)
    {
    case MR_KIND_INTEGER:
      if (oid != MR_OID_INT8 && oid != MR_OID_INT4)
        return FALSE;
      out->integer = oid == MR_OID_INT8 ? mr_postgresql_get (data, 8) : mr_postgresql_get (data, 4);
      return TRUE;
    case MR_KIND_DECIMAL:
      return oid == MR_OID_NUMERIC && read_numeric (data, out)
             && mr_postgresql_decimal_suits (out->digits, out->scale, type);
    case MR_KIND_TEXT:
      if ((oid != MR_OID_TEXT && oid != MR_OID_VARCHAR)
          || (type.length > 0 && length > type.length))
        return FALSE;
      out->length = (guint32) length;
      out->text = memcpy (mr_batch_alloc (batch, length), data, length);
      return TRUE;
    case MR_KIND_DATE:
      if (oid != MR_OID_DATE
          || !mr_date_in_range (days = mr_postgresql_get (data, 4) + MR_POSTGRESQL_EPOCH_DAYS))
        return FALSE;
      out->text = text = mr_batch_alloc (batch, sizeof "2031-04-02");
      out->length = (guint32) mr_date_format ((gint32) days, text);
      return TRUE;
    default:
      return FALSE;
    }
}

gboolean
mr_postgresql_decode (Oid oid, gboolean binary, const char *data, gsize length, MrType type,
                      MrBatch *batch, MrValue *out_value, GError **error)
{
  if (data == NULL)
    {
      *out_value = (MrValue){ .kind = MR_KIND_NULL };
      return TRUE;
    }
  return (binary && decode_common (oid, data, length, type, batch, out_value))
         || decode_any (oid, binary, data, length, type, batch, out_value, error);
}
