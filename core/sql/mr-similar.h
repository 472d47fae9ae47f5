/* The patterns of SIMILAR TO. */
#pragma once

#include <glib.h>

/* Starts each translation. Only a marked part depends on it. */
#define MR_SIMILAR_UNGREEDY "(?U)"

/* @escape is 0 for none.
 * Returns: (transfer full) (nullable): a regular expression, unless more than one part is marked.
 */
char *mr_similar_translate (const char *pattern, gunichar escape);
