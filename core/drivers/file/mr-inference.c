#include "drivers/file/mr-inference.h"

#include "base/mr-names.h"
#include "drivers/file/mr-date-spelling.h"
#include "drivers/file/mr-number-spelling.h"
#include "drivers/file/mr-spelling.h"

/* The most digits that a program prints for a double. */
#define FLOAT_DIGITS 17

/* What the cells of a column are, without regard to the type that it has. */
typedef struct
{
  MrType type;
  char *format;
  const MrExample *doubt; /* (nullable): a value that reads two ways, for which it is text */
  gboolean doubt_is_number;
} Verdict;

static void
verdict_clear (Verdict *self)
{
  g_free (self->format);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Verdict, verdict_clear)

static gboolean
is_all (const MrTally *tally, MrCellClass class)
{
  return tally->counts[class] > 0 && tally->counts[class] == mr_tally_count_values (tally);
}

/* Returns: the only order in which every date exists. A year of two digits is no evidence: part
 * numbers and bank codes look the same. */
static MrDateOrder
find_proven_order (const MrTally *tally)
{
  gboolean dmy = (tally->failed_orders & 1U << MR_DATE_ORDER_DMY) == 0;
  gboolean mdy = (tally->failed_orders & 1U << MR_DATE_ORDER_MDY) == 0;

  if (tally->short_year || dmy == mdy)
    return MR_DATE_ORDER_UNKNOWN;
  return dmy ? MR_DATE_ORDER_DMY : MR_DATE_ORDER_MDY;
}

static gboolean
proves_mark (const MrNumberTally *with, const MrNumberTally *other)
{
  return !with->failed && other->failed && (with->flags & MR_NUMBER_FRACTION) != 0
         && (with->flags & MR_NUMBER_LEADING_ZERO) == 0;
}

void
mr_conventions_init (MrConventions *self, const MrTally *tallies, guint n_tallies,
                     const MrFileOptions *options)
{
  *self = (MrConventions){ .options = options };
  for (const MrTally *tally = tallies; tally < tallies + n_tallies; tally++)
    if (is_all (tally, MR_CELL_NUMBER))
      {
        self->points |= proves_mark (&tally->point, &tally->comma);
        self->commas |= proves_mark (&tally->comma, &tally->point);
      }
    else if (is_all (tally, MR_CELL_DATE) && find_proven_order (tally) != MR_DATE_ORDER_UNKNOWN)
      self->orders |= 1U << find_proven_order (tally);
}

/* For a column in which every mark has three digits after it. Other columns can confirm a mark, but
 * they turn a fraction into thousands only where the separator suggests it too. Returns: 0 if
 * nothing settles it. */
static char
settle_mark (const MrTally *tally, const MrConventions *conventions, const char *old_format)
{
  gboolean has_commas = (tally->point.flags & MR_NUMBER_GROUPED) != 0;
  gboolean has_points = (tally->comma.flags & MR_NUMBER_GROUPED) != 0;
  gboolean was_grouped;
  char old_mark = mr_number_format_parse (old_format, &was_grouped);

  if (conventions->points && !conventions->commas && (!has_commas || !tally->in_semicolons))
    return '.';
  if (conventions->commas && !conventions->points && (!has_points || tally->in_semicolons))
    return ',';
  if (old_mark != 0 && (was_grouped || !(old_mark == '.' ? has_commas : has_points)))
    return old_mark;
  return has_commas || tally->in_semicolons || conventions->commas ? 0 : '.';
}

static MrType
decimal_for (guint n_whole, guint scale)
{
  if (n_whole + scale > MR_DECIMAL_MAX_DIGITS)
    return mr_type_of (MR_KIND_TEXT);
  return mr_type_decimal (n_whole + scale <= MR_DECIMAL_NARROW_DIGITS ? MR_DECIMAL_NARROW_DIGITS
                                                                      : MR_DECIMAL_MAX_DIGITS,
                          (int) scale);
}

static MrType
type_of_numbers (const MrNumberTally *numbers)
{
  if (numbers->failed || !numbers->has_finite || (numbers->flags & MR_NUMBER_LEADING_ZERO) != 0)
    return mr_type_of (MR_KIND_TEXT);
  if ((numbers->flags & (MR_NUMBER_EXPONENT | MR_NUMBER_NOT_FINITE)) != 0)
    return mr_type_of (numbers->n_digits <= FLOAT_DIGITS ? MR_KIND_FLOAT : MR_KIND_TEXT);
  if ((numbers->flags & MR_NUMBER_FRACTION) != 0)
    return decimal_for (numbers->n_whole, numbers->scale);
  if (numbers->beyond_integer || (numbers->flags & MR_NUMBER_CODE_LIKE) != 0)
    return mr_type_of (MR_KIND_TEXT);
  return mr_type_of (MR_KIND_INTEGER);
}

/* Returns: the decimal mark, or 0 if there is doubt. */
static char
choose_mark (const MrTally *tally, const MrConventions *conventions, const char *old_format)
{
  if (conventions->options->decimal != 0)
    return conventions->options->decimal;
  if (tally->marked.value == NULL || tally->comma.failed)
    return '.';
  if (!tally->point.failed)
    return settle_mark (tally, conventions, old_format);
  /* 192.168.100.200 is no number, nor is the list 1,2 in a file with decimal points. */
  if ((tally->comma.flags & MR_NUMBER_FRACTION) == 0)
    return conventions->commas || g_strcmp0 (old_format, mr_number_format_get (',', TRUE)) == 0
               ? ','
               : 0;
  return conventions->points && !tally->in_semicolons ? 0 : ',';
}

static void
judge_numbers (Verdict *self, const MrTally *tally, const MrConventions *conventions,
               const char *old_format)
{
  char mark = choose_mark (tally, conventions, old_format);
  const MrNumberTally *numbers = mark == ',' ? &tally->comma : &tally->point;
  gboolean grouped = (numbers->flags & MR_NUMBER_GROUPED) != 0;

  if (mark == 0 || (tally->point.failed && tally->comma.failed))
    {
      self->doubt = conventions->options->decimal == 0 ? &tally->marked : NULL;
      self->doubt_is_number = TRUE;
      return;
    }
  self->type = type_of_numbers (numbers);
  if (tally->marked.value != NULL && !numbers->failed
      && (mark == ',' || grouped || tally->in_semicolons))
    self->format = g_strdup (mr_number_format_get (mark, grouped));
}

static MrDateOrder
choose_order (const MrTally *tally, const MrConventions *conventions, const char *old_format)
{
  if (conventions->options->date_order != MR_DATE_ORDER_UNKNOWN)
    return conventions->options->date_order;
  if (find_proven_order (tally) != MR_DATE_ORDER_UNKNOWN)
    return find_proven_order (tally);
  for (MrDateOrder order = MR_DATE_ORDER_DMY; order <= MR_DATE_ORDER_MDY; order++)
    if (conventions->orders == 1U << order)
      return order;
  return mr_date_format_get_order (old_format);
}

static void
judge_dates (Verdict *self, const MrTally *tally, const MrConventions *conventions,
             const char *old_format)
{
  MrDateOrder order = choose_order (tally, conventions, old_format);

  if (order == MR_DATE_ORDER_UNKNOWN && tally->open_date.value != NULL)
    self->doubt = &tally->open_date;
  if (self->doubt != NULL || (tally->failed_orders & 1U << order) != 0)
    return;

  /* Where only some values have an offset, the zone of the others would be a guess. */
  if (tally->date_kinds == 1U << MR_KIND_TIMESTAMPTZ)
    self->type = mr_type_of (MR_KIND_TIMESTAMPTZ);
  else if (tally->date_kinds == 1U << MR_KIND_DATE)
    self->type = mr_type_of (MR_KIND_DATE);
  else if ((tally->date_kinds & 1U << MR_KIND_TIMESTAMPTZ) == 0)
    self->type = mr_type_of (MR_KIND_TIMESTAMP);
  if (tally->date_separator != 0 && order != MR_DATE_ORDER_UNKNOWN)
    self->format = mr_date_format_new (order, tally->date_separator, tally->short_year);
}

static Verdict
judge (const MrTally *tally, const MrConventions *conventions, const char *old_format)
{
  Verdict verdict = { mr_type_of (MR_KIND_TEXT) };

  if (is_all (tally, MR_CELL_NUMBER))
    judge_numbers (&verdict, tally, conventions, old_format);
  else if (is_all (tally, MR_CELL_DATE))
    judge_dates (&verdict, tally, conventions, old_format);
  else if (is_all (tally, MR_CELL_TIME))
    verdict.type = mr_type_of (MR_KIND_TIME);
  else if (is_all (tally, MR_CELL_BOOLEAN))
    verdict.type = mr_type_of (MR_KIND_BOOLEAN);
  else if (is_all (tally, MR_CELL_UUID))
    verdict.type = mr_type_of (MR_KIND_UUID);
  else if (mr_tally_count_values (tally) + tally->n_blank == 0)
    verdict.format = g_strdup (MR_FORMAT_EMPTY);
  return verdict;
}

static gboolean
has_nulls (const MrTally *tally, MrType type)
{
  return tally->n_null > 0 || (type.kind != MR_KIND_TEXT && tally->n_blank > 0);
}

static char *
dup_warning (const MrColumn *column, const MrExample *example, const char *cause,
             const MrFileOptions *options)
{
  g_autofree char *reverse = mr_file_options_dup_reverse_command (options);

  if (column->declared)
    return g_strdup_printf (_ ("File “%s”, line %lld: in column “%s”, %s"), example->path,
                            (long long) example->line, column->name, cause);
  return g_strdup_printf (
      _ ("File “%s”, line %lld: in column “%s”, %s The column is text until you "
         "then run “%s”."),
      example->path, (long long) example->line, column->name, cause, reverse);
}

/* Returns: (nullable): the first cell that is not of the type that most have. */
static const MrExample *
find_odd_cell (const MrTally *tally)
{
  const MrExample *odd = NULL;
  MrCellClass usual = 0;

  while (usual < MR_CELL_TEXT && tally->counts[usual] * 2 <= mr_tally_count_values (tally))
    usual++;
  if (usual == MR_CELL_TEXT
      || (usual == MR_CELL_NUMBER && (tally->point.flags & MR_NUMBER_LEADING_ZERO) != 0))
    return NULL;

  for (MrCellClass class = 0; class < MR_N_CELL_CLASSES; class ++)
    if (class != usual && tally->counts[class] > 0
        && (odd == NULL || tally->firsts[class].line < odd->line))
      odd = &tally->firsts[class];
  return odd;
}

static char *
explain (const MrColumn *column, const MrTally *tally, const Verdict *verdict,
         const MrFileOptions *options)
{
  const MrExample *example = verdict->doubt != NULL ? verdict->doubt : find_odd_cell (tally);
  g_autofree char *name = mr_file_options_dup_shell_name (options);
  g_autofree char *cause = NULL;

  if (example == NULL || (column->declared && column->type.kind == MR_KIND_TEXT))
    return NULL;
  if (verdict->doubt != NULL)
    cause = mr_spelling_dup_doubt (options, verdict->doubt_is_number, example->value);
  else
    cause =
        g_strdup_printf (_ ("%s is not of the type that most values have. Mend it; or, if it "
                            "stands for a missing value, name it with “millrace set %s null %s”."),
                         example->value, name, example->value);
  return dup_warning (column, example, cause, options);
}

char *
mr_column_infer (MrColumn *column, const MrTally *tally, const MrConventions *conventions)
{
  g_auto (Verdict) verdict = judge (tally, conventions, column->format);
  gboolean empty = g_strcmp0 (verdict.format, MR_FORMAT_EMPTY) == 0;

  if (!column->declared)
    column->type = verdict.type;
  if (column->type.kind == MR_KIND_TEXT)
    mr_set_string (&column->format, empty && !column->declared ? MR_FORMAT_EMPTY : NULL);
  else if (!empty)
    mr_set_string (&column->format, verdict.format);
  column->required = !empty && !has_nulls (tally, column->type);
  return explain (column, tally, &verdict, conventions->options);
}

static MrType
widen_number (MrType old, MrType seen, const MrTally *tally, const char *format)
{
  gboolean grouped;
  const MrNumberTally *numbers =
      mr_number_format_parse (format, &grouped) == ',' ? &tally->comma : &tally->point;
  gboolean all_digits = is_all (tally, MR_CELL_NUMBER) && !tally->not_digits;
  MrType wide;

  if (all_digits && (numbers->flags & MR_NUMBER_LEADING_ZERO) != 0)
    return old.kind == MR_KIND_INTEGER ? mr_type_of (MR_KIND_TEXT) : old;
  if (seen.kind != MR_KIND_DECIMAL && !(all_digits && numbers->beyond_integer)
      && !(seen.kind == MR_KIND_INTEGER && old.kind == MR_KIND_DECIMAL))
    return old;
  if (old.kind == MR_KIND_DECIMAL && old.precision == 0)
    return old;

  wide = decimal_for (numbers->n_whole, MAX (numbers->scale, (guint) old.scale));
  wide.precision = MAX (wide.precision, old.precision);
  return wide.kind == MR_KIND_DECIMAL ? wide : old;
}

static MrType
widen_type (const MrColumn *column, const Verdict *verdict, const MrTally *tally)
{
  MrKind kind = column->type.kind;

  if (column->declared)
    return column->type;
  if (kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL)
    return widen_number (column->type, verdict->type, tally, verdict->format);
  if (kind == MR_KIND_DATE && verdict->type.kind == MR_KIND_TIMESTAMP)
    return verdict->type;
  return column->type;
}

static gboolean
is_dated (MrKind kind)
{
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

static const char *
widen_format (const MrColumn *column, MrType type, const Verdict *verdict, const MrTally *tally)
{
  if (type.kind == MR_KIND_TEXT)
    return NULL;
  if (mr_kind_is_number (type.kind) && mr_kind_is_number (verdict->type.kind)
      && tally->marked.value != NULL)
    return verdict->format;
  if (is_dated (type.kind) && is_dated (verdict->type.kind) && verdict->format != NULL)
    return verdict->format;
  return column->format;
}

gboolean
mr_column_widen (MrColumn *column, const MrTally *tally, const MrConventions *conventions)
{
  g_auto (Verdict) verdict = judge (tally, conventions, column->format);
  gboolean untyped = !column->declared && g_strcmp0 (column->format, MR_FORMAT_EMPTY) == 0;
  MrType type = untyped ? verdict.type : widen_type (column, &verdict, tally);
  const char *format = untyped ? verdict.format : widen_format (column, type, &verdict, tally);
  gboolean required = column->required && (column->required_declared || !has_nulls (tally, type));
  gboolean changed = !mr_type_equal (type, column->type) || required != column->required
                     || g_strcmp0 (format, column->format) != 0;

  column->type = type;
  column->required = required;
  mr_set_string (&column->format, format);
  return changed;
}
