#include "run/mr-row-diff.h"

#include "base/mr-row-bag.h"

#include <math.h>

/* A row's key holds each value's kind and then its bytes, in a form that equal values share. After
 * the key comes one byte a column for what that form drops: a decimal's scale, a zero's sign. */
#define MAX_FIXED_BYTES (3 + sizeof (MrInt128))

typedef struct
{
  MrReader *reader; /* NULL after its end */
  MrBatch *batch;
  guint next;
  int sign;
  MrRecord *record; /* the current row, if @encoded */
  gsize room;
  gboolean encoded;
} Side;

typedef struct
{
  MrReader reader;
  GCancellable *cancellable;
  guint width; /* the inputs' columns */
  Side new_side, old_side;
  MrRowBag *bag;
} RowDiff;

static inline gboolean
values_equal (const MrValue *a, const MrValue *b)
{
  if (a->kind != b->kind)
    return FALSE;
  if (mr_kind_is_spelled (a->kind))
    return a->length == b->length && (a->length == 0 || memcmp (a->text, b->text, a->length) == 0);

  switch (a->kind)
    {
    case MR_KIND_NULL:
      return TRUE;
    case MR_KIND_DECIMAL:
      return a->scale == b->scale ? a->digits == b->digits : mr_value_compare (a, b) == 0;
    case MR_KIND_FLOAT:
      return a->real == b->real || (isnan (a->real) && isnan (b->real));
    default:
      return a->integer == b->integer;
    }
}

static inline gboolean
rows_equal (const MrValue *a, const MrValue *b, guint width)
{
  for (guint i = 0; i < width; i++)
    if (!values_equal (&a[i], &b[i]))
      return FALSE;
  return TRUE;
}

static guint8 *
encode_decimal (const MrValue *value, guint8 *out)
{
  MrInt128 digits = value->digits;
  guint8 scale = value->scale;

  /* Dividing 64 bits is several times as quick, and nearly always enough. */
  if (digits == (gint64) digits)
    {
      gint64 narrow = (gint64) digits;

      for (; scale > 0 && narrow % 10 == 0; scale--)
        narrow /= 10;
      digits = narrow;
    }
  else
    for (; scale > 0 && digits % 10 == 0; scale--)
      digits /= 10;

  *out++ = scale;
  return mempcpy (out, &digits, sizeof digits);
}

static guint8 *
encode_value (const MrValue *value, guint8 *out)
{
  *out++ = value->kind;
  if (value->kind == MR_KIND_NULL)
    return out;
  if (value->kind == MR_KIND_DECIMAL)
    return encode_decimal (value, out);
  if (value->kind == MR_KIND_FLOAT)
    {
      double real = isnan (value->real) ? NAN : value->real + 0.0;

      return mempcpy (out, &real, sizeof real);
    }
  if (!mr_kind_is_spelled (value->kind))
    return mempcpy (out, &value->integer, sizeof value->integer);

  out = mempcpy (out, &value->length, sizeof value->length);
  return value->length == 0 ? out : mempcpy (out, value->text, value->length);
}

static const guint8 *
decode_value (const guint8 *in, guint8 dropped, MrValue *value)
{
  *value = (MrValue){ .kind = *in++ };
  if (value->kind == MR_KIND_NULL)
    return in;
  if (value->kind == MR_KIND_DECIMAL)
    {
      memcpy (&value->digits, in + 1, sizeof value->digits);
      for (value->scale = *in; value->scale < dropped; value->scale++)
        value->digits *= 10;
      return in + 1 + sizeof value->digits;
    }
  if (!mr_kind_is_spelled (value->kind))
    {
      memcpy (&value->integer, in, sizeof value->integer);
      if (dropped != 0)
        value->real = copysign (value->real, -1);
      return in + sizeof value->integer;
    }

  memcpy (&value->length, in, sizeof value->length);
  value->text = (const char *) in + sizeof value->length;
  return in + sizeof value->length + value->length;
}

static const MrRecord *
side_get_record (Side *side)
{
  const MrValue *row = mr_batch_get_row (side->batch, side->next);
  guint width = side->batch->n_columns;
  gsize room = sizeof (MrRecord) + 8 + width * MAX_FIXED_BYTES;
  gsize key_length;
  guint8 *out;

  if (side->encoded)
    return side->record;

  for (guint i = 0; i < width; i++)
    room += mr_kind_is_spelled (row[i].kind) ? row[i].length : 0;
  if (room > side->room)
    {
      side->record = g_realloc (side->record, room);
      side->room = room;
    }

  out = side->record->bytes;
  for (guint i = 0; i < width; i++)
    out = encode_value (&row[i], out);
  key_length = (gsize) (out - side->record->bytes);
  for (guint i = 0; i < width; i++)
    out[i] = row[i].kind == MR_KIND_DECIMAL ? row[i].scale
                                            : row[i].kind == MR_KIND_FLOAT && signbit (row[i].real);

  mr_record_seal (side->record, key_length, key_length + width);
  side->record->count = side->sign;
  side->encoded = TRUE;
  return side->record;
}

static inline void
side_advance (Side *side)
{
  side->next++;
  side->encoded = FALSE;
}

static inline gboolean
side_has_row (const Side *side)
{
  return side->next < side->batch->n_rows;
}

static gboolean
side_fill (RowDiff *self, Side *side, GError **error)
{
  if (side->reader == NULL || side_has_row (side))
    return TRUE;
  if (!mr_check_cancelled (self->cancellable, error)
      || !side->reader->read (side->reader, side->batch, error))
    return FALSE;

  side->next = 0;
  if (side == &self->new_side)
    self->reader.progress = side->reader->progress;
  if (side->batch->n_rows == 0)
    g_clear_pointer (&side->reader, mr_reader_free);
  return TRUE;
}

static gboolean
park (RowDiff *self, Side *side, GError **error)
{
  const MrRecord *record = side_get_record (side);

  side_advance (side);
  return mr_row_bag_add (self->bag, record, error);
}

/* Goes on until either batch is used up. A row whose twin is parked shows that its side lags, so
 * only that side moves: this is what brings the streams back in step. */
static gboolean
compare_batches (RowDiff *self, GError **error)
{
  Side *a = &self->new_side;
  Side *b = &self->old_side;

  while (side_has_row (a) && side_has_row (b))
    {
      if (rows_equal (mr_batch_get_row (a->batch, a->next), mr_batch_get_row (b->batch, b->next),
                      self->width))
        {
          side_advance (a);
          side_advance (b);
        }
      else if (mr_row_bag_cancel_out (self->bag, side_get_record (a)))
        side_advance (a);
      else if (mr_row_bag_cancel_out (self->bag, side_get_record (b)))
        side_advance (b);
      else if (!park (self, a, error) || !park (self, b, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
park_batch (RowDiff *self, Side *side, GError **error)
{
  while (side_has_row (side))
    if (!park (self, side, error))
      return FALSE;
  return TRUE;
}

static gboolean
consume_inputs (RowDiff *self, GError **error)
{
  Side *a = &self->new_side;
  Side *b = &self->old_side;

  while (a->reader != NULL || b->reader != NULL)
    {
      if (!side_fill (self, a, error) || !side_fill (self, b, error))
        return FALSE;
      if (a->reader != NULL && b->reader != NULL
              ? !compare_batches (self, error)
              : !park_batch (self, a->reader != NULL ? a : b, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
row_diff_read (MrReader *reader, MrBatch *batch, GError **error)
{
  RowDiff *self = (RowDiff *) reader;

  mr_batch_clear (batch);
  if (!consume_inputs (self, error))
    return FALSE;

  while (!mr_batch_is_full (batch))
    {
      const MrRecord *record;
      const guint8 *in;
      MrValue *row;

      if (!mr_row_bag_next (self->bag, &record, error))
        return FALSE;
      if (record == NULL)
        break;

      row = mr_batch_add_row (batch);
      in = record->bytes;
      for (guint i = 0; i < self->width; i++)
        {
          in = decode_value (in, record->bytes[record->key_length + i], &row[i]);
          mr_batch_keep (batch, &row[i]);
        }
      row[self->width] = mr_value_integer (record->count);
    }
  return TRUE;
}

static void
side_clear (Side *side)
{
  g_clear_pointer (&side->reader, mr_reader_free);
  mr_batch_free (side->batch);
  g_free (side->record);
}

static void
row_diff_free (MrReader *reader)
{
  RowDiff *self = (RowDiff *) reader;

  side_clear (&self->new_side);
  side_clear (&self->old_side);
  mr_row_bag_free (self->bag);
  g_clear_object (&self->cancellable);
  g_free (self);
}

MrReader *
mr_row_diff_new_with_budget (MrReader *new_rows, MrReader *old_rows, gsize budget,
                             GCancellable *cancellable)
{
  RowDiff *self;

  g_return_val_if_fail (new_rows->n_columns == old_rows->n_columns, NULL);

  self = g_new0 (RowDiff, 1);
  self->width = new_rows->n_columns;
  self->reader = (MrReader){ row_diff_read, row_diff_free, self->width + 1, new_rows->progress };
  g_set_object (&self->cancellable, cancellable);
  self->new_side = (Side){ .reader = new_rows, .batch = mr_batch_new (self->width), .sign = 1 };
  self->old_side = (Side){ .reader = old_rows, .batch = mr_batch_new (self->width), .sign = -1 };
  self->bag = mr_row_bag_new (budget, cancellable);
  return &self->reader;
}

MrReader *
mr_row_diff_new (MrReader *new_rows, MrReader *old_rows, GCancellable *cancellable)
{
  return mr_row_diff_new_with_budget (new_rows, old_rows, MR_ROW_BAG_BUDGET, cancellable);
}
