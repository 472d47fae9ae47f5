#include "run/testing/mr-tests.h"

#include "base/mr-names.h"
#include "run/load/mr-loader.h"
#include "run/testing/mr-fixture.h"

static GPtrArray *
rows_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
}

static void
failure_free (MrTestFailure *self)
{
  g_free (self->place);
  g_free (self->error);
  g_strfreev (self->columns);
  g_ptr_array_unref (self->missing);
  g_ptr_array_unref (self->extra);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTestFailure, failure_free)

static MrTestFailure *
failure_new (const MrMappingTest *test, MrStrategy strategy, guint index, int set_index)
{
  const MrTestStep *step = test->steps->pdata[index];
  const MrRowSet *set = set_index >= 0 ? step->sets->pdata[set_index] : NULL;
  MrTestFailure *self = g_new (MrTestFailure, 1);
  GString *place = g_string_new (NULL);

  if (index == 0)
    g_string_append (place, _ ("at the start"));
  else if (step->name != NULL)
    g_string_append_printf (place, _ ("in step %u, “%s”"), index, step->name);
  else
    g_string_append_printf (place, _ ("in step %u"), index);
  if (set != NULL && set->datastore != NULL)
    g_string_append_printf (
        place, set->role == MR_ROWS_REJECTS ? _ (", the rejects of %s") : _ (", the rows of %s"),
        set->datastore);
  else if (set != NULL)
    g_string_append (place,
                     set->role == MR_ROWS_REJECTS ? _ (", the rejects") : _ (", the result"));
  *self = (MrTestFailure){ .strategies = strategy != MR_STRATEGY_UNSET ? 1U << strategy : 0,
                           .step = index,
                           .set = set_index,
                           .place = g_string_free (place, FALSE),
                           .missing = rows_new (),
                           .extra = rows_new () };
  return self;
}

void
mr_test_result_free (MrTestResult *self)
{
  mr_object_unref (self->test);
  g_ptr_array_unref (self->failures);
  g_free (self);
}

static gboolean
rows_equal (const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; a->len == b->len && i < a->len; i++)
    {
      g_autofree char *first = mr_cells_format (a->pdata[i]);
      g_autofree char *second = mr_cells_format (b->pdata[i]);

      if (!g_str_equal (first, second))
        return FALSE;
    }
  return a->len == b->len;
}

/* Takes @failure. A wrong mapping is mostly wrong alike under each strategy, which is told once. */
static void
add_failure (GPtrArray *failures, MrTestFailure *failure, const GError *error)
{
  failure->error = error != NULL ? g_strdup (error->message) : NULL;
  for (guint i = 0; i < failures->len; i++)
    {
      MrTestFailure *other = failures->pdata[i];

      if (other->step == failure->step && other->set == failure->set
          && g_strcmp0 (other->error, failure->error) == 0
          && rows_equal (other->missing, failure->missing)
          && rows_equal (other->extra, failure->extra))
        {
          other->strategies |= failure->strategies;
          failure_free (failure);
          return;
        }
    }
  g_ptr_array_add (failures, failure);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLoader, mr_loader_free)

/* Returns: (transfer full) (nullable): a virtual mapping has none. */
static MrLoader *
loader_new (MrFixture *fixture, MrStrategy strategy)
{
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();

  g_ptr_array_add (mappings, (gpointer) fixture->mapping);
  fixture->options.strategy = strategy;
  return strategy != MR_STRATEGY_VIRTUAL ? mr_loader_new (mappings, &fixture->options,
                                                          mr_stage_get_cancellable (fixture->stage))
                                         : NULL;
}

static gboolean
take_step (MrFixture *fixture, MrLoader *loader, guint index, GError **error)
{
  g_autoptr (MrProject) project = mr_project_ref (fixture->project);

  return mr_fixture_enter_step (fixture, index, error)
         && (loader == NULL || mr_stage_cycle (loader, &project, error));
}

static gboolean
check_set (MrFixture *fixture, guint step, guint index, GPtrArray *failures)
{
  const MrRowSet *set = ((MrTestStep *) fixture->test->steps->pdata[step])->sets->pdata[index];
  g_autoptr (MrTestFailure) failure = NULL;
  g_autoptr (GError) error = NULL;

  /* A query keeps no rejects. */
  if (set->role < MR_ROWS_EXPECT
      || (set->role == MR_ROWS_REJECTS && fixture->options.strategy == MR_STRATEGY_VIRTUAL))
    return TRUE;
  failure = failure_new (fixture->test, fixture->options.strategy, step, (int) index);
  if (mr_fixture_compare (fixture, set, failure, NULL, &error)
      && failure->missing->len + failure->extra->len == 0)
    return TRUE;
  add_failure (failures, g_steal_pointer (&failure), error);
  return FALSE;
}

static void
play (MrFixture *fixture, MrStrategy strategy, GPtrArray *failures)
{
  g_autoptr (MrLoader) loader = loader_new (fixture, strategy);
  gboolean passed = TRUE;

  for (guint s = 0; passed && s < fixture->test->steps->len; s++)
    {
      const MrTestStep *step = fixture->test->steps->pdata[s];
      g_autoptr (GError) error = NULL;

      if (!take_step (fixture, loader, s, &error))
        {
          add_failure (failures, failure_new (fixture->test, strategy, s, -1), error);
          return;
        }
      for (guint i = 0; i < step->sets->len; i++)
        passed &= check_set (fixture, s, i, failures);
    }
}

static gboolean
can_have (const MrFixture *fixture, MrStrategy strategy)
{
  return strategy != MR_STRATEGY_VIRTUAL || fixture->unstored != NULL;
}

/* Returns: 1 << each strategy to run under, or 0 with an error. */
static guint
choose_strategies (const MrFixture *fixture, GError **error)
{
  const char *list = mr_object_get (fixture->test, "strategies");
  g_auto (GStrv) names = mr_name_list_parse (list != NULL ? list : "");
  guint chosen = 0;
  MrStrategy strategy;

  for (char **name = names; *name != NULL; name++)
    {
      if (!mr_strategy_parse (*name, &strategy, error))
        return 0;
      if (!can_have (fixture, strategy))
        return (guint) mr_fail (
            error, MR_ERROR_INVALID,
            _ ("The mapping cannot run as “%s”. Take that out of “strategies”."), *name);
      chosen |= 1U << strategy;
    }
  for (strategy = MR_STRATEGY_BATCH; *names == NULL && strategy < MR_N_STRATEGIES; strategy++)
    chosen |= can_have (fixture, strategy) ? 1U << strategy : 0;
  return chosen;
}

static gboolean
expects_any (const GPtrArray *sets)
{
  for (guint i = 0; i < sets->len; i++)
    if (((MrRowSet *) sets->pdata[i])->role >= MR_ROWS_EXPECT)
      return TRUE;
  return FALSE;
}

/* Returns: (transfer full). @test need not be in @project. Whatever goes wrong is a failure. */
static MrTestResult *
run_test (const MrProject *project, const MrMappingTest *test, GCancellable *cancellable)
{
  MrTestResult *result = g_new0 (MrTestResult, 1);
  gint64 started = g_get_monotonic_time ();
  g_autoptr (GPtrArray) sets = mr_mapping_test_list_sets (test);
  g_autoptr (GError) error = NULL;
  g_auto (MrFixture) fixture = { 0 };

  result->test = mr_object_ref (test);
  result->failures = g_ptr_array_new_with_free_func ((GDestroyNotify) failure_free);
  if (!expects_any (sets))
    mr_fail (&error, MR_ERROR_INVALID,
             _ ("The test expects nothing. Add <expect>, or accept what the mapping gives."));
  else if (!expects_any (((MrTestStep *) test->steps->pdata[test->steps->len - 1])->sets))
    mr_fail (&error, MR_ERROR_INVALID,
             _ ("Nothing is expected after its last step. Add <expect>, or accept what the mapping "
                "gives."));
  else if (mr_check_cancelled (cancellable, &error)
           && mr_fixture_init (&fixture, project, test, cancellable, &error))
    result->strategies = choose_strategies (&fixture, &error);
  if (error != NULL)
    add_failure (result->failures, failure_new (test, MR_STRATEGY_UNSET, 0, -1), error);
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy < MR_N_STRATEGIES; strategy++)
    if ((result->strategies & (1U << strategy)) != 0)
      play (&fixture, strategy, result->failures);
  result->duration = g_get_monotonic_time () - started;
  return result;
}

typedef struct
{
  const MrProject *project;
  const GPtrArray *tests;
  GCancellable *cancellable;
  GPtrArray *results;
} Suite;

static void
run_one (gpointer number, gpointer data)
{
  const Suite *suite = data;
  guint index = GPOINTER_TO_UINT (number) - 1;

  suite->results->pdata[index] =
      run_test (suite->project, suite->tests->pdata[index], suite->cancellable);
}

GPtrArray *
mr_tests_run (const MrProject *project, const GPtrArray *tests, GCancellable *cancellable,
              GError **error)
{
  g_autoptr (GPtrArray) results =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_test_result_free);
  Suite suite = { project, tests, cancellable, results };
  GThreadPool *pool =
      g_thread_pool_new (run_one, &suite, (int) g_get_num_processors (), FALSE, NULL);

  g_ptr_array_set_size (results, (int) tests->len);
  for (guint i = 0; i < tests->len; i++)
    g_thread_pool_push (pool, GUINT_TO_POINTER (i + 1), NULL);
  g_thread_pool_free (pool, FALSE, TRUE);
  return mr_check_cancelled (cancellable, error) ? g_steal_pointer (&results) : NULL;
}

GPtrArray *
mr_tests_select (const MrProject *project, const char *const *names, GError **error)
{
  g_autoptr (GPtrArray) tests = g_ptr_array_new ();

  if (names == NULL)
    g_ptr_array_extend (tests, (GPtrArray *) mr_project_list (project, MR_OBJECT_TEST), NULL, NULL);
  for (; names != NULL && *names != NULL; names++)
    {
      g_autoptr (GPtrArray) found = mr_project_list_tests (project, *names);
      gconstpointer named =
          mr_project_find (project, MR_OBJECT_TEST, *names, found->len == 0 ? error : NULL);

      if (named != NULL)
        g_ptr_array_add (found, (gpointer) named);
      if (found->len == 0)
        return NULL;
      for (guint i = 0; i < found->len; i++)
        if (!g_ptr_array_find (tests, found->pdata[i], NULL))
          g_ptr_array_add (tests, found->pdata[i]);
    }
  return g_steal_pointer (&tests);
}

static void
expect_targets (const MrFixture *fixture, MrTestStep *step)
{
  for (guint i = 0; i < fixture->targets->len; i++)
    {
      const MrDatastore *table =
          mr_project_get (fixture->project, MR_OBJECT_DATASTORE, fixture->targets->pdata[i]);
      const char *name = fixture->targets->len > 1 ? fixture->targets->pdata[i] : NULL;

      mr_test_step_add_set (step, MR_ROWS_EXPECT, name, NULL);
      if (table != NULL && (table->rules->len > 0 || mr_datastore_rejects_bad_rows (table)))
        mr_test_step_add_set (step, MR_ROWS_REJECTS, name, NULL);
    }
}

static gboolean
accept_set (MrFixture *fixture, MrRowSet *set, GError **error)
{
  g_autoptr (MrTestFailure) difference = failure_new (fixture->test, MR_STRATEGY_UNSET, 0, -1);
  g_autoptr (GPtrArray) kept = rows_new ();

  if (!mr_fixture_compare (fixture, set, difference, kept, error))
    return FALSE;
  for (guint i = 0; i < difference->extra->len; i++)
    g_ptr_array_add (kept, g_ptr_array_ref (difference->extra->pdata[i]));
  g_ptr_array_unref (set->rows);
  set->rows = g_steal_pointer (&kept);
  if (*set->columns == NULL)
    {
      g_strfreev (set->columns);
      set->columns = g_steal_pointer (&difference->columns);
    }
  return TRUE;
}

static gboolean
accept_steps (MrFixture *fixture, MrMappingTest *copy, GError **error)
{
  guint strategies = choose_strategies (fixture, error);
  g_autoptr (MrLoader) loader = NULL;

  if (strategies == 0)
    return FALSE;
  loader = loader_new (fixture, (MrStrategy) g_bit_nth_lsf (strategies, -1));
  for (guint s = 0; s < copy->steps->len; s++)
    {
      MrTestStep *step = copy->steps->pdata[s];

      if (!take_step (fixture, loader, s, error))
        return FALSE;
      if (!expects_any (step->sets))
        expect_targets (fixture, step);
      for (guint i = 0; i < step->sets->len; i++)
        if (((MrRowSet *) step->sets->pdata[i])->role >= MR_ROWS_EXPECT
            && !accept_set (fixture, step->sets->pdata[i], error))
          return FALSE;
    }
  return TRUE;
}

MrMappingTest *
mr_mapping_test_accept (const MrProject *project, const MrMappingTest *test,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (MrMappingTest) copy = mr_object_copy (test);
  g_auto (MrFixture) fixture = { 0 };

  if (mr_fixture_init (&fixture, project, test, cancellable, error)
      && accept_steps (&fixture, copy, error))
    return g_steal_pointer (&copy);
  g_prefix_error (error, _ ("Test “%s”: "), test->object.name);
  return NULL;
}
