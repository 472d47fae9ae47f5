/* Printing, comparing and copying values. */
#include "base/mr-value.h"

#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-quoting.h"

#include <float.h>
#include <math.h>

#define DESCRIBED_BYTES 60

/* Writes d.ddde+XX with the fewest digits that read back as @real, and maybe zeros after them. */
static void
format_shortest (double real, char *text, int size)
{
  for (int digits = fabs (real) < DBL_MIN ? 1 : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++)
    {
      char format[16], *last;
      int exponent;

      g_snprintf (format, sizeof format, "%%.%de", digits - 1);
      g_ascii_formatd (text, size, format, real);
      if (g_ascii_strtod (text, NULL) == real)
        return;
      /* Above a power of two the floats lie further apart, so the next number may read back. */
      last = strchr (text, 'e') - 1;
      if (fabs (frexp (real, &exponent)) == 0.5 && (*last)++ < '9'
          && g_ascii_strtod (text, NULL) == real)
        return;
    }
}

static gsize
format_float (double real, char *buffer)
{
  gboolean positional = fabs (real) >= 1e-4 && fabs (real) < 1e15;
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  const char *exponent;
  MrDecimal decimal;
  gsize length;

  if (isnan (real))
    return (gsize) (g_stpcpy (buffer, "NaN") - buffer);
  if (isinf (real))
    return (gsize) (g_stpcpy (buffer, real < 0 ? "-Infinity" : "Infinity") - buffer);
  if (real == 0)
    return (gsize) (g_stpcpy (buffer, signbit (real) ? "-0" : "0") - buffer);
  if (positional && mr_decimal_from_double (real, &decimal)
      && mr_decimal_to_double (decimal) == real)
    return mr_decimal_format (decimal, buffer);

  format_shortest (real, text, sizeof text);
  exponent = strchr (text, 'e');
  mr_decimal_parse (text, positional ? strlen (text) : (gsize) (exponent - text), &decimal);
  length = mr_decimal_format (mr_decimal_normalize (decimal), buffer);
  return positional ? length : (gsize) (g_stpcpy (buffer + length, exponent) - buffer);
}

MrValue
mr_value_spell (const MrValue *value, MrScratch *scratch)
{
  gsize length;

  if (value->kind == MR_KIND_BOOLEAN)
    length =
        g_strlcpy (scratch->text, value->integer != 0 ? "true" : "false", sizeof scratch->text);
  else if (value->kind == MR_KIND_FLOAT)
    length = format_float (value->real, scratch->text);
  else
    length = mr_decimal_format (mr_decimal_from_value (value), scratch->text);
  return (MrValue){ .kind = MR_KIND_TEXT, .length = (guint32) length, .text = scratch->text };
}

void
mr_value_append (const MrValue *value, GString *out)
{
  MrScratch scratch;

  if (value->kind == MR_KIND_BYTES)
    mr_append_hex (g_string_append (out, "\\x"), value->text, value->length);
  else if (mr_kind_is_spelled (value->kind))
    g_string_append_len (out, value->text, value->length);
  else if (value->kind != MR_KIND_NULL)
    g_string_append_len (out, scratch.text, mr_value_spell (value, &scratch).length);
}

char *
mr_value_to_string (const MrValue *value)
{
  GString *out;

  if (value->kind == MR_KIND_NULL)
    return NULL;
  out = g_string_new (NULL);
  mr_value_append (value, out);
  return g_string_free (out, FALSE);
}

/* Control characters would break the line of a message, or drive the terminal. */
static void
append_printable (const char *text, gsize length, GString *out)
{
  for (const char *p = text, *end = text + length; p < end;)
    {
      gunichar character = g_utf8_get_char_validated (p, end - p);

      if (g_unichar_validate (character) && !g_unichar_iscntrl (character))
        {
          g_string_append_unichar (out, character);
          p = g_utf8_next_char (p);
        }
      else if (*p++ == '\n')
        g_string_append (out, "\\n");
      else
        g_string_append_printf (out, "\\x%02x", (guchar) p[-1]);
    }
}

char *
mr_value_describe (const MrValue *value)
{
  MrValue start = *value;
  GString *out;

  if (value->kind == MR_KIND_NULL)
    return g_strdup ("NULL");
  if (!mr_kind_is_spelled (value->kind))
    return mr_value_to_string (value);

  out = g_string_new ("'");
  start.length = MIN (value->length, DESCRIBED_BYTES);
  if (value->kind == MR_KIND_BYTES)
    mr_append_hex (g_string_append (out, "\\x"), start.text, start.length);
  else
    {
      while (start.length < MIN (value->length, DESCRIBED_BYTES + 3)
             && (value->text[start.length] & 0xc0) == 0x80)
        start.length++;
      append_printable (start.text, start.length, out);
    }
  g_string_append (out, start.length < value->length ? "…'" : "'");
  return g_string_free (out, FALSE);
}

static double
get_real (const MrValue *value)
{
  return value->kind == MR_KIND_FLOAT ? value->real
                                      : mr_decimal_to_double (mr_decimal_from_value (value));
}

/* As in PostgreSQL, NaN equals itself and is above every number. */
static int
compare_reals (double a, double b)
{
  if (isnan (a) || isnan (b))
    return (isnan (a) != 0) - (isnan (b) != 0);
  return (a > b) - (a < b);
}

static int
compare_spelled (const MrValue *a, const MrValue *b)
{
  guint32 shared = MIN (a->length, b->length);
  MrInterval first, second;
  int order;

  if (a->kind == MR_KIND_INTERVAL && mr_interval_parse (a->text, a->length, &first)
      && mr_interval_parse (b->text, b->length, &second))
    return mr_interval_compare (first, second);
  order = shared > 0 ? memcmp (a->text, b->text, shared) : 0;
  if (order != 0)
    return order < 0 ? -1 : 1;
  return (a->length > b->length) - (a->length < b->length);
}

int
mr_value_compare (const MrValue *a, const MrValue *b)
{
  if (a->kind == MR_KIND_INTEGER && b->kind == MR_KIND_INTEGER)
    return (a->integer > b->integer) - (a->integer < b->integer);
  if (a->kind == MR_KIND_NULL || b->kind == MR_KIND_NULL)
    return (a->kind == MR_KIND_NULL) - (b->kind == MR_KIND_NULL);
  if (mr_kind_is_spelled (a->kind) != mr_kind_is_spelled (b->kind))
    return a->kind < b->kind ? -1 : 1;
  if (mr_kind_is_spelled (a->kind))
    return compare_spelled (a, b);
  if (a->kind == MR_KIND_FLOAT || b->kind == MR_KIND_FLOAT)
    return compare_reals (get_real (a), get_real (b));
  return mr_decimal_compare (mr_decimal_from_value (a), mr_decimal_from_value (b));
}

MrValue *
mr_value_dup (const MrValue *value)
{
  gsize length = mr_kind_is_spelled (value->kind) ? value->length : 0;
  MrValue *copy = g_malloc (sizeof *copy + length + 1);
  char *text = (char *) (copy + 1);

  *copy = *value;
  if (length > 0)
    memcpy (text, value->text, length);
  text[length] = '\0';
  if (mr_kind_is_spelled (value->kind))
    copy->text = text;
  return copy;
}
