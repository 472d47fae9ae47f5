#include "run/load/mr-row-diff.h"

#include "base/mr-row-record.h"

typedef struct
{
  MrReader *reader; /* NULL after its end */
  MrBatch *batch;
  guint next;
  int sign;
  MrRecordBuffer buffer; /* the current row, if @encoded */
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

static const MrRecord *
side_get_record (Side *side)
{
  guint width = side->batch->n_columns;

  if (!side->encoded)
    mr_row_encode (&side->buffer, mr_batch_get_row (side->batch, side->next), width, width, width)
        ->count = side->sign;
  side->encoded = TRUE;
  return side->buffer.record;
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
      if (mr_rows_equal (mr_batch_get_row (a->batch, a->next), mr_batch_get_row (b->batch, b->next),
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
      MrValue *row;

      if (!mr_row_bag_next (self->bag, &record, error))
        return FALSE;
      if (record == NULL)
        break;

      row = mr_batch_add_row (batch);
      mr_row_decode (record->bytes, self->width, row);
      for (guint i = 0; i < self->width; i++)
        mr_batch_keep (batch, &row[i]);
      row[self->width] = mr_value_integer (record->count);
    }
  return TRUE;
}

static void
side_clear (Side *side)
{
  g_clear_pointer (&side->reader, mr_reader_free);
  mr_batch_free (side->batch);
  g_free (side->buffer.record);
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
