/* Which source table a change to a virtual mapping belongs to, or why there is none. No I/O. */
#pragma once

#include "model/mr-analysis.h"
#include "sql/mr-change.h"

typedef struct
{
  const MrProject *project;
  GHashTable *analyses;     /* by mapping */
  const MrDatastore *shown; /* the virtual target */
  const MrMapping *mapping;
  const MrNode *output;
  const MrDatastore *table;
  GPtrArray *columns;   /* the MrColumn of @table for each column of the statement */
  GPtrArray *key;       /* those of its key… */
  GPtrArray *key_names; /* …and what the mapping calls them */
  gboolean may_repeat;  /* no key proves that a join shows each row once at most */
  gboolean shows_all;   /* it shows each row of the table once, whatever that holds */
} MrWriteRoute;

/* Returns: the datastore that @statement names, itself or by its mapping. */
const MrDatastore *mr_write_find_shown (const MrProject *project,
                                        const MrChangeStatement *statement, GError **error);
const MrColumn *mr_write_find_column (const MrDatastore *shown, const char *name, GError **error);

/* Borrows @project. */
MrWriteRoute *mr_write_route_new (const MrProject *project, const char *context,
                                  const MrChangeStatement *statement, GError **error);
void mr_write_route_free (MrWriteRoute *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWriteRoute, mr_write_route_free)
