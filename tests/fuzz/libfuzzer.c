/* Hands libFuzzer's inputs to the target that $MILLRACE_FUZZ_TARGET names. */
#include "fuzz.h"
#include "mr-test-files.h"

#include <signal.h>
#include <stdlib.h>

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const char *data, size_t size);

static const FuzzTarget *target = fuzz_targets;

/* Stands in for GLib's: the pause that lets a new file's time settle would take most of a run. */
void
g_usleep (gulong microseconds)
{
}

/* GLib ends on a trap, for which libFuzzer would keep no input. */
static void
on_trap (int number)
{
  abort ();
}

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  while (target->name != NULL && g_strcmp0 (target->name, g_getenv ("MILLRACE_FUZZ_TARGET")) != 0)
    target++;
  if (target->name == NULL)
    {
      g_printerr ("Set MILLRACE_FUZZ_TARGET to the name of a folder in tests/fuzz/inputs.\n");
      exit (2);
    }
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  signal (SIGTRAP, on_trap);
  mr_test_keep_folders_in_memory ();
  return 0;
}

int
LLVMFuzzerTestOneInput (const char *data, size_t size)
{
  g_autofree char *text = g_malloc0 (size + 1);

  memcpy (text, data, size);
  target->run (text, size);
  return 0;
}
