#include "drivers/file/mr-number-spelling.h"

#define MINUS_SIGN "\xe2\x88\x92"
/* So many digits cannot overflow 64 bits. */
#define NARROW_DIGITS 18

static gsize
match_prefix (const char *at, const char *end, const char *prefix)
{
  gsize length = strlen (prefix);

  return (gsize) (end - at) >= length && memcmp (at, prefix, length) == 0 ? length : 0;
}

static MrCell
take_sign (MrCell cell, MrNumber *out)
{
  char last = cell.text[cell.length - 1];
  guint32 before = (guint32) match_prefix (cell.text, cell.text + cell.length, MINUS_SIGN);
  guint32 after = 0;

  if (*cell.text == '-' || *cell.text == '+')
    before = 1;
  else if (before == 0 && *cell.text == '(' && last == ')')
    before = after = 1;
  else if (before == 0 && last == '-')
    after = 1;

  out->negative = before + after > 0 && *cell.text != '+';
  if (after > 0 || *cell.text == '+')
    out->flags |= MR_NUMBER_CODE_LIKE;
  return (MrCell){ cell.text + before, cell.length - before - after };
}

/* Returns: the length of the thousands separator at @at, or 0. */
static gsize
match_group_mark (const char *at, const char *end, char mark)
{
  /* No-break space, narrow no-break space, thin space and the typographic apostrophe. */
  static const char *const wide[] = { "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99" };
  gsize length = 0;

  if (*at == (mark == '.' ? ',' : '.') || *at == ' ' || *at == '\'')
    return 1;
  for (gsize i = 0; i < G_N_ELEMENTS (wide) && length == 0 && (guchar) *at >= 0x80; i++)
    length = match_prefix (at, end, wide[i]);
  return length;
}

static inline const char *
take_digits (const char *at, const char *end, guint64 *sum)
{
  guint64 value = *sum;

  for (; at < end && (guchar) (*at - '0') <= 9; at++)
    value = value * 10 + (guchar) (*at - '0');
  *sum = value;
  return at;
}

/* Takes the groups after the first. The last has three digits; in India the others have two. */
static const char *
take_groups (const char *at, const char *end, char mark, guint64 *sum, MrNumber *out)
{
  const char *first = at;
  gsize length = match_group_mark (at, end, mark);
  gssize n_digits = 3;

  if (length == 0)
    return at;
  if (out->n_whole == 0 || out->n_whole > 3 || *out->body.text == '0')
    return NULL;

  while ((gsize) (end - at) > length && memcmp (at, first, length) == 0)
    {
      const char *group = at + length;

      at = take_digits (group, end, sum);
      n_digits = at - group;
      if (n_digits != 3 && (n_digits != 2 || *first != ','))
        return NULL;
      out->n_whole += (guint) n_digits;
    }
  if (*first == ' ')
    out->flags |= MR_NUMBER_CODE_LIKE;
  else if (*first == '.' || *first == ',')
    out->flags |= MR_NUMBER_GROUPED;
  return n_digits == 3 ? at : NULL;
}

static gboolean
parse_exponent (const char *at, const char *end, MrNumber *out)
{
  guint64 exponent = 0;

  if (*at != 'e' && *at != 'E')
    return FALSE;
  at += end - at > 1 && (at[1] == '-' || at[1] == '+') ? 2 : 1;
  out->flags |= MR_NUMBER_EXPONENT;
  return at < end && end - at <= 3 && take_digits (at, end, &exponent) == end;
}

static gboolean
parse_not_finite (MrNumber *out)
{
  static const char *const words[] = { "nan", "inf", "infinity" };

  out->flags = MR_NUMBER_NOT_FINITE;
  if (out->body.length < 3 || ((*out->body.text | 0x20) != 'n' && (*out->body.text | 0x20) != 'i'))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (out->body.length == strlen (words[i])
        && g_ascii_strncasecmp (out->body.text, words[i], out->body.length) == 0)
      return TRUE;
  return FALSE;
}

static MrInt128
sum_wide_digits (const char *at, const char *end)
{
  MrInt128 sum = 0;

  for (; at < end; at++)
    if (g_ascii_isdigit (*at))
      sum = sum * 10 + (*at - '0');
  return sum;
}

gboolean
mr_number_parse (MrCell cell, char mark, MrNumber *out)
{
  const char *at, *end;
  guint64 sum = 0;

  *out = (MrNumber){ 0 };
  out->body = cell = take_sign (cell, out);
  end = cell.text + cell.length;
  at = take_digits (cell.text, end, &sum);
  out->n_whole = (guint) (at - cell.text);
  if (out->n_whole == 0 && (at == end || *at != mark))
    return parse_not_finite (out);
  if (at < end && *at != mark && (at = take_groups (at, end, mark, &sum, out)) == NULL)
    return FALSE;

  if (*cell.text == '0' && out->n_whole > 1)
    out->flags |= MR_NUMBER_LEADING_ZERO;
  for (const char *zero = cell.text; out->n_whole > 0 && *zero == '0'; zero++)
    out->n_whole--;

  if (at < end && *at == mark)
    {
      const char *fraction = at + 1;

      at = take_digits (fraction, end, &sum);
      out->scale = (guint) (at - fraction);
      out->flags |= MR_NUMBER_FRACTION;
      if (out->scale == 0)
        return FALSE;
    }
  if (at < end && !parse_exponent (at, end, out))
    return FALSE;

  if (out->n_whole + out->scale <= NARROW_DIGITS)
    out->digits = sum;
  else if (out->n_whole + out->scale <= MR_DECIMAL_MAX_DIGITS)
    out->digits = sum_wide_digits (cell.text, at);
  if (out->negative)
    out->digits = -out->digits;
  return TRUE;
}

gboolean
mr_number_reads_two_ways (const MrNumber *self)
{
  return (self->flags & ~(guint) MR_NUMBER_CODE_LIKE) == MR_NUMBER_FRACTION && self->scale == 3
         && self->n_whole >= 1 && self->n_whole <= 3;
}

/* The general way: respell the number as SQL does, and let the type judge it. */
static gboolean
convert_respelled (const MrNumber *self, char mark, MrType type, MrValue *out_value, GError **error)
{
  char room[64];
  g_autofree char *large =
      self->body.length < sizeof room ? NULL : g_malloc (self->body.length + 1);
  char *plain = large != NULL ? large : room;
  gsize length = 0;
  MrScratch scratch;

  if (self->negative)
    plain[length++] = '-';
  for (const char *at = self->body.text; at < self->body.text + self->body.length; at++)
    if (*at == mark)
      plain[length++] = '.';
    else if (g_ascii_isalnum (*at) || *at == '-' || *at == '+')
      plain[length++] = *at;

  if (type.kind != MR_KIND_INTEGER)
    return mr_value_parse (type, plain, length, NULL, &scratch, out_value, error);
  if (mr_value_parse (mr_type_of (MR_KIND_DECIMAL), plain, length, NULL, &scratch, out_value, NULL))
    {
      MrValue exact = *out_value;

      return mr_value_fit (&exact, type, &scratch, out_value, error);
    }
  return mr_value_parse (type, plain, length, NULL, &scratch, out_value, error);
}

gboolean
mr_number_to_value (const MrNumber *self, char mark, MrType type, MrValue *out_value,
                    GError **error)
{
  gboolean plain = (self->flags & (MR_NUMBER_EXPONENT | MR_NUMBER_NOT_FINITE)) == 0;

  if (plain && type.kind == MR_KIND_INTEGER && self->scale == 0 && self->n_whole <= NARROW_DIGITS)
    *out_value = mr_value_integer ((gint64) self->digits);
  else if (plain && type.kind == MR_KIND_DECIMAL && type.scale >= (int) self->scale
           && (int) self->n_whole + type.scale <= type.precision)
    *out_value = mr_value_decimal ((MrDecimal){
        self->digits * mr_decimal_power (type.scale - (int) self->scale), type.scale });
  else
    return convert_respelled (self, mark, type, out_value, error);
  return TRUE;
}

static const char *const formats[2][2] = { { "1234.5", "1,234.5" }, { "1234,5", "1.234,5" } };

const char *
mr_number_format_get (char mark, gboolean grouped)
{
  return formats[mark == ','][grouped != FALSE];
}

char
mr_number_format_parse (const char *format, gboolean *out_grouped)
{
  *out_grouped = FALSE;
  for (int i = 0; i < 4; i++)
    if (g_strcmp0 (format, formats[i / 2][i % 2]) == 0)
      {
        *out_grouped = i % 2;
        return ".,"[i / 2];
      }
  return 0;
}
