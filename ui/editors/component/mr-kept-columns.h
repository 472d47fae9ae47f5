/* The columns that a target gets from its module and from auditing. It hides while there are none.
 */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_KEPT_COLUMNS (mr_kept_columns_get_type ())
G_DECLARE_FINAL_TYPE (MrKeptColumns, mr_kept_columns, MR, KEPT_COLUMNS, MrFormField)

GtkWidget *mr_kept_columns_new (MrSubject *subject);
