/* Searching in a GtkDropDown of strings, which must have an expression. */
#pragma once

#include <gtk/gtk.h>

/* Sets the model. A long one gets a search, which finds any part of a name, and in which Enter
 * takes the first match. */
void mr_drop_down_set_names (GtkDropDown *self, GtkStringList *names);
