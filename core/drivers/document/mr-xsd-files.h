/* The files of a schema: finding them, and letting libxml2 read those and no others. */
#pragma once

#include "drivers/document/mr-xsd.h"

/* One file, as read for one namespace. It is the _private of @document. */
typedef struct
{
  char *path;
  char *mark; /* (nullable) */
  char *space;
  xmlDoc *document;
} MrXsdFile;

/* Returns: (transfer full): an MrXsdFile for @path and for each that it needs, those first that
 * others redefine, and that of @path last. @out_sources (nullable) gains each path -> GBytes. */
GPtrArray *mr_xsd_files_load (const char *path, xmlSchema **out_compiled, GHashTable *out_sources,
                              GError **error);

/* In mr-xsd-uses.c: fails if the definitions in @files build on each other too often. */
gboolean mr_xsd_files_check_uses (const GPtrArray *files, GError **error);
