/* The columns that a component gives, to read. */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_COLUMN_LIST (mr_column_list_get_type ())
G_DECLARE_FINAL_TYPE (MrColumnList, mr_column_list, MR, COLUMN_LIST, MrFormField)

GtkWidget *mr_column_list_new (MrSubject *subject);
