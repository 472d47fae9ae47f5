/* What the commands share. */
#pragma once

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "edit/mr-edit-canvas.h"
#include "model/mr-analysis.h"

static inline gboolean
mr_is_empty (const char *text)
{
  return text == NULL || *text == '\0';
}

/* Whether @reference, which may be NULL, is @name in some letter case. */
static inline gboolean
mr_names (const char *reference, const char *name)
{
  return reference != NULL && mr_name_equal (reference, name);
}

/* Returns: (transfer full): an empty table that owns its keys and values, both strings. */
GHashTable *mr_string_table_new (void);

/* mr-edit.c. An object that leaves the draft lives as long as the edit, so names stay valid. */

/* Takes @object, unchecked. */
void mr_edit_store (MrEdit *self, gpointer object);
void mr_edit_drop (MrEdit *self, gconstpointer object);
/* Returns: (transfer none): the draft's own copy of @object, or of what has replaced it. */
gpointer mr_edit_own (MrEdit *self, gconstpointer object);
/* Returns: (transfer full): the draft as it is now, which later commands leave alone. */
MrProject *mr_edit_snapshot (MrEdit *self);
/* Whether a new object may be named @name. @except (nullable) does not count as a clash. */
gboolean mr_edit_check_free (MrEdit *self, MrObjectKind kind, const char *name,
                             gconstpointer except, GError **error);
/* Returns: (transfer none): the draft's own copy of a component, and of its mapping. */
MrComponent *mr_edit_change_component (MrEdit *self, const char *mapping, const char *component,
                                       MrMapping **out_mapping, GError **error);
MrComponent *mr_mapping_require (const MrMapping *mapping, const char *component, GError **error);
MrColumn *mr_datastore_require (const MrDatastore *datastore, const char *column, GError **error);
/* Returns: (nullable): the item in @role that is named @name. */
MrItem *mr_component_find_item (const MrComponent *component, MrItemRole role, const char *name);
MrItem *mr_component_require_item (const MrComponent *component, guint index, GError **error);
/* Returns: (nullable): the datastore that a source or target names. */
const MrDatastore *mr_component_find_datastore (const MrComponent *component,
                                                const MrProject *project);
gboolean mr_datastore_is_generated (const MrDatastore *datastore);
/* Returns: (transfer full): the datastore @name, which need not exist, spelled as @project spells
 * it or its connection. */
char *mr_project_spell_datastore (const MrProject *project, const char *name, GError **error);

/* mr-edit-canvas.c */

/* Whether @start is @sought, or is downstream of it. */
gboolean mr_mapping_depends_on (const MrMapping *mapping, const MrComponent *start,
                                const MrComponent *sought);

/* mr-edit-gesture.c */

/* Returns: (transfer full): the analysis of a mapping as the draft has it now. */
MrAnalysis *mr_edit_analyse (MrEdit *self, const char *mapping, GError **error);

/* mr-edit-settings.c */

/* Returns: (nullable): a connection's URLs or a variable's values, by context. */
GHashTable *mr_object_get_by_context (gconstpointer object);

/* mr-edit-set.c */

gboolean mr_properties_set_by_spec (MrProperties *properties, const char *property,
                                    const char *value, GError **error);

/* mr-rewrite.c: changes to the names within a mapping. Text that does not parse stays as it is. */

typedef struct _MrSplices MrSplices;
/* Asks for @text, which is taken, in place of @span. */
void mr_splices_add (MrSplices *self, MrSpan span, char *text);
/* Called for each node of each expression. @property is NULL for an item's. */
typedef void (*MrRewriteFunc) (const MrExpr *expr, const char *text, const char *property,
                               MrSplices *splices, gpointer data);
/* Returns: whether anything changed. */
gboolean mr_component_rewrite (MrComponent *component, MrRewriteFunc rewrite, gpointer data);
/* Renames components all at once. @names is from mr_name_fold() of the old name to the new one. */
void mr_mapping_rename_components (MrMapping *mapping, GHashTable *names);
/* Whether the mapping reads the variable @name; with a @new_name, it is made to read that. */
gboolean mr_object_rewrite_variable (MrObject *object, const char *name, const char *new_name);
/* Gives the mapping that replaced @earlier its inferred members, unless it marks some itself. */
gboolean mr_edit_infer_again (MrEdit *self, const MrMapping *earlier, GError **error);
/* Returns: (transfer full): the list of names @list with @name replaced, or NULL without it. */
char *mr_name_list_replace (const char *list, const char *name, const char *new_name);

/* mr-reference.c: the places where one object names another. */

/* Returns: (transfer full) (nullable): what to write in place of a reference to a @kind. */
typedef char *(*MrReferenceFunc) (MrObjectKind kind, const char *name, gconstpointer data);
/* Returns: whether @func has something for any reference in @object. Only if @write is that
 * written, and @object must then be free to change. */
gboolean mr_object_visit_references (gconstpointer object, MrReferenceFunc func, gconstpointer data,
                                     gboolean write);
