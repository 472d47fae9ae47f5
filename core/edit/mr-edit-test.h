/* Mapping tests follow what they name. Private to core/edit. */
#pragma once

#include "edit/mr-edit.h"

/* @holder is a datastore, or a reusable mapping: then the column is one of its @input, or with NULL
 * of its output. */
void mr_edit_follow_column_into_tests (MrEdit *self, const MrProject *before, gconstpointer holder,
                                       const char *input, const char *name, const char *new_name);
void mr_edit_follow_input_into_tests (MrEdit *self, const char *mapping, const char *name,
                                      const char *new_name);
/* As mr_object_rewrite_variable(). */
gboolean mr_mapping_test_rewrite_variable (MrObject *test, const char *name, const char *new_name);
