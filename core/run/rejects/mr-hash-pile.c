/* One table of all hashes would outgrow first the processor's cache and then memory. So they are
 * dealt into buckets by their top bits, and each bucket is searched by itself. */
#include "run/rejects/mr-hash-pile.h"

#include "base/mr-scratch-file.h"

#include <errno.h>

#define BUCKET_BITS 8
#define N_BUCKETS (1U << BUCKET_BITS)
#define BLOCK_LENGTH 1024
#define MAX_SLOTS ((gsize) 1 << 18)

typedef guint64 Block[BLOCK_LENGTH];

struct _MrHashPile
{
  guint lengths[N_BUCKETS];   /* of @blocks */
  GArray *spilled[N_BUCKETS]; /* (nullable): guint, the numbers of its blocks in @file */
  FILE *file;                 /* (nullable) */
  guint n_spilled;
  Block *blocks; /* by bucket: the one being filled */
};

/* The search of one bucket. */
typedef struct
{
  guint64 *slots;
  guint8 *counts; /* by slot: 0, 1, or 2 for more */
  gsize n_slots, n_used;
  GArray *repeats;
} Search;

MrHashPile *
mr_hash_pile_new (void)
{
  MrHashPile *self = g_new0 (MrHashPile, 1);

  self->blocks = g_new (Block, N_BUCKETS);
  return self;
}

void
mr_hash_pile_free (MrHashPile *self)
{
  for (guint i = 0; i < N_BUCKETS; i++)
    g_clear_pointer (&self->spilled[i], g_array_unref);
  if (self->file != NULL)
    (void) fclose (self->file);
  g_free (self->blocks);
  g_free (self);
}

static gboolean
fail_file (GError **error)
{
  const char *cause = g_strerror (errno);

  return mr_fail (error, MR_ERROR_IO,
                  _ ("Cannot use a temporary file in “%s” to compare rows: %s. Make room there, or "
                     "set TMPDIR to another folder."),
                  g_get_tmp_dir (), cause);
}

static gboolean
spill (MrHashPile *self, guint bucket, GError **error)
{
  if (self->file == NULL && (self->file = mr_scratch_file_open ()) != NULL)
    (void) setvbuf (self->file, NULL, _IONBF, 0);
  if (self->file == NULL || fwrite (self->blocks[bucket], sizeof (Block), 1, self->file) != 1)
    return fail_file (error);
  if (self->spilled[bucket] == NULL)
    self->spilled[bucket] = g_array_new (FALSE, FALSE, sizeof (guint));
  g_array_append_val (self->spilled[bucket], self->n_spilled);
  self->n_spilled++;
  self->lengths[bucket] = 0;
  return TRUE;
}

gboolean
mr_hash_pile_add (MrHashPile *self, guint64 hash, GError **error)
{
  guint bucket = (guint) (hash >> (64 - BUCKET_BITS));

  self->blocks[bucket][self->lengths[bucket]++] = hash;
  return self->lengths[bucket] < BLOCK_LENGTH || spill (self, bucket, error);
}

static gboolean
is_full (const Search *search)
{
  return search->n_used * 2 > search->n_slots;
}

/* Counts those of @hashes whose top @n_bits are @prefix. */
static void
count_block (Search *search, const guint64 *hashes, guint length, guint64 prefix, guint n_bits)
{
  gsize mask = search->n_slots - 1;

  for (guint i = 0; i < length && !is_full (search); i++)
    {
      gsize at = hashes[i] & mask;

      if (hashes[i] >> (64 - n_bits) != prefix)
        continue;
      while (search->counts[at] != 0 && search->slots[at] != hashes[i])
        at = (at + 1) & mask;
      search->slots[at] = hashes[i];
      search->n_used += search->counts[at] == 0;
      if (search->counts[at] < 2 && ++search->counts[at] == 2)
        g_array_append_val (search->repeats, hashes[i]);
    }
}

/* Hashes that are too many for the slots are split by one more bit. */
static gboolean
search_part (MrHashPile *self, Search *search, guint64 prefix, guint n_bits, GError **error)
{
  guint bucket = (guint) (prefix >> (n_bits - BUCKET_BITS));
  guint n_blocks = self->spilled[bucket] != NULL ? self->spilled[bucket]->len : 0;
  gsize n_hashes = (gsize) n_blocks * BLOCK_LENGTH + self->lengths[bucket];
  guint n_repeats = search->repeats->len;
  Block block;

  search->n_slots = MIN ((gsize) 4 << g_bit_storage (n_hashes), MAX_SLOTS);
  search->n_used = 0;
  memset (search->counts, 0, search->n_slots);
  count_block (search, self->blocks[bucket], self->lengths[bucket], prefix, n_bits);
  for (guint i = 0; i < n_blocks && !is_full (search); i++)
    {
      off_t place = g_array_index (self->spilled[bucket], guint, i) * (off_t) sizeof block;

      if (fseeko (self->file, place, SEEK_SET) != 0
          || fread (block, sizeof block, 1, self->file) != 1)
        return fail_file (error);
      count_block (search, block, BLOCK_LENGTH, prefix, n_bits);
    }
  if (!is_full (search))
    return TRUE;
  g_array_set_size (search->repeats, n_repeats);
  return search_part (self, search, prefix << 1, n_bits + 1, error)
         && search_part (self, search, prefix << 1 | 1, n_bits + 1, error);
}

int
mr_hash_compare (gconstpointer a, gconstpointer b)
{
  guint64 first = *(const guint64 *) a, second = *(const guint64 *) b;

  return (first > second) - (first < second);
}

GArray *
mr_hash_pile_list_repeats (MrHashPile *self, guint most, GCancellable *cancellable, GError **error)
{
  g_autofree guint64 *slots = g_new (guint64, MAX_SLOTS);
  g_autofree guint8 *counts = g_new (guint8, MAX_SLOTS);
  g_autoptr (GArray) repeats = g_array_new (FALSE, FALSE, sizeof (guint64));
  Search search = { slots, counts, .repeats = repeats };

  for (guint i = 0; i < N_BUCKETS && repeats->len <= most; i++)
    if (!mr_check_cancelled (cancellable, error)
        || !search_part (self, &search, i, BUCKET_BITS, error))
      return NULL;
  g_array_sort (repeats, mr_hash_compare);
  return g_steal_pointer (&repeats);
}
