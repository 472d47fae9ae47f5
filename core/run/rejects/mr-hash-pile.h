/* Finds the repeats among any number of well-mixed hashes, in a few MB of memory. */
#pragma once

#include "base/mr-error.h"

typedef struct _MrHashPile MrHashPile;

MrHashPile *mr_hash_pile_new (void);
void mr_hash_pile_free (MrHashPile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrHashPile, mr_hash_pile_free)

gboolean mr_hash_pile_add (MrHashPile *self, guint64 hash, GError **error);
/* Returns: (transfer full): the guint64 that were added more than once, in rising order. It may
 * stop once it has more than @most. */
GArray *mr_hash_pile_list_repeats (MrHashPile *self, guint most, GCancellable *cancellable,
                                   GError **error);
/* Orders two guint64. */
int mr_hash_compare (gconstpointer a, gconstpointer b);
