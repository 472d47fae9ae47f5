/* A knowledge module's text, beside what it renders for a chosen mapping. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_MODULE_PAGE (mr_module_page_get_type ())
G_DECLARE_FINAL_TYPE (MrModulePage, mr_module_page, MR, MODULE_PAGE, MrPage)

/* @name is a module of the repository, or a built-in one. */
MrPage *mr_module_page_new (MrDocument *document, const char *name);
