/* Netting, against plain arrays, with a budget that makes it spill again and again. */
#include "run/capture/mr-net.h"

#define N_KEYS 300
#define N_CHANGES 4000
#define KEYED 0
#define BAG 1

typedef struct
{
  gboolean touched, is_new, present, severed;
  int version; /* of the keyed row */
  int count;   /* of the row in the bag */
} Expected;

static const MrNetShape shapes[] = { [KEYED] = { 3, 1 }, [BAG] = { 2, 0 } };

/* Equal decimals of another scale are the same key. */
static MrValue
key_of (int key, int scale)
{
  return (MrValue){ .kind = MR_KIND_DECIMAL,
                    .scale = (guint8) scale,
                    .digits = scale > 0 ? -10 * key : -key };
}

static int
number_of (const MrValue *key)
{
  return (int) (key->scale > 0 ? key->digits / -10 : -key->digits);
}

static MrValue
text_of (int version)
{
  static const char letters[] = "the rows grow and shrink as they are changed";

  return mr_value_text (version % 7 == 0 ? NULL : letters + version % 40);
}

static void
assert_row (const MrValue *row, const Expected *expected)
{
  MrValue text = text_of (expected->version);

  g_assert_cmpint (row[1].integer, ==, expected->version);
  g_assert_cmpint (mr_value_compare (&row[2], &text), ==, 0);
}

static void
change (MrNet *net, GRand *dice, int version, Expected *all)
{
  int key = g_rand_int_range (dice, 0, N_KEYS);
  Expected *expected = &all[key];
  MrValue row[] = { key_of (key, version % 2), mr_value_integer (version), text_of (version) };
  MrValue item[] = { row[0], text_of (key) }, found[3];
  gboolean adds = g_rand_int_range (dice, 0, 3) > 0;
  /* Odd keys are not there at the start. */
  gboolean inserts = adds && (expected->touched ? !expected->present : key % 2 == 1);

  g_assert_cmpint (mr_net_find (net, KEYED, row, found, NULL), ==,
                   !expected->touched  ? MR_NET_UNTOUCHED
                   : expected->present ? MR_NET_PRESENT
                                       : MR_NET_ABSENT);
  if (expected->present)
    assert_row (found, expected);
  g_assert_true ((inserts ? mr_net_insert
                  : adds  ? mr_net_add
                          : mr_net_remove) (net, KEYED, row, NULL));
  g_assert_true ((adds ? mr_net_insert : mr_net_remove) (net, BAG, item, NULL));
  *expected = (Expected){ TRUE,    expected->touched ? expected->is_new : inserts,
                          adds,    expected->severed || !adds,
                          version, expected->count + (adds ? 1 : -1) };
}

static gboolean
is_in (const Expected *expected, guint table, MrNetPart part)
{
  if (table == BAG)
    return expected->count != 0;
  if (part == MR_NET_NEW_ROWS)
    return expected->is_new && expected->present;
  return part == MR_NET_SEVERED ? expected->severed
                                : expected->touched && (part == MR_NET_ROWS || !expected->is_new);
}

static void
assert_part (MrNet *net, guint table, MrNetPart part, const Expected *all)
{
  g_autoptr (MrReader) reader = mr_net_read (net, table, part, NULL);
  g_autoptr (MrBatch) rows = mr_reader_collect (reader, 0, NULL);
  int times[N_KEYS] = { 0 };

  for (guint i = 0; i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      const Expected *expected = &all[number_of (row)];

      times[number_of (row)]++;
      if (part == MR_NET_SEVERED)
        continue;
      g_assert_cmpint (row[shapes[table].width].integer, ==,
                       table == BAG ? expected->count : expected->present);
      if (table == KEYED && expected->present)
        assert_row (row, expected);
    }
  for (int key = 0; key < N_KEYS; key++)
    g_assert_cmpint (times[key], ==, is_in (&all[key], table, part));
  g_assert_true (rows->n_rows == 0 || mr_net_may_have (net, table, part));
}

static void
test_random_changes (gconstpointer budget)
{
  g_autoptr (MrNet) net =
      mr_net_new (shapes, G_N_ELEMENTS (shapes), GPOINTER_TO_SIZE (budget), NULL);
  g_autoptr (GRand) dice = g_rand_new_with_seed (5);
  Expected all[N_KEYS] = { 0 };

  for (int version = 0; version < N_CHANGES; version++)
    {
      if (version == N_CHANGES - N_KEYS * 2)
        {
          g_assert_true (mr_net_forget (net, KEYED, NULL));
          for (int key = 0; key < N_KEYS; key++)
            all[key] = (Expected){ .count = all[key].count };
        }
      change (net, dice, version, all);
    }
  assert_part (net, BAG, MR_NET_ROWS, all);
  for (MrNetPart part = MR_NET_ROWS; part <= MR_NET_SEVERED; part++)
    assert_part (net, KEYED, part, all);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/net/in-memory", GSIZE_TO_POINTER (MR_NET_BUDGET), test_random_changes);
  g_test_add_data_func ("/net/spilled", GSIZE_TO_POINTER (10000), test_random_changes);
  return g_test_run ();
}
