/* Which page shows which kind of object. */
#pragma once

#include "common/mr-page.h"

/* Returns: (nullable): NULL for a kind that has no page. */
MrPage *mr_pages_new (MrDocument *document, MrObjectKind kind, const char *name);
