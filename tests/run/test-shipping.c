/* Mapping tests, comparisons, links and releases within one process, where leaks show. */
#include "mr-test-files.h"
#include "run/release/mr-releases.h"
#include "run/review/mr-link.h"
#include "run/review/mr-review.h"
#include "run/testing/mr-tests.h"

#define SPEND "SELECT who, sum(n) AS n FROM shop.t GROUP BY who"

typedef struct
{
  MrTestFolder *folder;
  char *design;
  MrWorkspace *workspace;
} Fixture;

static void
map (Fixture *f, const char *name, const char *sql)
{
  g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (f->workspace), "map");
  g_autofree char *into = g_strconcat ("shop.", name, NULL);
  g_autoptr (GError) error = NULL;

  if (mr_edit_map (edit, name, sql, into, &(MrTargetSettings){ 0 }, &error))
    mr_workspace_apply (f->workspace, edit, &error);
  g_assert_no_error (error);
}

static void
synchronize (Fixture *f)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MrSync) sync =
      mr_link_sync (f->workspace, &(MrSyncOptions){ .folder = f->design }, &error);

  g_assert_no_error (error);
  g_assert_cmpuint (sync->conflicts->len, ==, 0);
}

static void
set_up (Fixture *f, gconstpointer data)
{
  g_autofree char *path = NULL;

  f->folder = mr_test_folder_new ();
  f->design = g_build_filename (f->folder, "design", NULL);
  path = g_build_filename (f->folder, "w.millrace", NULL);
  f->workspace = mr_workspace_create (path, NULL);
  synchronize (f);
  mr_test_write (f->design, "connections/shop.xml",
                 "<connection name='shop'><url>sqlite:shop.db</url></connection>", -1);
  mr_test_write (f->design, "datastores/shop.t.xml",
                 "<datastore name='shop.t' key='id'><column name='id' type='integer'/>"
                 "<column name='who' type='text'/><column name='n' type='integer'/></datastore>",
                 -1);
  synchronize (f);
  map (f, "spend", SPEND);
  map (f, "top", "SELECT max(n) AS n FROM shop.spend");
  synchronize (f);
  mr_test_write (f->design, "tests/t.xml",
                 "<test name='t' mapping='spend'>"
                 "<given datastore='shop.t' columns='id,who,n'><row>1, 'a', 2</row></given>"
                 "<expect columns='who,n'><row>'a', 2</row></expect>"
                 "<step name='more'>"
                 "<insert datastore='shop.t' columns='id,who,n'><row>2, 'a', 3</row></insert>"
                 "<expect columns='who,n'><row>'a', 5</row></expect></step></test>",
                 -1);
  synchronize (f);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  mr_workspace_free (f->workspace);
  g_free (f->design);
  mr_test_folder_free (f->folder);
}

static void
assert_junit_has (const MrProject *project, const char *text)
{
  g_autoptr (GPtrArray) tests = mr_tests_select (project, NULL, NULL);
  g_autoptr (GPtrArray) results = mr_tests_run (project, tests, NULL, NULL);
  g_autofree char *junit = mr_test_results_to_junit (results);

  mr_assert_contains (junit, text);
}

static void
test_mapping_tests (Fixture *f, gconstpointer data)
{
  g_autoptr (MrProject) project = NULL;
  MrMappingTest *test;

  assert_junit_has (mr_workspace_get_project (f->workspace), "failures=\"0\" errors=\"0\"");
  map (f, "spend", "SELECT who, max(n) AS n FROM shop.t GROUP BY who");
  project = mr_project_copy (mr_workspace_get_project (f->workspace));
  assert_junit_has (project, "failures=\"1\"");
  test =
      mr_mapping_test_accept (project, mr_project_get (project, MR_OBJECT_TEST, "t"), NULL, NULL);
  mr_project_put (project, test);
  assert_junit_has (project, "failures=\"0\" errors=\"0\"");

  test = mr_object_copy (test);
  g_ptr_array_set_size (((MrTestStep *) test->steps->pdata[1])->sets, 1);
  mr_project_put (project, test);
  assert_junit_has (project, "Nothing is expected after its last step");
}

static void
release (Fixture *f, const char *version)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MrReleaseEntry) entry =
      mr_releases_add (mr_workspace_get_project (f->workspace), "spend", NULL, FALSE, &error);

  g_assert_no_error (error);
  g_assert_cmpstr (entry->version, ==, version);
}

static void
test_releases (Fixture *f, gconstpointer data)
{
  g_autoptr (MrReleaseEntry) entry = NULL;
  g_autoptr (MrWorkspace) released = NULL;
  g_autoptr (MrReview) review = NULL;
  g_autofree char *page = NULL;

  release (f, "1");
  release (f, "1");
  map (f, "spend", SPEND " HAVING count(*) > 1");
  release (f, "2");
  entry = mr_releases_switch (f->folder, "spend", NULL, NULL);
  g_assert_cmpstr (entry->version, ==, "1");

  released = mr_workspace_open (entry->path, NULL);
  review = mr_review_new (mr_workspace_get_project (released), "old",
                          mr_workspace_get_project (f->workspace), "new", NULL,
                          &(MrRunOptions){ 0 }, NULL);
  g_assert_true (mr_review_add_results (review, &(MrRunOptions){ 0 }, NULL, NULL));
  page = mr_review_to_page (review, MR_PAGE_HTML);
  mr_assert_contains (page, "count(*) &gt; 1");
  /* The source's file was never made. */
  mr_assert_contains (page, "the rows cannot be compared");
}

int
main (int argc, char **argv)
{
  mr_test_keep_folders_in_memory ();
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/shipping/mapping-tests", Fixture, NULL, set_up, test_mapping_tests, tear_down);
  g_test_add ("/shipping/releases", Fixture, NULL, set_up, test_releases, tear_down);
  return g_test_run ();
}
