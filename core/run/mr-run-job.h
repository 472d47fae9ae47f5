/* A load within a run, shared by the loop that says when it is due and the code of its cycles. */
#pragma once

#include "run/events/mr-intake.h"
#include "run/load/mr-loader.h"
#include "run/mr-recorder.h"
#include "run/mr-run.h"
#include "run/mr-turnstile.h"
#include "run/mr-waker.h"
#include "run/mr-workload.h"
#include "run/target/mr-relay.h"

#define MILLISECOND G_TIME_SPAN_MILLISECOND
#define SECOND G_TIME_SPAN_SECOND

#define SLOW_POLL SECOND
#define FIRST_RETRY (100 * MILLISECOND)
/* A real-time load's history has the totals of such an interval. */
#define REPORT_EVERY (60 * SECOND)

/* Times are on the monotonic clock. */
typedef struct
{
  MrLoader *loader;
  MrProject *own;   /* (nullable): the run's project, with changes that concern only this load… */
  MrProject *basis; /* …for as long as the run's is this one */
  MrWorkload *workload;
  MrInlet *inlet;
  MrRelay *relay;
  GPtrArray *reports;  /* (nullable): those still running */
  gint64 reported;     /* when they began */
  gboolean unreported; /* they hold a cycle's work */
  gint64 next;         /* when its next cycle is due, unless news comes first */
  gint64 acknowledged;
  gint64 retry;     /* the pause after its last cycle failed, or 0 */
  gboolean started; /* a cycle has succeeded */
  gboolean ended;
  gboolean held;   /* by its time windows, or for a workflow's step */
  gint64 typical;  /* what its cycles have lately taken, without any wait for a turn */
  GError *failure; /* (nullable): of its last cycle */
} MrRunJob;

typedef struct
{
  MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  MrRecorder recorder;
  MrWaker *waker;
  GArray *jobs;
  MrIntake *intake;
  MrTurnstile *loan; /* (nullable): of a load that the agent keeps going */
} MrRunner;

MrRunJob *mr_runner_get_job (const MrRunner *self, guint index);
gboolean mr_runner_is_realtime (const MrRunner *self, const MrRunJob *job);
gboolean mr_runner_repeats (const MrRunner *self, const MrRunJob *job);
void mr_runner_begin_reports (MrRunner *self, MrRunJob *job);
void mr_runner_end_reports (MrRunner *self, MrRunJob *job, const GError *failure);
void mr_runner_acknowledge (MrRunner *self, MrRunJob *job, gboolean last);
/* Returns: whether it found anything to do. @woken is when the first sign of that came. */
gboolean mr_runner_cycle (MrRunner *self, MrRunJob *job, gint64 woken);
