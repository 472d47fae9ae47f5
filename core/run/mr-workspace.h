/* An open repository or exported folder, with its current project and undo stack. One thread uses
 * it; a worker takes a reference to the project instead. */
#pragma once

#include "edit/mr-edit.h"
#include "edit/mr-undo.h"
#include "store/mr-export.h"

typedef struct _MrWorkspace MrWorkspace;

/* Makes a repository. A file that exists is MR_ERROR_EXISTS. */
MrWorkspace *mr_workspace_create (const char *path, GError **error);
/* Opens a repository, or an exported folder or a release, which are read-only. With a NULL @path,
 * the one
 * *.millrace in the current folder. */
MrWorkspace *mr_workspace_open (const char *path, GError **error);
/* The same for a runner in a hurry: the project may hold only what it takes to run the mappings and
 * load groups in @names. With NULL, or a name that is neither, it holds everything. */
MrWorkspace *mr_workspace_open_for (const char *path, const char *const *names, GError **error);
void mr_workspace_free (MrWorkspace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWorkspace, mr_workspace_free)

/* Absolute. */
const char *mr_workspace_get_path (const MrWorkspace *self);
/* Returns: (nullable): FILE.millrace-history; an exported folder keeps no history. */
const char *mr_workspace_get_history_path (const MrWorkspace *self);
gboolean mr_workspace_is_read_only (const MrWorkspace *self);
/* Returns: (nullable): what it runs, if it is a release. */
const char *mr_workspace_get_released (const MrWorkspace *self);
/* Returns: (transfer none): valid until the next change. mr_project_diff() between a reference that
 * was kept and this says what any of the calls below changed. */
const MrProject *mr_workspace_get_project (const MrWorkspace *self);

/* Finishes @edit, saves it in one transaction and makes it a step to undo. If someone else has
 * changed one of its objects meanwhile, it is MR_ERROR_CONFLICT and nothing is saved. */
gboolean mr_workspace_apply (MrWorkspace *self, MrEdit *edit, GError **error);
/* The same for the difference between two projects. With a NULL @label it is not undoable. */
gboolean mr_workspace_apply_projects (MrWorkspace *self, const MrProject *before,
                                      const MrProject *after, const char *label, GError **error);

/* Returns: (nullable): the label of the next step that way, or NULL if there is none. */
const char *mr_workspace_get_undo_label (const MrWorkspace *self, MrUndoDirection direction);
/* A step that fails with MR_ERROR_CONFLICT is forgotten, so that earlier ones can be reached. */
gboolean mr_workspace_undo (MrWorkspace *self, GError **error);
gboolean mr_workspace_redo (MrWorkspace *self, GError **error);

/* Picks up what other processes saved. It takes microseconds when they saved nothing, and never
 * waits for them. Returns: (transfer full): an MrChange for each object that they changed. */
GArray *mr_workspace_refresh (MrWorkspace *self, GError **error);

/* @out_counts may be NULL. */
gboolean mr_workspace_export (MrWorkspace *self, const char *folder, gboolean force,
                              MrExportCounts *out_counts, GError **error);
/* Makes the repository equal to @folder, as one step to undo. If that replaces edits that were
 * never exported, @out_notice says where they are kept. */
gboolean mr_workspace_import (MrWorkspace *self, const char *folder, char **out_notice,
                              GError **error);

/* Commands that need more than core/edit can see. Like those, they only change the draft. */

/* mr_edit_connect(), if a driver takes @url. */
gboolean mr_workspace_connect (MrEdit *edit, const char *name, const char *url, const char *context,
                               GError **error);
/* Copies the built-in or user's module @module into the repository as @name (NULL: the same). */
gboolean mr_workspace_copy_module (MrEdit *edit, const char *module, const char *name,
                                   GError **error);
/* mr_edit_remove(), but a module that hides a built-in one may go while mappings pick it. */
gboolean mr_workspace_remove (MrEdit *edit, const char *path, gboolean force, GError **error);
/* Returns: (transfer full): XML text for the clipboard, of the components in @names. */
char *mr_workspace_copy_components (const MrMapping *mapping, const char *const *names);
/* mr_edit_add_components() from such text. Returns: (transfer full): the new names. */
GStrv mr_workspace_paste_components (MrEdit *edit, const char *mapping, const char *text, int dx,
                                     int dy, GError **error);
/* Makes @mapping use @module for the work of its kind, in each of its targets. */
gboolean mr_workspace_use_module (MrEdit *edit, const char *mapping, const char *module,
                                  GError **error);
/* The same for one target. Both drop the options that the module does not have. */
gboolean mr_workspace_set_target_module (MrEdit *edit, const char *mapping, const char *target,
                                         const char *module, GError **error);
