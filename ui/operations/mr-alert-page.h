/* A condition, with the rows for which it is true; or an action. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_ALERT_PAGE (mr_alert_page_get_type ())
G_DECLARE_FINAL_TYPE (MrAlertPage, mr_alert_page, MR, ALERT_PAGE, MrPage)

MrPage *mr_alert_page_new (MrDocument *document, MrObjectKind kind, const char *name);
