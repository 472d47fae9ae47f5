/* Where the text of a schema's file comes from: the disk, unless a release has frozen it. */
#pragma once

#include <glib.h>

/* Until it is unpinned, @sources (an absolute path -> GBytes) stands for those files on all
 * threads. The latest pin of a path counts. */
void mr_xsd_sources_pin (GHashTable *sources);
void mr_xsd_sources_unpin (GHashTable *sources);
/* Returns: (transfer floating): the latest pin, for another process… */
GVariant *mr_xsd_sources_pack (void);
/* …which pins it, in place of the one that it was sent before. */
void mr_xsd_sources_unpack (GVariant *packed);
/* Returns: (transfer full) (nullable) */
GBytes *mr_xsd_source_dup_pinned (const char *path);
gboolean mr_xsd_source_exists (const char *path);
/* As mr_file_mark_new(). */
char *mr_xsd_source_dup_mark (const char *path, gboolean patient);

/* Adds the schema at the absolute @path to @sources, with each file that it needs. */
gboolean mr_xsd_sources_gather (const char *path, GHashTable *sources, GError **error);
