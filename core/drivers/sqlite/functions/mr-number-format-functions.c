/* to_char() for numbers, and to_number(). */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-number-pattern.h"
#include "sql/mr-time-pattern.h"

#include <math.h>

static MrNumberPattern
read_format (MrCall *call)
{
  MrNumberPattern format = mr_number_pattern_read (mr_call_text (call, 1));

  if (format.refused != NULL)
    mr_call_fail (call, _ ("Number formats do not take the code %s."), format.refused);
  return format;
}

typedef struct
{
  const MrNumberPattern *format;
  GString *digits; /* one for each place: a space before the number, NUL after it */
  gboolean negative, started;
  int place;
  GString *out;
} Writer;

/* @number is rounded to the format, and has no sign. */
static GString *
lay_out_digits (const MrNumberPattern *format, const char *number)
{
  int n_whole = (int) strcspn (number, "."), n_places = format->n_whole + format->n_fraction;
  const char *fraction = number + n_whole + (number[n_whole] != '\0');
  GString *digits = g_string_new (NULL);
  gboolean overflow;

  /* The zero before the point is written only if nothing else would be. */
  if (number[0] == '0' && format->n_fraction > 0 && format->n_whole > 0)
    n_whole = 0;
  overflow = n_whole > format->n_whole || !g_ascii_isdigit (number[0]);
  for (int i = 0; i < format->n_whole - n_whole; i++)
    g_string_append_c (digits, format->first_zero >= 0 && i >= format->first_zero ? '0' : ' ');
  g_string_append (g_string_append_len (digits, number, n_whole), fraction);
  if (overflow)
    g_string_truncate (digits, 0);
  while (digits->len < (gsize) n_places)
    g_string_append_c (digits, overflow ? '#' : '0');
  for (int i = n_places - 1;
       format->compact && i >= format->n_whole && i > format->last_zero && digits->str[i] == '0';
       i--)
    digits->str[i] = '\0';
  /* 0 in FM9.9 is "0." */
  if (format->n_whole > 0 && digits->str[format->n_whole - 1] == ' '
      && digits->str[format->n_whole] == '\0')
    digits->str[format->n_whole - 1] = '0';
  return digits;
}

static void
append_blank (Writer *writer, const char *text)
{
  g_string_append (writer->out, text != NULL ? text : (writer->format->compact ? "" : " "));
}

/* The sign that stands right before the first digit. */
static void
start_number (Writer *writer)
{
  const MrNumberPattern *format = writer->format;

  if (writer->started)
    return;
  writer->started = TRUE;
  if (format->sign == 'S' && !format->sign_after)
    append_blank (writer, writer->negative ? "-" : "+");
  else if (format->sign == '\0' || format->sign == 'R')
    append_blank (writer, !writer->negative ? NULL : (format->sign == 'R' ? "<" : "-"));
}

static void
append_digit (Writer *writer)
{
  const MrNumberPattern *format = writer->format;
  char digit = writer->digits->str[writer->place++];

  if (digit != ' ')
    start_number (writer);
  if (digit != '\0')
    append_blank (writer, digit != ' ' ? (char[]){ digit, '\0' } : NULL);
  if (writer->place < format->n_whole + format->n_fraction)
    return;
  if (format->sign == 'S' && format->sign_after)
    append_blank (writer, writer->negative ? "-" : "+");
  else if (format->sign == 'R')
    append_blank (writer, writer->negative ? ">" : NULL);
}

static void
append_code (Writer *writer, char code)
{
  const GString *digits = writer->digits;

  if (code == '9' || code == '0')
    append_digit (writer);
  else if (code == '.')
    {
      start_number (writer);
      append_blank (writer, writer->format->n_fraction > 0 || writer->format->compact ? "." : "");
    }
  else if (code == ',')
    append_blank (writer, writer->started ? "," : NULL);
  else if (code == 'L')
    append_blank (writer, " ");
  else if (code == 'M' || code == 'P' || code == 'G')
    append_blank (writer,
                  code == (writer->negative ? 'P' : 'M') ? NULL : (writer->negative ? "-" : "+"));
  else if ((code == 'T' || code == 't') && !writer->negative && writer->format->n_fraction == 0
           && digits->str[0] != '#')
    append_blank (writer, mr_get_ordinal_suffix (
                              g_ascii_strtoll (digits->str + MAX (digits->len, 2) - 2, NULL, 10),
                              code == 'T'));
}

static char *
format_real (double real, int n_fraction)
{
  char format[16], text[400];
  int n_whole = (int) strlen (g_ascii_formatd (text, sizeof text, "%.0f", fabs (real)));

  g_snprintf (format, sizeof format, "%%.%df",
              CLAMP (MR_DECIMAL_NARROW_DIGITS - n_whole, 0, n_fraction));
  return g_strdup (g_ascii_formatd (text, sizeof text, format, real));
}

static char *
format_decimal (MrCall *call, int n_fraction)
{
  char text[MR_DECIMAL_TEXT_SIZE];
  MrDecimal value = { 0 };

  if (!mr_decimal_round (mr_call_decimal (call, 0), MIN (n_fraction, MR_DECIMAL_MAX_DIGITS),
                         MR_ROUND_NEAREST, &value))
    mr_call_fail_range (call, MR_KIND_DECIMAL);
  return g_strndup (text, mr_decimal_format (value, text));
}

static void
run_to_char (MrCall *call)
{
  g_auto (MrNumberPattern) format = read_format (call);
  g_autofree char *number = call->variant == MR_KIND_FLOAT
                                ? format_real (mr_call_real (call, 0), format.n_fraction)
                                : format_decimal (call, format.n_fraction);
  g_autoptr (GString) digits = lay_out_digits (&format, number + (number[0] == '-'));
  Writer writer = { &format, digits, number[0] == '-', .out = g_string_new (NULL) };

  for (const char *p = format.items->str; *p != '\0'; p++)
    if (*p == MR_NUMBER_LITERAL)
      g_string_append_len (writer.out, ++p, 1);
    else
      append_code (&writer, *p);
  mr_call_return_string (call, writer.out);
}

static gboolean
is_part_of_number (char c)
{
  return g_ascii_isdigit (c) || strchr (".,+-", c) != NULL;
}

/* Returns what follows the item. */
static const char *
read_item (const char *text, char code, GString *number)
{
  if (code == '9' || code == '0' || code == '.')
    {
      text += *text == ' ';
      text += number->len == 0 && *text != '\0' && strchr ("+-<", *text) != NULL;
      if (g_ascii_isdigit (*text) || *text == '.')
        g_string_append_c (number, *text);
      return text + (*text != '\0');
    }
  if (code == ',')
    return text + (*text == ',');
  if (strchr ("MPG", code) != NULL)
    return text + (*text == '+' || *text == '-');
  /* Any byte of a character skips one byte that is no part of a number. */
  return text + (strchr ("SR", code) == NULL && !is_part_of_number (*text));
}

static void
run_to_number (MrCall *call)
{
  g_auto (MrNumberPattern) format = read_format (call);
  g_autoptr (GString) number = g_string_new (NULL);
  const char *text = mr_call_text (call, 0), *rest = text;
  MrDecimal value;

  if (format.items->len == 0)
    return;
  for (const char *p = format.items->str; *p != '\0' && *rest != '\0';
       p += *p == MR_NUMBER_LITERAL ? 2 : 1)
    rest = read_item (rest, *p, number);
  /* PostgreSQL would drop the digits that the format has no room for. */
  if (strpbrk (rest, G_CSET_DIGITS) != NULL || !mr_decimal_parse (number->str, number->len, &value)
      || value.scale > format.n_fraction)
    {
      mr_call_fail (call, _ ("Cannot read “%s” as a number in the format “%s”."), text,
                    mr_call_text (call, 1));
      return;
    }
  rest = text + strcspn (text, G_CSET_DIGITS);
  if (strcspn (text, format.sign == 'R' ? "-<" : "-") < (gsize) (rest - text)
      || g_str_has_suffix (text, "-"))
    value.digits = -value.digits;
  mr_sqlite_result_decimal (call->context, value);
}

const MrScalar mr_scalars_number_format[] = {
  { "mr_decimal_to_char", 2, run_to_char, MR_KIND_DECIMAL },
  { "mr_float_to_char", 2, run_to_char, MR_KIND_FLOAT },
  { "mr_to_number", 2, run_to_number },
  { NULL },
};
