/* Random mappings follow random changes, and equal the plain query after every cycle.
 *
 * Case N has the seed $MILLRACE_PROPERTY_SEED + N, and there are $MILLRACE_PROPERTY_CASES. With
 * --verbose each seed is printed first, which finds the one that crashes. */
#include <locale.h>

#include "mr-case.h"
#include "mr-test-files.h"

#ifdef __SANITIZE_ADDRESS__
#define N_CASES 60
#else
#define N_CASES 400
#endif
#define MAX_FAILURES 5

static guint
get_setting (const char *name, guint usual)
{
  const char *text = g_getenv (name);
  g_autoptr (GError) error = NULL;
  guint64 value = usual;

  if (text != NULL)
    g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT32, &value, &error);
  g_assert_no_error (error);
  return (guint) value;
}

static void
count (GTree *tally, const char *what, const char *kind)
{
  char *name = g_strdup_printf ("%s: %s", what, kind);

  g_tree_replace (tally, name,
                  GUINT_TO_POINTER (GPOINTER_TO_UINT (g_tree_lookup (tally, name)) + 1));
}

static void
count_operators (GTree *tally, const MrQuery *query)
{
  if (query == NULL || query->kind == NULL)
    return;
  count (tally, "operators", query->kind);
  count_operators (tally, query->inputs[0]);
  count_operators (tally, query->inputs[1]);
}

static void
count_case (GTree *tally, const MrCase *subject)
{
  for (guint i = 0; i < subject->n_tables; i++)
    count (tally, "tables", subject->tables[i].connection);
  for (guint i = 0; i < 2 && subject->mappings[i].query != NULL; i++)
    {
      count (tally, "mappings", subject->mappings[i].module);
      count_operators (tally, subject->mappings[i].query);
    }
  for (guint i = 0; i < subject->cycles->len; i++)
    count (tally, "cycles",
           mr_strategy_get_name (((MrCaseCycle *) subject->cycles->pdata[i])->strategy));
}

static gboolean
print_count (gpointer name, gpointer n, gpointer data)
{
  g_test_message ("%s %u", (char *) name, GPOINTER_TO_UINT (n));
  return FALSE;
}

static gboolean
try_seed (guint32 seed, GTree *tally)
{
  g_autoptr (MrCase) subject = mr_case_new (seed);
  g_autoptr (GString) log = g_string_new (NULL);
  g_autofree char *failure = NULL, *shrunk = NULL;

  if (g_test_verbose ())
    g_test_message ("seed %u", seed);
  count_case (tally, subject);
  failure = mr_case_try (subject, log);
  if (failure == NULL)
    return TRUE;
  mr_case_shrink (subject, failure);
  shrunk = mr_case_try (subject, g_string_truncate (log, 0));
  g_test_message ("MILLRACE_PROPERTY_SEED=%u MILLRACE_PROPERTY_CASES=1 fails:\n%s%s", seed,
                  log->str, shrunk != NULL ? shrunk : failure);
  g_test_fail ();
  return FALSE;
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

static void
test_random_cases (void)
{
  g_autoptr (GTree) tally = g_tree_new_full (compare_names, NULL, g_free, NULL);
  guint first = get_setting ("MILLRACE_PROPERTY_SEED", 1);
  guint n_cases = get_setting ("MILLRACE_PROPERTY_CASES", N_CASES);
  guint n_failures = 0;

  for (guint i = 0; i < n_cases && n_failures < MAX_FAILURES; i++)
    n_failures += !try_seed (first + i, tally);
  if (n_failures == 0)
    g_tree_foreach (tally, print_count, NULL);
}

int
main (int argc, char **argv)
{
  setlocale (LC_CTYPE, "");
  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/property/same-rows-as-the-query", test_random_cases);
  return g_test_run ();
}
