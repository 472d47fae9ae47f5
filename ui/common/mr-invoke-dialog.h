/* Invoking an action by hand. */
#pragma once

#include "common/mr-document.h"

/* Whether @widget is in the window of a document that has actions. */
gboolean mr_widget_can_invoke (GtkWidget *widget);
/* Shows @row, from mr_row_new(), and asks which action to call with it. @action (nullable) is
 * offered first. */
void mr_invoke_dialog_present (GtkWidget *widget, GVariant *row, const char *action);
