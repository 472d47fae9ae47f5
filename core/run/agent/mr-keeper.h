/* Gains and keeps an agent's leases in one store, on a thread of its own. No call blocks. */
#pragma once

#include "run/agent/mr-lease-store.h"

typedef struct _MrKeeper MrKeeper;

typedef enum
{
  MR_STANDING_UNKNOWN,
  MR_STANDING_HELD, /* as far as is known: a store that cannot be reached changes nothing */
  MR_STANDING_OTHER,
} MrStanding;

/* Takes @place. */
MrKeeper *mr_keeper_new (MrLeasePlace *place);
/* Writes the last memos and frees its leases, in the background. */
void mr_keeper_release (MrKeeper *self);
/* Whether any keeper is still at that. */
gboolean mr_keepers_are_busy (void);

void mr_keeper_want (MrKeeper *self, const char *name);
void mr_keeper_give_up (MrKeeper *self, const char *name);
gboolean mr_keeper_is_needed (MrKeeper *self);

/* @out_lease is filled for one that is held. */
MrStanding mr_keeper_peek (MrKeeper *self, const char *name, MrLease *out_lease);
/* Returns: (transfer full) (nullable): why the store cannot be reached. */
char *mr_keeper_dup_error (MrKeeper *self);
/* Has @memo written soon, if the lease is still at @epoch. */
void mr_keeper_note (MrKeeper *self, const char *name, gint64 epoch, const MrMemo *memo);
