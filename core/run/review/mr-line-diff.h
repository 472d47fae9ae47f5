/* Comparing and merging texts by line. */
#pragma once

#include <glib.h>

/* Returns: (transfer full) (nullable): the lines that differ, each after "-" or "+", with a few
 * after " " around them and "@@" for each gap; or NULL if none do. NULL is an empty text. */
char *mr_lines_diff (const char *before, const char *after);
/* Returns: (transfer full): @base with the changes of both. Where those touch each other, it takes
 * theirs if @prefer_theirs and otherwise ours, and sets *@out_clashed. */
char *mr_lines_merge (const char *base, const char *ours, const char *theirs,
                      gboolean prefer_theirs, gboolean *out_clashed);
/* Returns: (transfer full): what both share, with git's conflict markers around the rest. */
char *mr_lines_mark_conflicts (const char *ours, const char *theirs);
