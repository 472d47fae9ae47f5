/* The two sides of a control, and how their totals compare. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_CONTROL_PAGE (mr_control_page_get_type ())
G_DECLARE_FINAL_TYPE (MrControlPage, mr_control_page, MR, CONTROL_PAGE, MrPage)

MrPage *mr_control_page_new (MrDocument *document, const char *name);
