/* What all of the designer shares. */
#pragma once

#include "model/mr-object.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#define MR_APP_ID "org.millrace.Designer"
/* Every style sheet under MR_RESOURCES "/css" is loaded, and icons are found under
 * MR_RESOURCES "/icons/scalable/actions". */
#define MR_RESOURCES "/org/millrace/Designer"

/* Sets up the libraries, styles and icons. It needs a display. */
void mr_ui_init (void);

/* Gives @widget the name by which screen readers know it. */
void mr_widget_set_label (gpointer widget, const char *label);
/* Sets the text only if it differs, which keeps a selection and spares a redraw. */
void mr_label_update (GtkLabel *label, const char *text);
/* Whether the focus of its window is within @widget. */
gboolean mr_widget_holds_focus (gpointer widget);
/* Adds or removes a style class. */
void mr_widget_set_style (gpointer widget, const char *name, gboolean on);
/* Paints in the theme's colour @name, as it is for @widget. */
void mr_cairo_set_theme_color (cairo_t *cr, gpointer widget, const char *name, float alpha);
/* Names each @type inside a stock widget that leaves those unnamed. */
void mr_widget_label_parts (gpointer widget, GType type, const char *label);
/* Shows the message of @error in @label, or hides @label if that is NULL. */
void mr_label_show_error (GtkLabel *label, const GError *error);
/* For a window with a password entry, which GTK 4.8 uses after freeing it if it has the focus. */
void mr_window_guard_passwords (gpointer window);

const char *mr_object_kind_get_icon (MrObjectKind kind);
