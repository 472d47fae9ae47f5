/* Every change to a project. An edit holds a draft, commands change the draft, and the difference
 * between the two projects is what is saved and undone. After a command fails, drop the edit.
 *
 * Names of existing things are matched as users type them: in any letter case, with an error that
 * suggests the near one. The commands of the canvas are in mr-edit-canvas.h. */
#pragma once

#include "model/mr-workflow.h"

typedef struct _MrEdit MrEdit;

/* @label completes "Undo …". */
MrEdit *mr_edit_new (const MrProject *project, const char *label);
void mr_edit_free (MrEdit *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrEdit, mr_edit_free)

const char *mr_edit_get_label (const MrEdit *self);
/* Consecutive edits with one key, as in typing and nudging, are undone as one. */
void mr_edit_set_merge_key (MrEdit *self, const char *key);
const char *mr_edit_get_merge_key (const MrEdit *self);
/* Both return (transfer none). What the draft holds is valid until the next command. */
const MrProject *mr_edit_get_base (const MrEdit *self);
const MrProject *mr_edit_get_draft (const MrEdit *self);

/* Brings the generated datastores up to date. Returns: (transfer none): the result. */
const MrProject *mr_edit_finish (MrEdit *self);
/* What that does: makes the generated datastores of @project follow whatever has changed since
 * @before, analysing only the mappings that the change can reach. */
void mr_project_follow_mappings (MrProject *project, const MrProject *before);

/* The rules that every stored object keeps, such as that no URL holds a password. */
gboolean mr_edit_check_object (gconstpointer object, GError **error);

/* The general command. Takes @object, also on failure, in place of any of its kind and name. */
gboolean mr_edit_put (MrEdit *self, gpointer object, GError **error);
/* The same, but MR_ERROR_EXISTS if the name is taken. */
gboolean mr_edit_add (MrEdit *self, gpointer object, GError **error);
/* Returns: (transfer none): the draft's own copy of an object, to change in all but its name before
 * the next command. */
gpointer mr_edit_change (MrEdit *self, MrObjectKind kind, const char *name, GError **error);

/* In these, a NULL @context is the default one, and any other is made if it is new. */

/* Makes or changes a connection. Refuses a URL that holds a password. An empty URL removes that
 * context's. mr_workspace_connect() also checks that a driver takes the URL. */
gboolean mr_edit_connect (MrEdit *self, const char *name, const char *url, const char *context,
                          GError **error);
/* Makes or changes a variable. A NULL @type or @value stays as it is; a new variable is text. */
gboolean mr_edit_set_variable (MrEdit *self, const char *name, const char *type, const char *value,
                               const char *context, GError **error);
/* Makes or changes a context. A NULL @timezone stays as it is. */
gboolean mr_edit_set_context (MrEdit *self, const char *name, const char *timezone, GError **error);
/* Keeps the XML text @source as the module @name; its root element is given that name. It need not
 * parse, so that half-typed work is saved. */
gboolean mr_edit_set_module (MrEdit *self, const char *name, const char *source, GError **error);

/* The settings of a target. Each that is NULL stays as it was, and an empty one is unset. */
typedef struct
{
  const char *key; /* a,b */
  const char *module;
  const char *const *options; /* NAME=VALUE, up to a NULL */
} MrTargetSettings;

/* Draws the SELECT @sql as the mapping @name, into the datastore @into (NULL: a reusable mapping).
 * One that it replaces passes on its properties, target settings, component names and layout.
 * @settings may be NULL. */
gboolean mr_edit_map (MrEdit *self, const char *name, const char *sql, const char *into,
                      const MrTargetSettings *settings, GError **error);

/* Makes a mapping from each datastore of @connection that the glob @pattern (NULL: any) matches to
 * a table of the same name in @into, all in one load group; those that exist gain new columns.
 * Returns: (transfer full): the names of the mappings. */
GStrv mr_edit_replicate (MrEdit *self, const char *connection, const char *pattern,
                         const char *into, GError **error);
/* The same for chosen datastores, by their full names. */
GStrv mr_edit_replicate_datastores (MrEdit *self, const char *const *datastores, const char *into,
                                    GError **error);

/* What a path names: an object, or a column or component of one. */
typedef struct
{
  const MrObject *object;
  const MrColumn *column;       /* (nullable) */
  const MrComponent *component; /* (nullable) */
  int item;                     /* an index into the component's items, or -1 */
  const MrWorkflowStep *step;   /* (nullable) */
} MrPath;

/* Resolves NAME, WORKFLOW.STEP, CONN.TABLE, CONN.TABLE.COLUMN, MAPPING.COMPONENT or
 * MAPPING.COMPONENT.ITEM. Where several fit, a prefix such as mapping: or datastore: picks one. The
 * result borrows @project. */
gboolean mr_path_resolve (const MrProject *project, const char *path, MrPath *out_path,
                          GError **error);

/* Sets a property of what @path names; an empty or NULL @value unsets it. Beyond the spec tables:
 *   connection  url, url.CONTEXT
 *   variable    value, value.CONTEXT; variable:NAME makes the variable, as context:NAME a context
 *   column      type, required, format
 *   component   its ports; on a target, order and option.NAME
 *   item        expression
 *   mapping     key, module, scope, order and option.NAME of its one target */
gboolean mr_edit_set (MrEdit *self, const char *path, const char *property, const char *value,
                      GError **error);
/* mr_edit_set() on an object or column that is known by kind and name. */
gboolean mr_edit_set_property (MrEdit *self, MrObjectKind kind, const char *name,
                               const char *property, const char *value, GError **error);
gboolean mr_edit_set_column (MrEdit *self, const char *datastore, const char *column,
                             const char *property, const char *value, GError **error);

/* Each renames, and follows every reference. A datastore's @new_name may leave out CONN. */
gboolean mr_edit_rename (MrEdit *self, const char *path, const char *new_name, GError **error);
gboolean mr_edit_rename_object (MrEdit *self, MrObjectKind kind, const char *name,
                                const char *new_name, GError **error);
gboolean mr_edit_rename_column (MrEdit *self, const char *datastore, const char *column,
                                const char *new_name, GError **error);

/* Adds a copy under the full name @new_name. A datastore's reads the same table, and a mapping's
 * fills new tables in place of the generated ones. For modules, see mr_workspace_copy_module(). */
gboolean mr_edit_duplicate (MrEdit *self, MrObjectKind kind, const char *name, const char *new_name,
                            GError **error);

/* Each is MR_ERROR_REFUSED, naming the users, while something refers to it, unless @force. A
 * connection takes its datastores with it, and a mapping the generated ones that only it used. */
gboolean mr_edit_remove (MrEdit *self, const char *path, gboolean force, GError **error);
gboolean mr_edit_remove_object (MrEdit *self, MrObjectKind kind, const char *name, gboolean force,
                                GError **error);
/* Returns: (transfer container): each MrObject that stands in the way of removing @object. */
GPtrArray *mr_project_list_users (const MrProject *project, gconstpointer object);

/* Returns: (transfer container): each MrDatastore of @connection whose name or resource the glob
 * @pattern (NULL: any) matches, in any letter case. */
GPtrArray *mr_project_match_datastores (const MrProject *project, const char *connection,
                                        const char *pattern);

/* Whether @mapping takes every column of @datastore straight into its target, under its own name.
 */
gboolean mr_mapping_copies_whole (const MrMapping *mapping, const MrDatastore *datastore);
/* Gives each such copier of the source that @was the columns that it has @now. */
void mr_edit_follow_source (MrEdit *self, const MrDatastore *was, const MrDatastore *now);
