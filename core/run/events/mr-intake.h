/* The taps of one run. Loads that read the same events share a tap, and each draws on its own
 * before a cycle. Private to core/run. */
#pragma once

#include "run/mr-run.h"
#include "run/mr-waker.h"

typedef struct _MrIntake MrIntake;
/* What one load draws on, which for most is nothing. */
typedef struct _MrInlet MrInlet;

/* @options must outlive the result, and that its inlets. */
MrIntake *mr_intake_new (const MrProject *project, const MrRunOptions *options,
                         GCancellable *cancellable);
void mr_intake_free (MrIntake *self);
/* Returns: (transfer none) */
MrInlet *mr_intake_add (MrIntake *self, const GPtrArray *mappings, MrStrategy strategy);

/* Stores waiting events in the journals that the next cycle reads. */
gboolean mr_inlet_fill (MrInlet *self, GError **error);
/* Whether that left some for another cycle, so as not to hold up a real-time load. */
gboolean mr_inlet_has_more (const MrInlet *self);
/* Returns: whether there are events for another cycle. @waker (nullable) is told what to wait on.
 */
gboolean mr_inlet_expect_news (MrInlet *self, MrWaker *waker);
/* For after a cycle: applies retentions. */
gboolean mr_inlet_tidy (MrInlet *self, GError **error);
/* Its load has ended, so queues that no other needs are let go. */
void mr_inlet_close (MrInlet *self);
