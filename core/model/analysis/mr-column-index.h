/* Finds columns by name in constant time, so that wide tables cost no more than their width. */
#pragma once

#include "sql/mr-typing.h"

typedef struct _MrColumnIndex MrColumnIndex;

/* @columns, an array of MrScopeColumn, must stay as it is while the index lives. */
MrColumnIndex *mr_column_index_new (const GArray *columns);
void mr_column_index_free (MrColumnIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrColumnIndex, mr_column_index_free)

/* These go through the slots that have @name in any letter case, in order, and end in -1. */
int mr_column_index_first (const MrColumnIndex *self, const char *name);
int mr_column_index_next (const MrColumnIndex *self, int slot);

/* As mr_scope_find(). */
int mr_column_index_find (const MrColumnIndex *self, const char *qualifier, const char *name,
                          GError **error);
