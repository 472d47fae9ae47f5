/* Core's messages advise commands of the runner. This button leads to the page that does the same,
 * and hides where a message advises none. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_REMEDY_BUTTON (mr_remedy_button_get_type ())
G_DECLARE_FINAL_TYPE (MrRemedyButton, mr_remedy_button, MR, REMEDY_BUTTON, GtkButton)

/* @message may be NULL. */
void mr_remedy_button_offer (MrRemedyButton *self, MrDocument *document, const char *message);
