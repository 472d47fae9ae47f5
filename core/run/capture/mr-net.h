/* Nets the changes to rows in bounded memory, so that each row is left once, as it is at the end.
 * What outgrows the budget goes to a scratch database. Private to core/run. */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"

#define MR_NET_BUDGET ((gsize) 24 << 20)

typedef struct _MrNet MrNet;

typedef struct
{
  guint width;
  guint n_identity; /* how many of the first columns tell rows apart */
} MrNetShape;

MrNet *mr_net_new (const MrNetShape *tables, guint n_tables, gsize budget,
                   GCancellable *cancellable);
void mr_net_free (MrNet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrNet, mr_net_free)

/* Of a row that is removed from a table with an identity, only that is looked at. */
gboolean mr_net_add (MrNet *self, guint table, const MrValue *row, GError **error);
/* The same for a row whose identity no row had just before. */
gboolean mr_net_insert (MrNet *self, guint table, const MrValue *row, GError **error);
gboolean mr_net_remove (MrNet *self, guint table, const MrValue *row, GError **error);
/* Forgets all changes to @table. */
gboolean mr_net_forget (MrNet *self, guint table, GError **error);

typedef enum
{
  MR_NET_FAILED,
  MR_NET_UNTOUCHED,
  MR_NET_ABSENT,
  MR_NET_PRESENT,
} MrNetFinding;

/* Looks for the identity that @row starts with. A row that is present is put in @out_row, and its
 * text lasts until the next call on @self has returned. */
MrNetFinding mr_net_find (MrNet *self, guint index, const MrValue *row, MrValue *out_row,
                          GError **error);

typedef enum
{
  /* With an identity, each touched row and whether it is present. Without, rows and their counts.
   */
  MR_NET_ROWS,
  MR_NET_OLD_ROWS, /* those among them whose first change was not mr_net_insert() */
  MR_NET_NEW_ROWS, /* the others that are present */
  MR_NET_SEVERED,  /* the identities that were removed at some time, even if they came back */
} MrNetPart;

/* With FALSE, that part surely has no rows. */
gboolean mr_net_may_have (const MrNet *self, guint index, MrNetPart part);
/* Returns: (transfer full): a reader, which must be freed before @self is changed again. */
MrReader *mr_net_read (MrNet *self, guint index, MrNetPart part, GError **error);
