/* Gathers the rejects of one cycle, in bounded memory, until a step stores them. Private to
 * core/run. */
#pragma once

#include "plan/mr-plan-check.h"
#include "run/mr-step-run.h"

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

/* Runs a step of the kind MR_STEP_SIFT or MR_STEP_REJECT. */
gboolean mr_sifter_run_step (const MrStep *step, MrSessions *sessions, gint64 run,
                             MrStepResult *result, GError **error);
