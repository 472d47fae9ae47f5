/* The entries of a folder and of those below it, following links. */
#pragma once

#include "base/mr-error.h"

#define MR_WALK_MAX_DEPTH 100

typedef struct _MrWalk MrWalk;
struct _MrWalk
{
  /* Whether to go into the folder @name of the folder @parent. */
  gboolean (*enters) (MrWalk *self, const char *parent, const char *name);
  /* Meets a regular file, or a link that leads nowhere. Hidden files are left out. */
  gboolean (*visit) (MrWalk *self, const char *path, GError **error);
  GPtrArray *found; /* for @visit to fill */
  gconstpointer data;
};

/* A folder that cannot be listed is an error. A link back to a folder above is not followed. */
gboolean mr_walk (MrWalk *self, const char *folder, GError **error);

/* Returns: what follows @root in @path, which starts with it. */
const char *mr_path_below (const char *root, const char *path);
/* Says from errno why @path cannot be read. Returns: FALSE. */
gboolean mr_fail_unreadable (const char *path, GError **error);
