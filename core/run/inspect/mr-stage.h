/* A scratch copy of the sources of some mappings, and changes to it. Private to core/run. */
#pragma once

#include "run/load/mr-loader.h"

typedef struct _MrStage MrStage;

/* Copies up to @limit rows of each source of @mappings, with a notice for each that has more. */
MrStage *mr_stage_new (const MrProject *project, const GPtrArray *mappings, guint limit,
                       const MrRunOptions *options, GCancellable *cancellable, GError **error);
/* One without rows, on which each connection is a database. It is in memory where that can be. */
MrStage *mr_stage_new_blank (const MrProject *project, const MrRunOptions *options,
                             GCancellable *cancellable, GError **error);
/* Removes all its files. */
void mr_stage_free (MrStage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrStage, mr_stage_free)

/* The project in which every connection leads to the copy. */
const MrProject *mr_stage_get_project (const MrStage *self);
GCancellable *mr_stage_get_cancellable (const MrStage *self);
/* Returns: (transfer full): a session that can write to the copy of @connection. */
MrSession *mr_stage_open (const MrStage *self, const char *connection, GError **error);
/* One cycle, of which no history is kept and no event is sent. */
gboolean mr_stage_cycle (MrLoader *loader, MrProject **project, GError **error);
/* Returns: (transfer full): @datastore without native types and formats, and with only the
 * properties in @kept. */
MrDatastore *mr_datastore_copy_plain (const MrDatastore *datastore, const char *const *kept);

/* Brings back the sources as they were copied, and removes the targets. */
gboolean mr_stage_reset (MrStage *self, GError **error);
/* Makes up to @n_changes changes, which follow from @seed and the data, and adds those that found a
 * row to *@count. */
gboolean mr_stage_change (MrStage *self, guint32 seed, guint n_changes, gint64 *count,
                          GError **error);
