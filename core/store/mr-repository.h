/* The working store: one SQLite file with the XML of each object. It remembers the revision of each
 * object that it has loaded, by which it notices what other processes do. */
#pragma once

#include "model/mr-project.h"

typedef struct _MrRepository MrRepository;

MrRepository *mr_repository_create (const char *path, GError **error);
/* Never makes a file. */
MrRepository *mr_repository_open (const char *path, GError **error);
void mr_repository_free (MrRepository *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrRepository, mr_repository_free)

/* Returns: (transfer full): @project, which holds what was loaded and saved so far, brought up to
 * date. Unless @wait, a writer's lock leaves it as it is. */
MrProject *mr_repository_load (MrRepository *self, const MrProject *project, gboolean wait,
                               GError **error);
/* The same for an empty @project, but it may leave out what the mappings and load groups in @names
 * do not need in order to run. A later mr_repository_load() adds the rest. */
MrProject *mr_repository_load_for (MrRepository *self, const MrProject *project,
                                   const char *const *names, GError **error);
/* Saves all of @changes (MrChange) or none. MR_ERROR_CONFLICT if one of the objects has been
 * changed since it was loaded. */
gboolean mr_repository_save (MrRepository *self, const GArray *changes, GError **error);
