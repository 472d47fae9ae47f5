/* How a mapping serves queries and HTTP clients, and where those find it. */
#pragma once

#include "common/mr-property-rows.h"

#define MR_TYPE_SERVING_ROWS (mr_serving_rows_get_type ())
G_DECLARE_FINAL_TYPE (MrServingRows, mr_serving_rows, MR, SERVING_ROWS, GtkBox)

GtkWidget *mr_serving_rows_new (MrDocument *document, MrPropertyEditFunc edit, gpointer data);
void mr_serving_rows_show (MrServingRows *self, const MrProject *project, const MrMapping *mapping);
