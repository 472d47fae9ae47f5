/* Gives each fuzz target its seeds, and the inputs that once broke it. */
#include "fuzz.h"
#include "mr-test-files.h"

static void
test_replay (gconstpointer data)
{
  const FuzzTarget *target = data;
  g_autofree char *folder =
      g_test_build_filename (G_TEST_DIST, "fuzz", "inputs", target->name, NULL);
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  const char *name;

  g_assert_nonnull (listing);
  while ((name = g_dir_read_name (listing)) != NULL)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autofree char *text = NULL;
      gsize size;

      g_test_message ("%s", name);
      g_assert_true (g_file_get_contents (path, &text, &size, NULL));
      /* A seed that is refused leads the fuzzer nowhere. */
      g_assert_true (target->run (text, size) || g_str_has_prefix (name, "fault-"));
    }
}

int
main (int argc, char **argv)
{
  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  for (const FuzzTarget *target = fuzz_targets; target->name != NULL; target++)
    {
      g_autofree char *path = g_strconcat ("/fuzz/", target->name, NULL);

      g_test_add_data_func (path, target, test_replay);
    }
  return g_test_run ();
}
