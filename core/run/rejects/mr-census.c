/* Values are counted by their hashes. That is exact: values under different hashes differ, and
 * those of the suspects are also counted in full. */
#include "run/rejects/mr-census.h"

#include "base/mr-row-record.h"
#include "run/rejects/mr-hash-pile.h"

#define MAX_SUSPECTS 250000
#define FILTER_BITS 20

struct _MrSuspects
{
  GHashTable *by_target; /* its index -> GArray of guint64, in rising order */
  MrCensusEnd end;
};

typedef struct
{
  MrReader reader;
  MrReader *judged;
  const MrScreening *plan;
  MrSuspects *all;
  GCancellable *cancellable;
  GArray *suspects;
  guint8 *filter;     /* a bit by the top of each suspect, which spares most rows the search */
  MrHashPile *hashes; /* NULL after the end */
  MrRowBag *rejected; /* the values under those hashes */
  MrValue *key;
  MrRecordBuffer buffer;
  GString *verdict;
} Census;

MrSuspects *
mr_suspects_new (void)
{
  MrSuspects *self = g_new0 (MrSuspects, 1);

  self->by_target = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  return self;
}

void
mr_suspects_free (MrSuspects *self)
{
  g_hash_table_unref (self->by_target);
  g_free (self);
}

MrCensusEnd
mr_suspects_take_end (MrSuspects *self)
{
  MrCensusEnd end = self->end;

  self->end = MR_CENSUS_RIGHT;
  return end;
}

static inline guint64
mix (guint64 hash, guint64 word)
{
  hash = (hash ^ word) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

static inline guint64
mix_bytes (guint64 hash, const char *bytes, gsize length)
{
  guint64 word = 0;

  hash = mix (hash, length);
  for (gsize i = 0; length < sizeof word && i < length; i++)
    word = word << 8 | (guint8) bytes[i];
  /* The last word overlaps the one before it. */
  for (gsize i = 0; length >= sizeof word && i < length; i += sizeof word)
    {
      hash = mix (hash, word);
      memcpy (&word, bytes + MIN (i, length - sizeof word), sizeof word);
      word = GUINT64_FROM_LE (word);
    }
  return mix (hash, word);
}

/* Returns: whether no part of the value of @row under @test is NULL. Every row comes here, and the
 * hash of a record takes twice as long. */
static inline gboolean
hash_key (Census *self, const MrUniqueTest *test, const MrValue *row, guint64 *out_hash)
{
  guint64 hash = mix (0, test->index);

  for (guint i = 0; i < test->columns->len; i++)
    {
      const MrValue *value = &row[g_array_index (test->columns, guint, i)];

      if (value->kind == MR_KIND_NULL)
        return FALSE;
      if (mr_kind_is_spelled (value->kind))
        hash = mix_bytes (hash, value->text, value->length);
      else if (value->kind == MR_KIND_DECIMAL)
        hash = mix (hash, mr_row_encode (&self->buffer, value, 1, 1, 1)->hash);
      else
        hash = mix (hash, (guint64) value->integer);
    }
  *out_hash = mix (hash, 0);
  return TRUE;
}

static gboolean
note_rejected (Census *self, const MrUniqueTest *test, const MrValue *row, GError **error)
{
  guint width = test->columns->len + 1;
  MrRecord *record;

  self->key[0] = mr_value_integer (test->index);
  for (guint i = 1; i < width; i++)
    self->key[i] = row[g_array_index (test->columns, guint, i - 1)];
  record = mr_row_encode (&self->buffer, self->key, width, width, width);
  record->count = 1;
  return mr_row_bag_add (self->rejected, record, error);
}

static gboolean
is_suspect (const Census *self, guint64 hash)
{
  guint64 bit = hash >> (64 - FILTER_BITS);

  return self->suspects->len > 0 && (self->filter[bit / 8] >> bit % 8 & 1) != 0
         && bsearch (&hash, self->suspects->data, self->suspects->len, sizeof hash, mr_hash_compare)
                != NULL;
}

/* The marks of a verdict are in the order of the tests. */
static void
add_mark (Census *self, MrBatch *batch, MrValue *verdict, guint test)
{
  g_autofree char *mark = g_strdup_printf ("%u ", test);
  const char *at;

  mr_value_append (verdict, g_string_truncate (self->verdict, 0));
  at = self->verdict->str;
  while (*at != '\0' && g_ascii_strtoull (at, NULL, 10) < test)
    at = strchr (at, ' ') + 1;
  g_string_insert (self->verdict, at - self->verdict->str, mark);
  *verdict = mr_value_text (self->verdict->str);
  mr_batch_keep (batch, verdict);
}

static gboolean
count_rows (Census *self, const MrUniqueTest *test, MrBatch *batch, GError **error)
{
  for (guint i = 0; i < batch->n_rows; i++)
    {
      MrValue *row = mr_batch_get_row (batch, i);
      guint64 hash;

      if (!hash_key (self, test, row, &hash))
        continue;
      if (!mr_hash_pile_add (self->hashes, hash, error))
        return FALSE;
      if (!is_suspect (self, hash))
        continue;
      if (!note_rejected (self, test, row, error))
        return FALSE;
      add_mark (self, batch, &row[batch->n_columns - 1], test->index);
    }
  return TRUE;
}

static gboolean
fail_with_end (Census *self, MrCensusEnd end, GError **error)
{
  self->all->end = end;
  return mr_fail (error, MR_ERROR_CONFLICT,
                  _ ("The values that break a rule of uniqueness are not those expected. Run the "
                     "mapping again."));
}

static gboolean
conclude (Census *self, GError **error)
{
  g_autoptr (MrHashPile) hashes = g_steal_pointer (&self->hashes);
  g_autoptr (GArray) found =
      mr_hash_pile_list_repeats (hashes, MAX_SUSPECTS, self->cancellable, error);
  const MrRecord *record;

  if (found == NULL)
    return FALSE;
  if (found->len > MAX_SUSPECTS)
    return fail_with_end (self, MR_CENSUS_BEYOND, error);
  if (found->len != self->suspects->len
      || (found->len > 0
          && memcmp (found->data, self->suspects->data, found->len * sizeof (guint64)) != 0))
    {
      g_hash_table_insert (self->all->by_target, GUINT_TO_POINTER (self->plan->target),
                           g_steal_pointer (&found));
      return fail_with_end (self, MR_CENSUS_REVISED, error);
    }
  do
    if (!mr_row_bag_next (self->rejected, &record, error))
      return FALSE;
  while (record != NULL && record->count > 1);
  return record == NULL || fail_with_end (self, MR_CENSUS_BEYOND, error);
}

static gboolean
census_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Census *self = (Census *) reader;

  if (!mr_check_cancelled (self->cancellable, error)
      || !self->judged->read (self->judged, batch, error))
    return FALSE;
  reader->progress = self->judged->progress;
  if (batch->n_rows == 0)
    return self->hashes == NULL || conclude (self, error);
  for (guint i = 0; i < self->plan->uniques->len; i++)
    if (!count_rows (self, self->plan->uniques->pdata[i], batch, error))
      return FALSE;
  return TRUE;
}

static void
census_free (MrReader *reader)
{
  Census *self = (Census *) reader;

  mr_reader_free (self->judged);
  g_array_unref (self->suspects);
  g_free (self->filter);
  g_clear_pointer (&self->hashes, mr_hash_pile_free);
  mr_row_bag_free (self->rejected);
  g_free (self->key);
  g_free (self->buffer.record);
  g_string_free (self->verdict, TRUE);
  g_free (self);
}

MrReader *
mr_census_new (MrReader *judged, const MrScreening *screening, MrSuspects *suspects,
               GCancellable *cancellable)
{
  GArray *known = g_hash_table_lookup (suspects->by_target, GUINT_TO_POINTER (screening->target));
  Census *self = g_new (Census, 1);

  *self = (Census){
    .reader = { census_read, census_free, judged->n_columns, judged->progress },
    .judged = judged,
    .plan = screening,
    .all = suspects,
    .cancellable = cancellable,
    .suspects = known != NULL ? g_array_ref (known) : g_array_new (FALSE, FALSE, sizeof (guint64)),
    .filter = g_malloc0 ((gsize) 1 << FILTER_BITS >> 3),
    .hashes = mr_hash_pile_new (),
    .rejected = mr_row_bag_new (MR_ROW_BAG_BUDGET / 4, cancellable),
    .key = g_new (MrValue, judged->n_columns),
    .verdict = g_string_new (NULL),
  };
  for (guint i = 0; i < self->suspects->len; i++)
    {
      guint64 bit = g_array_index (self->suspects, guint64, i) >> (64 - FILTER_BITS);

      self->filter[bit / 8] |= 1U << bit % 8;
    }
  return &self->reader;
}

void
mr_census_finish (const MrFlow *flow, MrReader *reader, MrBatch *batch, GError **error)
{
  const MrScreening *screening = flow->judged != NULL ? flow->judged->screening : NULL;
  GError *failure = NULL;

  if (screening == NULL || screening->uniques->len == 0)
    return;
  while (reader->read (reader, batch, &failure))
    if (batch->n_rows == 0)
      return;
  g_clear_error (error);
  g_propagate_error (error, failure);
}
