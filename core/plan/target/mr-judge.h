/* The parts that split a target's result by its rules. Private to core/plan. */
#pragma once

#include "plan/delta/mr-state.h"
#include "plan/target/mr-plan-check.h"

/* mr-judge.c */

/* Optimises the result. With rules, that sets @judged, of which the result is then the rows that
 * pass. */
gboolean mr_judge_result (MrTargetPlan *self, GError **error);
/* Puts @judged in place of the judged rows, and of the result over them. They are then no longer
 * judged in passing, as the unjudged rows would not match. */
void mr_judge_replace (MrTargetPlan *self, MrRel *judged);
/* Returns: (nullable): the query that a driver's annotate() takes, if the tests can go row by row.
 * @stream is a table with the columns of the unjudged result, and then a place. It sets the
 * tests of @screening. */
MrRel *mr_judge_stream (const MrTargetPlan *self, MrRel *stream, MrScreening *screening);
/* Returns: the condition that a judged row, with these @columns, passes. */
MrExpr *mr_judge_passes (MrPool *pool, const GPtrArray *columns);

/* mr-plan-check.c */

/* Fails on a source that is to reject its bad rows, and cannot. */
gboolean mr_check_vet_sources (const MrTargetPlan *self, GError **error);
/* Once its reads are known: gives the target a check, if anything can reject a row of it. */
void mr_check_open (MrTargetPlan *self);
/* Returns: the result as a flow that diverts its rejects, with @engine doing what no source can.
 * With @only_streamed, no step builds on its SQL unless it runs in @engine. */
MrFlow *mr_check_flow (MrTargetPlan *self, MrPlace *engine, gboolean only_streamed, GError **error);
/* Keeps the result up to date, and sets the target's flow of it. Where mr_stuck_matters(), it
 * gives all the judged rows. */
MrKept mr_check_keep (MrTargetPlan *self);
/* Puts the check's holder before the integrate module, whose steps start at @first. */
void mr_check_add_holder (MrTargetPlan *self, guint first);
/* After the target's other steps: adds those that store its rejects. */
gboolean mr_check_add_steps (MrTargetPlan *self, GError **error);
