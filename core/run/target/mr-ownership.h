/* Which mapping owns which table. The target database keeps the record, in the table mr_owner, so
 * that it holds for every repository and machine. */
#pragma once

#include "run/load/mr-sessions.h"

/* Within the transaction: looks at each target of @plan, refuses one that its mapping may not
 * write, and records the owners. Returns: (transfer full): their MrTargetFacts. */
GPtrArray *mr_ownership_claim (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                               GError **error);

/* Makes the table that records owners, ahead of a claim. */
gboolean mr_ownership_create_table (MrSession *session, GError **error);

/* Before the commit: takes the samples of rows by which tables without an index of their own are
 * known, new ones among them. */
gboolean mr_ownership_resample (const MrPlan *plan, MrSessions *sessions, GError **error);
/* After the commit, as DDL may commit: marks the targets in plain databases. The rows are loaded by
 * then, so what fails is left for the next load to try. */
void mr_ownership_mark (const MrPlan *plan, MrSessions *sessions);
