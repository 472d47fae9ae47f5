/* Fills a widget with many parts without stalling the window: a screenful at once, and as many
 * again in each frame. */
#pragma once

#include <gtk/gtk.h>

/* Adds the part at @index. Returns: FALSE if there is none. */
typedef gboolean (*MrFillFunc) (gpointer widget, guint index, gpointer data);

/* Ends the earlier filling of @widget. Takes @data; @free_data may be NULL. */
void mr_filling_start (gpointer widget, guint first, MrFillFunc fill, gpointer data,
                       GDestroyNotify free_data);
void mr_filling_stop (gpointer widget);
