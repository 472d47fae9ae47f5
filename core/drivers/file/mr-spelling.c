#include "drivers/file/mr-spelling.h"

#include "drivers/file/mr-date-spelling.h"
#include "drivers/file/mr-number-spelling.h"

void
mr_spelling_init (MrSpelling *self, const MrColumn *column, const MrFileOptions *options,
                  char separator, GTimeZone *zone)
{
  gboolean grouped = TRUE;
  char mark = options->decimal;

  if (mark == 0)
    mark = mr_number_format_parse (column->format, &grouped);

  *self = (MrSpelling){
    .column = column,
    .options = options,
    .zone = zone,
    .untyped = !column->declared && g_strcmp0 (column->format, MR_FORMAT_EMPTY) == 0,
    .mark = mark != 0 ? mark : '.',
    /* Semicolons are the sign of a country where the point stands between thousands. */
    .mark_known = mark != 0 || separator != ';'
                  || mr_properties_get_boolean (options->datastore->object.properties, "generated"),
    .refused = grouped ? 0 : MR_NUMBER_GROUPED,
    .order = options->date_order != MR_DATE_ORDER_UNKNOWN
                 ? options->date_order
                 : mr_date_format_get_order (column->format),
  };
  if (!column->declared)
    self->refused |= MR_NUMBER_LEADING_ZERO;
  /* A spreadsheet shows a long code as 1.23457E+11, and saves it with the digits lost. */
  if (!column->declared && column->type.kind == MR_KIND_INTEGER)
    self->refused |= MR_NUMBER_CODE_LIKE | MR_NUMBER_EXPONENT;
}

char *
mr_spelling_dup_doubt (const MrFileOptions *options, gboolean is_number, const char *value)
{
  g_autofree char *name = mr_file_options_dup_shell_name (options);

  if (is_number)
    return g_strdup_printf (_ ("%s is ambiguous: the mark may start a fraction or stand between "
                               "thousands. Run “millrace set %s decimal comma” or “millrace set %s "
                               "decimal point”."),
                            value, name, name);
  return g_strdup_printf (_ ("%s is ambiguous: nothing shows the order of day, month and year. Run "
                             "“millrace set %s date-order dmy”, or the same with mdy or ymd."),
                          value, name);
}

static gboolean
fail_doubt (const MrSpelling *self, MrCell cell, gboolean is_number, GError **error)
{
  g_autofree char *value = mr_cell_describe (cell);
  g_autofree char *doubt = mr_spelling_dup_doubt (self->options, is_number, value);

  return mr_fail (error, MR_ERROR_MISFIT, "%s", doubt);
}

static gboolean
fail_misfit (const MrSpelling *self, MrCell cell, GError **error)
{
  g_autofree char *value = mr_cell_describe (cell);
  g_autofree char *type = mr_type_to_string (self->column->type);
  g_autofree char *reverse = mr_file_options_dup_reverse_command (self->options);
  g_autofree char *form = self->column->format != NULL
                              ? g_strdup_printf ("%s (%s)", type, self->column->format)
                              : g_strdup (type);

  if (self->untyped)
    return mr_fail (
        error, MR_ERROR_MISFIT,
        _ ("%s is the first value in a column that was empty. Run “%s” to give it a type."), value,
        reverse);
  if (self->column->declared)
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("%s does not fit the declared type %s. Mend the value, or declare another "
                       "type."),
                    value, form);
  return mr_fail (error, MR_ERROR_MISFIT,
                  _ ("%s does not fit the type %s. Mend the value, or run “%s” to take the types "
                     "from the file as it is now."),
                  value, form, reverse);
}

static gboolean
read_null (const MrSpelling *self, MrValue *out_value, GError **error)
{
  g_autofree char *reverse = NULL;

  *out_value = (MrValue){ .kind = MR_KIND_NULL };
  if (!self->column->required)
    return TRUE;
  if (self->column->required_declared)
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("the value is missing (NULL), but the column is required. Fill it in, or "
                       "unset the column’s property “required”."));
  reverse = mr_file_options_dup_reverse_command (self->options);
  return mr_fail (error, MR_ERROR_MISFIT,
                  _ ("the value is missing (NULL), but the column is required. Fill it in, or run "
                     "“%s”."),
                  reverse);
}

/* Most numbers are a few plain digits. */
static inline gboolean
read_plain_integer (MrCell cell, MrValue *out_value)
{
  gint64 sum = 0;

  if (cell.length > 18 || (*cell.text == '0' && cell.length > 1))
    return FALSE;
  for (guint32 i = 0; i < cell.length; i++)
    {
      guchar digit = (guchar) (cell.text[i] - '0');

      if (digit > 9)
        return FALSE;
      sum = sum * 10 + digit;
    }
  *out_value = mr_value_integer (sum);
  return TRUE;
}

static gboolean
read_number (const MrSpelling *self, MrCell cell, MrValue *out_value, GError **error)
{
  const MrColumn *column = self->column;
  MrNumber number;

  if (cell.typed)
    return (mr_number_parse (cell, '.', &number) && (number.flags & self->refused) == 0
            && mr_number_to_value (&number, '.', column->type, out_value, NULL))
           || fail_misfit (self, cell, error);
  if (!mr_number_parse (cell, self->mark, &number) || (number.flags & self->refused) != 0)
    {
      if (self->options->decimal == 0
          && mr_number_parse (cell, self->mark == '.' ? ',' : '.', &number)
          && mr_number_reads_two_ways (&number))
        return fail_doubt (self, cell, TRUE, error);
      return fail_misfit (self, cell, error);
    }
  if (!self->mark_known && mr_number_reads_two_ways (&number))
    return fail_doubt (self, cell, TRUE, error);
  return mr_number_to_value (&number, self->mark, column->type, out_value, NULL)
         || fail_misfit (self, cell, error);
}

static gboolean
read_as_sql (const MrSpelling *self, MrCell cell, MrScratch *scratch, MrValue *out_value,
             GError **error)
{
  return mr_value_parse (self->column->type, cell.text, cell.length, self->zone, scratch, out_value,
                         NULL)
         || fail_misfit (self, cell, error);
}

static inline gboolean
is_pair_below (const char *text, int limit)
{
  return g_ascii_isdigit (text[0]) && g_ascii_isdigit (text[1])
         && (text[0] - '0') * 10 + (text[1] - '0') < limit;
}

/* Most dates and timestamps are already spelled as a value holds them. */
static inline gboolean
is_canonical (MrCell cell, MrKind kind)
{
  const char *text = cell.text;

  if (kind == MR_KIND_DATE)
    return mr_date_is_canonical (text, cell.length);
  return kind == MR_KIND_TIMESTAMP && cell.length == strlen ("2031-04-02 08:00:00")
         && mr_date_is_canonical (text, 10) && text[10] == ' ' && is_pair_below (text + 11, 24)
         && text[13] == ':' && is_pair_below (text + 14, 60) && text[16] == ':'
         && is_pair_below (text + 17, 60);
}

static gboolean
read_moment (const MrSpelling *self, MrCell cell, MrScratch *scratch, MrValue *out_value,
             GError **error)
{
  MrKind kind = self->column->type.kind;
  MrMoment moment;

  if (is_canonical (cell, kind))
    {
      *out_value = (MrValue){ .kind = kind, .length = cell.length, .text = cell.text };
      return TRUE;
    }
  if (!mr_moment_parse (cell, &moment))
    return read_as_sql (self, cell, scratch, out_value, error);
  if (mr_moment_to_value (&moment, self->order, kind, self->zone, scratch, out_value))
    return TRUE;
  if (self->order == MR_DATE_ORDER_UNKNOWN && mr_moment_reads_two_ways (&moment))
    return fail_doubt (self, cell, FALSE, error);
  return fail_misfit (self, cell, error);
}

gboolean
mr_spelling_read (const MrSpelling *self, const MrCell *cell, MrScratch *scratch,
                  MrValue *out_value, GError **error)
{
  MrType type = self->column->type;
  MrCell trimmed;

  if (mr_cell_is_null (cell, self->options))
    return read_null (self, out_value, error);
  if (type.kind == MR_KIND_TEXT)
    {
      /* Inference takes a row of blanks for padding, so that it would never settle the type. */
      if (self->untyped && mr_cell_trim (*cell).length > 0)
        return fail_misfit (self, *cell, error);
      *out_value = (MrValue){ .kind = MR_KIND_TEXT, .length = cell->length, .text = cell->text };
      return type.length == 0 || read_as_sql (self, *cell, scratch, out_value, error);
    }

  trimmed = mr_cell_trim (*cell);
  if (mr_cell_is_missing (trimmed, self->options))
    return read_null (self, out_value, error);

  switch (type.kind)
    {
    case MR_KIND_INTEGER:
      return read_plain_integer (trimmed, out_value)
             || read_number (self, trimmed, out_value, error);
    case MR_KIND_DECIMAL:
    case MR_KIND_FLOAT:
      return read_number (self, trimmed, out_value, error);
    case MR_KIND_DATE:
    case MR_KIND_TIME:
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      return read_moment (self, trimmed, scratch, out_value, error);
    default:
      return read_as_sql (self, type.kind == MR_KIND_JSON ? *cell : trimmed, scratch, out_value,
                          error);
    }
}
