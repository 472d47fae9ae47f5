/* Random mappings follow random changes, and equal the plain query after every cycle.
 *
 * Case N has the seed $MILLRACE_PROPERTY_SEED + N, and there are $MILLRACE_PROPERTY_CASES. With
 * --verbose each seed is printed first, which finds the one that crashes.
 * -p /property/SOURCE/TARGET picks a pairing of technologies. */
#include <locale.h>

#include "mr-case.h"
#include "mr-test-database.h"
#include "mr-test-files.h"

#ifdef __SANITIZE_ADDRESS__
#define N_CASES 60
#define N_SERVER_CASES 1
#else
#define N_CASES 400
#define N_SERVER_CASES 4
#endif
#define MAX_FAILURES 5

static const MrPairing pairings[] = {
  { "sqlite", "sqlite" },
  { "sqlite", "postgresql" },
  { "sqlite", "mariadb" },
  { "postgresql", "sqlite", "trigger" },
  { "postgresql", "postgresql", "trigger" },
  { "postgresql", "postgresql", "log" },
  { "mariadb", "sqlite", "log" },
  { "mariadb", "mariadb", "log" },
  { "mariadb", "postgresql", "trigger" },
  { "postgresql", "mariadb", "log" },
  { "postgresql", "sqlite", "log" },
  { "postgresql", "mariadb", "trigger" },
  { "mariadb", "sqlite", "trigger" },
  { "mariadb", "postgresql", "log" },
  { "mariadb", "mariadb", "trigger" },
};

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
try_seed (guint32 seed, const MrPairing *pairing, GTree *tally)
{
  g_autoptr (MrCase) subject = mr_case_new (seed, pairing);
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

static gboolean
is_at_hand (const char *technology)
{
  return g_str_equal (technology, "sqlite") || mr_test_server_need (technology);
}

static void
test_random_cases (gconstpointer data)
{
  const MrPairing *pairing = data;
  guint index = (guint) (pairing - pairings);
  g_autoptr (GTree) tally = g_tree_new_full (compare_names, NULL, g_free, NULL);
  guint first = get_setting ("MILLRACE_PROPERTY_SEED", 1 + index * 1000);
  guint n_cases = get_setting ("MILLRACE_PROPERTY_CASES", index == 0 ? N_CASES : N_SERVER_CASES);
  guint n_failures = 0;

  if (!is_at_hand (pairing->source) || !is_at_hand (pairing->target))
    return;
  for (guint i = 0; i < n_cases && n_failures < MAX_FAILURES; i++)
    n_failures += !try_seed (first + i, pairing, tally);
  if (n_failures == 0 && n_cases > N_SERVER_CASES)
    g_tree_foreach (tally, print_count, NULL);
}

int
main (int argc, char **argv)
{
  int status;

  setlocale (LC_CTYPE, "");
  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (pairings); i++)
    {
      g_autofree char *path = g_strjoin ("/", "/property", pairings[i].source, pairings[i].target,
                                         pairings[i].capture, NULL);

      g_test_add_data_func (path, &pairings[i], test_random_cases);
    }
  status = g_test_run ();
  mr_test_servers_stop ();
  return status;
}
