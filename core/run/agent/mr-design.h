/* The design of an agent: followed as it changes, and handed to its workers. A worker never reads
 * it from disk, where it may be half written or wrong. */
#pragma once

#include "run/mr-workspace.h"

typedef struct _MrDesign MrDesign;

MrDesign *mr_design_open (const char *path, GError **error);
void mr_design_free (MrDesign *self);

const MrWorkspace *mr_design_get_workspace (const MrDesign *self);
/* Looks for changes. An exported folder is read once it has stood still from one call to the next.
 * Returns: whether the project is another. After an error, it is the last one that was good. */
gboolean mr_design_refresh (MrDesign *self, GError **error);

/* Returns: (transfer full): @project, as the body of a message. */
GVariant *mr_design_pack (const MrProject *project);
/* Returns: (transfer full): a project that shares what it can with @before, which may be NULL. */
MrProject *mr_design_unpack (GVariant *body, const MrProject *before);
