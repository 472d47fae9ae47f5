/* What a load leaves beside an aggregate, in the commit of its rows: for which design they were
 * made, and from the data of which time. Any other load of the table takes it away. */
#pragma once

#include "plan/aggregates/mr-navigate.h"
#include "run/load/mr-load.h"
#include "run/target/mr-group.h"

typedef struct
{
  char signature[65]; /* as mr_aggregate_sign() gives it */
  char files[65];     /* as mr_receipt_mark_files() does */
  char group[17];     /* the id of the load group that follows changes; empty after a batch */
  char seal[40];      /* as mr_seal_make() gives it */
  MrStrategy strategy;
  gint64 as_of; /* microseconds since 1970 */
} MrReceipt;

/* Before a cycle reads its sources. Returns: what the receipts of its targets have in common. */
MrReceipt mr_receipt_begin (const MrLoad *load);
/* Before it commits. @group is NULL in a batch. @stored, its positions, is NULL in a full sync. */
gboolean mr_receipt_leave (const MrReceipt *begun, const MrLoad *load, const MrGroup *group,
                           GHashTable *stored, gboolean first, gboolean changed, GError **error);

/* A table that has none is MR_ERROR_NOT_FOUND. */
gboolean mr_receipt_read (MrSessions *sessions, MrSession *session, const MrDatastore *table,
                          MrReceipt *out_receipt, GError **error);
/* Returns: (transfer full) (nullable): text that is the same later only if the files that @plan
 * captures are. */
char *mr_receipt_mark_files (const MrPlan *plan, MrSessions *sessions);
/* An MrValueLookup over MrSessions. */
const MrValue *mr_receipt_look_up (gconstpointer sessions, const char *name);
