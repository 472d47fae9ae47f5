/* The running of one mapping or load group. A job belongs to the document, so it outlives the tab
 * that started it, and stops when the document goes.
 *
 * Signals: changed (), and gboolean ended (), whose handler returns whether it showed the result;
 * where none does, a toast tells it. */
#pragma once

#include "common/mr-document.h"

typedef enum
{
  MR_JOB_RUN,
  MR_JOB_FULL_RUN,
  MR_JOB_DRY_RUN,
  MR_JOB_VERIFY,
} MrJobKind;

typedef struct
{
  gint64 started; /* 0: never */
  MrStatus status;
  char *summary;    /* a few words on the step under way, or on the result */
  double fraction;  /* negative where it is unknown */
  GString *details; /* the error and the notices, a paragraph each */
  MrRows *sample;   /* (nullable): rows in which a target differs */
} MrJobState;

#define MR_TYPE_JOB (mr_job_get_type ())
G_DECLARE_FINAL_TYPE (MrJob, mr_job, MR, JOB, GObject)

/* Returns: (transfer none): the job of the mapping or group @name. It follows renames. */
MrJob *mr_job_get (MrDocument *document, const char *name);
const MrJobState *mr_job_get_state (MrJob *self);
gboolean mr_job_is_running (MrJob *self);

/* Does nothing while it runs. Questions are asked over the window of @parent. */
void mr_job_start (MrJob *self, MrJobKind kind, GtkWidget *parent);
void mr_job_stop (MrJob *self);

/* Returns: (transfer full): "3 inserted, 1 deleted" or "No changes". */
char *mr_counts_describe (const MrCounts *counts);
