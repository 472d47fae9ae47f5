#include "run/load/mr-prefetch.h"
#include "run/load/mr-row-diff.h"

#include <math.h>

#define WIDTH 4

/* Gives one row for each id. Equal ids give equal rows, which the two sides spell differently. */
typedef struct
{
  MrReader reader;
  GArray *ids;
  guint next;
  gboolean old;
  guint fail_at;
} IdReader;

static void
fill_row (MrBatch *batch, guint id, gboolean old)
{
  static const double reals[] = { 0.0, NAN, 1.5 };
  MrValue *row = mr_batch_add_row (batch);
  char text[16];

  g_snprintf (text, sizeof text, "%.*u", (int) (id % 9), id % 5);
  row[0] = mr_value_integer (id);
  row[1] = mr_value_text (id % 7 == 3 ? NULL : text);
  mr_batch_keep (batch, &row[1]);
  row[2] = (MrValue){ .kind = MR_KIND_DECIMAL, .scale = old ? 22 : 2 };
  row[2].digits = (MrInt128) id * (old ? 10000000000 : 1) * (old ? 10000000000 : 1);
  row[3] = (MrValue){ .kind = MR_KIND_FLOAT, .real = reals[id % 3] };
  if (old && id % 3 != 2)
    row[3].real = -row[3].real;
}

static gboolean
id_reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  IdReader *self = (IdReader *) reader;

  mr_batch_clear (batch);
  for (; self->next < self->ids->len && !mr_batch_is_full (batch); self->next++)
    {
      if (self->next == self->fail_at)
        return mr_fail (error, MR_ERROR_IO, "cut");
      fill_row (batch, g_array_index (self->ids, guint, self->next), self->old);
    }
  reader->progress = (double) self->next / MAX (self->ids->len, 1);
  return TRUE;
}

static void
id_reader_free (MrReader *reader)
{
  g_array_unref (((IdReader *) reader)->ids);
  g_free (reader);
}

static MrReader *
id_reader_new (GArray *ids, gboolean old, guint fail_at)
{
  IdReader *self = g_new (IdReader, 1);

  *self = (IdReader){
    { id_reader_read, id_reader_free, WIDTH, 0 }, g_array_ref (ids), 0, old, fail_at
  };
  return &self->reader;
}

static GArray *
count_to (guint n)
{
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; i < n; i++)
    g_array_append_val (ids, i);
  return ids;
}

static void
test_prefetch_keeps_order (void)
{
  static const guint sizes[] = { 0, 3, 100000 };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autoptr (GArray) ids = count_to (sizes[i]);
      g_autoptr (MrReader) reader = mr_prefetch_new (id_reader_new (ids, FALSE, G_MAXUINT));
      g_autoptr (MrBatch) batch = mr_batch_new (WIDTH);
      gint64 seen = 0;

      while (reader->read (reader, batch, NULL) && batch->n_rows > 0)
        {
          for (guint row = 0; row < batch->n_rows; row++, seen++)
            g_assert_cmpint (mr_batch_get_row (batch, row)->integer, ==, seen);
          g_assert_cmpfloat_with_epsilon (reader->progress, (double) seen / sizes[i], 1e-9);
        }
      g_assert_cmpint (seen, ==, sizes[i]);
      g_assert_true (reader->read (reader, batch, NULL));
      g_assert_cmpuint (batch->n_rows, ==, 0);
    }
}

static void
test_prefetch_stops (void)
{
  g_autoptr (GArray) ids = count_to (100000);
  g_autoptr (MrReader) failing = mr_prefetch_new (id_reader_new (ids, FALSE, 90000));
  g_autoptr (MrReader) abandoned = mr_prefetch_new (id_reader_new (ids, FALSE, 90000));
  g_autoptr (MrBatch) batch = mr_batch_new (WIDTH);
  g_autoptr (GError) error = NULL;

  g_assert_null (mr_reader_collect (failing, 0, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_IO);
  g_assert_true (abandoned->read (abandoned, batch, NULL));
}

static void
assert_diff (GArray *new_ids, GArray *old_ids, guint range, gsize budget)
{
  g_autofree gint64 *counts = g_new0 (gint64, range);
  g_autoptr (MrReader) diff =
      mr_row_diff_new_with_budget (id_reader_new (new_ids, FALSE, G_MAXUINT),
                                   id_reader_new (old_ids, TRUE, G_MAXUINT), budget, NULL);
  g_autoptr (MrBatch) rows = mr_reader_collect (diff, 0, NULL);
  g_autoptr (MrBatch) wanted = mr_batch_new (WIDTH);

  for (guint i = 0; i < new_ids->len; i++)
    counts[g_array_index (new_ids, guint, i)]++;
  for (guint i = 0; i < old_ids->len; i++)
    counts[g_array_index (old_ids, guint, i)]--;

  g_assert_nonnull (rows);
  for (guint i = 0; i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);

      g_assert_cmpint (row[WIDTH].integer, !=, 0);
      g_assert_cmpint (row[WIDTH].integer, ==, counts[row->integer]);
      counts[row->integer] = 0;

      mr_batch_clear (wanted);
      fill_row (wanted, (guint) row->integer, row[WIDTH].integer < 0);
      for (guint column = 0; column < WIDTH; column++)
        g_assert_cmpint (mr_value_compare (&row[column], &wanted->values[column]), ==, 0);
      g_assert_cmpint (row[2].scale, ==, wanted->values[2].scale);
      g_assert_cmpint (!signbit (row[3].real), ==, !signbit (wanted->values[3].real));
    }
  for (guint id = 0; id < range; id++)
    g_assert_cmpint (counts[id], ==, 0);
}

static void
test_diff_equals_counting (void)
{
  /* The small budgets spill, the smallest through several levels. */
  static const struct
  {
    guint rows, range, edit_percent;
    gsize budget;
  } cases[] = {
    { 0, 1, 0, 1 << 20 },          { 5000, 100000, 0, 1 << 20 }, { 20000, 100000, 1, 1 << 20 },
    { 20000, 100000, 2, 1 << 14 }, { 20000, 5, 30, 1 << 10 },    { 20000, 9000, 100, 1 << 15 },
    { 700, 500, 100, 1 << 8 },
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (7);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GArray) new_ids = count_to (0);
      g_autoptr (GArray) old_ids = count_to (0);
      g_autoptr (GArray) none = count_to (0);

      for (guint row = 0; row < cases[i].rows; row++)
        {
          guint id = g_rand_int (rand) % cases[i].range;
          gboolean edited = g_rand_int (rand) % 100 < cases[i].edit_percent;
          gboolean inserted = g_rand_boolean (rand);

          if (!edited || inserted)
            g_array_append_val (new_ids, id);
          if (!edited || !inserted)
            g_array_append_val (old_ids, id);
        }
      assert_diff (new_ids, old_ids, cases[i].range, cases[i].budget);
      assert_diff (none, old_ids, cases[i].range, 1 << 18);
      assert_diff (new_ids, none, cases[i].range, 1 << 18);
    }
}

static void
test_diff_fails_with_input (void)
{
  g_autoptr (GArray) ids = count_to (10000);
  g_autoptr (MrReader) diff = mr_row_diff_new (id_reader_new (ids, FALSE, 9000),
                                               id_reader_new (ids, TRUE, G_MAXUINT), NULL);
  g_autoptr (GError) error = NULL;

  g_assert_null (mr_reader_collect (diff, 1, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_IO);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/prefetch/keeps-order", test_prefetch_keeps_order);
  g_test_add_func ("/prefetch/stops", test_prefetch_stops);
  g_test_add_func ("/row-diff/equals-counting", test_diff_equals_counting);
  g_test_add_func ("/row-diff/fails-with-input", test_diff_fails_with_input);
  return g_test_run ();
}
