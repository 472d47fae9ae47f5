/* Standard output, which takes results, and standard error, which takes the rest. */
#pragma once

#include "run/mr-run.h"

/* Writes results. Once a write has failed, the later ones are dropped. */
void mr_terminal_write (const char *text, gsize length);
void mr_terminal_print (const char *text);
/* The same for text of several lines, which on a terminal has its control characters spelled. */
void mr_terminal_print_text (const char *text);
/* For another thread. Interrupts a write of results that waits for its reader. */
void mr_terminal_abandon_blocked_write (void);
/* Returns: the errno of the first write of results that failed, or 0. */
int mr_terminal_get_failure (void);

/* Writes one message. */
void mr_terminal_say (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Draws a progress bar, if standard error is a terminal. Any other output removes it. */
void mr_terminal_show_progress (const MrProgress *progress);
void mr_terminal_hide_progress (void);

/* Appends @text with escapes for all that a terminal would act on instead of showing, except for
 * the characters in @kept. */
void mr_text_append_visible (GString *out, const char *text, gsize length, const char *kept);
/* Returns: the columns that the UTF-8 @text takes on a terminal. */
gsize mr_text_get_width (const char *text);
