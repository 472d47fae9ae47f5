/* The limits on one connection or load, which all runners and agents of a state folder share. It is
 * a small file, and whatever a process holds there is freed when it dies. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-mapping.h"

typedef struct _MrTurnstile MrTurnstile;

/* Real-time work is @urgent. With a NULL @state, or one that cannot be written, the limits bind
 * this object alone, and mr_turnstile_is_shared() says so. */
MrTurnstile *mr_turnstile_new (const char *state, const char *context, const char *name,
                               gboolean urgent);
void mr_turnstile_free (MrTurnstile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTurnstile, mr_turnstile_free)
gboolean mr_turnstile_is_shared (const MrTurnstile *self);

/* Takes one of @n_places, if that needs no wait. Urgent work that is waiting goes first, and one of
 * several places is kept for it. */
gboolean mr_turnstile_try_enter (MrTurnstile *self, gint64 n_places);
gboolean mr_turnstile_enter (MrTurnstile *self, gint64 n_places, GCancellable *cancellable,
                             GError **error);
void mr_turnstile_leave (MrTurnstile *self);
/* Holds the first place together with all who only keep it, until urgent work waits for it.
 * Returns: FALSE from then on, until that has left. */
gboolean mr_turnstile_keep (MrTurnstile *self);

/* The one through which the agent lends the load of @mapping to a workflow's step. */
MrTurnstile *mr_turnstile_new_for_load (const char *state, const char *context,
                                        const MrMapping *mapping, gboolean urgent);

/* Waits for as long as @n_rows take at @rate a second, after all that others have moved. Urgent
 * rows wait only for other urgent ones. */
gboolean mr_turnstile_pace (MrTurnstile *self, gint64 rate, gint64 n_rows,
                            GCancellable *cancellable, GError **error);
