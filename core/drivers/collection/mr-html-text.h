/* What a reader sees of an HTML page. Nothing that the page refers to is fetched. */
#pragma once

#include <glib.h>

/* Returns: (transfer full): the text of @html, which is UTF-8, with a line for each block and a tab
 * between cells. @out_title (nullable) gets its title, or else its first h1, or NULL. */
char *mr_html_to_text (const char *html, char **out_title);

/* Turns each CR LF and each lone CR of @text into LF, in place. */
void mr_text_unify_line_ends (char *text);
