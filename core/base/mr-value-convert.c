/* From text, or from a value of another type, to a value of a given type. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-error.h"

#include <errno.h>
#include <math.h>
#include <yajl/yajl_parse.h>

#define UUID_LENGTH 36

static GPrivate long_bytes = G_PRIVATE_INIT (g_free);

gboolean
mr_value_fail_misfit (const MrValue *value, MrType type, GError **error)
{
  g_autofree char *shown = NULL;
  g_autofree char *name = NULL;

  if (error == NULL)
    return FALSE;
  shown = mr_value_describe (value);
  name = mr_type_to_string (type);
  return mr_fail (error, MR_ERROR_MISFIT, _ ("The value %s does not fit type %s."), shown, name);
}

static inline gboolean
set_spelled (MrValue *out, MrKind kind, const char *text, gsize length)
{
  *out = (MrValue){ .kind = (guint8) kind, .length = (guint32) length, .text = text };
  return TRUE;
}

static gboolean
parse_boolean (const char *text, gsize length, MrValue *out)
{
  static const struct
  {
    const char *word;
    gsize shortest;
    gboolean truth;
  } words[] = {
    { "true", 1, TRUE }, { "false", 1, FALSE }, { "1", 1, TRUE },  { "0", 1, FALSE },
    { "yes", 1, TRUE },  { "no", 1, FALSE },    { "on", 2, TRUE }, { "off", 2, FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (length >= words[i].shortest && length <= strlen (words[i].word)
        && g_ascii_strncasecmp (text, words[i].word, length) == 0)
      {
        *out = (MrValue){ .kind = MR_KIND_BOOLEAN, .integer = words[i].truth };
        return TRUE;
      }
  return FALSE;
}

static inline gboolean
parse_integer (const char *p, const char *end, MrValue *out)
{
  gboolean negative = *p == '-';
  guint64 magnitude = 0;

  p += negative || *p == '+';
  if (p == end)
    return FALSE;
  for (; p < end; p++)
    {
      guint digit = (guint) (*p - '0');

      if (digit > 9 || magnitude > G_MAXINT64 / 10)
        return FALSE;
      magnitude = magnitude * 10 + digit;
    }
  *out = mr_value_integer ((gint64) (negative ? -magnitude : magnitude));
  return magnitude <= (guint64) G_MAXINT64 + (guint) negative;
}

static gboolean
parse_float (const char *text, gsize length, MrValue *out)
{
  g_autofree char *copy = NULL;
  MrDecimal decimal;
  char *end;

  *out = (MrValue){ .kind = MR_KIND_FLOAT };
  if (length <= 17 && mr_decimal_parse (text, length, &decimal))
    {
      out->real = copysign (mr_decimal_to_double (decimal), *text == '-' ? -1.0 : 1.0);
      return TRUE;
    }
  copy = g_strndup (text, length);
  out->real = g_ascii_strtod (copy, &end);
  if (errno == ERANGE && (out->real == 0 || isinf (out->real)))
    return FALSE;
  return end == copy + length && strpbrk (copy, "xX(") == NULL;
}

static gboolean
parse_uuid (const char *p, const char *end, char *buffer)
{
  gsize length = 0;
  guint digits = 0;

  if (end - p > 2 && *p == '{' && end[-1] == '}')
    {
      p++;
      end--;
    }
  for (; p < end; p++)
    {
      if (*p == '-' && digits % 4 == 0 && digits % 32 != 0 && p[-1] != '-')
        continue;
      if (!g_ascii_isxdigit (*p) || length == UUID_LENGTH)
        return FALSE;
      if (digits >= 8 && digits <= 20 && digits % 4 == 0)
        buffer[length++] = '-';
      buffer[length++] = g_ascii_tolower (*p);
      digits++;
    }
  return length == UUID_LENGTH;
}

static gboolean
is_json (const char *text, gsize length)
{
  yajl_handle parser = yajl_alloc (NULL, NULL, NULL);
  gboolean valid = yajl_parse (parser, (const guchar *) text, length) == yajl_status_ok
                   && yajl_complete_parse (parser) == yajl_status_ok;

  yajl_free (parser);
  return valid;
}

/* Returns: the byte at *@p in the spelling with backslashes and octal codes, or -1. */
static int
take_escaped_byte (const char **p, const char *end)
{
  int byte = (guchar) * (*p)++;

  if (byte != '\\')
    return byte;
  if (*p < end && **p == '\\')
    return *(*p)++;
  byte = 0;
  for (int i = 0; i < 3; i++)
    {
      if (*p == end || **p < '0' || **p > '7')
        return -1;
      byte = byte * 8 + (*(*p)++ - '0');
    }
  return byte <= G_MAXUINT8 ? byte : -1;
}

static int
take_hex_byte (const char **p, const char *end)
{
  const char *pair = *p;

  if (end - pair < 2 || !g_ascii_isxdigit (pair[0]) || !g_ascii_isxdigit (pair[1]))
    return -1;
  *p += 2;
  return g_ascii_xdigit_value (pair[0]) * 16 + g_ascii_xdigit_value (pair[1]);
}

static gboolean
parse_bytes (const char *text, gsize length, MrScratch *scratch, MrValue *out)
{
  gboolean hex = length >= 2 && text[0] == '\\' && text[1] == 'x';
  const char *end = text + length;
  char *buffer = scratch->text;
  gsize count = 0;

  if (length == 0 || memchr (text, '\\', length) == NULL)
    return set_spelled (out, MR_KIND_BYTES, text, length);
  if (length > sizeof scratch->text)
    {
      buffer = g_malloc (length);
      g_private_replace (&long_bytes, buffer);
    }
  for (const char *p = hex ? text + 2 : text; p < end;)
    {
      int byte = hex ? take_hex_byte (&p, end) : take_escaped_byte (&p, end);

      if (byte < 0)
        return FALSE;
      buffer[count++] = (char) byte;
    }
  return set_spelled (out, MR_KIND_BYTES, buffer, count);
}

static gsize
count_characters (const char *text, gsize length)
{
  gsize count = 0;

  for (gsize i = 0; i < length; i++)
    count += (text[i] & 0xc0) != 0x80;
  return count;
}

/* Whether a text that parses as a timestamp needs no respelling. */
static inline gboolean
is_plain_timestamp (const char *text, gsize length)
{
  return length == 19 && text[7] == '-' && text[10] == ' ' && text[13] == ':' && text[16] == ':'
         && g_ascii_isdigit (text[9]) && g_ascii_isdigit (text[11])
         && !(text[11] == '2' && text[12] == '4');
}

static gboolean
parse_temporal (MrKind kind, const char *text, gsize length, GTimeZone *zone, char *buffer,
                MrValue *out)
{
  MrInterval interval;
  gint64 usec;
  gint32 days;

  switch (kind)
    {
    case MR_KIND_DATE:
      if (mr_date_is_canonical (text, length))
        return set_spelled (out, kind, text, length);
      return mr_date_parse (text, length, &days)
             && set_spelled (out, kind, buffer, mr_date_format (days, buffer));
    case MR_KIND_TIME:
      return mr_time_parse (text, length, &usec)
             && set_spelled (out, kind, buffer, mr_time_format (usec, buffer));
    case MR_KIND_TIMESTAMP:
      if (!mr_timestamp_parse (text, length, &usec))
        return FALSE;
      if (is_plain_timestamp (text, length))
        return set_spelled (out, kind, text, length);
      return set_spelled (out, kind, buffer, mr_timestamp_format (usec, buffer));
    case MR_KIND_TIMESTAMPTZ:
      return mr_timestamptz_parse (text, length, zone, &usec)
             && set_spelled (out, kind, buffer, mr_timestamptz_format (usec, buffer));
    default:
      return mr_interval_parse (text, length, &interval)
             && set_spelled (out, kind, buffer, mr_interval_format (interval, buffer));
    }
}

static inline gboolean
set_decimal (MrValue *out, MrDecimal decimal, MrType type)
{
  if (!mr_decimal_fit (decimal, type, &decimal))
    return FALSE;
  *out = mr_value_decimal (decimal);
  return TRUE;
}

/* The kinds that may have spaces around them. */
static inline gboolean
parse_trimmed (MrType type, const char *text, const char *end, GTimeZone *zone, MrScratch *scratch,
               MrValue *out)
{
  MrDecimal decimal;
  gsize length;

  while (text < end && g_ascii_isspace (*text))
    text++;
  while (text < end && g_ascii_isspace (end[-1]))
    end--;
  length = (gsize) (end - text);
  if (length == 0)
    return FALSE;

  switch (type.kind)
    {
    case MR_KIND_INTEGER:
      return parse_integer (text, end, out);
    case MR_KIND_DECIMAL:
      return mr_decimal_parse (text, length, &decimal) && set_decimal (out, decimal, type);
    case MR_KIND_FLOAT:
      return parse_float (text, length, out);
    case MR_KIND_BOOLEAN:
      return parse_boolean (text, length, out);
    case MR_KIND_UUID:
      return parse_uuid (text, end, scratch->text)
             && set_spelled (out, MR_KIND_UUID, scratch->text, UUID_LENGTH);
    default:
      return parse_temporal (type.kind, text, length, zone, scratch->text, out);
    }
}

gboolean
mr_value_parse (MrType type, const char *text, gsize length, GTimeZone *zone, MrScratch *scratch,
                MrValue *out_value, GError **error)
{
  MrValue given;
  gboolean fits;

  if (type.kind == MR_KIND_TEXT || type.kind == MR_KIND_NULL)
    fits = (type.length == 0 || length <= type.length
            || count_characters (text, length) <= type.length)
           && set_spelled (out_value, MR_KIND_TEXT, text, length);
  else if (type.kind == MR_KIND_JSON)
    fits = is_json (text, length) && set_spelled (out_value, MR_KIND_JSON, text, length);
  else if (type.kind == MR_KIND_BYTES)
    fits = parse_bytes (text, length, scratch, out_value);
  else
    fits = parse_trimmed (type, text, text + length, zone, scratch, out_value);
  if (G_LIKELY (fits))
    return TRUE;

  set_spelled (&given, MR_KIND_TEXT, text, length);
  return mr_value_fail_misfit (&given, type, error);
}

static gboolean
fit_real (double real, MrType type, MrValue *out)
{
  MrDecimal decimal;

  if (type.kind == MR_KIND_DECIMAL)
    return mr_decimal_from_double (real, &decimal) && set_decimal (out, decimal, type);
  if (type.kind != MR_KIND_INTEGER || !(real >= -0x1p63 && real < 0x1p63) || real != trunc (real))
    return FALSE;
  *out = mr_value_integer ((gint64) real);
  return TRUE;
}

/* Nothing is lost if the float is the same number, or prints as it. */
static gboolean
fit_exact_to_float (MrDecimal decimal, MrValue *out)
{
  MrScratch scratch;
  MrDecimal back;

  *out = (MrValue){ .kind = MR_KIND_FLOAT, .real = mr_decimal_to_double (decimal) };
  if (mr_decimal_is_narrow (decimal))
    return TRUE;
  decimal = mr_decimal_normalize (decimal);
  if (decimal.scale == 0 && (MrInt128) out->real == decimal.digits)
    return TRUE;
  return mr_decimal_parse (scratch.text, mr_value_spell (out, &scratch).length, &back)
         && mr_decimal_compare (back, decimal) == 0;
}

static gboolean
fit_exact (MrDecimal decimal, MrType type, MrValue *out)
{
  gint64 integer;

  if (type.kind == MR_KIND_DECIMAL)
    return set_decimal (out, decimal, type);
  if (type.kind == MR_KIND_FLOAT)
    return fit_exact_to_float (decimal, out);
  if (!mr_decimal_to_integer (decimal, &integer))
    return FALSE;
  *out = (MrValue){ .kind = type.kind, .integer = integer };
  return type.kind == MR_KIND_INTEGER
         || (type.kind == MR_KIND_BOOLEAN && (integer == 0 || integer == 1));
}

static gboolean
fit_spelled (const MrValue *value, MrType type, MrScratch *scratch, MrValue *out)
{
  if (value->kind == MR_KIND_BYTES)
    return FALSE;
  if (type.kind == MR_KIND_BYTES)
    return value->kind == MR_KIND_TEXT
           && set_spelled (out, MR_KIND_BYTES, value->text, value->length);
  return mr_value_parse (type, value->text, value->length, NULL, scratch, out, NULL);
}

gboolean
mr_value_fit (const MrValue *value, MrType type, MrScratch *scratch, MrValue *out_value,
              GError **error)
{
  MrValue given = *value;
  gboolean fits;

  if (given.kind == MR_KIND_NULL || type.kind == MR_KIND_NULL
      || (given.kind == type.kind && type.kind != MR_KIND_DECIMAL && type.length == 0))
    {
      *out_value = given;
      return TRUE;
    }
  if (type.kind == MR_KIND_TEXT && !mr_kind_is_spelled (given.kind))
    given = mr_value_spell (&given, scratch);

  if (mr_kind_is_spelled (given.kind))
    fits = fit_spelled (&given, type, scratch, out_value);
  else if (given.kind == MR_KIND_FLOAT)
    fits = fit_real (given.real, type, out_value);
  else
    fits = fit_exact (mr_decimal_from_value (&given), type, out_value);
  return fits || mr_value_fail_misfit (&given, type, error);
}
