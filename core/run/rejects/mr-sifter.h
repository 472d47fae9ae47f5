/* Gathers the rejects of one cycle, in bounded memory, until a step stores them. Private to
 * core/run. */
#pragma once

#include "plan/target/mr-plan-check.h"
#include "run/load/mr-step-run.h"

/* Returns: (transfer full) (nullable): NULL if no target of @plan, which it borrows, has a check.
 */
MrSifter *mr_sifter_new (const MrPlan *plan, GCancellable *cancellable);
void mr_sifter_free (MrSifter *self);

MrRejectSink *mr_sifter_get_sink (MrSifter *self);
/* Takes @judged, which has all the judged rows of @check. Returns: those that pass. */
MrReader *mr_sifter_divert (MrSifter *self, const MrCheck *check, MrReader *judged);
/* Returns: (transfer full): what was gathered for @check, as rows of a table of rejects. @run
 * is 0 without a history. */
MrReader *mr_sifter_take (MrSifter *self, const MrCheck *check, gint64 run, const MrValue *time);

/* Before the check's steps: whether a file has a row that is unreadable, and not discarded. */
gboolean mr_sifter_find_waiting (const MrSifter *self, const MrCheck *check, MrSession *session,
                                 gboolean *out_any, GError **error);
/* After them: whether a file has one that it did not have in the last cycle. */
gboolean mr_sifter_met_new (const MrSifter *self, const MrCheck *check);

/* Runs a step of the kind MR_STEP_SIFT or MR_STEP_REJECT. */
gboolean mr_sifter_run_step (const MrStep *step, MrSessions *sessions, gint64 run,
                             MrStepResult *result, GError **error);
