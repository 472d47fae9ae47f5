/* The text that a template prints. Private to this folder.
 *
 * Blank lines and common indentation are taken only from the template's own text. A value is kept
 * byte for byte, because it may hold a user's string literal of several lines. */
#pragma once

#include <glib.h>

typedef struct
{
  GString *text;
  GArray *starts;    /* gsize: where each kept line begins */
  gsize line_start;  /* of the line being written */
  gsize content_end; /* after its last character that is not the template's white space */
  gsize indent;      /* the least of the kept lines */
} MrOutput;

void mr_output_init (MrOutput *self);
void mr_output_clear (MrOutput *self);
void mr_output_add_text (MrOutput *self, const char *text, gsize length);
void mr_output_add_value (MrOutput *self, const char *text, gsize length);
/* Returns: (transfer full): what was printed. Afterwards @self is empty. */
char *mr_output_take (MrOutput *self);
