#include "base/mr-batch.h"

/* Small enough that a batch stays in the processor's cache between two threads. */
#define BATCH_VALUES 8192
#define BATCH_TEXT ((gsize) 1024 * 1024)
#define MIN_ROWS 8
#define BLOCK_SIZE ((gsize) 64 * 1024)

struct _MrArena
{
  GPtrArray *blocks; /* of BLOCK_SIZE, kept for the next rows */
  GPtrArray *large;  /* one for each long value */
  guint n_used;      /* blocks */
  char *next;
  gsize room; /* bytes at @next */
  gsize total;
  guint full_rows;
};

MrBatch *
mr_batch_new (guint n_columns)
{
  MrBatch *self = g_new0 (MrBatch, 1);
  guint width = MAX (n_columns, 1);

  self->n_columns = n_columns;
  self->capacity = MIN_ROWS;
  while (self->capacity * 2 * width <= BATCH_VALUES)
    self->capacity *= 2;
  self->values = g_new (MrValue, (gsize) self->capacity * width);
  self->arena = g_new0 (MrArena, 1);
  self->arena->blocks = g_ptr_array_new_with_free_func (g_free);
  self->arena->large = g_ptr_array_new_with_free_func (g_free);
  self->arena->full_rows = self->capacity;
  return self;
}

void
mr_batch_free (MrBatch *self)
{
  if (self == NULL)
    return;
  g_ptr_array_unref (self->arena->blocks);
  g_ptr_array_unref (self->arena->large);
  g_free (self->arena);
  g_free (self->values);
  g_free (self);
}

void
mr_batch_clear (MrBatch *self)
{
  self->n_rows = 0;
  self->arena->n_used = 0;
  self->arena->room = 0;
  self->arena->total = 0;
  g_ptr_array_set_size (self->arena->large, 0);
}

gboolean
mr_batch_is_full (const MrBatch *self)
{
  return self->n_rows >= self->arena->full_rows
         || (self->arena->total >= BATCH_TEXT && self->n_rows > 0);
}

MrValue *
mr_batch_add_row (MrBatch *self)
{
  if (self->n_rows == self->capacity)
    {
      self->capacity *= 2;
      self->values =
          g_renew (MrValue, self->values, (gsize) self->capacity * MAX (self->n_columns, 1));
    }
  return mr_batch_get_row (self, self->n_rows++);
}

void
mr_batch_copy_row (MrBatch *self, const MrValue *row)
{
  MrValue *copy = mr_batch_add_row (self);

  for (guint i = 0; i < self->n_columns; i++)
    {
      copy[i] = row[i];
      mr_batch_keep (self, &copy[i]);
    }
}

void
mr_batch_widen (MrBatch *self, MrBatch *narrow)
{
  MrArena *spare = self->arena;

  mr_batch_clear (self);
  self->arena = narrow->arena;
  narrow->arena = spare;
  for (guint i = 0; i < narrow->n_rows; i++)
    {
      MrValue *row = mr_batch_add_row (self);

      memcpy (row, mr_batch_get_row (narrow, i), narrow->n_columns * sizeof *row);
      row[narrow->n_columns] = mr_value_text (NULL);
    }
}

char *
mr_batch_alloc (MrBatch *self, gsize size)
{
  MrArena *arena = self->arena;
  char *place;

  arena->total += size;
  if (size >= arena->room)
    {
      if (size > BLOCK_SIZE / 4)
        {
          place = g_malloc (size);
          g_ptr_array_add (arena->large, place);
          return place;
        }
      if (arena->n_used == arena->blocks->len)
        g_ptr_array_add (arena->blocks, g_malloc (BLOCK_SIZE));
      arena->next = arena->blocks->pdata[arena->n_used++];
      arena->room = BLOCK_SIZE;
    }
  place = arena->next;
  arena->next += size;
  arena->room -= size;
  return place;
}

void
mr_batch_keep (MrBatch *self, MrValue *value)
{
  if (mr_kind_is_spelled (value->kind))
    value->text = value->length > 0
                      ? memcpy (mr_batch_alloc (self, value->length), value->text, value->length)
                      : "";
}

static void
clear_field (gpointer field)
{
  g_free (((MrField *) field)->name);
}

GArray *
mr_fields_new (void)
{
  GArray *fields = g_array_new (FALSE, FALSE, sizeof (MrField));

  g_array_set_clear_func (fields, clear_field);
  return fields;
}

void
mr_fields_add (GArray *fields, const char *name, MrType type)
{
  MrField field = { g_strdup (name), type };

  g_array_append_val (fields, field);
}

MrBatch *
mr_reader_collect (MrReader *reader, guint limit, GError **error)
{
  g_autoptr (MrBatch) all = mr_batch_new (reader->n_columns);
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  guint most = limit > 0 ? limit : G_MAXUINT;

  do
    {
      if (!reader->read (reader, batch, error))
        return NULL;
      for (guint i = 0; i < batch->n_rows && all->n_rows < most; i++)
        mr_batch_copy_row (all, mr_batch_get_row (batch, i));
    }
  while (batch->n_rows > 0 && all->n_rows < most);
  return g_steal_pointer (&all);
}
