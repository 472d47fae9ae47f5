/* The items of one role. The one that is opened is edited in place. */
#pragma once

#include "editors/component/mr-item-detail.h"

#define MR_TYPE_ITEM_LIST (mr_item_list_get_type ())
G_DECLARE_FINAL_TYPE (MrItemList, mr_item_list, MR, ITEM_LIST, MrFormField)

/* @spec must outlive the list. */
GtkWidget *mr_item_list_new (MrSubject *subject, const MrItemsSpec *spec);
/* Returns: whether the item at @index is one of this list's. It is then opened and focused. */
gboolean mr_item_list_open (MrItemList *self, int index);
