/* The small tables in which a target database records what Millrace does there. */
#pragma once

#include "drivers/mr-driver.h"

#define MR_OWN_TABLE_MAX_COLUMNS 16

typedef struct
{
  const char *name;
  const char *key; /* (nullable): for databases that lock rows by it; nothing relies on it */
  struct
  {
    const char *name;
    MrKind kind;
  } columns[MR_OWN_TABLE_MAX_COLUMNS + 1]; /* up to one without a name */
} MrOwnTable;

/* Returns: (transfer full): its name in SQL. */
char *mr_own_table_dup_name (const MrOwnTable *self, MrSession *session);
/* Makes it, unless it is there. */
gboolean mr_own_table_create (const MrOwnTable *self, MrSession *session, GError **error);
/* Indexes its key, and also @column. */
gboolean mr_own_table_index (const MrOwnTable *self, MrSession *session, const char *column,
                             GError **error);
/* Returns: (transfer full): the rows that meet @condition, which is SQL or NULL. A table that is
 * missing is MR_ERROR_NOT_FOUND. */
MrBatch *mr_own_table_select (const MrOwnTable *self, MrSession *session, const char *condition,
                              GError **error);
gboolean mr_own_table_insert (const MrOwnTable *self, MrSession *session, const MrBatch *rows,
                              GError **error);
gboolean mr_own_table_delete (const MrOwnTable *self, MrSession *session, const char *condition,
                              GError **error);
