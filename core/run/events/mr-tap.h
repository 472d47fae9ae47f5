/* Moves the events of one source into its journal, on connections of its own that stay open. Each
 * portion commits before the source hears of it. Private to core/run. */
#pragma once

#include "run/mr-run.h"

typedef struct _MrTap MrTap;

/* Nothing is opened yet. @options must outlive the result. */
MrTap *mr_tap_new (const MrProject *project, const MrDatastore *head, const char *keeper,
                   const MrRunOptions *options, GCancellable *cancellable);
void mr_tap_free (MrTap *self);
const MrDatastore *mr_tap_get_head (const MrTap *self);
const char *mr_tap_get_keeper (const MrTap *self);

typedef enum
{
  MR_DRAW_NOTHING, /* the journal is only made */
  MR_DRAW_READY,   /* one portion of what has arrived */
  MR_DRAW_PORTION, /* one portion of what the source has */
  MR_DRAW_ALL,     /* all that it has now */
} MrDraw;

gboolean mr_tap_draw (MrTap *self, MrDraw how, GError **error);
/* Lets others have the queue, until the next draw. */
gboolean mr_tap_release (MrTap *self, GError **error);
/* Applies the retention. */
gboolean mr_tap_tidy (MrTap *self, GError **error);

/* Whether the last draw stopped at the end of its portion. */
gboolean mr_tap_has_more (const MrTap *self);
/* The journal's last entry, as far as this tap knows. */
gint64 mr_tap_get_last (const MrTap *self);
/* Returns: what is readable when events arrive, or -1. */
int mr_tap_get_descriptor (const MrTap *self);
