/* The elements and attributes of an XML schema, for picking paths. The tree may be endless, so it
 * is listed a level at a time. */
#pragma once

#include "model/mr-project.h"

typedef struct _MrSchemaTree MrSchemaTree;

typedef struct
{
  char *path; /* as MrReverseChoices and mr_schema_tree_list() take it */
  char *name; /* with an @ before an attribute's */
  char *type; /* (nullable): of its value */
  gboolean required;
  gboolean repeats;
  gboolean recurs; /* it has the type of an element around it */
  guint n_children;
} MrSchemaEntry;

/* @schema counts from the repository's folder. This blocks while the schema is compiled; listing is
 * quick. One thread at a time may use the result. */
MrSchemaTree *mr_schema_tree_new (const MrProject *project, const char *schema, GError **error);
void mr_schema_tree_free (MrSchemaTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSchemaTree, mr_schema_tree_free)

/* Returns: (transfer full): an MrSchemaEntry for each node right within @path. Within "/", those
 * are the elements that nothing else in the schema uses, and so are meant as roots. */
GPtrArray *mr_schema_tree_list (MrSchemaTree *self, const char *path, GError **error);
