/* One load of mappings that commit together: from their plan to the commit. */
#pragma once

#include "run/mr-sessions.h"

/* Loads @mappings (MrMapping), adding the steps and counts to the item of @reports at the same
 * index. Unless it succeeds, and in a dry run, no target changes.
 *
 * If a value in a file needs a wider type, the types widen and the load starts again: *@project is
 * then replaced by one with those types. */
gboolean mr_load (MrProject **project, const GPtrArray *mappings, const GPtrArray *reports,
                  const MrRunOptions *options, GCancellable *cancellable, GError **error);
