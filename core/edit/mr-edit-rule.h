/* The commands that change the rules of a datastore. */
#pragma once

#include "edit/mr-edit.h"

/* Returns: (transfer full): @datastore as its rules see it, before a module or auditing has added
 * columns of its own. */
MrDatastore *mr_datastore_dup_judged (const MrDatastore *datastore, const MrProject *project);

/* Adds a rule, or changes the one of that name. It must type-check. */
gboolean mr_edit_set_rule (MrEdit *self, const char *datastore, const char *name,
                           const char *condition, GError **error);
/* The same, but MR_ERROR_EXISTS if the name is taken. */
gboolean mr_edit_add_rule (MrEdit *self, const char *datastore, const char *name,
                           const char *condition, GError **error);
gboolean mr_edit_rename_rule (MrEdit *self, const char *datastore, const char *name,
                              const char *new_name, GError **error);
gboolean mr_edit_remove_rule (MrEdit *self, const char *datastore, const char *name,
                              GError **error);

/* For the other commands. @object is a connection, a datastore or a variable of @before; with a
 * @column, that column of it is meant. */

/* Makes the rules that name it say @new_name. */
void mr_edit_follow_into_rules (MrEdit *self, const MrProject *before, gconstpointer object,
                                const char *column, const char *new_name);
/* Adds to @users each datastore with a rule that names it, and would outlast it. */
void mr_project_add_rule_users (const MrProject *before, gconstpointer object, const char *column,
                                GPtrArray *users);
