/* The open connections of one run, and the values that its statements are bound to. */
#pragma once

#include "plan/mr-plan.h"
#include "run/mr-notice.h"
#include "run/mr-run.h"

typedef struct _MrSessions MrSessions;

/* Reads the variables, and the clock. Borrows all its arguments. */
MrSessions *mr_sessions_new (const MrProject *project, const MrRunOptions *options,
                             GCancellable *cancellable, GError **error);
/* Rolls back what was not committed. */
void mr_sessions_free (MrSessions *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSessions, mr_sessions_free)

const MrRunOptions *mr_sessions_get_options (const MrSessions *self);
GCancellable *mr_sessions_get_cancellable (const MrSessions *self);
/* Returns: the options to plan with, without facts. */
MrPlanOptions mr_sessions_get_plan_options (const MrSessions *self);
#define mr_sessions_notice(self, ...) mr_notice (mr_sessions_get_options (self), __VA_ARGS__)

/* Closes those that only write to a source file. Each has its own copy of that file's schema. */
void mr_sessions_close_writers (MrSessions *self);
/* Has each session free what it caches. */
void mr_sessions_rest (MrSessions *self);
/* Lets the sessions tidy up, although the run was asked to stop. */
void mr_sessions_ignore_cancelling (MrSessions *self);
void mr_sessions_read_clock (MrSessions *self);
/* Gives the parameter @name a @text, which may be NULL. */
void mr_sessions_bind (MrSessions *self, const char *name, const char *text);
/* Gives it @value, which is copied. */
void mr_sessions_bind_value (MrSessions *self, const char *name, const MrValue *value);
/* Gives :mr_1, :mr_2… the values of the first of @rows, or NULL if there is none. */
void mr_sessions_bind_row (MrSessions *self, const MrBatch *rows);
const MrValue *mr_sessions_get_parameter (const MrSessions *self, const char *name);

/* Returns: (transfer none): a session that can write to @place, even if that is a source. */
MrSession *mr_sessions_get_writer (MrSessions *self, const MrPlace *place, GError **error);
/* Returns: (transfer none): the session of @place, opened at the first call. It serves the same
 * place in other plans too. In a dry run, a scratch database stands in for a missing target. */
MrSession *mr_sessions_get (MrSessions *self, const MrPlace *place, GError **error);
/* Returns: (transfer full): the columns and key that the table or file of @target has now, whatever
 * the design says. Where it is missing, NULL without an error. */
MrDatastore *mr_sessions_describe_target (MrSessions *self, const MrTarget *target, GError **error);
/* Fails if the source of @read is missing, lacks a column that is used, or fails
 * mr_premises_check(). What it finds is kept until mr_sessions_doubt_source(). */
gboolean mr_sessions_check_read (MrSessions *self, const MrRead *read, GError **error);
/* Forgets what the source of @read is like, unless that has surely not changed. */
void mr_sessions_doubt_source (MrSessions *self, const MrRead *read);
/* Does mr_premises_renew() for the source as it is now. */
gboolean mr_sessions_renew_source (MrSessions *self, const MrRead *read, MrDatastore *datastore);
/* Checks each source of @plan that it does not load itself. */
gboolean mr_sessions_check_sources (MrSessions *self, const MrPlan *plan, GError **error);

/* Takes the write lock of each place that @plan writes. */
gboolean mr_sessions_begin (MrSessions *self, const MrPlan *plan, GError **error);
/* Starts a snapshot in each database that @plan only reads. */
gboolean mr_sessions_snapshot (MrSessions *self, const MrPlan *plan, GError **error);
gboolean mr_sessions_commit (MrSessions *self, const MrPlan *plan, GError **error);

/* Returns: (transfer full): the rows of @flow, read ahead on a second thread unless @beside, the
 * place that the caller uses meanwhile, is NULL or their own. */
MrReader *mr_sessions_read (MrSessions *self, const MrFlow *flow, const MrPlace *beside,
                            GError **error);

typedef struct _MrSifter MrSifter;
/* From now on, rejects are gathered afresh for the targets of @plan. */
void mr_sessions_start_sifting (MrSessions *self, const MrPlan *plan);
/* Returns: (nullable) */
MrSifter *mr_sessions_get_sifter (const MrSessions *self);

/* Makes @func (nullable) give the rows of flows that come from a log. */
typedef MrReader *(*MrLogSupplier) (const MrFlow *flow, gpointer data, GError **error);
void mr_sessions_set_log_supplier (MrSessions *self, MrLogSupplier func, gpointer data);

/* Returns: (transfer none): what gives the rows of flows that come from events. */
struct _MrReplay *mr_sessions_get_replay (MrSessions *self);

/* For MrPlanOptions: which file or folder @location leads to, through any links. */
char *mr_sessions_identify (const MrLocation *location);
