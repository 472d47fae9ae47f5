#include "run/events/mr-portion.h"

#include "base/mr-calendar.h"
#include "run/load/mr-step-run.h"

#define MOST_BYTES ((gsize) 4 << 20)
#define ROWS_WORTH_ANALYZING 1000

struct _MrPortion
{
  MrStaging *staging;
  const MrDatastore *head;
  gboolean has_files;
  MrBatch *rows; /* entries, with in place of the number whether each was redelivered */
  gint64 left;   /* bytes that the last of them has yet to give */
  gboolean ends_fresh;
  gint64 horizon; /* the entries up to here may come again */
  gint64 reached; /* the last entry after a portion that this consumer gave, or -1 */
  guint n_doubts;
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
  g_free (self);
}

void
mr_portion_restart (MrPortion *self)
{
  self->reached = -1;
}

gboolean
mr_portion_ends_fresh (const MrPortion *self)
{
  return self->ends_fresh;
}

guint
mr_portion_take_doubts (MrPortion *self)
{
  guint count = self->n_doubts;

  self->n_doubts = 0;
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
  else if (event->offset < 0)
    row[MR_ENTRY_PRINT] = row[MR_ENTRY_SUM];
  self->ends_fresh = !event->redelivered;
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
  self->ends_fresh = FALSE;
  while (self->rows->n_rows < most && n_bytes < MOST_BYTES && self->left == 0
         && (next = consumer->next (consumer, thorough, &event, error)) == MR_NEXT_EVENT)
    {
      add_event (self, &event);
      n_bytes += event.length;
    }
  *out_count = self->rows->n_rows;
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

static gboolean
has_id (const MrValue *row)
{
  return row[MR_ENTRY_ID].kind != MR_KIND_NULL;
}

static gboolean
is_nameless (const MrValue *row)
{
  return !has_id (row) && row[MR_ENTRY_OFFSET].kind == MR_KIND_NULL;
}

static gboolean
is_suspect (const MrValue *row)
{
  return is_nameless (row) && row[MR_ENTRY_NUMBER].integer != 0;
}

static char *
join_prints (const MrPortion *self, gboolean (*wanted) (const MrValue *row))
{
  GString *prints = g_string_new (NULL);

  for (guint i = 0; i < self->rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (self->rows, i);

      if (wanted (row))
        mr_value_append (&row[MR_ENTRY_PRINT],
                         prints->len > 0 ? g_string_append_c (prints, ',') : prints);
    }
  return g_string_free (prints, FALSE);
}

static MrBatch *
find_known (const MrPortion *self, GError **error)
{
  g_autofree char *prints = join_prints (self, has_id);

  return *prints != '\0' ? mr_staging_find (self->staging, prints, error) : mr_batch_new (1);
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

/* Nothing tells a stored event that comes again from an equal one that was under way, and a broker
 * never says when an acknowledgement is safe. So neither order nor age counts: each stored event
 * casts doubt on one redelivery of its body. That is stored too, and judged when it is read. */
static gboolean
cast_doubts (MrPortion *self, GError **error)
{
  g_autofree char *prints = join_prints (self, is_suspect);
  g_autoptr (GHashTable) counts = NULL;
  g_autoptr (MrBatch) stored = NULL;

  if (self->staging->last != self->reached)
    self->horizon = self->staging->last;
  if (*prints == '\0')
    return TRUE;
  if ((stored = mr_staging_count_equals (self->staging, prints, self->horizon, error)) == NULL)
    return FALSE;
  counts = g_hash_table_new (g_int64_hash, g_int64_equal);
  for (guint i = 0; i < stored->n_rows; i++)
    {
      MrValue *row = mr_batch_get_row (stored, i);

      g_hash_table_insert (counts, &row[0].integer,
                           GINT_TO_POINTER ((int) MIN (row[1].integer, G_MAXINT / 2)));
    }
  for (guint i = 0; i < self->rows->n_rows; i++)
    {
      MrValue *row = mr_batch_get_row (self->rows, i);
      gint64 *print = &row[MR_ENTRY_PRINT].integer;
      int count = GPOINTER_TO_INT (g_hash_table_lookup (counts, print));

      if (is_suspect (row) && count > 0)
        {
          row[MR_ENTRY_DOUBTFUL] = (MrValue){ .kind = MR_KIND_BOOLEAN, .integer = TRUE };
          self->n_doubts++;
        }
      if (is_nameless (row))
        g_hash_table_insert (counts, print, GINT_TO_POINTER (count + (is_suspect (row) ? -1 : 1)));
    }
  return TRUE;
}

/* @pair is room that lasts as long as @seen. */
static gboolean
is_new (MrPortion *self, const MrValue *row, GHashTable *seen, MrValue *pair)
{
  if (row[MR_ENTRY_OFFSET].kind != MR_KIND_NULL && !is_past_offset (self, row))
    return FALSE;
  pair[0] = row[MR_ENTRY_ID];
  pair[1] = row[MR_ENTRY_SUM];
  return !has_id (row) || g_hash_table_add (seen, pair);
}

/* @out_kept_last says whether the last event is among the new ones. */
static gboolean
drop_known (MrPortion *self, gboolean *out_kept_last, GError **error)
{
  g_autoptr (MrBatch) known = find_known (self, error);
  g_autoptr (GHashTable) seen = g_hash_table_new (hash_pair, is_same_pair);
  g_autofree MrValue *pairs = g_new (MrValue, (gsize) 2 * self->rows->n_rows);
  guint n_new = 0;

  if (known == NULL)
    return FALSE;
  for (guint i = 0; i < known->n_rows; i++)
    g_hash_table_add (seen, mr_batch_get_row (known, i));
  for (guint i = 0; i < self->rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (self->rows, i);

      *out_kept_last = is_new (self, row, seen, pairs + (gsize) 2 * i);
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

/* The event from @number on has @id, and only now is the @sum of all its pieces known. */
static gboolean
identify (MrPortion *self, gint64 number, const MrValue *id, gint64 sum, GError **error)
{
  MrStaging *staging = self->staging;
  g_autofree char *print =
      g_strdup_printf ("%lld", (long long) mr_event_sum (sum, id->text, id->length));
  g_autoptr (MrBatch) known = mr_staging_find (staging, print, error);

  for (guint i = 0; known != NULL && i < known->n_rows; i++)
    if (is_same_pair (mr_batch_get_row (known, i), (MrValue[]){ *id, mr_value_integer (sum) }))
      {
        staging->last = number - 1;
        return mr_session_run (staging->session, error, "DELETE FROM %s WHERE number >= %lld",
                               staging->table, (long long) number);
      }
  return known != NULL
         && mr_session_run (staging->session, error,
                            "UPDATE %s SET print = %s, body_sum = %lld WHERE number = %lld",
                            staging->table, print, (long long) sum, (long long) number);
}

/* Reads the other pieces of the last event, and stores them if that was @kept. */
static gboolean
take_rest (MrPortion *self, MrConsumer *consumer, gboolean kept, const MrValue *now, GError **error)
{
  const MrValue *row = kept ? mr_batch_get_row (self->rows, self->rows->n_rows - 1) : NULL;
  g_autofree MrValue *id =
      kept && !self->has_files && has_id (row) ? mr_value_dup (&row[MR_ENTRY_ID]) : NULL;
  gint64 number = self->staging->last, sum = kept ? row[MR_ENTRY_SUM].integer : 0;
  MrEvent piece;

  for (; self->left > 0; self->left -= (gint64) piece.length)
    {
      if (consumer->next (consumer, TRUE, &piece, error) != MR_NEXT_EVENT)
        return FALSE;
      if (id != NULL)
        sum = mr_event_sum (sum, piece.body, piece.length);
      mr_batch_clear (self->rows);
      mr_batch_copy_row (self->rows,
                         (MrValue[MR_N_ENTRY_COLUMNS]){ [MR_ENTRY_BODY] = body_of (&piece) });
      if (kept && !insert (self, now, error))
        return FALSE;
    }
  return id == NULL || identify (self, number, id, sum, error);
}

gboolean
mr_portion_store (MrPortion *self, MrConsumer *consumer, GError **error)
{
  gint64 before = self->staging->last;
  gboolean kept_last = FALSE;
  MrScratch scratch;
  MrValue now = { .kind = MR_KIND_TIMESTAMPTZ, .text = scratch.text };

  now.length = (guint32) mr_timestamptz_format (g_get_real_time (), scratch.text);
  if (!drop_known (self, &kept_last, error) || !cast_doubts (self, error))
    return FALSE;
  self->staging->batch += self->rows->n_rows > 0;
  if (!insert (self, &now, error)
      || (self->left > 0 && !take_rest (self, consumer, kept_last, &now, error)))
    return FALSE;
  /* In a cluster, what a consumer has been given may come to it again. */
  self->reached = self->ends_fresh ? -1 : self->staging->last;
  return analyze (self->staging, before, error);
}
