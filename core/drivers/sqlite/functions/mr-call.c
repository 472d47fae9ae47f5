#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

/* A value is copied several times on its way, and GLib ends the process where memory runs out. */
#define MAX_MEGABYTES 64

void
mr_call_fail (MrCall *call, const char *format, ...)
{
  va_list args;

  if (call->error != NULL)
    return;
  va_start (args, format);
  call->error = g_error_new_valist (MR_ERROR, MR_ERROR_MISFIT, format, args);
  va_end (args);
}

void
mr_call_fail_misfit (MrCall *call, int index, MrKind kind)
{
  MrValue raw = mr_sqlite_value_get_raw (call->args[index]);

  if (call->error == NULL)
    mr_value_fail_misfit (&raw, mr_type_of (kind), &call->error);
}

/* Fails with @message and the operands, by which the row can be found. */
static void
fail_showing (MrCall *call, const char *message)
{
  char *shown[2] = { NULL };

  for (int i = 0; i < MIN (call->n_args, 2); i++)
    {
      MrValue raw = mr_sqlite_value_get_raw (call->args[i]);

      shown[i] = mr_value_describe (&raw);
    }
  if (shown[1] != NULL)
    mr_call_fail (call, _ ("%s The values were %s and %s."), message, shown[0], shown[1]);
  else if (shown[0] != NULL)
    mr_call_fail (call, _ ("%s The value was %s."), message, shown[0]);
  else
    mr_call_fail (call, "%s", message);
  g_free (shown[0]);
  g_free (shown[1]);
}

void
mr_call_fail_range (MrCall *call, MrKind kind)
{
  g_autofree char *other =
      g_strdup_printf (_ ("A result is out of range for type %s."), mr_kind_get_name (kind));

  if (kind == MR_KIND_INTEGER)
    fail_showing (
        call,
        _ ("Integer overflow: a result is out of range for 64 bits. Cast an operand to decimal."));
  else if (kind == MR_KIND_DECIMAL)
    fail_showing (call,
                  _ ("A decimal result is out of range: it needs more than 38 digits. Round an "
                     "operand, or cast it to float."));
  else
    fail_showing (call, other);
}

void
mr_call_fail_zero (MrCall *call)
{
  fail_showing (call, _ ("Division by zero. To get NULL instead, divide by nullif(x, 0)."));
}

gboolean
mr_call_check_size (MrCall *call, MrInt128 bytes)
{
  if (bytes <= (MrInt128) MAX_MEGABYTES * 1000000)
    return TRUE;
  mr_call_fail (call, _ ("The result of %s would be longer than %d MB. Make it of less text."),
                call->name + strlen ("mr_"), MAX_MEGABYTES);
  return FALSE;
}

gboolean
mr_call_check_arguments (MrCall *call)
{
  gint64 bytes = 0;

  for (int i = 0; i < call->n_args; i++)
    if (sqlite3_value_type (call->args[i]) == SQLITE_TEXT)
      bytes += sqlite3_value_bytes (call->args[i]);
  return mr_call_check_size (call, bytes);
}

static void
fail_domain (MrCall *call)
{
  g_autofree char *message =
      g_strdup_printf (_ ("The result of %s is not a number: an argument is out of its range."),
                       call->name + strlen ("mr_"));

  fail_showing (call, message);
}

MrValue
mr_call_bytes (const MrCall *call, int index)
{
  const char *bytes = sqlite3_value_blob (call->args[index]);

  return (MrValue){ .kind = MR_KIND_BYTES,
                    .length = (guint32) sqlite3_value_bytes (call->args[index]),
                    .text = bytes != NULL ? bytes : "" };
}

const char *
mr_call_text (MrCall *call, int index)
{
  const char *text = (const char *) sqlite3_value_text (call->args[index]);
  g_autofree char *shown = NULL;
  MrValue raw;

  if (text == NULL
      || g_utf8_validate_len (text, (gsize) sqlite3_value_bytes (call->args[index]), NULL))
    return text != NULL ? text : "";
  raw = mr_sqlite_value_get_raw (call->args[index]);
  shown = mr_value_describe (&raw);
  mr_call_fail (call, _ ("The text %s holds a NUL or is not UTF-8. Correct it in the source."),
                shown);
  return "";
}

const char *
mr_call_text_or (MrCall *call, int index, const char *fallback)
{
  return index < call->n_args ? mr_call_text (call, index) : fallback;
}

MrDecimal
mr_call_decimal (MrCall *call, int index)
{
  MrDecimal decimal;

  if (mr_sqlite_value_get_decimal (call->args[index], &decimal))
    return decimal;
  mr_call_fail_misfit (call, index, MR_KIND_DECIMAL);
  return (MrDecimal){ 0 };
}

gint64
mr_call_moment (MrCall *call, int index, MrKind kind)
{
  MrValue text = mr_call_bytes (call, index);
  gint64 usec;

  if (kind == MR_KIND_TIME ? mr_time_parse (text.text, text.length, &usec)
                           : mr_timestamptz_parse (text.text, text.length, NULL, &usec))
    return usec;
  mr_call_fail_misfit (call, index, kind);
  return 0;
}

MrInterval
mr_call_interval (MrCall *call, int index)
{
  MrValue text = mr_call_bytes (call, index);
  MrInterval interval;

  if (mr_interval_parse (text.text, text.length, &interval))
    return interval;
  mr_call_fail_misfit (call, index, MR_KIND_INTERVAL);
  return (MrInterval){ 0 };
}

static GTimeZone *
load_zone (const char *name)
{
  gsize digits = strcspn (name, "0123456789");
  g_autofree char *upper = g_ascii_strup (name, -1);
  g_autofree char *flipped = NULL;
  GTimeZone *zone;

  if (name[0] == '\0' || name[0] == '/' || name[0] == ':' || strchr (name, '.') != NULL)
    return NULL;
  /* PostgreSQL reads a bare offset as POSIX does, with plus to the west. */
  if (digits <= 1 && name[digits] != '\0' && (digits == 0 || strchr ("+-", name[0]) != NULL))
    {
      flipped = g_strdup_printf ("%c%s%s", name[0] == '-' ? '+' : '-',
                                 g_ascii_isdigit (name[digits + 1]) ? "" : "0", name + digits);
      return g_time_zone_new_identifier (flipped);
    }
  zone = g_time_zone_new_identifier (name);
  return zone != NULL ? zone : g_time_zone_new_identifier (upper);
}

GTimeZone *
mr_call_zone (MrCall *call, int index)
{
  GTimeZone *zone = index < call->n_args ? sqlite3_get_auxdata (call->context, index) : call->zone;

  if (zone != NULL || index >= call->n_args)
    return zone;
  zone = load_zone (mr_call_text (call, index));
  if (zone == NULL)
    {
      mr_call_fail (call,
                    _ ("There is no time zone “%.60s”. Use a name such as Europe/Paris or UTC."),
                    mr_call_text (call, index));
      return NULL;
    }
  sqlite3_set_auxdata (call->context, index, zone, (GDestroyNotify) g_time_zone_unref);
  return sqlite3_get_auxdata (call->context, index);
}

void
mr_call_return_text (MrCall *call, const char *text, gssize length)
{
  sqlite3_result_text64 (call->context, text, length < 0 ? strlen (text) : (gsize) length,
                         SQLITE_TRANSIENT, SQLITE_UTF8);
}

void
mr_call_return_string (MrCall *call, GString *text)
{
  gsize length = text->len;

  sqlite3_result_text64 (call->context, g_string_free (text, FALSE), length, g_free, SQLITE_UTF8);
}

void
mr_call_return_bytes (MrCall *call, gconstpointer bytes, gsize length)
{
  sqlite3_result_blob64 (call->context, length > 0 ? bytes : "", length, SQLITE_TRANSIENT);
}

void
mr_call_return_integer (MrCall *call, MrInt128 integer)
{
  if (integer == (gint64) integer)
    sqlite3_result_int64 (call->context, (gint64) integer);
  else
    mr_call_fail_range (call, MR_KIND_INTEGER);
}

void
mr_call_return_real (MrCall *call, double real)
{
  if (isnan (real))
    fail_domain (call);
  else
    sqlite3_result_double (call->context, real);
}

void
mr_call_return_inexact (MrCall *call, MrDecimal decimal)
{
  int excess = mr_decimal_count_digits (decimal) - MR_DECIMAL_NARROW_DIGITS;

  if (excess > 0 && !mr_decimal_round (decimal, decimal.scale - excess, MR_ROUND_NEAREST, &decimal))
    mr_call_fail_range (call, MR_KIND_DECIMAL);
  else
    mr_sqlite_result_decimal (call->context, decimal);
}

gboolean
mr_decimal_near_double (double real, MrDecimal *out)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE + MR_DECIMAL_MAX_DIGITS];

  if (mr_decimal_from_double (real, out))
    return TRUE;
  if (!(fabs (real) < 1))
    return FALSE;
  g_ascii_formatd (text, sizeof text, "%.38f", real);
  return mr_decimal_parse (text, strlen (text), out);
}

void
mr_call_return_inexact_real (MrCall *call, double real)
{
  MrDecimal decimal;

  if (isnan (real))
    mr_call_return_real (call, real);
  else if (mr_decimal_near_double (real, &decimal))
    mr_sqlite_result_decimal (call->context, decimal);
  else
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

/* The power of ten of the first digit, plus one. */
static int
get_magnitude (MrDecimal decimal)
{
  return mr_decimal_count_digits (decimal) - decimal.scale;
}

static MrInt128
align_digits (MrDecimal decimal)
{
  return ABS (decimal.digits)
         * mr_decimal_power (MR_DECIMAL_MAX_DIGITS - mr_decimal_count_digits (decimal));
}

void
mr_call_return_quotient (MrCall *call, MrDecimal dividend, MrDecimal divisor)
{
  int magnitude = get_magnitude (dividend) - get_magnitude (divisor)
                  + (align_digits (dividend) >= align_digits (divisor));
  int scale = CLAMP (MR_DECIMAL_NARROW_DIGITS - magnitude, 0, MR_DECIMAL_MAX_DIGITS);
  MrDecimal quotient;

  if (divisor.digits == 0)
    mr_call_fail_zero (call);
  else if (mr_decimal_div (dividend, divisor, scale, &quotient))
    mr_call_return_inexact (call, quotient);
  else
    mr_call_fail_range (call, MR_KIND_DECIMAL);
}

void
mr_call_return_moment (MrCall *call, MrInt128 usec, MrKind kind)
{
  MrScratch scratch;
  gsize length;

  if (usec != (gint64) usec || !mr_timestamp_in_range ((gint64) usec))
    {
      mr_call_fail (call, _ ("A %s is out of range: years run from 1 to 9999."),
                    mr_kind_get_name (kind));
      return;
    }
  if (kind == MR_KIND_DATE)
    length = mr_date_format (mr_timestamp_split ((gint64) usec, NULL), scratch.text);
  else if (kind == MR_KIND_TIME)
    length = mr_time_format ((gint64) usec, scratch.text);
  else if (kind == MR_KIND_TIMESTAMP)
    length = mr_timestamp_format ((gint64) usec, scratch.text);
  else
    length = mr_timestamptz_format ((gint64) usec, scratch.text);
  mr_call_return_text (call, scratch.text, (gssize) length);
}

void
mr_call_return_interval (MrCall *call, MrInt128 months, MrInt128 days, MrInt128 usec)
{
  MrInterval interval = { (gint32) months, (gint32) days, (gint64) usec };
  MrScratch scratch;

  if (interval.months == months && interval.days == days && interval.microseconds == usec)
    mr_call_return_text (call, scratch.text, (gssize) mr_interval_format (interval, scratch.text));
  else
    mr_call_fail_range (call, MR_KIND_INTERVAL);
}

int
mr_raw_compare (const MrValue *a, const MrValue *b)
{
  if (mr_kind_is_number (a->kind) && mr_kind_is_number (b->kind))
    return mr_value_compare (a, b);
  return a->kind == b->kind ? mr_value_compare (a, b) : a->kind - b->kind;
}
