/* Shows core's completions in a code view. */
#pragma once

#include "common/mr-code-view.h"
#include "model/mr-completion.h"

/* Returns: (transfer full): MrCompletion for the byte @cursor of @text. */
typedef GPtrArray *(*MrCompleteFunc) (gpointer owner, const char *text, guint cursor);

#define MR_TYPE_COMPLETER (mr_completer_get_type ())
G_DECLARE_FINAL_TYPE (MrCompleter, mr_completer, MR, COMPLETER, GObject)

/* @owner is a GObject, which is not kept alive. */
void mr_completer_attach (MrCodeView *view, MrCompleteFunc complete, gpointer owner);
/* Returns: (transfer full) (nullable): mr_describe_call() at the cursor. */
char *mr_completer_describe_call (MrCodeView *view);
