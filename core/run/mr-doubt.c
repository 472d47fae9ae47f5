#include "run/mr-doubt.h"

/* A run of so many equal bodies is taken for no coincidence. */
#define LONG_RUN 4

struct _MrDoubt
{
  MrBatch *stored, *earlier;
  gboolean source_failed;
  gboolean found; /* the run has begun */
  gboolean undecided;
  guint next; /* the stored event that would continue it */
};

MrDoubt *
mr_doubt_new (MrBatch *stored, MrBatch *earlier, gboolean source_failed)
{
  MrDoubt *self = g_new (MrDoubt, 1);

  *self = (MrDoubt){ stored, earlier, source_failed };
  return self;
}

void
mr_doubt_free (MrDoubt *self)
{
  mr_batch_free (self->stored);
  mr_batch_free (self->earlier);
  g_free (self);
}

static guint
count_equal (const MrDoubt *self, guint start, const GArray *sums)
{
  guint n = 0;

  while (n < sums->len && start + n < self->stored->n_rows
         && mr_batch_get_row (self->stored, start + n)->integer == g_array_index (sums, gint64, n))
    n++;
  return n;
}

static gboolean
starts_batch (const MrDoubt *self, guint index)
{
  return index == 0
         || mr_batch_get_row (self->stored, index - 1)[1].integer
                != mr_batch_get_row (self->stored, index)[1].integer;
}

/* Batches are acknowledged whole and in order, so what comes again is the last ones, and the
 * fewest that fit are the likeliest. Only a broker that crashed can give another stretch.
 * Returns: where the run starts, or the end if there is none. */
static guint
find_run (const MrDoubt *self, const GArray *sums, gboolean may_go_on)
{
  guint end = self->stored->n_rows, best = end;
  guint longest = self->source_failed ? 0 : LONG_RUN - 1;

  for (guint start = end; start-- > 0;)
    {
      guint n = count_equal (self, start, sums);

      if (start + n < end && n < sums->len)
        continue;
      if (starts_batch (self, start) && (start + n == end || may_go_on))
        return start;
      if (n > longest)
        {
          longest = n;
          best = start;
        }
    }
  return best;
}

static void
append_sums (GArray *sums, const MrBatch *rows)
{
  for (guint i = 0; i < rows->n_rows; i++)
    g_array_append_val (sums, mr_batch_get_row (rows, i)->integer);
}

/* Whether the first @length of @sums, if they are stored already, were sent more than once, or are
 * themselves made of repeats. */
static gboolean
recurs (const MrDoubt *self, const GArray *sums, guint length)
{
  g_autoptr (GArray) sent = g_array_new (FALSE, FALSE, sizeof (gint64));
  guint n_found = 0;

  for (guint period = 1; period <= length / 2; period++)
    if (memcmp ((gint64 *) sums->data + period, sums->data, (length - period) * sizeof (gint64))
        == 0)
      return TRUE;
  append_sums (sent, self->earlier);
  append_sums (sent, self->stored);
  g_array_append_vals (sent, (gint64 *) sums->data + length, sums->len - length);
  for (guint i = 0; n_found < 2 && i + length <= sent->len; i++)
    n_found += memcmp ((gint64 *) sent->data + i, sums->data, length * sizeof (gint64)) == 0;
  return n_found > 1;
}

guint
mr_doubt_count_known (MrDoubt *self, const GArray *sums, gboolean may_go_on,
                      gboolean *out_undecided)
{
  gboolean begins = !self->found && sums->len > 0;
  guint n;

  if (begins)
    self->next = find_run (self, sums, may_go_on);
  self->found |= begins;
  n = count_equal (self, self->next, sums);
  if (begins && n > 0)
    self->undecided = recurs (self, sums, n);
  *out_undecided = self->undecided && n > 0;
  self->next = n == sums->len && may_go_on ? self->next + n : self->stored->n_rows;
  return n;
}

gboolean
mr_doubt_is_over (const MrDoubt *self)
{
  return self->next == self->stored->n_rows;
}
