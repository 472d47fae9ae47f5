/* An XML schema with all the files that it includes, imports and redefines. They must be local:
 * nothing is fetched. A schema never changes, so any thread can use it. */
#pragma once

#include "drivers/document/mr-document.h"
#include "model/mr-datastore.h"

#include <libxml/xmlschemas.h>

/* Returns: (transfer full): the schema at @path, which counts from @home (nullable). It is compiled
 * once, and again when one of its files changes. */
MrXsd *mr_xsd_open (const char *home, const char *path, GError **error);
/* Sets *@out_schema to that of @table, or to NULL if it has none. */
gboolean mr_xsd_open_for (const char *home, const MrDatastore *table, MrXsd **out_schema,
                          GError **error);
MrXsd *mr_xsd_ref (MrXsd *self);
void mr_xsd_unref (MrXsd *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXsd, mr_xsd_unref)

xmlSchema *mr_xsd_get_compiled (const MrXsd *self);

/* Remembers, in a fixed amount of memory, the versions of files that were found valid. Each
 * datastore of a file parses it, and this saves all but the first from validating it. */
void mr_xsd_remember_valid (MrXsd *self, guint64 stamp);
gboolean mr_xsd_recalls_valid (MrXsd *self, guint64 stamp);

/* libxml2 shows no model of a schema, so the following give its source. */

gboolean mr_xsd_node_is (const xmlNode *node, const char *name);
/* Returns: (nullable) */
const char *mr_xsd_node_get (const xmlNode *node, const char *attribute);
/* The namespace of what the declaration of an element, attribute or type names, or "". */
const char *mr_xsd_node_get_space (const xmlNode *node);
/* Returns: (nullable): the global "element", "attribute", "type", "group" or "attributeGroup" that
 * @attribute of @node names. For a built-in type, it is *@out_built_in (nullable) that is set. */
const xmlNode *mr_xsd_resolve (const MrXsd *self, const char *kind, const xmlNode *node,
                               const char *attribute, const char **out_built_in);
/* Returns: (nullable): the elements that name @node as their substitution group, or the named
 * complex types that have it as their base. */
const GPtrArray *mr_xsd_get_heirs (const MrXsd *self, const xmlNode *node);
/* The global elements of the schema's own namespace that nothing refers to, then all others. */
const GPtrArray *mr_xsd_get_elements (const MrXsd *self, guint *out_n_roots);
/* Returns: (nullable): the namespace of a complex type that has the name @local. */
const char *mr_xsd_find_type_space (const MrXsd *self, const char *local);

/* Makes libxml2 ready for use on several threads. */
void mr_xml_library_init (void);
