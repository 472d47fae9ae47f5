/* Pages that stand alone: one style, light and dark, and nothing fetched from elsewhere.
 *
 * The style knows plain HTML, the drawings of model/mr-drawing.h, and these classes:
 *   added, removed, changed   a row, a span, or a line of a pre (as a span)
 *   tag                       a small label        quiet     text of less weight
 *   notice                    a box that warns     scroll    a box around what may be too wide */
#pragma once

#include <glib.h>

/* Appends @text so that it stays text in an element or a quoted attribute, of HTML and of XML.
 * Invalid UTF-8 and control characters become U+FFFD. NULL is nothing. */
void mr_html_append_text (GString *out, const char *text);
/* Appends @markup, with each %s replaced by a string as above, and each %d by an int. */
void mr_html_append (GString *out, const char *markup, ...) G_GNUC_PRINTF (2, 3);

const char *mr_html_get_style (void);
/* Returns: (transfer full): a page up to the start of its body. It links to @style_sheet, or with
 * NULL holds the style itself. */
GString *mr_html_begin (const char *title, const char *style_sheet);
/* Takes @page. Returns: (transfer full): its text, ended. */
char *mr_html_end (GString *page);
