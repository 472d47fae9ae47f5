/* A snapshot of every design object. It is immutable once shared, and cheap to copy. */
#pragma once

#include "model/mr-datastore.h"
#include "model/mr-mapping.h"

typedef struct _MrProject MrProject;

/* Relative paths in URLs count from @folder. */
MrProject *mr_project_new (const char *folder);
/* Returns: (transfer full): a project that shares the objects, and may be changed. */
MrProject *mr_project_copy (const MrProject *self);
MrProject *mr_project_ref (const MrProject *self);
void mr_project_unref (MrProject *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrProject, mr_project_unref)

const char *mr_project_get_folder (const MrProject *self);
/* Returns: (transfer none): the objects of @kind, in bytewise order of name. */
const GPtrArray *mr_project_list (const MrProject *self, MrObjectKind kind);
/* Returns: (transfer none) (nullable): the object with exactly that name. */
gconstpointer mr_project_get (const MrProject *self, MrObjectKind kind, const char *name);
/* The same for a name that a user typed: any letter case, and an error that suggests a near one. */
gconstpointer mr_project_find (const MrProject *self, MrObjectKind kind, const char *name,
                               GError **error);

/* Returns: (transfer container): the names of the contexts, the default one first, up to a NULL. */
const char **mr_project_list_contexts (const MrProject *self);

/* Takes @object, in place of any of its kind and name. */
void mr_project_put (MrProject *self, gpointer object);
void mr_project_remove (MrProject *self, MrObjectKind kind, const char *name);

/* One object's change. A rename is a removal and an addition. */
typedef struct
{
  MrObject *before; /* NULL: added */
  MrObject *after;  /* NULL: removed */
} MrChange;

/* Returns: (transfer full): an MrChange for each object that is not the same pointer in both. */
GArray *mr_project_diff (const MrProject *before, const MrProject *after);
