#include "drivers/sqlite/mr-sqlite-value.h"

#include <math.h>

MrValue
mr_sqlite_value_get_raw (sqlite3_value *value)
{
  MrValue raw = { .kind = MR_KIND_NULL };

  switch (sqlite3_value_type (value))
    {
    case SQLITE_INTEGER:
      return mr_value_integer (sqlite3_value_int64 (value));
    case SQLITE_FLOAT:
      return (MrValue){ .kind = MR_KIND_FLOAT, .real = sqlite3_value_double (value) };
    case SQLITE_TEXT:
      raw.kind = MR_KIND_TEXT;
      raw.text = (const char *) sqlite3_value_text (value);
      break;
    case SQLITE_BLOB:
      raw.kind = MR_KIND_BYTES;
      raw.text = sqlite3_value_blob (value);
      break;
    default:
      return raw;
    }
  raw.length = (guint32) sqlite3_value_bytes (value);
  if (raw.length == 0)
    raw.text = "";
  return raw;
}

gboolean
mr_sqlite_from_raw (const MrValue *raw, MrType type, GTimeZone *zone, MrScratch *scratch,
                    MrValue *out_value, GError **error)
{
  if (raw->kind == MR_KIND_TEXT && type.kind != MR_KIND_BYTES)
    return mr_value_parse (type, raw->text, raw->length, zone, scratch, out_value, error);
  /* A column declared JSON has numeric affinity, which turns the document 12 into a number. */
  if ((type.kind == MR_KIND_JSON || type.kind == MR_KIND_BYTES) && mr_kind_is_number (raw->kind))
    {
      MrValue text = mr_value_spell (raw, scratch);

      return mr_value_parse (type, text.text, text.length, zone, scratch, out_value, error);
    }
  return mr_value_fit (raw, type, scratch, out_value, error);
}

gboolean
mr_sqlite_value_get (sqlite3_value *value, MrType type, MrScratch *scratch, MrValue *out_value,
                     GError **error)
{
  MrValue raw = mr_sqlite_value_get_raw (value);

  return mr_sqlite_from_raw (&raw, type, NULL, scratch, out_value, error);
}

gboolean
mr_sqlite_value_get_decimal (sqlite3_value *value, MrDecimal *out)
{
  const char *text;

  switch (sqlite3_value_type (value))
    {
    case SQLITE_INTEGER:
      *out = (MrDecimal){ sqlite3_value_int64 (value), 0 };
      return TRUE;
    case SQLITE_FLOAT:
      return mr_decimal_from_double (sqlite3_value_double (value), out);
    case SQLITE_TEXT:
      text = (const char *) sqlite3_value_text (value);
      return mr_decimal_parse (text, (gsize) sqlite3_value_bytes (value), out);
    default:
      return FALSE;
    }
}

MrSqliteAmounts
mr_sqlite_amounts_of (MrType type)
{
  int digits = type.precision > 0 ? MIN (type.precision, MR_DECIMAL_NARROW_DIGITS)
                                  : MR_DECIMAL_NARROW_DIGITS;

  if (type.kind != MR_KIND_DECIMAL || type.scale < 0 || type.scale > MR_DECIMAL_NARROW_DIGITS)
    return (MrSqliteAmounts){ 0 };
  return (MrSqliteAmounts){ (double) mr_decimal_power (type.scale),
                            (gint64) mr_decimal_power (digits) };
}

static inline MrValue
decimal_to_working (MrDecimal decimal, MrScratch *scratch)
{
  MrValue value;

  decimal = mr_decimal_normalize (decimal);
  if (decimal.scale == 0 && decimal.digits == (gint64) decimal.digits)
    return mr_value_integer ((gint64) decimal.digits);
  if (mr_decimal_is_narrow (decimal))
    return (MrValue){ .kind = MR_KIND_FLOAT, .real = mr_decimal_to_double (decimal) };
  value = mr_value_decimal (decimal);
  return mr_value_spell (&value, scratch);
}

gboolean
mr_sqlite_to_working (const MrValue *value, MrScratch *scratch, MrValue *out_raw, GError **error)
{
  if (value->kind == MR_KIND_DECIMAL)
    {
      *out_raw = decimal_to_working (mr_decimal_from_value (value), scratch);
      return TRUE;
    }
  if (value->kind == MR_KIND_FLOAT && isnan (value->real))
    return mr_fail (error, MR_ERROR_MISFIT, _ ("SQLite cannot hold the value NaN."));

  *out_raw = *value;
  if (value->kind == MR_KIND_BOOLEAN)
    out_raw->kind = MR_KIND_INTEGER;
  else if (value->kind > MR_KIND_BYTES)
    out_raw->kind = MR_KIND_TEXT;
  return TRUE;
}

gboolean
mr_sqlite_to_stored (const MrValue *value, MrType type, MrScratch *scratch, MrValue *out_raw,
                     GError **error)
{
  MrValue given = *value;

  if (given.kind == MR_KIND_DECIMAL && type.precision > MR_DECIMAL_NARROW_DIGITS)
    {
      *out_raw = mr_value_spell (&given, scratch);
      return TRUE;
    }
  if (!mr_sqlite_to_working (&given, scratch, out_raw, error))
    return FALSE;
  if (given.kind == MR_KIND_DECIMAL && out_raw->kind == MR_KIND_TEXT)
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("The value %s has more than the 15 digits that a number keeps in SQLite."),
                    out_raw->text);
  return TRUE;
}

int
mr_sqlite_bind_raw (sqlite3_stmt *statement, int index, const MrValue *raw,
                    sqlite3_destructor_type lifetime)
{
  switch (raw->kind)
    {
    case MR_KIND_NULL:
      return sqlite3_bind_null (statement, index);
    case MR_KIND_INTEGER:
      return sqlite3_bind_int64 (statement, index, raw->integer);
    case MR_KIND_FLOAT:
      return sqlite3_bind_double (statement, index, raw->real);
    case MR_KIND_BYTES:
      return sqlite3_bind_blob64 (statement, index, raw->length > 0 ? raw->text : "", raw->length,
                                  lifetime);
    default:
      return sqlite3_bind_text64 (statement, index, raw->length > 0 ? raw->text : "", raw->length,
                                  lifetime, SQLITE_UTF8);
    }
}

void
mr_sqlite_result_raw (sqlite3_context *context, const MrValue *raw)
{
  switch (raw->kind)
    {
    case MR_KIND_NULL:
      sqlite3_result_null (context);
      break;
    case MR_KIND_INTEGER:
      sqlite3_result_int64 (context, raw->integer);
      break;
    case MR_KIND_FLOAT:
      sqlite3_result_double (context, raw->real);
      break;
    case MR_KIND_BYTES:
      sqlite3_result_blob64 (context, raw->length > 0 ? raw->text : "", raw->length,
                             SQLITE_TRANSIENT);
      break;
    default:
      sqlite3_result_text64 (context, raw->length > 0 ? raw->text : "", raw->length,
                             SQLITE_TRANSIENT, SQLITE_UTF8);
    }
}

void
mr_sqlite_result (sqlite3_context *context, const MrValue *value)
{
  g_autoptr (GError) error = NULL;
  MrScratch scratch;
  MrValue raw = { 0 };

  if (mr_sqlite_to_working (value, &scratch, &raw, &error))
    mr_sqlite_result_raw (context, &raw);
  else
    mr_sqlite_raise (context, error);
}

void
mr_sqlite_result_decimal (sqlite3_context *context, MrDecimal decimal)
{
  MrScratch scratch;
  MrValue raw = decimal_to_working (decimal, &scratch);

  mr_sqlite_result_raw (context, &raw);
}

void
mr_sqlite_raise (sqlite3_context *context, const GError *error)
{
  sqlite3_result_error (context, error->message, -1);
  sqlite3_result_error_code (context, MR_SQLITE_MISFIT);
}
