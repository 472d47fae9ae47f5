/* The open repository, as widgets see it. For the main thread only.
 *
 * Signals:
 *   changed ()                    after an edit, undo, import or another process's change; widgets
 *                                 compare object pointers with those that they hold references to
 *   renamed (int kind, old, new)  just before `changed`
 *   removed (int kind, name)      just before `changed`
 *   activity ()                   after each hold, and before each release
 *   flush ()                      an editor saves what is being typed, or returns TRUE
 *   show (int kind, name, component, int item) and message (text), which the window answers
 * Properties: context, and busy (whether anything holds the document). */
#pragma once

#include "common/mr-ui.h"
#include "model/mr-analysis.h"
#include "run/mr-run.h"
#include "run/mr-workspace.h"

#define MR_TYPE_DOCUMENT (mr_document_get_type ())
G_DECLARE_FINAL_TYPE (MrDocument, mr_document, MR, DOCUMENT, GObject)

/* Takes @workspace. */
MrDocument *mr_document_new (MrWorkspace *workspace);

/* Returns: (transfer none): valid until the next change. Take a reference for a worker. */
const MrProject *mr_document_get_project (MrDocument *self);
const char *mr_document_get_path (MrDocument *self);
/* Returns: (nullable): an exported folder has none. */
const char *mr_document_get_history_path (MrDocument *self);
gboolean mr_document_is_read_only (MrDocument *self);

/* Returns: (transfer full): an edit of the current project. @label completes "Undo …". */
MrEdit *mr_document_edit (MrDocument *self, const char *label);
/* Saves @edit, and emits `changed` before it returns. */
gboolean mr_document_apply (MrDocument *self, MrEdit *edit, GError **error);
/* Applies @edit unless its commands left @error (nullable), and shows any failure as a toast. */
gboolean mr_document_commit (MrDocument *self, MrEdit *edit, const GError *error);
/* As mr_workspace_apply_projects(), such as for types that widened in a run. */
gboolean mr_document_apply_projects (MrDocument *self, const MrProject *before,
                                     const MrProject *after, const char *label, GError **error);

/* Has the editors save what is being typed. Returns: FALSE if something stays unsaved. */
gboolean mr_document_flush (MrDocument *self);
/* The same, but it tells the user: a run must follow the design that is on the screen. */
gboolean mr_document_prepare_run (MrDocument *self);

const char *mr_document_get_undo_label (MrDocument *self, MrUndoDirection direction);
gboolean mr_document_undo (MrDocument *self, MrUndoDirection direction, GError **error);
gboolean mr_document_import (MrDocument *self, const char *folder, char **out_notice,
                             GError **error);

/* Never NULL. */
const char *mr_document_get_context (MrDocument *self);
void mr_document_set_context (MrDocument *self, const char *context);
/* Returns: options with the context and the history's path. Their strings are never freed, so a
 * worker can keep a copy of the struct. */
MrRunOptions mr_document_get_run_options (MrDocument *self);

/* Returns: (transfer none) (nullable): the analysis of the mapping with exactly that name, valid
 * until the next change. */
MrAnalysis *mr_document_get_analysis (MrDocument *self, const char *mapping);

/* A run holds the document, so that the window asks before it closes. */
void mr_document_hold (MrDocument *self);
void mr_document_release (MrDocument *self);
gboolean mr_document_is_busy (MrDocument *self);

/* Asks the window to open an object's page, at @component (nullable) and its @item (or -1). */
void mr_document_show (MrDocument *self, MrObjectKind kind, const char *name, const char *component,
                       int item);
/* Asks the window for a toast of plain @text. */
void mr_document_notify (MrDocument *self, const char *text);
