/* Every value is counted in one bag, under its column's number. The ranges are known by the time
 * that the distinct values come out of it again, so the histograms need no second read. */
#include "run/inspect/mr-profile.h"

#include "base/mr-decimal.h"
#include "base/mr-row-bag.h"
#include "drivers/mr-location.h"
#include "model/mr-virtual.h"
#include "run/query/mr-query.h"

#include <math.h>

#define SECONDS_PER_DAY 86400.0

typedef struct
{
  double from, to; /* of the finite positions */
  MrBin parts[MR_PROFILE_BINS];
} Span;

typedef struct
{
  MrProfile *profile;
  Span *spans;
  MrRowBag *bag;
  GByteArray *record;
} Survey;

static void
bins_clear (MrBin *bins)
{
  for (guint i = 0; i < MR_PROFILE_BINS; i++)
    {
      g_clear_pointer (&bins[i].low, g_free);
      g_clear_pointer (&bins[i].high, g_free);
    }
}

void
mr_profile_free (MrProfile *self)
{
  for (guint i = 0; i < self->n_columns; i++)
    {
      g_free (self->columns[i].name);
      g_free (self->columns[i].min);
      g_free (self->columns[i].max);
      bins_clear (self->columns[i].bins);
    }
  g_free (self->columns);
  g_free (self);
}

static void
survey_clear (Survey *self)
{
  for (guint i = 0; i < self->profile->n_columns; i++)
    bins_clear (self->spans[i].parts);
  g_free (self->spans);
  mr_row_bag_free (self->bag);
  g_byte_array_unref (self->record);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Survey, survey_clear)

static int
two_digits (const char *text)
{
  return (text[0] - '0') * 10 + text[1] - '0';
}

static double
clock_seconds (const char *text)
{
  return two_digits (text) * 3600 + two_digits (text + 3) * 60 + two_digits (text + 6);
}

static double
date_seconds (const char *text)
{
  GDate date;

  g_date_clear (&date, 1);
  g_date_set_dmy (&date, (GDateDay) two_digits (text + 8), two_digits (text + 5),
                  (GDateYear) (two_digits (text) * 100 + two_digits (text + 2)));
  return g_date_get_julian (&date) * SECONDS_PER_DAY;
}

/* Where @value lies on a line, or NaN for the kinds that have none. */
static double
get_position (const MrValue *value)
{
  switch (value->kind)
    {
    case MR_KIND_INTEGER:
      return (double) value->integer;
    case MR_KIND_DECIMAL:
      return mr_decimal_to_double (mr_decimal_from_value (value));
    case MR_KIND_FLOAT:
      return value->real;
    case MR_KIND_DATE:
      return date_seconds (value->text);
    case MR_KIND_TIME:
      return clock_seconds (value->text);
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      return date_seconds (value->text) + clock_seconds (value->text + strlen ("2031-04-02 "));
    default:
      return NAN;
    }
}

/* Makes the range take @value in. Returns: whether it grew. */
static gboolean
stretch (MrValue **low, MrValue **high, const MrValue *value)
{
  gboolean lower = *low == NULL || mr_value_compare (value, *low) < 0;
  gboolean higher = *high == NULL || mr_value_compare (value, *high) > 0;

  if (lower)
    {
      g_free (*low);
      *low = mr_value_dup (value);
    }
  if (higher)
    {
      g_free (*high);
      *high = mr_value_dup (value);
    }
  return lower || higher;
}

/* Appends bytes that are the same for equal values. */
static void
encode (const MrValue *value, GByteArray *out)
{
  if (mr_kind_is_spelled (value->kind))
    g_byte_array_append (out, (const guint8 *) value->text, value->length);
  else if (value->kind == MR_KIND_DECIMAL)
    {
      MrDecimal normal = mr_decimal_normalize (mr_decimal_from_value (value));
      guint8 scale = (guint8) normal.scale;

      g_byte_array_append (out, (const guint8 *) &normal.digits, sizeof normal.digits);
      g_byte_array_append (out, &scale, 1);
    }
  else if (value->kind == MR_KIND_FLOAT)
    {
      double real = isnan (value->real) ? NAN : value->real + 0.0;

      g_byte_array_append (out, (const guint8 *) &real, sizeof real);
    }
  else
    g_byte_array_append (out, (const guint8 *) &value->integer, sizeof value->integer);
}

static MrValue
decode (MrType type, const guint8 *bytes, guint32 length)
{
  MrValue value = { .kind = type.kind };
  MrDecimal decimal, fitted;

  if (mr_kind_is_spelled (type.kind))
    return (MrValue){ .kind = type.kind, .length = length, .text = (const char *) bytes };
  if (type.kind != MR_KIND_DECIMAL)
    {
      memcpy (&value.integer, bytes, sizeof value.integer);
      return value;
    }
  memcpy (&decimal.digits, bytes, sizeof decimal.digits);
  decimal.scale = bytes[sizeof decimal.digits];
  return mr_value_decimal (mr_decimal_fit (decimal, type, &fitted) ? fitted : decimal);
}

static gboolean
count_value (Survey *self, guint32 index, const MrValue *value, GError **error)
{
  MrColumnProfile *column = &self->profile->columns[index];
  MrRecord *record;
  gsize length;

  if (value->kind == MR_KIND_NULL)
    {
      column->nulls++;
      return TRUE;
    }
  /* An infinity at one end hides the finite floats that come near it. */
  if (stretch (&column->min, &column->max, value) || value->kind == MR_KIND_FLOAT)
    {
      double position = get_position (value);

      if (isfinite (position))
        {
          self->spans[index].from = MIN (self->spans[index].from, position);
          self->spans[index].to = MAX (self->spans[index].to, position);
        }
    }

  g_byte_array_set_size (self->record, sizeof (MrRecord));
  g_byte_array_append (self->record, (const guint8 *) &index, sizeof index);
  encode (value, self->record);
  length = self->record->len - sizeof (MrRecord);
  g_byte_array_set_size (self->record, self->record->len + 7);
  record = (MrRecord *) self->record->data;
  record->count = 1;
  mr_record_seal (record, length, length);
  return mr_row_bag_add (self->bag, record, error);
}

static gboolean
count_rows (Survey *self, MrReader *reader, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);

  do
    {
      if (!reader->read (reader, batch, error))
        return FALSE;
      self->profile->rows += batch->n_rows;
      for (guint row = 0; row < batch->n_rows; row++)
        for (guint i = 0; i < batch->n_columns; i++)
          if (!count_value (self, i, &mr_batch_get_row (batch, row)[i], error))
            return FALSE;
    }
  while (batch->n_rows > 0);
  return TRUE;
}

static gboolean
outranks (const MrValue *value, gint64 count, const MrBin *bin)
{
  return count != bin->count ? count > bin->count : mr_value_compare (value, bin->low) < 0;
}

static void
rank_value (MrColumnProfile *column, const MrValue *value, gint64 count)
{
  guint place = column->n_bins;

  while (place > 0 && outranks (value, count, &column->bins[place - 1]))
    place--;
  if (place == MR_PROFILE_BINS)
    return;
  if (column->n_bins == MR_PROFILE_BINS)
    {
      column->n_bins--;
      g_free (column->bins[column->n_bins].low);
      g_free (column->bins[column->n_bins].high);
    }
  memmove (column->bins + place + 1, column->bins + place,
           (column->n_bins++ - place) * sizeof (MrBin));
  column->bins[place] = (MrBin){ mr_value_dup (value), mr_value_dup (value), count };
}

static void
place_value (Span *span, const MrValue *value, gint64 count)
{
  /* Halves, so that the width of the widest span is still finite. */
  double share = (get_position (value) / 2 - span->from / 2) / (span->to / 2 - span->from / 2);
  MrBin *bin = &span->parts[share <= 0  ? 0
                            : share < 1 ? (guint) (share * MR_PROFILE_BINS)
                                        : MR_PROFILE_BINS - 1];

  bin->count += count;
  stretch (&bin->low, &bin->high, value);
}

static int
compare_bins (const void *a, const void *b)
{
  return mr_value_compare (((const MrBin *) a)->low, ((const MrBin *) b)->low);
}

static void
choose_bins (MrColumnProfile *column, Span *span)
{
  column->ranged = column->distinct > MR_PROFILE_BINS && span->from < span->to;
  if (column->ranged)
    {
      bins_clear (column->bins);
      memcpy (column->bins, span->parts, sizeof span->parts);
      memset (span->parts, 0, sizeof span->parts);
    }
  else if (column->distinct <= MR_PROFILE_BINS)
    qsort (column->bins, column->n_bins, sizeof (MrBin), compare_bins);
}

static gboolean
make_histograms (Survey *self, GError **error)
{
  for (;;)
    {
      const MrRecord *record;
      MrColumnProfile *column;
      guint32 index;
      MrValue value;

      if (!mr_row_bag_next (self->bag, &record, error))
        return FALSE;
      if (record == NULL)
        break;
      memcpy (&index, record->bytes, sizeof index);
      column = &self->profile->columns[index];
      value =
          decode (column->type, record->bytes + sizeof index, record->key_length - sizeof index);
      column->distinct++;
      rank_value (column, &value, record->count);
      if (self->spans[index].from < self->spans[index].to)
        place_value (&self->spans[index], &value, record->count);
    }
  for (guint i = 0; i < self->profile->n_columns; i++)
    choose_bins (&self->profile->columns[i], &self->spans[i]);
  return TRUE;
}

static gboolean
read_datastore (Survey *self, const MrProject *project, const MrDatastore *datastore,
                const char *context, GCancellable *cancellable, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  g_autoptr (MrLocation) location = NULL;
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  g_autoptr (MrSession) session = NULL;
  g_autoptr (MrReader) reader = NULL;

  if (mr_project_get_virtual (project, datastore->object.name) != NULL)
    {
      reader = mr_query_read_datastore (project, datastore, &(MrRunOptions){ .context = context },
                                        cancellable, error);
      return reader != NULL && count_rows (self, reader, error);
    }
  if ((location = mr_location_new (project, connection, context, error)) == NULL
      || (session = location->driver->open (location, MR_ACCESS_READ, cancellable, error)) == NULL)
    return FALSE;
  g_ptr_array_add (tables, (gpointer) datastore);
  if (session->driver->snapshot != NULL && !session->driver->snapshot (session, tables, error))
    return FALSE;
  reader = session->driver->read (session, datastore, datastore->columns, error);
  return reader != NULL && count_rows (self, reader, error);
}

MrProfile *
mr_profile_new (const MrProject *project, const MrDatastore *datastore, const char *context,
                GCancellable *cancellable, GError **error)
{
  guint width = datastore->columns->len;
  g_autoptr (MrProfile) profile = g_new0 (MrProfile, 1);
  g_auto (Survey) survey = { profile, g_new0 (Span, width),
                             mr_row_bag_new (MR_ROW_BAG_BUDGET, cancellable), g_byte_array_new () };

  profile->n_columns = width;
  profile->columns = g_new0 (MrColumnProfile, width);
  for (guint i = 0; i < width; i++)
    {
      const MrColumn *column = datastore->columns->pdata[i];

      profile->columns[i] = (MrColumnProfile){ g_strdup (column->name), column->type };
      survey.spans[i] = (Span){ INFINITY, -INFINITY };
    }
  if (!read_datastore (&survey, project, datastore, context, cancellable, error)
      || !make_histograms (&survey, error))
    return NULL;
  return g_steal_pointer (&profile);
}

char *
mr_profile_describe_range (const MrValue *low, const MrValue *high)
{
  g_autofree char *from = low != NULL ? mr_value_describe (low) : g_strdup ("");
  g_autofree char *to = NULL;

  if (low == NULL || mr_value_compare (low, high) == 0)
    return g_steal_pointer (&from);
  to = mr_value_describe (high);
  return g_strdup_printf (_ ("%s to %s"), from, to);
}
