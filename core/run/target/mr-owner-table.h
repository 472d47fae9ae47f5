/* The table mr_owner, for the files behind mr-ownership.h. */
#pragma once

#include "run/target/mr-own-table.h"
#include "run/target/mr-ownership.h"

enum
{
  MR_OWNER_TARGET,  /* the table or file, in lower case */
  MR_OWNER_MAPPING, /* its name at its last run */
  MR_OWNER_PART,    /* which of that mapping's targets into this table */
  MR_OWNER_SCOPE,
  MR_OWNER_ADOPTED,
  MR_OWNER_COLUMNS, /* those that it fills */
  MR_OWNER_KEY,
  MR_OWNER_SIDE,    /* as mr_turn_get_record() gives it */
  MR_OWNER_MARK,    /* in a plain database: the table's mark, or a sample of rows; in a cluster: a
                     * design
                     */
  MR_OWNER_CHECKED, /* it keeps rejects */
  MR_N_OWNER_COLUMNS,
};

extern const MrOwnTable mr_owner_table;

/* Returns: (transfer full): the condition for the rows of mr_owner that are about @target. */
char *mr_owner_table_dup_condition (const MrSession *session, const MrTarget *target);
