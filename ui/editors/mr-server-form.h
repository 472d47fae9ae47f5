/* A server's address, as the fields that its driver declares and as a URL; each follows the other.
 * Signals: changed (); submitted (), on Enter; pasted (url), for a URL of another driver. */
#pragma once

#include "common/mr-document.h"
#include "drivers/mr-address.h"

#define MR_TYPE_SERVER_FORM (mr_server_form_get_type ())
G_DECLARE_FINAL_TYPE (MrServerForm, mr_server_form, MR, SERVER_FORM, GtkBox)

/* @driver has a form. @url is (nullable). */
GtkWidget *mr_server_form_new (MrDocument *document, const MrDriver *driver, const char *url);
const MrAddress *mr_server_form_get_address (MrServerForm *self);
/* Focuses the first field, or with @url the end of the URL. */
void mr_server_form_focus (MrServerForm *self, gboolean url);
