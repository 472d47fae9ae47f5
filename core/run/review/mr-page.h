/* A document that can be written as text, Markdown or HTML. Whatever it is given stays text. */
#pragma once

#include "run/review/mr-review.h"

typedef struct
{
  MrPageFormat format;
  GString *out;
} MrPage;

MrPage mr_page_begin (MrPageFormat format, const char *title);
/* Returns: (transfer full) */
char *mr_page_end (MrPage *self);

/* @level is 2 or 3. */
void mr_page_add_heading (MrPage *self, int level, const char *text);
void mr_page_add_paragraph (MrPage *self, gboolean warns, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
/* One line about @subject, with @lines (nullable), as from mr_lines_diff(), beneath it. */
void mr_page_add_item (MrPage *self, MrFate fate, const char *subject, const char *text,
                       const char *lines);
/* The same lines under @caption, folded away where the format can. */
void mr_page_add_lines (MrPage *self, const char *caption, const char *lines);
/* Each of @rows is a GPtrArray like @header, of texts or NULL. A row whose first cell is "added" or
 * "after" is coloured as gained, and one with "removed" or "before" as lost. */
void mr_page_add_table (MrPage *self, const GPtrArray *header, const GPtrArray *rows);
