/* Keeping a repository and an export folder in step, both ways. The file NAME.millrace-link names
 * the folder, and holds each object as it was when both last had it alike. In merges and conflicts,
 * the repository is "ours" and the folder "theirs". */
#pragma once

#include "run/mr-workspace.h"
#include "run/review/mr-merge.h"

/* Returns: (transfer full) (nullable): the linked folder, absolute. */
char *mr_link_dup_folder (const char *repository);
/* Returns: (transfer full): the file of the link, which need not exist. */
char *mr_link_dup_path (const char *repository);
/* Ends the link, and changes neither side. */
gboolean mr_link_remove (const char *repository, GError **error);

typedef struct
{
  const char *folder; /* (nullable): links this one, which may be new, in place of any other */
  gboolean dry_run;
  gboolean settles; /* conflicts go to @winner… */
  MrMergeSide winner;
  const char *const *only; /* …(nullable) if they are in these objects, as NAME or KIND:NAME */
} MrSyncOptions;

typedef struct
{
  GArray *changes[2]; /* MrChange: to the repository and to the folder, by MrMergeSide */
  GPtrArray
      *conflicts;   /* MrConflict: those that remain. Each side keeps its own of those objects. */
  GPtrArray *moves; /* MrConflict: nodes that both moved, which went where the winner had them */
  MrProject *before, *after; /* the repository */
  char *repository, *folder;

  /* For mr_sync_finish(). */
  GHashTable *files;
  MrProject *export, *base; /* each (nullable), if it need not be written */
} MrSync;

/* Carries the changes of each side to the other; for the repository, as one step to undo. A folder
 * that is missing or bad is an error, and nothing changes. */
MrSync *mr_link_sync (MrWorkspace *workspace, const MrSyncOptions *options, GError **error);
/* The same in three parts, of which the first and last block and need no workspace: plan, apply the
 * change from @before to @after to the repository, and finish. */
MrSync *mr_link_plan (const char *repository, const MrProject *project,
                      const MrSyncOptions *options, GError **error);
gboolean mr_sync_finish (const MrSync *self, GError **error);
void mr_sync_free (MrSync *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSync, mr_sync_free)
