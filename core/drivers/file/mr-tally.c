#include "drivers/file/mr-tally.h"

#include "drivers/file/mr-date-spelling.h"
#include "drivers/file/mr-number-spelling.h"

#define MARKS (MR_NUMBER_FRACTION | MR_NUMBER_GROUPED)

static inline void
example_offer (MrExample *self, MrCell cell, const MrSheet *sheet)
{
  if (G_UNLIKELY (self->value == NULL))
    *self = (MrExample){ mr_cell_describe (cell), g_strdup (sheet->path), sheet->line };
}

static void
example_clear (MrExample *self)
{
  g_clear_pointer (&self->value, g_free);
  g_clear_pointer (&self->path, g_free);
}

static inline void
number_tally_add (MrNumberTally *self, const MrNumber *number)
{
  guint n_digits = number->n_whole + number->scale;

  self->flags |= number->flags;
  self->n_whole = MAX (self->n_whole, number->n_whole);
  self->scale = MAX (self->scale, number->scale);
  /* The zeros of 0.000012 are not significant. */
  if (number->n_whole == 0 && n_digits > self->n_digits && n_digits <= MR_DECIMAL_MAX_DIGITS)
    n_digits = (guint) mr_decimal_count_digits ((MrDecimal){ number->digits });
  self->n_digits = MAX (self->n_digits, n_digits);
  self->beyond_integer |=
      n_digits > MR_DECIMAL_MAX_DIGITS || number->digits != (gint64) number->digits;
  self->has_finite |= (number->flags & MR_NUMBER_NOT_FINITE) == 0;
}

/* Codes such as 12e999 only look like numbers. */
static gboolean
parse_number (MrCell cell, char mark, MrNumber *out)
{
  MrValue value;

  return mr_number_parse (cell, mark, out)
         && ((out->flags & MR_NUMBER_EXPONENT) == 0
             || mr_number_to_value (out, mark, mr_type_of (MR_KIND_FLOAT), &value, NULL));
}

static gboolean
add_number (MrTally *self, MrCell cell, const MrSheet *sheet)
{
  MrNumber point, comma;
  gboolean as_point = parse_number (cell, '.', &point);
  gboolean as_comma;

  if (as_point && (cell.typed || (point.flags & MARKS) == 0))
    {
      number_tally_add (&self->point, &point);
      number_tally_add (&self->comma, &point);
      self->not_digits |= point.negative || (point.flags & ~(guint) MR_NUMBER_LEADING_ZERO) != 0;
      return TRUE;
    }

  as_comma = !(as_point && self->comma.failed) && parse_number (cell, ',', &comma);
  if (!as_point && !as_comma)
    return FALSE;
  if (as_point)
    number_tally_add (&self->point, &point);
  if (as_comma)
    number_tally_add (&self->comma, &comma);
  self->point.failed |= !as_point;
  self->comma.failed |= !as_comma;
  self->not_digits = TRUE;
  self->in_semicolons |= sheet->separator == ';';
  example_offer (&self->marked, cell, sheet);
  return TRUE;
}

static gboolean
add_date (MrTally *self, const MrMoment *moment, MrCell cell, const MrSheet *sheet)
{
  guint failed = 0;
  MrCivil date;

  if (moment->order != MR_DATE_ORDER_UNKNOWN)
    {
      if (!mr_moment_get_date (moment, moment->order, &date) && !cell.typed)
        return FALSE;
      self->date_kinds |= 1U << moment->kind;
      return TRUE;
    }

  for (MrDateOrder order = MR_DATE_ORDER_DMY; order <= MR_DATE_ORDER_YMD; order++)
    if (!mr_moment_get_date (moment, order, &date))
      failed |= 1U << order;
  if (failed == (1U << MR_DATE_ORDER_DMY | 1U << MR_DATE_ORDER_MDY | 1U << MR_DATE_ORDER_YMD))
    return FALSE;

  self->date_kinds |= 1U << moment->kind;
  self->failed_orders |= failed;
  self->short_year |= moment->short_year;
  if (self->date_separator == 0)
    self->date_separator = moment->separator;
  if (self->open_date.value == NULL && mr_moment_reads_two_ways (moment))
    example_offer (&self->open_date, cell, sheet);
  return TRUE;
}

static gboolean
is_boolean (MrCell cell)
{
  return (cell.length == 4 && (*cell.text | 0x20) == 't'
          && g_ascii_strncasecmp (cell.text, "true", 4) == 0)
         || (cell.length == 5 && (*cell.text | 0x20) == 'f'
             && g_ascii_strncasecmp (cell.text, "false", 5) == 0);
}

static gboolean
is_uuid (MrCell cell)
{
  if (cell.length != 36)
    return FALSE;
  for (guint i = 0; i < cell.length; i++)
    if (i == 8 || i == 13 || i == 18 || i == 23 ? cell.text[i] != '-'
                                                : !g_ascii_isxdigit (cell.text[i]))
      return FALSE;
  return TRUE;
}

static MrCellClass
classify (MrTally *self, MrCell cell, const MrSheet *sheet)
{
  MrMoment moment;

  if (self->counts[MR_CELL_DATE] == 0 && add_number (self, cell, sheet))
    return MR_CELL_NUMBER;
  if (mr_moment_parse (cell, &moment))
    {
      if (moment.kind == MR_KIND_TIME)
        return MR_CELL_TIME;
      return add_date (self, &moment, cell, sheet) ? MR_CELL_DATE : MR_CELL_TEXT;
    }
  if (is_boolean (cell))
    return MR_CELL_BOOLEAN;
  return is_uuid (cell) ? MR_CELL_UUID : MR_CELL_TEXT;
}

void
mr_tally_add (MrTally *self, const MrCell *cell, const MrSheet *sheet, const MrFileOptions *options)
{
  MrCell trimmed = mr_cell_trim (*cell);
  MrCellClass class;

  if (mr_cell_is_null (cell, options))
    self->n_null++;
  else if (mr_cell_is_missing (trimmed, options))
    self->n_blank++;
  else
    {
      /* So much text is no slip, and nothing that follows can change the column's type. */
      gboolean settled = self->counts[MR_CELL_TEXT] > 1000
                         && self->counts[MR_CELL_NUMBER] + self->counts[MR_CELL_DATE] < 100;

      class = settled ? MR_CELL_TEXT : classify (self, trimmed, sheet);
      self->counts[class]++;
      example_offer (&self->firsts[class], trimmed, sheet);
    }
}

gint64
mr_tally_count_values (const MrTally *self)
{
  gint64 sum = 0;

  for (guint i = 0; i < MR_N_CELL_CLASSES; i++)
    sum += self->counts[i];
  return sum;
}

void
mr_tally_clear (MrTally *self)
{
  for (guint i = 0; i < MR_N_CELL_CLASSES; i++)
    example_clear (&self->firsts[i]);
  example_clear (&self->marked);
  example_clear (&self->open_date);
}
