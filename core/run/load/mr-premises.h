/* A plan takes a datastore's word for its key, its NOT NULLs and how its values are stored. Where
 * the database no longer says the same, the plan would run and give other rows. */
#pragma once

#include "plan/mr-plan.h"

/* Compares @read with its table as it was @found. Fails with MR_ERROR_MISFIT where
 * mr_premises_renew() mends all, and otherwise with MR_ERROR_DRIFT. */
gboolean mr_premises_check (const MrRead *read, const MrDatastore *found, GError **error);

/* Makes @datastore, a copy of that of @read, true of @found with nothing lost.
 * Returns: whether that changed it. */
gboolean mr_premises_renew (MrDatastore *datastore, const MrRead *read, const MrDatastore *found);

/* Whether what a run has changed from @before to @after belongs in the design. How one of several
 * contexts stores a column does not, nor that one table of a mapping admits NULLs in its key. Each
 * run finds that out for itself. */
gboolean mr_premises_hold_everywhere (const MrProject *before, const MrProject *after);
