/* A variable's type, and its value in each context. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_VARIABLE_PAGE (mr_variable_page_get_type ())
G_DECLARE_FINAL_TYPE (MrVariablePage, mr_variable_page, MR, VARIABLE_PAGE, MrPage)

MrPage *mr_variable_page_new (MrDocument *document, const char *name);
