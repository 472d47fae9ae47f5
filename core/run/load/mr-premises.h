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

typedef enum
{
  MR_REACH_LOAD, /* a target admits more than the mapping that fills it knows of
                  */
  MR_REACH_RUN,  /* how one of several contexts stores a column */
  MR_REACH_DESIGN,
} MrReach;

/* Returns: whom it concerns that a load has changed @before to @after. What is not saved in the
 * design, the next run finds out anew. */
MrReach mr_premises_find_reach (const MrProject *before, const MrProject *after);
