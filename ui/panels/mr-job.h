/* The running of one mapping or load group. A job belongs to the document, so it outlives the tab
 * that started it, and stops when the document goes. The document's `activity` tells of each start
 * and end.
 *
 * Signals: changed (), and gboolean ended (), whose handler returns whether it showed the result;
 * where none does, a toast tells it. */
#pragma once

#include "common/mr-document.h"
#include "panels/mr-job-state.h"
#include "panels/mr-pulse.h"

typedef enum
{
  MR_JOB_RUN,
  MR_JOB_FULL_RUN,
  MR_JOB_DRY_RUN,
  MR_JOB_VERIFY,
  MR_JOB_REHEARSE, /* every strategy, on a scratch copy of the sources */
} MrJobKind;

#define MR_TYPE_JOB (mr_job_get_type ())
G_DECLARE_FINAL_TYPE (MrJob, mr_job, MR, JOB, GObject)

/* Returns: (transfer none): the job of the mapping or group @name. It follows renames. */
MrJob *mr_job_get (MrDocument *document, const char *name);
/* Returns: (transfer none) (nullable): the job that works on @mapping, which may be that of its
 * load group or of another member, or else the last that did. */
MrJob *mr_job_find (MrDocument *document, const char *mapping);
const MrJobState *mr_job_get_state (MrJob *self);
/* @self may be NULL. */
gboolean mr_job_is_running (MrJob *self);
/* Copies the last cycles of a job that has started. */
void mr_job_read_pulse (MrJob *self, MrPulse *out_pulse);

/* Both do nothing while it runs. Questions are asked over the window of @parent. */
void mr_job_start (MrJob *self, MrJobKind kind, GtkWidget *parent);
void mr_job_repeat (MrJob *self, gint64 every, GtkWidget *parent);
/* Stops an endless run and starts it on the present design, in the same context. */
void mr_job_restart (MrJob *self, gboolean full);
void mr_job_stop (MrJob *self);
