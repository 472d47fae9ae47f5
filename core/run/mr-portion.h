/* The events that are stored in one transaction, less those that the journal has already. Private
 * to core/run. */
#pragma once

#include "run/mr-staging.h"

typedef struct _MrPortion MrPortion;

/* Borrows its arguments. */
MrPortion *mr_portion_new (MrStaging *staging, const char *queue, gboolean has_files);
void mr_portion_free (MrPortion *self);

/* Takes up to @most events, and a few megabytes. Returns: why it stopped. */
MrNext mr_portion_gather (MrPortion *self, MrConsumer *consumer, gboolean thorough, guint most,
                          guint *out_count, GError **error);
/* Within the journal's transaction. The rest of a long event comes from @consumer meanwhile. */
gboolean mr_portion_store (MrPortion *self, MrConsumer *consumer, GError **error);

/* After a consumer has died: the unsettled events without an id may come again, first of all and
 * marked as redelivered. They are then known by their bodies. */
gboolean mr_portion_doubt (MrPortion *self, GError **error);
gboolean mr_portion_has_doubts (const MrPortion *self);
/* Returns: how many were known that way since the last call. */
guint mr_portion_take_guesses (MrPortion *self);
