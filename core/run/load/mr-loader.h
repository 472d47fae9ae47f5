/* Mappings that commit together, loaded cycle after cycle under their strategy. */
#pragma once

#include "run/mr-run.h"
#include "run/mr-waker.h"

typedef struct _MrLoader MrLoader;

/* Borrows @options and @cancellable. */
MrLoader *mr_loader_new (GPtrArray *mappings, const MrRunOptions *options,
                         GCancellable *cancellable);
void mr_loader_free (MrLoader *self);
/* Lets go of its connections and locks, until the next cycle. */
void mr_loader_close (MrLoader *self);

const GPtrArray *mr_loader_get_mappings (const MrLoader *self);
MrStrategy mr_loader_get_strategy (const MrLoader *self);

/* Runs one cycle, adding its steps and counts to the item of @reports for each mapping. Unless it
 * succeeds, and in a dry run, no target changes. If the types of a file had to widen, *@project is
 * replaced by one that has them. */
gboolean mr_loader_cycle (MrLoader *self, MrProject **project, const GPtrArray *reports,
                          GError **error);
/* How many changes the last cycle captured. */
gint64 mr_loader_count_changes (const MrLoader *self);
/* Lets the sources forget what has been loaded. A failure loses nothing, and the next call makes up
 * for it. @patience is as for mr_capture_acknowledge(). */
gboolean mr_loader_acknowledge (MrLoader *self, gint64 patience, GError **error);

typedef enum
{
  MR_NEWS_NONE,
  MR_NEWS_SOME,    /* a source, or the target, has changed since the last cycle */
  MR_NEWS_UNKNOWN, /* only a cycle can tell, as of a file or the clock */
} MrNews;

/* Whether its cycles are the only way to news, and cheap enough to be run many times a second. */
gboolean mr_loader_is_polled (const MrLoader *self);
/* Quick enough to poll. */
MrNews mr_loader_get_news (MrLoader *self);
/* Has @waker expect the descriptors on which servers bring news. Returns: whether some has come
 * already, while those connections were busy, so that there must be no sleep. */
gboolean mr_loader_expect_news (MrLoader *self, MrWaker *waker);
/* Returns: (transfer full): the paths of the files and folders whose changes can bring news. */
GStrv mr_loader_list_paths (const MrLoader *self);
