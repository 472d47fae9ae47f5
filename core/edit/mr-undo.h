/* The undo stack. A step is the objects that an edit swapped, so it costs no more than they do. */
#pragma once

#include "model/mr-project.h"

/* Older steps are forgotten. */
#define MR_UNDO_MAX_STEPS 1000

typedef struct _MrUndo MrUndo;

typedef enum
{
  MR_UNDO,
  MR_REDO,
} MrUndoDirection;

MrUndo *mr_undo_new (void);
void mr_undo_free (MrUndo *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrUndo, mr_undo_free)

/* Records an edit, and forgets what could be redone. It joins the last step if that has the same
 * @merge_key, which may be NULL. */
void mr_undo_push (MrUndo *self, const MrProject *before, const MrProject *after, const char *label,
                   const char *merge_key);
/* Returns: (nullable): the label of the next step that way, or NULL if there is none. */
const char *mr_undo_get_label (const MrUndo *self, MrUndoDirection direction);

/* Returns: (transfer full): @project with the next step taken; MR_ERROR_CONFLICT if one of its
 * objects has changed since. The stack stays as it is until the result is saved and
 * mr_undo_advance() is called. */
MrProject *mr_undo_peek (const MrUndo *self, MrUndoDirection direction, const MrProject *project,
                         GError **error);
void mr_undo_advance (MrUndo *self, MrUndoDirection direction);
/* Forgets the next step, which can no longer be taken. */
void mr_undo_drop (MrUndo *self, MrUndoDirection direction);
