/* Lists of names as standard SQL spells them: "a", "b". Both return (transfer full). */
#pragma once

#include <glib.h>

char *mr_quote_names (const char *const *names);
/* @columns holds MrColumn. */
char *mr_quote_columns (const GPtrArray *columns);
