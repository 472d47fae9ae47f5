/* Running mapping tests, and making them. A run uses no connection of the project, keeps no history
 * and sends no events. Every call blocks. */
#pragma once

#include "model/mr-mapping-test.h"
#include "run/mr-run.h"

#define MR_TEST_SAMPLE_ROWS 5
#define MR_TEST_MAX_SAMPLE_ROWS 1000
/* Of one result. */
#define MR_TEST_MAX_ROWS 100000

/* Rows that differ, or else an @error. A strategy ends with the first step that fails. */
typedef struct
{
  guint strategies; /* 1 << MrStrategy, for each that failed in just this way */
  guint step;       /* 0: the start */
  int set;          /* among the step's sets, or -1 */
  char *place;      /* the step and the table, in words */
  char *error;      /* (nullable) */
  GStrv columns;
  GPtrArray *missing, *extra; /* rows, as in an MrRowSet */
} MrTestFailure;

typedef struct
{
  MrMappingTest *test;
  guint strategies;    /* 1 << MrStrategy, for each that was run */
  gint64 duration;     /* microseconds */
  GPtrArray *failures; /* MrTestFailure; none if it passed */
} MrTestResult;

void mr_test_result_free (MrTestResult *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTestResult, mr_test_result_free)

/* Returns: (transfer container): the tests in @names (NULL: all). A mapping stands for its own. */
GPtrArray *mr_tests_select (const MrProject *project, const char *const *names, GError **error);
/* Runs them on all processors. Returns: (transfer full): an MrTestResult for each, in order. */
GPtrArray *mr_tests_run (const MrProject *project, const GPtrArray *tests,
                         GCancellable *cancellable, GError **error);

/* Returns: (transfer full): a copy of @test that expects what the mapping gives now. Rows that were
 * right keep their place and spelling. A step that expects nothing comes to expect every target. */
MrMappingTest *mr_mapping_test_accept (const MrProject *project, const MrMappingTest *test,
                                       GCancellable *cancellable, GError **error);
/* Reads the real sources, in the context of @options. Returns: (transfer full): a test, for
 * mr_edit_add(), that is given the source rows behind about @n_rows rows of a preview, and expects
 * what they give. A NULL @name is made from the mapping's. */
MrMappingTest *mr_mapping_test_new_from_preview (const MrProject *project, const char *mapping,
                                                 const char *name, guint n_rows,
                                                 const MrRunOptions *options,
                                                 GCancellable *cancellable, GError **error);

/* Each returns (transfer full) text. */
char *mr_strategies_to_string (guint strategies);
/* Several lines for each failure: the strategies, the place, and the rows. */
char *mr_test_result_describe (const MrTestResult *self);
char *mr_test_results_to_junit (const GPtrArray *results);
