/* Runs a module's program in a Lua state that can reach nothing outside itself, within limits.
 * Private to this folder. Each thread has a state of its own, and each render a new environment. */
#pragma once

#include "km/mr-template.h"

/* For one render. */
#define MR_SANDBOX_MAX_INSTRUCTIONS 20000000
#define MR_SANDBOX_MAX_SECONDS 5
#define MR_SANDBOX_MAX_MEMORY_MB 64
#define MR_SANDBOX_MAX_OUTPUT_MB 16

typedef struct _MrSandbox MrSandbox;

/* Compiles the text of @program from @offset on, before which lie @skipped lines. */
gboolean mr_sandbox_check_syntax (const MrProgram *program, gsize offset, guint skipped,
                                  MrFault *fault);

/* Returns: (transfer full): this thread's sandbox, until it is handed back. It borrows its
 * arguments, of which the last two are a{sv}. */
MrSandbox *mr_sandbox_begin (const MrProgram *program, GVariant *globals, GVariant *options);
void mr_sandbox_end (MrSandbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSandbox, mr_sandbox_end)

/* Runs the shared code. It comes before the other two. */
gboolean mr_sandbox_start (MrSandbox *self, MrFault *fault);
gboolean mr_sandbox_test (MrSandbox *self, guint slot, gboolean *out_holds, MrFault *fault);
/* Returns: (transfer full) (nullable): what the template in @slot prints. */
char *mr_sandbox_print (MrSandbox *self, guint slot, MrFault *fault);
