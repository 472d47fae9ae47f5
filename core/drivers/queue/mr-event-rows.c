/* A block is a series of runs: an event's number, id and time, a count, and so many rows. A value
 * is its kind, and then its length and text, or its scale and bits. */
#include "drivers/queue/mr-event-rows.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "base/mr-scratch-file.h"
#include "drivers/queue/mr-queue.h"

#include <errno.h>
#include <unistd.h>

/* A row's place in its event takes this many of the bits of its order. */
#define ROW_BITS 30

enum
{
  PICK_NUMBER = -1,
  PICK_ID = -2,
  PICK_TIME = -3,
  PICK_ORDER = -4,
  PICK_ONE = -5,
};

struct _MrEventRows
{
  const MrDatastore *table;
  gsize budget;
  GString *block;        /* the last */
  FILE *file;            /* (nullable): has the others */
  GArray *sizes;         /* gsize, of those */
  GHashTable *withdrawn; /* gint64 */
};

MrEventRows *
mr_event_rows_new (const MrDatastore *table, gsize budget)
{
  MrEventRows *self = g_new (MrEventRows, 1);

  *self = (MrEventRows){ table,
                         budget,
                         g_string_new (NULL),
                         NULL,
                         g_array_new (FALSE, FALSE, sizeof (gsize)),
                         g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL) };
  return self;
}

void
mr_event_rows_free (MrEventRows *self)
{
  g_clear_pointer (&self->file, fclose);
  g_string_free (self->block, TRUE);
  g_array_unref (self->sizes);
  g_hash_table_unref (self->withdrawn);
  g_free (self);
}

static inline gsize
measure_bits (guint8 kind)
{
  return kind == MR_KIND_DECIMAL ? sizeof (MrInt128) : sizeof (gint64);
}

static void
put_values (GString *block, const MrValue *values, gsize count)
{
  gsize start = block->len, most = 0;
  char *at;

  for (gsize i = 0; i < count; i++)
    most += 2 + sizeof (MrInt128) + (mr_kind_is_spelled (values[i].kind) ? values[i].length : 0);
  at = g_string_set_size (block, start + most)->str + start;
  for (const MrValue *value = values; value < values + count; value++)
    {
      *at++ = (char) value->kind;
      if (mr_kind_is_spelled (value->kind))
        at = mempcpy (mempcpy (at, &value->length, sizeof value->length),
                      value->length > 0 ? value->text : "", value->length);
      else if (value->kind != MR_KIND_NULL)
        {
          *at++ = (char) value->scale;
          at = mempcpy (at, &value->digits, measure_bits (value->kind));
        }
    }
  g_string_truncate (block, (gsize) (at - block->str));
}

static const char *
get_values (const char *at, MrValue *values, gsize count)
{
  for (MrValue *value = values; value < values + count; value++)
    {
      *value = (MrValue){ .kind = (guint8) *at++ };
      if (mr_kind_is_spelled (value->kind))
        {
          memcpy (&value->length, at, sizeof value->length);
          value->text = at + sizeof value->length;
          at = value->text + value->length;
        }
      else if (value->kind != MR_KIND_NULL)
        {
          value->scale = (guint8) *at++;
          memcpy (&value->digits, at, measure_bits (value->kind));
          at += measure_bits (value->kind);
        }
    }
  return at;
}

static gboolean
fail_scratch (GError **error)
{
  return mr_fail (error, MR_ERROR_IO,
                  _ ("A scratch file for events has failed: %s. Set TMPDIR to a folder with room."),
                  g_strerror (errno != 0 ? errno : ENOSPC));
}

gboolean
mr_event_rows_add (MrEventRows *self, const MrEventLabel *label, const MrBatch *rows,
                   GError **error)
{
  const MrValue head[] = { mr_value_integer (label->number), label->id, label->time,
                           mr_value_integer (rows->n_rows) };

  if (rows->n_rows == 0)
    return TRUE;
  put_values (self->block, head, G_N_ELEMENTS (head));
  put_values (self->block, rows->values, (gsize) rows->n_rows * rows->n_columns);
  if (self->block->len < self->budget)
    return TRUE;
  if (self->file == NULL && (self->file = mr_scratch_file_open ()) == NULL)
    return fail_scratch (error);
  errno = 0;
  if (write (fileno (self->file), self->block->str, self->block->len) != (ssize_t) self->block->len)
    return fail_scratch (error);
  g_array_append_val (self->sizes, self->block->len);
  g_string_truncate (self->block, 0);
  return TRUE;
}

void
mr_event_rows_withdraw (MrEventRows *self, gint64 number)
{
  g_hash_table_add (self->withdrawn, g_memdup2 (&number, sizeof number));
}

typedef struct
{
  MrReader reader;
  MrEventRows *rows;
  int *picks;
  guint n_blocks; /* that were opened */
  gint64 offset;
  GString *block;
  const char *at, *end;
  MrValue head[4]; /* of the run, with the rows that it has left */
  gint64 order;
  MrValue *row;
} Reader;

static gboolean
open_block (Reader *self, GError **error)
{
  const GString *block = self->rows->block;

  if (self->n_blocks < self->rows->sizes->len)
    {
      block =
          g_string_set_size (self->block, g_array_index (self->rows->sizes, gsize, self->n_blocks));
      if (pread (fileno (self->rows->file), block->str, block->len, self->offset)
          != (ssize_t) block->len)
        return fail_scratch (error);
      self->offset += (gint64) block->len;
    }
  self->n_blocks++;
  self->at = block->str;
  self->end = block->str + block->len;
  return TRUE;
}

static void
add_row (Reader *self, MrBatch *batch)
{
  MrValue *cells = mr_batch_add_row (batch);

  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      int pick = self->picks[i];

      if (pick < PICK_TIME)
        cells[i] = mr_value_integer (pick == PICK_ORDER ? self->order : 1);
      else
        cells[i] = pick >= 0 ? self->row[pick] : self->head[PICK_NUMBER - pick];
      if (mr_kind_is_spelled (cells[i].kind))
        mr_batch_keep (batch, &cells[i]);
    }
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;
  gint64 *left = &self->head[3].integer;

  mr_batch_clear (batch);
  while (!mr_batch_is_full (batch))
    if (*left > 0)
      {
        self->at = get_values (self->at, self->row, self->rows->table->columns->len);
        self->order = MAX (self->order + 1, self->head[0].integer << ROW_BITS);
        --*left;
        if (!g_hash_table_contains (self->rows->withdrawn, &self->head[0].integer))
          add_row (self, batch);
      }
    else if (self->at < self->end)
      self->at = get_values (self->at, self->head, G_N_ELEMENTS (self->head));
    else if (self->n_blocks > self->rows->sizes->len)
      break;
    else if (!open_block (self, error))
      return FALSE;
  reader->progress = (double) self->n_blocks / (self->rows->sizes->len + 1);
  return TRUE;
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  g_string_free (self->block, TRUE);
  g_free (self->picks);
  g_free (self->row);
  g_free (self);
}

static int
pick (const MrDatastore *table, const MrColumn *column)
{
  if (!mr_column_is_of_event (column))
    return mr_name_find (table->columns, mr_column_get_name, column->name);
  return g_str_equal (column->path, MR_PATH_EVENT_NUMBER) ? PICK_NUMBER
         : g_str_equal (column->path, MR_PATH_EVENT_ID)   ? PICK_ID
         : g_str_equal (column->path, MR_PATH_EVENT_TIME) ? PICK_TIME
                                                          : PICK_ORDER;
}

MrReader *
mr_event_rows_read (MrEventRows *self, const GPtrArray *columns, gboolean counted)
{
  Reader *reader = g_new (Reader, 1);

  *reader = (Reader){ { reader_read, reader_free, columns->len + counted, 0 },
                      self,
                      g_new (int, columns->len + 1),
                      .block = g_string_new (NULL),
                      .row = g_new (MrValue, self->table->columns->len) };
  for (guint i = 0; i < columns->len; i++)
    reader->picks[i] = pick (self->table, columns->pdata[i]);
  reader->picks[columns->len] = PICK_ONE;
  return &reader->reader;
}
