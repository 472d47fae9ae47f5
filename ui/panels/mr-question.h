/* Asking before something is done. */
#pragma once

#include "common/mr-ui.h"

/* Returns: (transfer none): a dialog to present, with the responses "cancel" and "accept". Where
 * that is @destructive, Enter cancels. @heading and @body are plain text. */
AdwMessageDialog *mr_question_new (GtkWidget *parent, const char *heading, const char *body,
                                   const char *accept, gboolean destructive);
