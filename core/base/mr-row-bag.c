#include "base/mr-row-bag.h"

#include "base/mr-scratch-file.h"

#include <errno.h>
#include <stdio.h>

/* Each level of spilling splits by the next bits from the top of the hash. */
#define PARTITION_BITS 6
#define N_PARTITIONS (1U << PARTITION_BITS)
#define MAX_LEVEL (64 / PARTITION_BITS)
#define PARTITION_BUFFER 32768

/* A slot is 0, or holds a record's place in the heap under some bits of its hash. Those spare most
 * probes a visit to the heap. */
#define PLACE_BITS 21
#define PLACE_MASK ((1U << PLACE_BITS) - 1)

typedef struct
{
  FILE *file;
  guint level;
  char buffer[PARTITION_BUFFER];
} Partition;

struct _MrRowBag
{
  GCancellable *cancellable;
  gsize budget;

  GByteArray *heap; /* MrRecord, one after another */
  gsize live;       /* the bytes of those whose count is not zero */
  guint32 *slots;   /* NULL until the first record, as most bags never get one */
  gsize n_slots;

  guint level;
  Partition *spills[N_PARTITIONS];
  gboolean spilled;
  GPtrArray *pending; /* Partition: written, and still to be counted */

  gboolean draining;
  gsize drained; /* the place in the heap up to which records were given out */
};

void
mr_record_seal (MrRecord *self, gsize key_length, gsize length)
{
  guint64 hash = key_length;

  memset (self->bytes + length, 0, 7);
  for (gsize i = 0; i < key_length; i += 8)
    {
      guint64 word;

      memcpy (&word, self->bytes + i, 8);
      word = GUINT64_FROM_LE (word);
      if (key_length - i < 8)
        word &= ((guint64) 1 << (8 * (key_length - i))) - 1;
      hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
      hash ^= hash >> 29;
    }
  hash *= 0xbf58476d1ce4e5b9U;
  self->hash = hash ^ (hash >> 32);
  self->key_length = (guint32) key_length;
  self->size = (guint32) (sizeof (MrRecord) + (length + 7) / 8 * 8);
}

static void
partition_free (gpointer data)
{
  Partition *partition = data;

  (void) fclose (partition->file);
  g_free (partition);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Partition, partition_free)

static gboolean
fail_temporary_file (GError **error)
{
  const char *cause = g_strerror (errno);

  return mr_fail (error, MR_ERROR_IO,
                  _ ("Cannot use a temporary file in “%s” to compare rows: %s. Make room there, or "
                     "set TMPDIR to another folder."),
                  g_get_tmp_dir (), cause);
}

static Partition *
partition_new (guint level, GError **error)
{
  FILE *file = mr_scratch_file_open ();
  Partition *partition;

  if (file == NULL)
    {
      fail_temporary_file (error);
      return NULL;
    }
  partition = g_new (Partition, 1);
  partition->file = file;
  partition->level = level;
  (void) setvbuf (file, partition->buffer, _IOFBF, sizeof partition->buffer);
  return partition;
}

MrRowBag *
mr_row_bag_new (gsize budget, GCancellable *cancellable)
{
  MrRowBag *self = g_new0 (MrRowBag, 1);

  g_set_object (&self->cancellable, cancellable);
  self->budget = MIN (budget, MR_ROW_BAG_BUDGET);
  self->heap = g_byte_array_new ();
  /* A record with a key takes 32 bytes or more, so the slots are at most about half full. */
  self->n_slots = (gsize) 1 << g_bit_storage (MAX (self->budget / 16, 8) - 1);
  self->pending = g_ptr_array_new_with_free_func (partition_free);
  return self;
}

void
mr_row_bag_free (MrRowBag *self)
{
  for (guint i = 0; i < N_PARTITIONS; i++)
    g_clear_pointer (&self->spills[i], partition_free);
  g_ptr_array_unref (self->pending);
  g_byte_array_unref (self->heap);
  g_clear_object (&self->cancellable);
  g_free (self->slots);
  g_free (self);
}

static inline MrRecord *
record_at (const MrRowBag *self, gsize place)
{
  return (MrRecord *) (gpointer) (self->heap->data + place);
}

static inline guint32
tag_of (const MrRecord *record)
{
  return (guint32) record->hash & ~PLACE_MASK;
}

/* Returns: (nullable): the equal record; without one, @out_slot is where @record belongs. */
static MrRecord *
find (const MrRowBag *self, const MrRecord *record, guint32 **out_slot)
{
  for (gsize i = record->hash;; i++)
    {
      guint32 *slot = &self->slots[i & (self->n_slots - 1)];
      MrRecord *held;

      *out_slot = slot;
      if (*slot == 0)
        return NULL;
      if ((*slot & ~PLACE_MASK) != tag_of (record))
        continue;
      held = record_at (self, (gsize) ((*slot & PLACE_MASK) - 1) * 8);
      if (held->key_length == record->key_length
          && memcmp (held->bytes, record->bytes, record->key_length) == 0)
        return held;
    }
}

static void
point_slot (guint32 *slot, const MrRecord *record, gsize place)
{
  *slot = tag_of (record) | (guint32) (place / 8 + 1);
}

static void
merge (MrRowBag *self, MrRecord *held, const MrRecord *record)
{
  gint64 sum = held->count + record->count;

  if (sum == 0)
    self->live -= held->size;
  else if (held->count == 0)
    self->live += held->size;
  if (sum != 0 && (held->count == 0 || (held->count < 0) != (sum < 0)))
    memcpy (held, record, held->size);
  held->count = sum;
}

static void
clear_table (MrRowBag *self)
{
  memset (self->slots, 0, self->n_slots * sizeof *self->slots);
  g_byte_array_set_size (self->heap, 0);
  self->live = 0;
  self->drained = 0;
}

/* Drops the records that have cancelled out. */
static void
compact (MrRowBag *self)
{
  gsize kept = 0;

  memset (self->slots, 0, self->n_slots * sizeof *self->slots);
  for (gsize place = 0; place < self->heap->len;)
    {
      const MrRecord *record = record_at (self, place);
      gsize size = record->size;
      guint32 *slot;

      if (record->count != 0)
        {
          find (self, record, &slot);
          point_slot (slot, record, kept);
          memmove (record_at (self, kept), record, size);
          kept += size;
        }
      place += size;
    }
  g_byte_array_set_size (self->heap, (guint) kept);
}

static const MrRecord *
next_in_table (MrRowBag *self)
{
  while (self->drained < self->heap->len)
    {
      const MrRecord *record = record_at (self, self->drained);

      self->drained += record->size;
      if (record->count != 0)
        return record;
    }
  return NULL;
}

static gboolean
spill (MrRowBag *self, GError **error)
{
  const MrRecord *record;

  if (self->level == MAX_LEVEL)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("Cannot compare rows: too many different ones have the same hash."));

  while ((record = next_in_table (self)) != NULL)
    {
      guint64 index = (record->hash << (self->level * PARTITION_BITS)) >> (64 - PARTITION_BITS);

      if (self->spills[index] == NULL)
        self->spills[index] = partition_new (self->level + 1, error);
      if (self->spills[index] == NULL)
        return FALSE;
      if (fwrite_unlocked (record, record->size, 1, self->spills[index]->file) != 1)
        return fail_temporary_file (error);
    }
  self->spilled = TRUE;
  clear_table (self);
  return mr_check_cancelled (self->cancellable, error);
}

gboolean
mr_row_bag_add (MrRowBag *self, const MrRecord *record, GError **error)
{
  guint32 *slot;
  MrRecord *held;

  if (self->slots == NULL)
    self->slots = g_new0 (guint32, self->n_slots);
  held = find (self, record, &slot);
  if (held != NULL)
    {
      merge (self, held, record);
      return TRUE;
    }

  if (self->heap->len > 0 && (gsize) self->heap->len + record->size > self->budget)
    {
      if (self->live < self->budget / 2)
        compact (self);
      else if (!spill (self, error))
        return FALSE;
      find (self, record, &slot);
    }
  point_slot (slot, record, self->heap->len);
  g_byte_array_append (self->heap, (const guint8 *) record, record->size);
  self->live += record->size;
  return TRUE;
}

gboolean
mr_row_bag_cancel_out (MrRowBag *self, const MrRecord *record)
{
  guint32 *slot;
  MrRecord *held = self->slots != NULL ? find (self, record, &slot) : NULL;

  if (held == NULL || held->count == 0 || (held->count < 0) == (record->count < 0))
    return FALSE;
  merge (self, held, record);
  return TRUE;
}

/* Once anything has spilled, the counts in memory are partial, and must follow it to disk. */
static gboolean
finish_level (MrRowBag *self, GError **error)
{
  if (!self->spilled)
    return TRUE;
  if (!spill (self, error))
    return FALSE;

  self->spilled = FALSE;
  for (guint i = 0; i < N_PARTITIONS; i++)
    if (self->spills[i] != NULL)
      g_ptr_array_add (self->pending, g_steal_pointer (&self->spills[i]));
  return TRUE;
}

static gboolean
count_partition (MrRowBag *self, Partition *partition, GError **error)
{
  gsize room = sizeof (MrRecord);
  g_autofree MrRecord *record = g_malloc (room);

  clear_table (self);
  self->level = partition->level;
  if (fseek (partition->file, 0, SEEK_SET) != 0)
    return fail_temporary_file (error);

  while (fread_unlocked (record, sizeof (MrRecord), 1, partition->file) == 1)
    {
      gsize rest = record->size - sizeof (MrRecord);

      if (record->size > room)
        {
          room = record->size;
          record = g_realloc (record, room);
        }
      if (fread_unlocked (record->bytes, 1, rest, partition->file) != rest)
        return fail_temporary_file (error);
      if (!mr_row_bag_add (self, record, error))
        return FALSE;
    }
  if (ferror (partition->file))
    return fail_temporary_file (error);
  return finish_level (self, error) && mr_check_cancelled (self->cancellable, error);
}

gboolean
mr_row_bag_next (MrRowBag *self, const MrRecord **out_record, GError **error)
{
  if (!self->draining && !finish_level (self, error))
    return FALSE;
  self->draining = TRUE;

  while ((*out_record = next_in_table (self)) == NULL && self->pending->len > 0)
    {
      g_autoptr (Partition) partition =
          g_ptr_array_steal_index (self->pending, self->pending->len - 1);

      if (!count_partition (self, partition, error))
        return FALSE;
    }
  return TRUE;
}
