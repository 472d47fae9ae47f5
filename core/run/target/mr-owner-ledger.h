/* What the claims of one load share of a database's mr_owner, so that many targets cost one query
 * and one insert. */
#pragma once

#include "run/target/mr-owner-table.h"

typedef struct _MrOwnerLedger MrOwnerLedger;

/* If it @only_looks, it makes no table, and a missing one is empty. */
MrOwnerLedger *mr_owner_ledger_new (MrSession *session, gboolean only_looks);
void mr_owner_ledger_free (MrOwnerLedger *self);

/* Returns: (transfer full): the rows that meet @condition now, with those that were added. */
MrBatch *mr_owner_ledger_select (MrOwnerLedger *self, const char *condition, GError **error);

/* Returns: (transfer full): the rows about @target, as they were at the first look-up. */
MrBatch *mr_owner_ledger_look_up (MrOwnerLedger *self, const char *target, GError **error);

/* Keeps a copy of @row for mr_owner_ledger_write(). */
void mr_owner_ledger_add (MrOwnerLedger *self, const MrValue *row);
gboolean mr_owner_ledger_write (MrOwnerLedger *self, GError **error);
