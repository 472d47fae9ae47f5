#include "run/rejects/mr-screen.h"

#define MEMORY_BITS 16
#define WORDS 4

/* The values on which the other tests depend, exactly, where they fit. All zeros is none. */
typedef struct
{
  guint64 words[WORDS];
} Key;

typedef struct _Screen Screen;

/* Gives the database the rows in doubt. */
typedef struct
{
  MrReader reader;
  const Screen *screen;
} Feeder;

struct _Screen
{
  MrReader reader;
  const MrScreening *plan;
  MrReader *rows, *judge;
  MrBatch *batch, *judged;
  GArray *doubted; /* guint: indexes into @batch */
  Key *passed;     /* those of recent rows that passed, by hash */
};

static gboolean
make_key (const GArray *columns, const MrValue *row, Key *key)
{
  guint8 *at = (guint8 *) key->words;
  const guint8 *end = at + sizeof key->words;

  *key = (Key){ 0 };
  for (guint i = 0; i < columns->len; i++)
    {
      const MrValue *value = &row[g_array_index (columns, guint, i)];
      gboolean spelled = mr_kind_is_spelled (value->kind);
      gsize size = spelled                          ? value->length
                   : value->kind == MR_KIND_DECIMAL ? sizeof value->digits
                   : value->kind == MR_KIND_NULL    ? 0
                                                    : sizeof value->integer;

      if (size + 2 > (gsize) (end - at))
        return FALSE;
      *at++ = value->kind + 1;
      *at++ = value->kind == MR_KIND_DECIMAL ? value->scale : (guint8) size;
      if (size > 0)
        memcpy (at, spelled ? (gconstpointer) value->text : &value->digits, size);
      at += size;
    }
  /* Tests that read no column still have to be asked once. */
  key->words[0] |= columns->len == 0;
  return TRUE;
}

static Key *
find_slot (const Screen *self, const Key *key)
{
  guint64 hash = 0;

  for (guint i = 0; i < WORDS; i++)
    hash = (hash ^ hash >> 29 ^ key->words[i]) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  return &self->passed[hash >> (64 - MEMORY_BITS)];
}

static gboolean
surely_passes (const Screen *self, const MrValue *row)
{
  const MrScreening *plan = self->plan;
  Key key;

  for (guint i = 0; i < plan->failures->len; i++)
    if (mr_quick_test_is_true (plan->failures->pdata[i], row))
      return FALSE;
  return plan->others == NULL
         || (make_key (plan->others, row, &key)
             && memcmp (find_slot (self, &key), &key, sizeof key) == 0);
}

static gboolean
feeder_read (MrReader *reader, MrBatch *batch, GError **error)
{
  const Screen *screen = ((Feeder *) reader)->screen;

  mr_batch_clear (batch);
  for (guint i = 0; i < screen->doubted->len; i++)
    memcpy (mr_batch_add_row (batch),
            mr_batch_get_row (screen->batch, g_array_index (screen->doubted, guint, i)),
            reader->n_columns * sizeof (MrValue));
  return TRUE;
}

static void
feeder_free (MrReader *reader)
{
  g_free (reader);
}

static gboolean
settle_doubts (Screen *self, MrBatch *batch, GError **error)
{
  guint width = self->batch->n_columns;

  if (!self->judge->read (self->judge, self->judged, error))
    return FALSE;
  for (guint i = 0; i < self->doubted->len; i++)
    {
      MrValue *row = mr_batch_get_row (batch, g_array_index (self->doubted, guint, i));
      Key key;

      row[width] = mr_batch_get_row (self->judged, i)[width];
      if (row[width].kind != MR_KIND_NULL)
        mr_batch_keep (batch, &row[width]);
      else if (self->plan->others != NULL && make_key (self->plan->others, row, &key))
        *find_slot (self, &key) = key;
    }
  return TRUE;
}

static gboolean
screen_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Screen *self = (Screen *) reader;

  if (!self->rows->read (self->rows, self->batch, error))
    return FALSE;
  reader->progress = self->rows->progress;
  mr_batch_widen (batch, self->batch);
  g_array_set_size (self->doubted, 0);
  for (guint i = 0; i < batch->n_rows; i++)
    if (!surely_passes (self, mr_batch_get_row (batch, i)))
      g_array_append_val (self->doubted, i);
  return self->doubted->len == 0 || settle_doubts (self, batch, error);
}

static void
screen_free (MrReader *reader)
{
  Screen *self = (Screen *) reader;

  g_clear_pointer (&self->judge, mr_reader_free);
  mr_reader_free (self->rows);
  mr_batch_free (self->batch);
  mr_batch_free (self->judged);
  g_array_unref (self->doubted);
  g_free (self->passed);
  g_free (self);
}

MrReader *
mr_screen_new (MrReader *rows, const MrFlow *flow, MrSession *session, GError **error)
{
  Screen *self = g_new (Screen, 1);
  g_autoptr (MrReader) reader = &self->reader;
  Feeder *feeder = g_new (Feeder, 1);

  *self = (Screen){ { screen_read, screen_free, rows->n_columns + 1, rows->progress },
                    flow->screening,
                    rows,
                    NULL,
                    mr_batch_new (rows->n_columns),
                    mr_batch_new (rows->n_columns + 1),
                    g_array_new (FALSE, FALSE, sizeof (guint)),
                    g_new0 (Key, (gsize) 1 << MEMORY_BITS) };
  *feeder = (Feeder){ { feeder_read, feeder_free, rows->n_columns, -1 }, self };
  self->judge = session->driver->annotate (session, &feeder->reader, flow->screening->stream,
                                           flow->sql, error);
  return self->judge != NULL ? g_steal_pointer (&reader) : NULL;
}
