/* The events that are stored in one transaction, less those that the journal has already. Private
 * to core/run. */
#pragma once

#include "run/mr-staging.h"

typedef struct _MrPortion MrPortion;

/* Borrows its arguments. */
MrPortion *mr_portion_new (MrStaging *staging, const MrDatastore *head, gboolean has_files);
void mr_portion_free (MrPortion *self);

/* Takes up to @most events, and a few megabytes. Returns: why it stopped. */
MrNext mr_portion_gather (MrPortion *self, MrConsumer *consumer, gboolean thorough, guint most,
                          guint *out_count, GError **error);
/* Within the journal's transaction. The rest of a long event comes from @consumer meanwhile. */
gboolean mr_portion_store (MrPortion *self, MrConsumer *consumer, GError **error);

/* After a consumer has died, as mr-doubt.h tells. */
gboolean mr_portion_doubt (MrPortion *self, gboolean source_failed, GError **error);
gboolean mr_portion_has_doubts (const MrPortion *self);
/* Whether the last portion had an event that could not be known again by an id or an offset. */
gboolean mr_portion_has_nameless (const MrPortion *self);
/* Returns: how many were known by their bodies since the last call. */
guint mr_portion_take_guesses (MrPortion *self);
