/* The steps of a test, with an editor for each set of rows. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_TEST_STEPS (mr_test_steps_get_type ())
G_DECLARE_FINAL_TYPE (MrTestSteps, mr_test_steps, MR, TEST_STEPS, GtkBox)

/* It must lie in @page. */
GtkWidget *mr_test_steps_new (MrPage *page);
void mr_test_steps_refresh (MrTestSteps *self);
/* Saves what is being typed. */
void mr_test_steps_flush (MrTestSteps *self);
