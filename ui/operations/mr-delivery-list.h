/* The calls of an action in the present context, with those that are still pending on top. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_DELIVERY_LIST (mr_delivery_list_get_type ())
G_DECLARE_FINAL_TYPE (MrDeliveryList, mr_delivery_list, MR, DELIVERY_LIST, AdwBin)

/* @page is the action's, and holds the result. */
GtkWidget *mr_delivery_list_new (MrPage *page);
