/* A mapping test: its rows beside its result. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_TEST_PAGE (mr_test_page_get_type ())
G_DECLARE_FINAL_TYPE (MrTestPage, mr_test_page, MR, TEST_PAGE, MrPage)

MrPage *mr_test_page_new (MrDocument *document, const char *name);
