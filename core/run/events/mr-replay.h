/* The rows of the events that a load or a preview reads from a journal. Private to core/run. */
#pragma once

#include "run/capture/mr-capture.h"

typedef struct _MrReplay MrReplay;

/* Borrows its arguments. */
MrReplay *mr_replay_new (const MrProject *project, MrSessions *sessions);
void mr_replay_free (MrReplay *self);
/* For a preview: some of the events that still wait in their source come after the journal's. */
void mr_replay_peek (MrReplay *self);
/* For a user's query: it gives what the journal has, and says what that lacks. */
void mr_replay_answer (MrReplay *self);

/* Starts a cycle that follows changes, for the feeds of @plan in @place. Sets their @positions (by
 * feed) to the ends of their journals. *@out_resync gets why they cannot go on from their own. */
gboolean mr_replay_look (MrReplay *self, const MrPlan *plan, const MrPlace *place, gboolean full,
                         MrFeedPosition *positions, char **out_resync, GError **error);
/* It is refused if it needs events that have expired. */
MrReader *mr_replay_read (MrReplay *self, const MrFlow *flow, GError **error);
