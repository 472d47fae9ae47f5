#include "run/rejects/mr-hash-pile.h"

/* Distinct numbers give distinct hashes, all of one bucket. */
static guint64
hash_of (guint64 number)
{
  return number * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) & G_MAXUINT64 >> 8;
}

static void
test_repeats (void)
{
  /* None; what stays in memory; what spills; and more than one search has slots for. */
  static const guint sizes[] = { 0, 500, 5000, 300000 };

  for (gsize s = 0; s < G_N_ELEMENTS (sizes); s++)
    {
      g_autoptr (MrHashPile) pile = mr_hash_pile_new ();
      g_autoptr (GArray) expected = g_array_new (FALSE, FALSE, sizeof (guint64));
      g_autoptr (GArray) found = NULL;

      for (guint i = 0; i < sizes[s]; i++)
        g_assert_true (mr_hash_pile_add (pile, hash_of (i), NULL));
      for (guint i = 0; i < sizes[s]; i += 97)
        {
          guint64 hash = hash_of (i);

          g_array_append_val (expected, hash);
          for (guint copy = 0; copy <= i % 3; copy++)
            g_assert_true (mr_hash_pile_add (pile, hash, NULL));
        }
      g_array_sort (expected, mr_hash_compare);
      found = mr_hash_pile_list_repeats (pile, G_MAXUINT, NULL, NULL);
      g_assert_cmpmem (found->data, found->len * sizeof (guint64), expected->data,
                       expected->len * sizeof (guint64));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/hash-pile/repeats", test_repeats);
  return g_test_run ();
}
