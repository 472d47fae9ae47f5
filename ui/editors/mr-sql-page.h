/* A mapping as SQL, which can be edited and applied to redraw it. */
#pragma once

#include "common/mr-document.h"

#include <adwaita.h>

#define MR_TYPE_SQL_PAGE (mr_sql_page_get_type ())
G_DECLARE_FINAL_TYPE (MrSqlPage, mr_sql_page, MR, SQL_PAGE, AdwBin)

/* It does no work while it is hidden. */
GtkWidget *mr_sql_page_new (MrDocument *document);
void mr_sql_page_set_mapping (MrSqlPage *self, const char *name);
