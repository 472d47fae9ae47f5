/* Small parts that the pages of this folder share. All text is plain. */
#pragma once

#include "common/mr-ui.h"

/* A label that wraps. @style is a class, or NULL. */
GtkWidget *mr_text_new (const char *text, const char *style);
/* Lines as from mr_lines_diff(), tinted by their signs. */
GtkWidget *mr_lines_new (const char *lines);
/* Each of @rows is a GPtrArray of texts or NULL, one for each of @header. */
GtkWidget *mr_text_grid_new (const GPtrArray *header, const GPtrArray *rows);
/* @style may be NULL. */
GtkBox *mr_box_new (GtkOrientation orientation, int spacing, const char *style);

/* Returns: @child. */
gpointer mr_box_add (GtkBox *box, gpointer child);
/* A button that calls @clicked (button, @owner), and whose accessible name has @subject (nullable)
 * after its label. */
GtkWidget *mr_box_add_button (GtkBox *box, const char *label, const char *subject,
                              GCallback clicked, gpointer owner);
void mr_box_empty (GtkBox *box);
/* Makes it a list of strings, at most as wide as a short one, which calls @chosen (@owner, spec,
 * @self). */
void mr_choice_set_up (GtkDropDown *self, const char *label, GCallback chosen, gpointer owner);
/* Sets the strings if they differ, and the choice. */
void mr_choice_set (GtkDropDown *self, const char *const *labels, guint chosen);
