/* Highlighted text in the colours of the light or dark style, with a place marked as at fault. */
#pragma once

#include "sql/mr-expr.h"

#include <gtksourceview/gtksource.h>

typedef enum
{
  MR_CODE_MAPPING, /* expressions and SELECTs of the mapping language */
  MR_CODE_SQL,     /* a database's own SQL */
  MR_CODE_MODULE,
} MrCodeLanguage;

#define MR_TYPE_CODE_VIEW (mr_code_view_get_type ())
G_DECLARE_FINAL_TYPE (MrCodeView, mr_code_view, MR, CODE_VIEW, GtkSourceView)

/* The signal "edited" follows each change that the user makes. Tab leaves the view. */
GtkWidget *mr_code_view_new (MrCodeLanguage language, gboolean editable);
void mr_code_view_set_language (MrCodeView *self, MrCodeLanguage language);

/* Replaces only the part that differs, so the cursor stays where it is. */
void mr_code_view_set_text (MrCodeView *self, const char *text);
/* Returns: (transfer full) */
char *mr_code_view_dup_text (MrCodeView *self);

/* Underlines the bytes @where, in place of any earlier fault. */
void mr_code_view_mark_fault (MrCodeView *self, MrSpan where);
/* The same for a whole line, counted from 1. */
void mr_code_view_mark_line (MrCodeView *self, guint line);
void mr_code_view_clear_fault (MrCodeView *self);
/* Moves the focus and the cursor to the marked fault. */
void mr_code_view_go_to_fault (MrCodeView *self);
