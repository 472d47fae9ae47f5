/* The commands that draw a mapping. They accept half-drawn work: what is wrong with an expression
 * or missing from a graph is for the analysis to say. An item is known by its index. */
#pragma once

#include "edit/mr-edit.h"

/* Adds a component at @x, @y, named @name (NULL: after its datastore or kind) or as near to that as
 * is free. @subject (nullable) is the datastore of a source or target, or the mapping to reuse.
 * Returns: (transfer full): its name. */
char *mr_edit_add_component (MrEdit *self, const char *mapping, MrComponentKind kind,
                             const char *name, const char *subject, int x, int y, GError **error);
/* Adds copies of @components (MrComponent), moved by @dx, @dy, under names that are free. Their
 * references to each other follow, and links to others are cut.
 * Returns: (transfer full): the new names. */
GStrv mr_edit_add_components (MrEdit *self, const char *mapping, const GPtrArray *components,
                              int dx, int dy, GError **error);
/* The ports that it fed are left unconnected. */
gboolean mr_edit_remove_component (MrEdit *self, const char *mapping, const char *component,
                                   GError **error);
gboolean mr_edit_rename_component (MrEdit *self, const char *mapping, const char *component,
                                   const char *new_name, GError **error);

/* Feeds @port of @component from @output, unless that closes a loop. Where any number of inputs is
 * allowed, the port after the last adds one. */
gboolean mr_edit_link (MrEdit *self, const char *mapping, const char *output, const char *component,
                       guint port, GError **error);
gboolean mr_edit_unlink (MrEdit *self, const char *mapping, const char *component, guint port,
                         GError **error);

gboolean mr_edit_move (MrEdit *self, const char *mapping, const char *component, int x, int y,
                       GError **error);
gboolean mr_edit_collapse (MrEdit *self, const char *mapping, const char *component,
                           gboolean collapsed, GError **error);
/* As mr_edit_set(). */
gboolean mr_edit_set_component (MrEdit *self, const char *mapping, const char *component,
                                const char *property, const char *value, GError **error);

/* Items stay grouped by role, and the new one is the last of its role. In a role that has names,
 * @name (nullable) is made unique. Returns: its index, or -1. */
int mr_edit_add_item (MrEdit *self, const char *mapping, const char *component, MrItemRole role,
                      const char *name, const char *text, GError **error);
gboolean mr_edit_set_item (MrEdit *self, const char *mapping, const char *component, guint item,
                           const char *text, GError **error);
/* Follows the column or branch downstream, into other mappings too. */
gboolean mr_edit_rename_item (MrEdit *self, const char *mapping, const char *component, guint item,
                              const char *new_name, GError **error);
gboolean mr_edit_remove_item (MrEdit *self, const char *mapping, const char *component, guint item,
                              GError **error);
/* Afterwards it is at the index @to. */
gboolean mr_edit_move_item (MrEdit *self, const char *mapping, const char *component, guint item,
                            guint to, GError **error);
/* Fills each column of a target's datastore that has no expression from the input's column of that
 * name. A generated datastore takes every column of the input. */
gboolean mr_edit_auto_map (MrEdit *self, const char *mapping, const char *target, GError **error);
