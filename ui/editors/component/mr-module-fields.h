/* The parts of a target's form that follow its integrate module. */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_MODULE_FIELDS (mr_module_fields_get_type ())
G_DECLARE_FINAL_TYPE (MrModuleFields, mr_module_fields, MR, MODULE_FIELDS, AdwBin)

/* A field for each of its options. */
GtkWidget *mr_module_fields_new (MrSubject *subject);
