/* A SELECT with completion, checked while it is typed. */
#pragma once

#include "common/mr-code-view.h"
#include "common/mr-document.h"

#define MR_TYPE_SELECT_EDITOR (mr_select_editor_get_type ())
G_DECLARE_FINAL_TYPE (MrSelectEditor, mr_select_editor, MR, SELECT_EDITOR, GtkBox)

/* Draws @sql in @edit. */
typedef gboolean (*MrDrawFunc) (gpointer owner, MrEdit *edit, const char *sql, GError **error);

/* It must lie within the widget @owner. */
void mr_select_editor_start (MrSelectEditor *self, MrDocument *document, MrDrawFunc draw,
                             gpointer owner);
MrCodeView *mr_select_editor_get_view (MrSelectEditor *self);
/* Checks the text in a moment, as after typing. */
void mr_select_editor_check (MrSelectEditor *self);
/* Marks the place of @error. NULL clears it, and drops a check that is due. */
void mr_select_editor_show_error (MrSelectEditor *self, const GError *error);
/* Draws the text for good, or moves the cursor to what is wrong with it. */
gboolean mr_select_editor_apply (MrSelectEditor *self, const char *label);
