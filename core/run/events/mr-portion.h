/* The events that are stored in one transaction, less those that the journal has already. Private
 * to core/run. */
#pragma once

#include "run/events/mr-staging.h"

typedef struct _MrPortion MrPortion;

/* Borrows its arguments. */
MrPortion *mr_portion_new (MrStaging *staging, const MrDatastore *head, gboolean has_files);
void mr_portion_free (MrPortion *self);

/* Takes up to @most events, and a few megabytes. Returns: why it stopped. */
MrNext mr_portion_gather (MrPortion *self, MrConsumer *consumer, gboolean thorough, guint most,
                          guint *out_count, GError **error);
/* Within the journal's transaction. The rest of a long event comes from @consumer meanwhile. */
gboolean mr_portion_store (MrPortion *self, MrConsumer *consumer, GError **error);

/* Says that a new consumer gives the next events, so that any stored one may come again. */
void mr_portion_restart (MrPortion *self);
/* Whether the last portion ended in an event that was delivered for the first time. */
gboolean mr_portion_ends_fresh (const MrPortion *self);
/* Returns: how many were stored as doubtful since the last call. */
guint mr_portion_take_doubts (MrPortion *self);
