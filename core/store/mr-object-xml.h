/* The canonical XML of design objects: equal objects give equal bytes. @origin names the file in
 * errors, and texts end in a NUL. */
#pragma once

#include "model/mr-project.h"

/* The version of this form, in exports and repositories. */
#define MR_FORMAT_VERSION 1

/* Returns: (transfer full): all but a mapping's layout. For a module, its source. */
char *mr_object_to_xml (gconstpointer object);
/* Returns: (transfer full) (nullable): the places of its components or steps, if it has any. */
char *mr_object_layout_to_xml (gconstpointer object);
/* Whether both are stored alike. Either may be NULL. */
gboolean mr_object_equal (gconstpointer a, gconstpointer b);
/* Returns: (transfer full): XML of the components in @names, with their places. */
char *mr_components_to_xml (const MrMapping *mapping, const char *const *names);

/* Returns: (transfer full): the object. Only a module takes its name from @name. */
gpointer mr_object_from_xml (MrObjectKind kind, const char *name, const char *origin,
                             const char *text, gsize length, GError **error);
/* Places the components of the mapping in @project that the layout names, which must not be shared
 * yet. Places of things that are gone are passed over. */
gboolean mr_layout_from_xml (MrProject *project, const char *origin, const char *text, gsize length,
                             GError **error);
/* Returns: (transfer full): a mapping that holds the components. */
MrMapping *mr_components_from_xml (const char *origin, const char *text, GError **error);

/* Expressions are content rather than attributes, where they keep their line breaks and quotes. */
gboolean mr_property_is_code (const MrPropertySpec *property);
gboolean mr_property_is_content (const MrComponentSpec *component, const MrPropertySpec *property);
