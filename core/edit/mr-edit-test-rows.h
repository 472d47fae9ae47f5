/* Commands on the steps and rows of a mapping test. Steps and their sets count from 0. */
#pragma once

#include "edit/mr-edit.h"
#include "model/mr-mapping-test.h"

/* Returns: (transfer full): a line of column names, then a line for each row, aligned. */
char *mr_row_set_to_text (const MrRowSet *self);
/* Replaces the columns and rows of a set with those of such a text. */
gboolean mr_edit_set_test_rows (MrEdit *self, const char *test, guint step, guint set,
                                const char *text, GError **error);
/* Adds a set without rows, with all columns of @datastore. */
gboolean mr_edit_add_test_rows (MrEdit *self, const char *test, guint step, MrRowRole role,
                                const char *datastore, GError **error);
gboolean mr_edit_add_test_step (MrEdit *self, const char *test, GError **error);
/* Removes a set, or with a negative @set the whole step, which is not the first. */
gboolean mr_edit_remove_test_part (MrEdit *self, const char *test, guint step, int set,
                                   GError **error);

/* For each of these, a NULL @value unsets it. */

/* @property is "name" or "clock", of a step that is not the first. */
gboolean mr_edit_set_test_step (MrEdit *self, const char *test, guint step, const char *property,
                                const char *value, GError **error);
/* The list of columns by which an update finds its rows. */
gboolean mr_edit_set_test_key (MrEdit *self, const char *test, guint step, guint set,
                               const char *value, GError **error);
gboolean mr_edit_set_test_variable (MrEdit *self, const char *test, const char *variable,
                                    const char *value, GError **error);
