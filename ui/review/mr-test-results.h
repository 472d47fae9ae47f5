/* Runs tests while it is on the screen, again after each edit, and shows how they fail. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_TEST_RESULTS (mr_test_results_get_type ())
G_DECLARE_FINAL_TYPE (MrTestResults, mr_test_results, MR, TEST_RESULTS, AdwBin)

/* Of the test of @page, which it must lie in; with NULL, of all. */
GtkWidget *mr_test_results_new (MrDocument *document, MrPage *page);
