#include "run/mr-portion.h"

#include "base/mr-calendar.h"
#include "run/mr-doubt.h"

#define MOST_BYTES ((gsize) 4 << 20)
/* So many earlier events show whether a sender repeats itself. */
#define HINDSIGHT 10000
#define ROWS_WORTH_ANALYZING 1000

struct _MrPortion
{
  MrStaging *staging;
  const MrDatastore *head;
  gboolean has_files;
  MrBatch *rows;      /* entries, with in place of the number whether each was redelivered */
  gint64 left;        /* bytes that the last of them has yet to give */
  gboolean exhausted; /* the source had no more */
  gboolean has_nameless;
  MrDoubt *doubt; /* (nullable) */
  guint n_guesses;
};

MrPortion *
mr_portion_new (MrStaging *staging, const MrDatastore *head, gboolean has_files)
{
  MrPortion *self = g_new (MrPortion, 1);

  *self = (MrPortion){ staging, head, has_files, mr_batch_new (MR_N_ENTRY_COLUMNS) };
  return self;
}

void
mr_portion_free (MrPortion *self)
{
  mr_batch_free (self->rows);
  g_clear_pointer (&self->doubt, mr_doubt_free);
  g_free (self);
}

gboolean
mr_portion_doubt (MrPortion *self, gboolean source_failed, GError **error)
{
  g_autoptr (MrBatch) stored = mr_staging_list_unsettled (self->staging, error);
  MrBatch *earlier =
      stored != NULL ? mr_staging_list_settled (self->staging, HINDSIGHT, error) : NULL;

  g_clear_pointer (&self->doubt, mr_doubt_free);
  if (earlier != NULL)
    self->doubt = mr_doubt_new (g_steal_pointer (&stored), earlier, source_failed);
  return earlier != NULL;
}

gboolean
mr_portion_has_doubts (const MrPortion *self)
{
  return self->doubt != NULL && !mr_doubt_is_over (self->doubt);
}

gboolean
mr_portion_has_nameless (const MrPortion *self)
{
  return self->has_nameless;
}

guint
mr_portion_take_guesses (MrPortion *self)
{
  guint count = self->n_guesses;

  self->n_guesses = 0;
  return count;
}

static MrValue
body_of (const MrEvent *event)
{
  return (MrValue){ .kind = MR_KIND_BYTES, .length = (guint32) event->length, .text = event->body };
}

/* A file is looked up by its name alone. Some senders give all their messages one id. */
static void
add_event (MrPortion *self, const MrEvent *event)
{
  gint64 sum =
      event->sum != 0 ? event->sum : mr_event_sum (event->size, event->body, event->length);
  g_autofree char *mended = event->id != NULL && !g_utf8_validate (event->id, -1, NULL)
                                ? g_strescape (event->id, NULL)
                                : NULL;
  MrValue row[MR_N_ENTRY_COLUMNS] = {
    [MR_ENTRY_NUMBER] = mr_value_integer (event->redelivered),
    [MR_ENTRY_ID] = mr_value_text (mended != NULL ? mended : event->id),
    [MR_ENTRY_PART] = mr_value_text (event->part),
    [MR_ENTRY_SIZE] = mr_value_integer (event->size),
    [MR_ENTRY_SUM] = mr_value_integer (sum),
    [MR_ENTRY_BODY] = body_of (event),
  };

  if (event->offset >= 0)
    row[MR_ENTRY_OFFSET] = mr_value_integer (event->offset);
  if (event->id != NULL)
    row[MR_ENTRY_PRINT] = mr_value_integer (
        mr_event_sum (self->has_files ? 0 : sum, row[MR_ENTRY_ID].text, row[MR_ENTRY_ID].length));
  self->has_nameless |= event->id == NULL && event->offset < 0;
  mr_batch_copy_row (self->rows, row);
  self->left = event->size - (gint64) event->length;
}

MrNext
mr_portion_gather (MrPortion *self, MrConsumer *consumer, gboolean thorough, guint most,
                   guint *out_count, GError **error)
{
  MrNext next = MR_NEXT_EVENT;
  gsize n_bytes = 0;
  MrEvent event;

  mr_batch_clear (self->rows);
  self->left = 0;
  self->has_nameless = FALSE;
  /* A run of events is judged better the more of it is seen. */
  thorough |= mr_portion_has_doubts (self);
  while (self->rows->n_rows < most && n_bytes < MOST_BYTES && self->left == 0
         && (next = consumer->next (consumer, thorough, &event, error)) == MR_NEXT_EVENT)
    {
      add_event (self, &event);
      n_bytes += event.length;
    }
  *out_count = self->rows->n_rows;
  self->exhausted = next == MR_NEXT_NONE;
  if (self->exhausted && *out_count == 0)
    g_clear_pointer (&self->doubt, mr_doubt_free);
  return next;
}

/* These are for pairs of values: an id and a sum. */
static guint
hash_pair (gconstpointer pair)
{
  const MrValue *values = pair;

  return (guint) (mr_event_sum (values[1].integer, values->text, values->length) >> 1);
}

static gboolean
is_same_pair (gconstpointer a, gconstpointer b)
{
  const MrValue *first = a, *second = b;

  return first[1].integer == second[1].integer && mr_value_compare (first, second) == 0;
}

static MrBatch *
find_known (const MrPortion *self, GError **error)
{
  g_autoptr (GString) prints = g_string_new (NULL);

  for (guint i = 0; i < self->rows->n_rows; i++)
    {
      const MrValue *print = mr_batch_get_row (self->rows, i) + MR_ENTRY_PRINT;

      if (print->kind != MR_KIND_NULL)
        mr_value_append (print, prints->len > 0 ? g_string_append_c (prints, ',') : prints);
    }
  return prints->len > 0 ? mr_staging_find (self->staging, prints->str, error) : mr_batch_new (1);
}

/* Another runner may have stored the same part of a partition meanwhile. */
static gboolean
is_past_offset (MrPortion *self, const MrValue *row)
{
  g_autofree char *part = mr_value_to_string (&row[MR_ENTRY_PART]);
  gint64 *stored = g_hash_table_lookup (self->staging->offsets, part);
  gint64 next = row[MR_ENTRY_OFFSET].integer + 1;

  if (stored != NULL && next <= *stored)
    return FALSE;
  if (stored != NULL)
    *stored = next;
  else
    g_hash_table_insert (self->staging->offsets, g_steal_pointer (&part),
                         g_memdup2 (&next, sizeof next));
  return TRUE;
}

/* *@count events may be new, or not. Under a key it does no harm to load one twice. */
static gboolean
decide (const MrPortion *self, guint *count, GError **error)
{
  const char *name = self->head->object.name;
  const char *choice = mr_object_get (self->head, "doubtful");
  g_autoptr (GPtrArray) key = mr_events_list_key (self->head);

  if (g_str_equal (choice, "skip"))
    return TRUE;
  if (g_str_equal (choice, "stop") && key->len == 0)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("After a crash, “%s” has messages without an id that equal the last ones "
                       "stored (%u). Its sender repeats itself, so they may be new or not. They "
                       "stay in the queue until you run “millrace set %s doubtful load”, or "
                       "“skip”. A message_id on each message rules this out."),
                    name, *count, name);
  *count = 0;
  return TRUE;
}

/* Counts how many of the first events without an id are stored already. */
static gboolean
count_repeated (MrPortion *self, guint *out_count, GError **error)
{
  g_autoptr (GArray) sums = g_array_new (FALSE, FALSE, sizeof (gint64));
  gboolean undecided;
  guint i;

  *out_count = 0;
  if (self->doubt == NULL)
    return TRUE;
  for (i = 0; i < self->rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (self->rows, i);

      if (row[MR_ENTRY_NUMBER].integer == 0)
        break;
      if (row[MR_ENTRY_ID].kind == MR_KIND_NULL)
        g_array_append_val (sums, row[MR_ENTRY_SUM].integer);
    }
  *out_count = mr_doubt_count_known (self->doubt, sums, i == self->rows->n_rows && !self->exhausted,
                                     &undecided);
  if (undecided && !decide (self, out_count, error))
    return FALSE;
  if (mr_doubt_is_over (self->doubt))
    g_clear_pointer (&self->doubt, mr_doubt_free);
  self->n_guesses += *out_count;
  return TRUE;
}

/* @pair is room that lasts as long as @seen. */
static gboolean
is_new (MrPortion *self, const MrValue *row, GHashTable *seen, MrValue *pair, guint *n_repeated)
{
  if (row[MR_ENTRY_OFFSET].kind != MR_KIND_NULL && !is_past_offset (self, row))
    return FALSE;
  if (row[MR_ENTRY_ID].kind != MR_KIND_NULL)
    {
      pair[0] = row[MR_ENTRY_ID];
      pair[1] = row[MR_ENTRY_SUM];
      return g_hash_table_add (seen, pair);
    }
  if (*n_repeated == 0)
    return TRUE;
  --*n_repeated;
  return FALSE;
}

/* @out_kept_last says whether the last event is among the new ones. */
static gboolean
drop_known (MrPortion *self, gboolean *out_kept_last, GError **error)
{
  g_autoptr (MrBatch) known = find_known (self, error);
  g_autoptr (GHashTable) seen = g_hash_table_new (hash_pair, is_same_pair);
  g_autofree MrValue *pairs = g_new (MrValue, (gsize) 2 * self->rows->n_rows);
  guint n_new = 0, n_repeated;

  if (known == NULL || !count_repeated (self, &n_repeated, error))
    return FALSE;
  for (guint i = 0; i < known->n_rows; i++)
    g_hash_table_add (seen, mr_batch_get_row (known, i));
  for (guint i = 0; i < self->rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (self->rows, i);

      *out_kept_last = is_new (self, row, seen, pairs + (gsize) 2 * i, &n_repeated);
      if (*out_kept_last)
        memmove (mr_batch_get_row (self->rows, n_new++), row, MR_N_ENTRY_COLUMNS * sizeof *row);
    }
  self->rows->n_rows = n_new;
  return TRUE;
}

static gboolean
insert (MrPortion *self, const MrValue *now, GError **error)
{
  MrStaging *staging = self->staging;

  for (guint i = 0; i < self->rows->n_rows; i++)
    {
      MrValue *row = mr_batch_get_row (self->rows, i);

      row[MR_ENTRY_NUMBER] = mr_value_integer (++staging->last);
      row[MR_ENTRY_QUEUE] = mr_value_text (mr_datastore_get_resource (self->head));
      row[MR_ENTRY_BATCH] = mr_value_integer (staging->batch);
      row[MR_ENTRY_RECEIVED] = *now;
    }
  return self->rows->n_rows == 0
         || mr_own_table_insert (&staging->entries, staging->session, self->rows, error);
}

/* Each time that the journal doubles, or a server would scan it for every portion. */
static gboolean
analyze (const MrStaging *staging, gint64 before, GError **error)
{
  const MrSyntax *syntax = staging->session->driver->syntax;
  g_autofree char *sql = NULL;

  if (syntax->analyze == NULL || syntax->is_definition != NULL
      || staging->last < ROWS_WORTH_ANALYZING
      || g_bit_storage ((gulong) before) == g_bit_storage ((gulong) staging->last))
    return TRUE;
  sql = syntax->analyze (staging->table);
  return staging->session->driver->execute (staging->session, sql, NULL, error);
}

gboolean
mr_portion_store (MrPortion *self, MrConsumer *consumer, GError **error)
{
  gint64 before = self->staging->last;
  gboolean kept_last = FALSE;
  MrScratch scratch;
  MrValue now = { .kind = MR_KIND_TIMESTAMPTZ, .text = scratch.text };
  MrEvent piece;

  now.length = (guint32) mr_timestamptz_format (g_get_real_time (), scratch.text);
  if (!drop_known (self, &kept_last, error))
    return FALSE;
  self->staging->batch += self->rows->n_rows > 0;
  if (!insert (self, &now, error))
    return FALSE;
  for (; self->left > 0; self->left -= (gint64) piece.length)
    {
      if (consumer->next (consumer, TRUE, &piece, error) != MR_NEXT_EVENT)
        return FALSE;
      mr_batch_clear (self->rows);
      mr_batch_copy_row (self->rows,
                         (MrValue[MR_N_ENTRY_COLUMNS]){ [MR_ENTRY_BODY] = body_of (&piece) });
      if (kept_last && !insert (self, &now, error))
        return FALSE;
    }
  return analyze (self->staging, before, error);
}
