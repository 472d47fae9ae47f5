/* Rehearsing every strategy on a scratch copy of the user's own data. */
#pragma once

#include "run/mr-run.h"

/* How one strategy fared. */
typedef struct
{
  MrStrategy strategy;
  guint cycles;   /* that it ran, the first load included */
  gint64 changes; /* to source rows, before those */
  gint64 missing; /* rows that the targets lacked after the last of them… */
  gint64 extra;   /* …and that they should not have had */
  char *error;    /* (nullable): why the last one failed */
} MrRehearsal;

/* Copies the sources of the mapping or load group @name, and loads from the copy under each
 * strategy while changing it as @seed decides. A strategy ends at its first difference from a fresh
 * full result. Nothing of the user's is written. Of @options, the context, the variables, and the
 * callbacks for progress and notices are used; a notice tells of each source that is sampled.
 *
 * Returns: (transfer full): an array with an MrRehearsal for each strategy. */
GArray *mr_rehearse (const MrProject *project, const char *name, guint32 seed,
                     const MrRunOptions *options, GCancellable *cancellable, GError **error);

gboolean mr_rehearsal_is_equal (const MrRehearsal *self);
